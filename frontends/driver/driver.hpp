// The one library call behind the command line and the tests: a request in, a report out.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "traces/report.hpp"

namespace ptosim::driver {

enum class Command : uint8_t { Verify, Check, Run, Golden };
enum class KernelKind : uint8_t { Cube, Vector, Mixed };

/// Whose file names a golden folder has.
enum class FolderLayout : uint8_t { Ptoas, PtoIsa };

/// A buffer's elements, from a caller that has them in memory.
struct Array {
  std::string name;
  isa::DType dtype = isa::DType::U8;
  std::shared_ptr<const std::string> bytes;
};

/// The op at a line, each time that it runs or only at one visit, counted from 0.
struct DumpPoint {
  int line = 0;
  std::optional<int64_t> visit;
};

struct SavedResult;

inline constexpr int kMaxBlocks = sim::info_of(&sim::Limits::blocks).ceiling;
inline constexpr int kMaxRanks = 64;
inline constexpr int kMaxThreads = 1024;

/// The path that stands for standard input, and what locations call that.
inline constexpr std::string_view kStandardInput = "-";
inline constexpr std::string_view kStandardInputName = "<stdin>";
inline constexpr std::string_view kOutOfMemory = "the run needs more memory than there is";

/// What is left empty comes from the case, or else from the kernel.
struct Request {
  Command command = Command::Run;
  std::string path;                 // Of a file of IR, a C++ file or a case.
  std::optional<std::string> text;  // IR, C++ or a case, to take in place of a file.
  std::optional<isa::Arch> arch;
  std::optional<std::string> chip;  // A name or a path.
  std::optional<int> part;          // Of a file of several IR dumps or splits, counted from 1.
  std::vector<std::string> entries;
  std::set<std::string> skipped_entries;  // For Check with no entry: the kernels to leave out.
  std::optional<int> block_dim;
  std::optional<KernelKind> kind;
  std::vector<std::pair<std::string, std::string>> arguments;  // Name, and a value or @FILE.
  std::vector<Array> arrays;
  std::vector<std::pair<std::string, int64_t>> counts;  // A buffer's name, and its elements.
  std::vector<std::string> compiler_flags;              // For C++: -I and -D, each with its value.
  uint64_t seed = 0;
  std::optional<sim::SyncMode> sync;
  sim::Limits limits;
  std::optional<int> ranks;
  sim::Schedule schedule = sim::Schedule::Eager;
  bool strict = false;
  bool redundant = false;
  bool warnings_fail = false;
  std::shared_ptr<const SavedResult> baseline;
  std::optional<std::filesystem::path> fix;  // For Check only: where the repaired kernel goes.
  std::optional<int> threads;                // For Check only: those of an NVVM kernel's block.
  // For Run only.
  bool no_data = false;
  bool warm_l2 = false;
  std::vector<std::string> l2_bypass;         // Buffers.
  std::vector<std::filesystem::path> traces;  // Or pages; the extension tells which.
  std::optional<int64_t> max_cycles;
  double max_slowdown_percent = 0;
  std::vector<DumpPoint> dumps;
  bool traps_nan = false;
  bool keeps_data = false;  // The report gets the buffers.
  // For Run and Golden.
  std::optional<std::filesystem::path> out_dir;
  bool overwrites = false;  // Dumps, the files of a golden folder, and for Check the file of `fix`.
  // For Golden only.
  bool ignores_findings = false;
  FolderLayout layout = FolderLayout::Ptoas;
  std::vector<std::pair<std::string, std::string>> file_names;  // Such as v2 or golden_v1, and its name instead.
  std::optional<std::filesystem::path> harness;                 // A folder of PTOAS's board harness.
};

/// Bad input does not throw: it is a finding in the report.
traces::Report process(const Request& request);
/// The same with a result for each part of a split file, and for `check` one for each kernel. There is at least one.
std::vector<traces::Report> process_each(const Request& request);

/// Whether the request's kernel is C++, which runs as native code.
bool is_native(const Request& request);

/// The kernels that a path stands for, sorted: itself, or else the cases under it and the sources that they do not
/// name. The sources are its .mlir files if NVVM is wanted, or if it has no others and no case.
std::vector<std::string> find_kernels(const std::string& path, bool wants_nvvm = false);
/// For each source in the folder of which the cases that were `found` there name only some kernels, a request for the
/// others. It has the architecture, the chip and the compiler's flags of those cases.
std::vector<Request> kernels_without_case(const std::string& folder, const std::vector<std::string>& found);

}  // namespace ptosim::driver

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::driver::Command> = std::array{"verify", "check", "run", "golden"};
template <>
inline constexpr auto ptosim::isa::kNames<ptosim::driver::KernelKind> = std::array{"cube", "vector", "mixed"};
template <>
inline constexpr auto ptosim::isa::kNames<ptosim::driver::FolderLayout> = std::array{"ptoas", "pto-isa"};

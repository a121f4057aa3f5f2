// A request is what a user asks ptosim to do with one file: a command, and its options in groups by topic.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontends/kernel/kind.hpp"
#include "isa/types/arch.hpp"
#include "sim/api/modes.hpp"
#include "sim/support/limits.hpp"

namespace ptosim::driver {

/// The commands that work on a kernel.
enum class Command : uint8_t { Verify, Check, Run, Golden };

/// Which project's naming rules the files of a golden folder follow.
enum class FolderLayout : uint8_t { Ptoas, PtoIsa };

/// The elements of a buffer, from a caller that has them in memory, such as Python.
struct Array {
  std::string name;
  isa::DType dtype = isa::DType::U8;
  std::shared_ptr<const std::string> bytes;
};

/// One --dump: the op at a line, either each time that it runs or only at one visit, counted from 0.
struct DumpPoint {
  int line = 0;
  std::optional<int64_t> visit;
  std::string file;  // Empty for the kernel's own file.
};

struct SavedResult;
inline constexpr int kMaxBlocks = sim::info_of(&sim::Limits::blocks).ceiling;
inline constexpr int kMaxRanks = 64;
inline constexpr int kMaxThreads = 1024;

/// The path that stands for standard input, and the name that it has in locations.
inline constexpr std::string_view kStandardInput = "-";
inline constexpr std::string_view kStandardInputName = "<stdin>";
inline constexpr std::string_view kOutOfMemory = "the run needs more memory than there is";

/// Which kernel of the file is meant, and how it is built.
struct KernelOptions {
  std::optional<isa::Arch> arch;
  std::optional<int> part;  // The part to take from a file of several IR dumps or splits, counted from 1.
  std::vector<std::string> entries;
  std::set<std::string> skipped_entries;  // The kernels that `check` leaves out, if no entry is named.
  std::optional<KernelKind> kind;
  std::vector<std::string> compiler_flags;  // For C++: -I, -D, --debug, -std= and --pto-isa=, each with its value.
};

/// The arguments that the user gives, each by the name of its parameter.
struct ArgumentOptions {
  std::vector<std::pair<std::string, std::string>> values;  // Each is a number, a fill or @FILE.
  std::vector<Array> arrays;
  std::vector<std::pair<std::string, int64_t>> counts;  // The number of elements in a buffer.
};

/// How a kernel is launched, checked and timed. Host programs take these options too.
struct LaunchOptions {
  std::optional<std::string> chip;  // A name or a path.
  std::optional<int> block_dim;
  std::optional<int> ranks;
  uint64_t seed = 0;
  std::optional<std::byte> fill;  // The value of each byte that nothing has written.
  std::optional<sim::SyncMode> sync;
  sim::Schedule schedule = sim::Schedule::Eager;
  bool strict = false;
  bool redundant = false;
  bool warnings_fail = false;
  bool warm_l2 = false;
  std::shared_ptr<const SavedResult> baseline;
  sim::Limits limits;
};

/// The options of `check` alone.
struct CheckOptions {
  std::optional<std::filesystem::path> fix;  // Where the repaired kernel goes.
  std::optional<int> threads;                // The number of threads in an NVVM kernel's block.
};

/// The options of `run` alone.
struct RunOptions {
  bool no_data = false;
  std::vector<std::string> l2_bypass;         // The names of the buffers that bypass L2.
  std::vector<std::filesystem::path> traces;  // Timelines and pages. The extension tells which.
  std::optional<int64_t> max_cycles;
  double max_slowdown_percent = 0;
  std::vector<DumpPoint> dumps;
  bool traps_nan = false;
  bool keeps_data = false;  // The report gets a copy of the buffers that the launch wrote.
};

/// The options of `golden` alone.
struct GoldenOptions {
  bool ignores_findings = false;
  FolderLayout layout = FolderLayout::Ptoas;
  // From --name: a key such as v2 or golden_v1, and the file name to use for it.
  std::vector<std::pair<std::string, std::string>> file_names;
  std::optional<std::filesystem::path> harness;  // A folder of PTOAS's board harness.
};

/// Where buffers, dumps and goldens go.
struct OutputOptions {
  std::optional<std::filesystem::path> folder;
  bool overwrites = false;  // Dumps, goldens and a repaired kernel may replace files.
};

/// One command for one file. What the options leave empty comes from the case, or else from the kernel.
struct Request {
  Command command = Command::Run;
  std::string path;                 // A file of IR, a C++ file or a case.
  std::optional<std::string> text;  // IR, C++ or a case, to take in place of a file.
  KernelOptions kernel;
  ArgumentOptions arguments;
  LaunchOptions launch;
  CheckOptions check;
  RunOptions run;
  GoldenOptions golden;
  OutputOptions output;
};

}  // namespace ptosim::driver

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::driver::Command> = std::array{"verify", "check", "run", "golden"};
template <>
inline constexpr auto ptosim::isa::kNames<ptosim::driver::FolderLayout> = std::array{"ptoas", "pto-isa"};

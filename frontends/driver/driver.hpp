// The one library call behind the command line and the tests: a request in, a report out.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "traces/report.hpp"

namespace ptosim::driver {

enum class Command : uint8_t { Verify, Check, Run };
enum class KernelKind : uint8_t { Cube, Vector, Mixed };

inline constexpr int kMaxBlocks = 65535;
inline constexpr int kMaxRanks = 64;

/// What is left empty comes from the case, or else from the kernel.
struct Request {
  Command command = Command::Run;
  std::string path;  // Of a .pto file, a C++ file or a case.
  std::optional<isa::Arch> arch;
  std::vector<std::string> entries;
  std::optional<int> block_dim;
  std::optional<KernelKind> kind;
  std::vector<std::pair<std::string, std::string>> arguments;  // Name, and a value or @FILE.
  std::vector<std::string> compiler_flags;                     // For C++: -I and -D, each with its value.
  uint64_t seed = 0;
  std::optional<sim::SyncMode> sync;
  int64_t max_instructions = sim::kDefaultMaxInstructions;
  std::optional<int> ranks;
  sim::Schedule schedule = sim::Schedule::Eager;
  bool strict = false;
  bool redundant = false;
  bool warnings_fail = false;
  std::optional<std::filesystem::path> fix;  // For Check only: where the repaired kernel goes.
  // For Run only.
  bool no_data = false;
  std::optional<std::filesystem::path> out_dir;
  std::vector<std::filesystem::path> traces;
};

/// Bad input does not throw: it is a finding in the report.
traces::Report process(const Request& request);

/// Whether the request's kernel is C++, which runs as native code.
bool is_native(const Request& request);

/// The kernels that a path stands for, sorted: itself, or else the cases under it, or else its kernels' sources.
std::vector<std::string> find_kernels(const std::string& path);

}  // namespace ptosim::driver

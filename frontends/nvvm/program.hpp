// A file of NVVM, verified and ready to run.
#pragma once

#include "frontends/ir/lowering/program.hpp"

namespace ptosim::nvvm {

inline constexpr int kMaxThreads = 1024;
/// The most that a block has, on compute capabilities 9.0 and 10.0. It stands in for a size that the file leaves open.
inline constexpr int64_t kMaxSharedBytes = 227 << 10;

/// Threads along x, y and z.
using Shape = std::array<int, 3>;

constexpr int threads_in(const Shape& shape) { return shape[0] * shape[1] * shape[2]; }

struct Program {
  struct Variable {
    std::string name;
    int64_t size_bytes = 0;  // None for dynamic shared memory.
    bool is_shared = false;
  };
  /// What the code's own list does not tell of a function. There, a pointer parameter is an untyped buffer.
  struct Signature {
    std::vector<bool> points_to_shared;
    std::optional<Shape> shape;
    int most_threads = kMaxThreads;
  };

  ir::Program code;
  std::vector<Variable> variables;
  std::vector<Signature> signatures;
};

/// Whether IR is NVVM rather than PTO. That the user gave a number of threads settles text with both or neither.
bool is_nvvm(std::string_view text, bool has_threads);

/// Parses and verifies, and throws a sim::Error at the first fault.
std::shared_ptr<const Program> compile(std::string_view text, const std::string& path, const sim::Limits& limits,
                                       int first_line = 1);

}  // namespace ptosim::nvvm

// A file of NVVM, verified and ready to run.
#pragma once

#include "frontends/ir/lowering/program.hpp"

namespace ptosim::nvvm {

inline constexpr int kMaxThreads = 1024;
/// The most shared memory that a block has, on compute capabilities 9.0 and 10.0. It stands in for a size that the file
/// leaves open.
inline constexpr int64_t kMaxSharedBytes = 227 << 10;

/// The number of threads in a block along x, y and z.
using Shape = std::array<int, 3>;

constexpr int threads_in(const Shape& shape) { return shape[0] * shape[1] * shape[2]; }

/// The lowered functions of an NVVM file, with its globals. `signatures` runs parallel to `code.functions`.
struct Program {
  /// An llvm.mlir.global, in global or shared memory.
  struct Variable {
    std::string name;
    int64_t size_bytes = 0;  // Zero for dynamic shared memory.
    bool is_shared = false;
  };
  /// The facts about a function that ir::Function lacks: which pointer parameters point to shared memory, and what
  /// block it declares. In ir::Function, every pointer parameter is an untyped buffer.
  struct Signature {
    std::vector<bool> points_to_shared;
    std::optional<Shape> shape;
    int most_threads = kMaxThreads;
  };

  ir::Program code;
  std::vector<Variable> variables;
  std::vector<Signature> signatures;
};

/// Returns whether the text is NVVM rather than PTO. If it has ops of both or of neither, it is NVVM if the user gave a
/// number of threads.
bool is_nvvm(std::string_view text, bool has_threads);

/// Parses and verifies, and throws a sim::Error at the first fault.
std::shared_ptr<const Program> compile(std::string_view text, const std::string& path, const sim::Limits& limits,
                                       int first_line = 1);

}  // namespace ptosim::nvvm

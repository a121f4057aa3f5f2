// The hooks through which the explorer sees the control path of a launch.
#pragma once

#include "isa/op.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::sim {

/// An interface that is told which instructions each core issues, and what its scalar code compares.
class PathTracer {
 public:
  virtual ~PathTracer() = default;

  /// Called when the launch starts, and again if it restarts.
  virtual void start() = 0;
  /// Called for each instruction in program order, flags and barriers included.
  virtual void on_issue(int core, const SourceOp& site) = 0;
  /// Called for each instruction that has tiles or windows of GM, before they are checked.
  virtual void on_operands(const SourceOp& site, const isa::Instruction& instruction) = 0;
  /// Called for each comparison in scalar code. `place` identifies the comparison, and is the same in each run.
  virtual void on_comparison(uint64_t place, int64_t left, int64_t right) = 0;
};

}  // namespace ptosim::sim

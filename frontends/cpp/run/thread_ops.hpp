// Starts the SIMT threads of a C++ kernel, and runs their builtins by the rows of isa/simt.
#pragma once

#include <map>
#include <string_view>

#include "isa/simt/work.hpp"
#include "ptosim/abi.hpp"
#include "sim/simt/thread.hpp"

namespace ptosim::cpp {

class Execution;

/// What the execution of a SIMT thread has besides that of a core.
struct ThreadContext {
  /// The block that stands for the basic blocks of the kernel's own code. Each call site is a block too.
  static constexpr int kOwnCode = 0;

  /// Counts the op at a site as one instruction of this unit.
  void count(const sim::SourceOp& site, isa::simt::Unit unit) const;

  sim::simt::Thread& thread;
  Execution& launcher;
  const sim::OpInstance& launch;
  std::map<int, isa::simt::Unit>& units;  // Of the launch's call sites, by block.
  abi::ThreadLoop* loop = nullptr;        // The innermost that the thread is in.
};

/// Runs a builtin of SIMT, for a thread or for the scalar unit, and returns its value if it has one.
uint64_t run_thread_op(Execution& execution, const abi::ThreadOp& op);

/// Throws a Fault if a thread calls an intrinsic or a machine instruction that only a core has.
void admit_call_by_thread(Execution& execution, const char* name);

}  // namespace ptosim::cpp

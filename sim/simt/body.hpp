// The code of a SIMT launch, as a front end gives it.
#pragma once

#include "isa/simt/work.hpp"

namespace ptosim::sim::simt {

class Thread;

/// A function and its arguments. It runs when pipe V reaches the launch, which may be long after the core issued it.
class Body {
 public:
  virtual ~Body() = default;

  /// Called before the first thread starts, and after the last has ended.
  virtual void begin() {}
  virtual void end() {}
  /// Runs the function on one thread. Other threads may run it meanwhile, each time that this one is suspended.
  virtual void run(Thread& thread) = 0;
  /// Returns the instructions of a block that Thread::enter has seen.
  virtual isa::simt::InstructionCounts instructions_of(int block) const = 0;
  /// Returns whether an address past the end of UB belongs to bytes that ptosim has placed there for the kernel.
  virtual bool has_placed(int64_t address) const = 0;
};

}  // namespace ptosim::sim::simt

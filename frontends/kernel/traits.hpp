// What a launch must know of a kernel before it runs it.
#pragma once

#include "sim/api/source_op.hpp"

namespace ptosim {

/// The traits of a function, together with all that it calls. The text of IR tells them exactly. For C++ they are
/// cautious guesses, to which a run may add.
struct KernelTraits {
  bool is_native = false;  // It is compiled C++, so only a run shows what it stores and which arguments decide an op.
  bool is_called_by_runtime = false;  // It is a C++ entry that is not __global__. Its return counts as completion.
  bool is_automatic = false;  // It is built for pto-isa's automatic mode, in which the compiler orders its pipes.
  bool synchronises = false;  // It has a flag, an event, a buffer id or a barrier.
  bool signals_other_cores = false;  // It does so with a flag, or through a FIFO.
  bool asks_for_block = false;
  bool asks_for_subblock = false;
  bool has_unsplit_fifo = false;
  bool has_jumps = false;
  bool takes_addresses = false;  // It may compare a pointer with null.

  sim::ArgumentMask steers = 0;        // The arguments that decide a loop's trips or a branch.
  sim::ArgumentMask sizes = 0;         // The arguments that decide a shape or a stride.
  sim::ArgumentMask stores = 0;        // The buffers that some op stores to, whether or not that op runs.
  sim::ArgumentMask signals = 0;       // The buffers with words that it waits for or polls.
  sim::ArgumentMask notified = 0;      // The buffers whose signal words it writes itself.
  sim::ArgumentMask contexts = 0;      // The buffers in which it looks up another rank's address.
  sim::ArgumentMask picks_signal = 0;  // The scalars that decide which word it notifies or waits for.

  /// Adds the traits of the other function of a mixed kernel.
  void add(const KernelTraits& other);

  bool operator==(const KernelTraits&) const = default;
};

}  // namespace ptosim

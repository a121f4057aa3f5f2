// The synchronisation that a race lacks, from which its advice and its repair are made.
#pragma once

#include <optional>

#include "isa/scope/mem_bar.hpp"
#include "isa/types/arch.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::sim {

/// An order that is missing inside one core: the work of one op on its pipe must precede that of a later op.
struct MissingSync {
  /// One of the two ops, with the pipe that it runs on.
  struct End {
    const SourceOp* site = nullptr;
    isa::Pipe pipe = isa::Pipe::S;
  };

  End from;
  End to;
  bool needs_fence = false;  // The later op is a signal that may go to another device, so only a fence gives the order.
  std::optional<isa::scope::MemBar> mem_bar;  // Both ops are in one vector scope, where only this gives the order.
};

}  // namespace ptosim::sim

// Every kind of synchronisation comes down to signals: one pipe fires one, and other pipes wait for it.
// A mechanism (flags, buffer ids, FIFOs) only decides, as it is issued, which wait belongs to which signal.
#pragma once

#include <optional>

#include "sim/api/clock.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::sim {

struct PipeQueue;
class Channel;

/// A one-time notification that one pipe fires, and that other pipes can wait for. It carries a vector clock.
struct Signal {
  std::optional<uint64_t> number;  // Its index in Recording::signals.
  Channel* channel = nullptr;
  OpInstance set_at;                      // The op that sets it. Empty until the set is issued.
  const PipeQueue* set_on = nullptr;      // The pipe that sets it. Null until the set is issued.
  const PipeQueue* awaited_on = nullptr;  // The pipe of the latest wait that was issued for it.
  bool fired = false;
  Clock clock;  // What had finished when it fired.
  isa::RecycledVector<PipeQueue*> waiting;
};

using SignalPtr = isa::Shared<Signal>;

}  // namespace ptosim::sim

// Every kind of synchronisation comes down to signals: one pipe fires one, and other pipes wait for it.
// A mechanism (flags, buffer ids, FIFOs) only decides, as it is issued, which wait belongs to which signal.
#pragma once

#include <optional>

#include "sim/api/clock.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::sim {

struct PipeQueue;
class Channel;

struct Signal {
  std::optional<uint64_t> number;  // In the recording.
  Channel* channel = nullptr;
  OpInstance set_at;  // These two are empty until the set is issued.
  const PipeQueue* set_on = nullptr;
  const PipeQueue* awaited_on = nullptr;  // The latest to issue a wait.
  bool fired = false;
  Clock clock;  // What had finished when it fired.
  isa::RecycledVector<PipeQueue*> waiting;
};

using SignalPtr = isa::Shared<Signal>;

}  // namespace ptosim::sim

#include "sim/sync/polling.hpp"

#include <algorithm>
#include <utility>

#include "sim/check/access_log.hpp"
#include "sim/engine/core_context.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/engine/scalar_unit.hpp"

namespace ptosim::sim {

void Polling::show_to_polls(const isa::Shared<Event>& write) {
  const auto is_signal = [&](const ByteAccess& touch) {
    return writes(touch.role) && touch.memory.space == isa::Space::Gm &&
           core_.state().launch.signal_buffers.contains(touch.memory.index);
  };
  if (std::ranges::none_of(write->touches, is_signal)) return;
  if (!write->finished) {
    core_.announce({.kind = SyncEvent::Kind::Notify, .site = write->origin.site, .pipe = write->pipe});
    write->finished = isa::make_counted<Signal>();
    core_.scalar_unit().signal(write->pipe, write->finished, write->origin, true);
  }
  writes_.add(write);
  // A poll should see each value before the next replaces it. A scalar store shows only once it is flushed.
  if (write->path == GmPath::Direct) return core_.yield();
  has_cached_signal_ = true;
}

void Polling::follow_writers(const Event& poll) {
  std::vector<SignalPtr> seen;
  writes_.for_each_conflict(poll, [&](const Conflict& conflict) {
    if (const SignalPtr finished = conflict.earlier_event()->finished; finished->fired) seen.push_back(finished);
  });
  for (const SignalPtr& write : seen) core_.scalar_unit().wait(isa::Pipe::S, write, poll.origin, true);
}

void Polling::after_flush() {
  if (std::exchange(has_cached_signal_, false)) core_.yield();
}

}  // namespace ptosim::sim

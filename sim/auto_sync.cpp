#include "sim/auto_sync.hpp"

namespace ptosim::sim {

void AutoSync::order_before(const Event& event) {
  auto& ordered = ordered_[index_of(event.pipe)];
  std::array<const Event*, isa::kPipeCount> latest{};
  log_.for_each_conflict(event, [&](const Conflict& conflict) {
    const Event& earlier = *conflict.earlier;
    const std::size_t source = index_of(earlier.pipe);
    if (earlier.issued <= ordered[source] || earlier.mark.track == Track::Engine) return;
    const std::optional<Excuse> excuse = earlier.pipe == event.pipe ? excuse_for(arch_, conflict, event) : std::nullopt;
    if (excuse && accepts(trust_, *excuse)) return;
    ordered[source] = earlier.issued;
    latest[source] = &earlier;
  });
  for (const Event* earlier : latest) {
    if (earlier == nullptr) continue;
    if (earlier->pipe != event.pipe) {
      issuer_.wait(event.pipe, earlier->finished, event.origin, true);
    } else if (event.pipe != isa::Pipe::S) {
      issuer_.barrier(event.pipe, event.origin, true);
      ordered[index_of(event.pipe)] = latest_published_;
    }
  }
}

void AutoSync::publish(const std::shared_ptr<Event>& event) {
  event->finished = std::make_shared<Signal>();
  latest_published_ = event->issued;
  issuer_.signal(event->pipe, event->finished, event->origin, true);
  log_.add(event);
}

}  // namespace ptosim::sim

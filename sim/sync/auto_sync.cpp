#include "sim/sync/auto_sync.hpp"

namespace ptosim::sim {
namespace {

constexpr int64_t kMaxTouchesOfGm = 1 << 16;

}  // namespace

void AutoSync::order_before(const Event& event) {
  auto& ordered = ordered_[index_of(event.pipe)];
  std::array<const Event*, isa::kPipeCount> latest{};
  log_.for_each_conflict(event, [&](const Conflict& conflict) {
    const Event& earlier = **conflict.kept;
    const std::size_t source = index_of(earlier.pipe);
    if (earlier.issued <= ordered[source] || earlier.epoch.track == Track::Engine) return;
    const std::optional<OrderingRule> rule =
        earlier.pipe == event.pipe ? rule_for(arch_, conflict, event) : std::nullopt;
    if (rule && accepts(strictness_, *rule)) return;
    ordered[source] = earlier.issued;
    latest[source] = &earlier;
  });
  for (const Event* earlier : latest) {
    if (earlier == nullptr) continue;
    if (earlier->pipe != event.pipe) {
      scalar_unit_.wait(event.pipe, earlier->finished, event.origin, true);
    } else if (event.pipe != isa::Pipe::S) {
      scalar_unit_.barrier(event.pipe, event.origin, true);
      ordered[index_of(event.pipe)] = latest_published_;
    }
  }
}

void AutoSync::publish(const isa::Shared<Event>& event) {
  event->finished = isa::make_counted<Signal>();
  latest_published_ = event->issued;
  scalar_unit_.signal(event->pipe, event->finished, event->origin, true);
  log_.add(event);
  for (const ByteAccess& touch : event->touches) {
    if (touch.memory.space != isa::Space::Gm || event->epoch.track == Track::Engine) continue;
    Extent& extent = extents_[{touch.memory.index, event->pipe, touch.role}];
    extent = {{std::min(extent.bytes.begin, touch.bytes.begin), std::max(extent.bytes.end, touch.bytes.end())}, event};
  }
  if (log_.size_in_gm() > kMaxTouchesOfGm) summarise_gm();
}

void AutoSync::summarise_gm() {
  log_.forget_gm();
  for (const auto& [key, extent] : extents_) {
    const auto summary = isa::make_counted<Event>(*extent.latest);
    const auto& [buffer, pipe, role] = key;
    summary->touches = {{{isa::Space::Gm, buffer}, {extent.bytes.begin, extent.bytes.end - extent.bytes.begin}, role}};
    log_.add(summary);
  }
}

}  // namespace ptosim::sim

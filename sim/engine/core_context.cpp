#include "sim/engine/core_context.hpp"

#include <fmt/ranges.h>
#include <algorithm>
#include <utility>

#include "sim/api/path_tracer.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/engine/scalar_unit.hpp"
#include "sim/support/progress.hpp"

namespace ptosim::sim {

using isa::Pipe;

CoreContext::CoreContext(LaunchState& state, const Block& block, std::size_t position)
    : state_(state),
      launch_(state.launch),
      block_(block),
      position_(position),
      scalar_unit_(*block.scalar_units[position]),
      info_(scalar_unit_.info()) {
  tracer = launch_.tracer;
}

void CoreContext::count_instruction(const OpInstance& origin) {
  const int64_t limit = launch_.max_instructions;
  if (++state_.outcome.instructions > limit) refuse_more(limit, "instructions", origin);
  if (tracer != nullptr) tracer->on_issue(info_.index, *origin.site);
  if (state_.outcome.instructions % kStepsBetweenReports == 0) report_progress();
}

void CoreContext::print(std::string_view text, const OpInstance& origin) {
  count_instruction(origin);
  state_.memories.print(text);
}

void CoreContext::report(const isa::Fault& fault, const OpInstance& origin) {
  state_.findings.add(Finding::at(origin, fault));
}

void CoreContext::report(Finding finding) { state_.findings.add(std::move(finding)); }

void CoreContext::note_bounds_check(const OpInstance& origin) {
  for (Observer* observer : state_.observers) observer->on_bounds_check(origin);
}

void CoreContext::enter(int block) {
  std::vector<bool>& entered = state_.outcome.entered_blocks;
  if (block >= std::ssize(entered)) entered.resize(block + 1);
  entered[block] = true;
}

void CoreContext::count_trip(uint64_t trips_to_come, const OpInstance& origin) {
  const int64_t limit = launch_.max_instructions;
  // A dry run is meant to see the start of a long loop.
  const uint64_t ahead = launch_.sync == SyncMode::DryRun ? 0 : std::min<uint64_t>(trips_to_come, limit);
  if (++state_.loop_trips + static_cast<int64_t>(ahead) > limit) refuse_more(limit, "loop iterations", origin);
  if (trips_to_come > 0 && origin.iteration && !origin.iteration->outer) {
    const auto trip = static_cast<double>(origin.iteration->trip);
    part_done_ = trip / (trip + 1 + static_cast<double>(trips_to_come));
  }
  if (state_.loop_trips % kStepsBetweenReports == 0) report_progress();
}

void CoreContext::yield() { scalar_unit_.yield(); }

int64_t CoreContext::memory_version() const { return state_.memories.version(); }

bool CoreContext::await_change(int64_t version, const OpInstance& origin) {
  // ptosim cannot make native code leave a loop.
  return scalar_unit_.wait_until([&] { return memory_version() != version; }, origin,
                                 "a change of what this loop polls, which no other core can still write",
                                 origin.site->is_in_cpp ? ScalarUnit::Stall::Unbreakable : ScalarUnit::Stall::Plain);
}

void CoreContext::trap(Finding finding) {
  if (!launch_.passes_over.contains(finding.locations.front())) throw Error(std::move(finding));
  state_.findings.add(std::move(finding), 0);
}

bool CoreContext::check_pipe(Pipe pipe, const OpInstance& origin) {
  if (pipes_of(kind()).contains(pipe)) return true;
  state_.findings.add(
      Finding::at(*origin.site, FindingKind::WrongCore,
                  fmt::format("{} needs PIPE_{}, but a {} core has only {}", origin.site->op, name_of(pipe),
                              name_of(kind()), fmt::join(pipes_of(kind()).names(), ", "))));
  return false;
}

int64_t CoreContext::next_place() { return scalar_unit_.next_issue(); }

isa::Shared<Event> CoreContext::new_event(Pipe pipe, const OpInstance& origin) {
  auto event = isa::make_counted<Event>();
  event->origin = origin;
  event->core = &info_;
  event->block = block_.index;
  event->pipe = pipe;
  event->epoch = {info_.index, track_of(pipe)};
  event->issued = next_place();
  event->library_step = library_step;
  return event;
}

void CoreContext::note_memory(MemoryId memory) {
  if (memory.space == isa::Space::Gm && state_.memories.rank_of(memory.index) != rank())
    state_.outcome.crosses_ranks = true;
}

Epoch CoreContext::announce(SyncEvent sync_event) {
  if (sync_event.kind == SyncEvent::Kind::Notify) {
    const Clock known = scalar_unit_.known();
    for (const Pipe pipe : pipes_of(kind()).members()) state_.published += known.count(info_.index, track_of(pipe));
  }
  sync_event.core = &info_;
  sync_event.epoch = scalar_unit_.new_epoch();
  sync_event.issued = scalar_unit_.next_issue();
  for (Observer* observer : state_.observers) observer->on_sync_event(sync_event);
  return sync_event.epoch;
}

void CoreContext::announce_fence(const OpInstance& origin) {
  if (rank_count() == 1) return;
  announce({.kind = SyncEvent::Kind::Fence,
            .site = origin.site,
            .signal = isa::make_counted<Signal>(Signal{.fired = true, .clock = scalar_unit_.known()})});
}

void CoreContext::finish_progress() { state_.blocks_done += 1 - part_reported_; }

void CoreContext::report_progress() {
  state_.blocks_done += part_done_ - std::exchange(part_reported_, part_done_);
  const double blocks = static_cast<double>(block_.scalar_units.size()) * block_count() * rank_count();
  ProgressWatcher::report({Progress::Stage::Running, state_.blocks_done / blocks, state_.outcome.instructions});
}

}  // namespace ptosim::sim

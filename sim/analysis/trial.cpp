#include "sim/analysis/trial.hpp"

#include <algorithm>

#include "sim/check/cache_checker.hpp"
#include "sim/check/race_report.hpp"
#include "sim/check/return_checker.hpp"
#include "sim/check/whole_tile_checker.hpp"
#include "sim/core/block_dispatcher.hpp"
#include "sim/engine/deadlock.hpp"

namespace ptosim::sim {
namespace {

class RaceLimit final : public Observer {
 public:
  class Reached : public std::exception {};

  RaceLimit(const RaceChecker& checker, std::size_t limit) : checker_(checker), limit_(limit) {}
  void on_event(const EventPtr& /*event*/, const Clock& /*before*/) override {
    if (checker_.race_count() > limit_) throw Reached();
  }

 private:
  const RaceChecker& checker_;
  std::size_t limit_;
};

void add_races(const std::vector<Race>& races, const Memories& memories, Pass& pass) {
  pass.races = races.size();
  for (const Race& race : races) {
    pass.outcome.findings.push_back(describe(race, memories, pass.outcome.recording, pass.outcome.flags_in_use));
    if (race.gap) pass.outcome.gaps.push_back(*race.gap);
    if (race.first.event->mark.shares_track(race.second.event->mark))
      pass.rivals.emplace(race.second.event->origin.site, race.first.event->origin.site);
  }
}

void add_unwritten_reads(const std::vector<UnwrittenRead>& reads, Pass& pass) {
  for (const UnwrittenRead& read : reads) {
    if (read.is_whole()) {
      pass.outcome.findings.push_back(describe(read));
    } else {
      pass.suspicions.push_back({read.event->origin.site, describe(read)});
    }
  }
}

/// Reports each deadlock, and goes on after those that the launch passes over. Returns whether every core finished.
bool run_to_the_end(Scheduler& scheduler, Waves& waves, LaunchState& state) {
  const std::set<Location>& passes_over = state.launch.passes_over;
  std::set<Location> ended;
  const auto ends = [&](const Location& wait) {
    if (!passes_over.contains(wait) || !scheduler.pass_over(wait)) return false;
    ended.insert(wait);
    return true;
  };
  for (bool has_finished = scheduler.run([&](Issuer& issuer) { waves.run_core(issuer); }); !has_finished;
       has_finished = scheduler.run_on()) {
    const Finding deadlock = describe_deadlock(scheduler, waves.blocks_not_started());
    if (!ended.contains(deadlock.locations.front())) state.findings.add(deadlock, 0);
    if (std::ranges::none_of(deadlock.locations, ends)) return false;
  }
  return true;
}

Pass attempt(const Launch& launch, const Variation& variation, std::vector<Buffer>& buffers,
             const Assurances& assurances = {}) {
  Pass pass{.computed = launch.computes};
  Outcome& outcome = pass.outcome;
  Memories memories(buffers, launch.ranks, launch.hardware.capacities, launch.probes,
                    variation.garbage.is_everywhere ? variation.garbage.value : isa::kGarbage);
  for (Probe* probe : launch.probes) probe->start();
  if (launch.tracer != nullptr) launch.tracer->start();
  LaunchState state{launch,     memories,          outcome, variation.omitted ? &*variation.omitted : nullptr,
                    assurances, variation.outlines};
  state.credits.resize(launch.ranks);
  EventArchive archive;
  RaceChecker race_checker(launch.arch, launch.trust(), &archive, variation.pairs);
  OutlineChecker outline_checker(launch.arch, variation.jumps);
  CacheChecker cache_checker(race_checker.log(), memories, state.findings);
  ReturnChecker return_checker(state.findings);
  RaceLimit race_limit(race_checker, variation.max_races);
  UnwrittenChecker unwritten(launch.computes ? &memories : nullptr, variation.garbage);
  const bool rehearses = launch.sync == SyncMode::Ignored;
  const bool checks = variation.checks && !rehearses;
  state.observers = launch.observers;
  if (!rehearses) state.observers.push_back(&unwritten);
  if (checks) state.observers.insert(state.observers.end(), {&cache_checker, &race_checker});
  if (checks && std::ranges::any_of(launch.programs, &Program::is_called_by_runtime))
    state.observers.push_back(&return_checker);
  if (checks && variation.max_races != Variation().max_races) state.observers.push_back(&race_limit);
  if (variation.outlines) state.observers.push_back(&outline_checker);
  Reordering reordering(variation.schedule, launch.seed, variation.rivals, variation.signal_words);
  Scheduler scheduler(launch, memories, state.findings, state.observers, outcome.recording,
                      variation.schedule == Schedule::Eager ? nullptr : &reordering);
  Waves waves(state, scheduler);

  bool hangs = false;
  try {
    outcome.completed = run_to_the_end(scheduler, waves, state);
    hangs = !outcome.completed;
  } catch (const Error& error) {
    state.findings.add(error.finding());
  } catch (const RaceLimit::Reached&) {
    return pass;
  }
  for (Credits& credits : state.credits) {
    if (outcome.completed && !rehearses) credits.close(state);
  }
  if (assurances.empty() && !state.found_assurances.empty()) {
    buffers = pristine(buffers);
    return attempt(launch, variation, buffers, state.found_assurances);
  }

  outcome.printed = memories.printed();
  outcome.findings = state.findings.sorted();
  outcome.excused = race_checker.excused();
  add_races(race_checker.races(), memories, pass);
  std::ranges::copy(outline_checker.gaps(), std::back_inserter(outcome.gaps));
  // In a launch that hangs, the write that a read lacks may be among those that are stuck.
  if (checks && !hangs) add_unwritten_reads(unwritten.reads(), pass);
  for (const auto& entry : state.signal_words) pass.signal_words.insert(entry.first);
  pass.loop_trips = state.loop_trips;
  outcome.fifo_rings = std::move(state.fifo_rings);
  pass.flags_and_barriers = std::move(state.flags_and_barriers);
  pass.published = state.published;
  return pass;
}

}  // namespace

Pass run_pass(const Launch& launch, const Variation& variation, std::vector<Buffer>& buffers) {
  try {
    return attempt(launch, variation, buffers);
  } catch (const NeedsData&) {
    buffers = pristine(buffers);
    Launch with_data = launch;
    with_data.computes = true;
    return attempt(with_data, variation, buffers);
  }
}

}  // namespace ptosim::sim

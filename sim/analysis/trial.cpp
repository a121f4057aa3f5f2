#include "sim/analysis/trial.hpp"

#include <algorithm>

#include "sim/api/path_tracer.hpp"
#include "sim/check/allocation_checker.hpp"
#include "sim/check/cache_checker.hpp"
#include "sim/check/gm_summariser.hpp"
#include "sim/check/race_report.hpp"
#include "sim/check/return_checker.hpp"
#include "sim/check/unwritten_checker.hpp"
#include "sim/check/whole_tile_checker.hpp"
#include "sim/core/block_dispatcher.hpp"
#include "sim/engine/deadlock.hpp"

namespace ptosim::sim {
namespace {

/// An observer that stops the trial, by throwing Reached, once it has more races than a limit.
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

void add_races(const std::vector<Race>& races, const Memories& memories, Trial& trial) {
  trial.races = races.size();
  for (const Race& race : races) {
    trial.outcome.findings.push_back(describe(race, memories, trial.outcome.recording, trial.outcome.flags_in_use));
    if (race.missing) trial.outcome.missing_syncs.push_back(*race.missing);
    if (race.first.event->epoch.shares_track(race.second.event->epoch))
      trial.same_pipe_races.emplace(race.second.event->origin.site, race.first.event->origin.site);
  }
}

void add_unwritten_reads(const std::vector<UnwrittenRead>& reads, Trial& trial) {
  for (const UnwrittenRead& read : reads) {
    if (read.is_whole() && !read.is_in_function) {
      trial.outcome.findings.push_back(describe(read));
    } else {
      trial.pending_reads.push_back({read.event->origin.site, describe(read)});
    }
  }
}

/// Reports each deadlock, and goes on after those that the launch passes over. Returns whether every core finished.
bool run_to_the_end(Scheduler& scheduler, BlockDispatcher& dispatcher, LaunchState& state) {
  const std::set<Location>& passes_over = state.launch.passes_over;
  std::set<Location> ended;
  const auto ends = [&](const Location& wait) {
    if (!passes_over.contains(wait) || !scheduler.pass_over(wait)) return false;
    ended.insert(wait);
    return true;
  };
  for (bool has_finished = scheduler.run([&](ScalarUnit& scalar_unit) { dispatcher.run_core(scalar_unit); });
       !has_finished; has_finished = scheduler.run_on()) {
    const Finding deadlock = describe_deadlock(scheduler, dispatcher.blocks_not_started());
    if (!ended.contains(deadlock.locations.front())) state.findings.add(deadlock, 0);
    if (std::ranges::none_of(deadlock.locations, ends)) return false;
  }
  return true;
}

/// Sets up the checkers and runs the launch. It may throw a Restart.
Trial attempt(const Launch& launch, const TrialOptions& options, std::vector<Buffer>& buffers,
              const GuaranteedClocks& guaranteed_clocks) {
  Trial trial{.computed = launch.computes};
  Outcome& outcome = trial.outcome;
  Memories memories(buffers, launch.ranks, launch.hardware.capacities, launch.probes,
                    options.garbage.is_everywhere ? options.garbage.value : launch.fill);
  for (Probe* probe : launch.probes) probe->start();
  if (launch.tracer != nullptr) launch.tracer->start();
  LaunchState state{launch, options, memories, outcome, guaranteed_clocks};
  LaunchSync shared;
  shared.credits.resize(launch.ranks);
  EventArchive archive;
  RaceChecker race_checker(launch.arch, launch.strictness(), &archive, options.pairs);
  WholeTileChecker whole_tile_checker(launch.arch, options.jumps);
  CacheChecker cache_checker(race_checker.log(), memories, state.findings);
  ReturnChecker return_checker(state.findings);
  RaceLimit race_limit(race_checker, options.max_races);
  UnwrittenChecker unwritten(launch.computes ? &memories : nullptr, launch.fill, options.garbage);
  AllocationChecker allocation_checker(buffers, memories, state.findings, options.garbage);
  GmSummariser summariser;
  const bool has_allocations = std::ranges::any_of(buffers, &Buffer::allocation);
  const bool is_dry_run = launch.sync == SyncMode::DryRun;
  const bool checks = options.checks && !is_dry_run;
  state.observers = launch.observers;
  if (!is_dry_run) state.observers.push_back(state.unwritten = &unwritten);
  if (has_allocations) state.observers.push_back(&allocation_checker);
  if (has_allocations && checks) state.observers.push_back(&summariser);
  if (checks) state.observers.insert(state.observers.end(), {&cache_checker, &race_checker});
  if (checks && std::ranges::any_of(launch.programs, &Program::is_called_by_runtime))
    state.observers.push_back(&return_checker);
  if (checks && options.max_races != TrialOptions().max_races) state.observers.push_back(&race_limit);
  if (options.checks_whole_tiles) state.observers.push_back(&whole_tile_checker);
  Reordering reordering(options.schedule, launch.seed, options.same_pipe_races, options.signal_words);
  Scheduler scheduler(launch, memories, state.findings, state.observers, outcome.recording,
                      options.schedule == Schedule::Eager ? nullptr : &reordering);
  BlockDispatcher dispatcher(state, shared, scheduler);

  bool hangs = false;
  try {
    outcome.completed = run_to_the_end(scheduler, dispatcher, state);
    hangs = !outcome.completed;
  } catch (const Error& error) {
    state.findings.add(error.finding());
  } catch (const RaceLimit::Reached&) {
    return trial;
  }
  for (Credits& credits : shared.credits) {
    if (outcome.completed && !is_dry_run) credits.close(state);
  }
  if (guaranteed_clocks.empty() && !state.found_guarantees.empty())
    throw Restart::weaker_clocks(std::move(state.found_guarantees));

  outcome.printed = memories.printed();
  outcome.findings = state.findings.sorted();
  outcome.passed_by_rule = race_checker.passed_by_rule();
  add_races(race_checker.races(), memories, trial);
  std::ranges::copy(whole_tile_checker.missing_syncs(), std::back_inserter(outcome.missing_syncs));
  // In a launch that hangs, the write that a read lacks may be among those that are stuck.
  if (checks && !hangs) {
    add_unwritten_reads(unwritten.reads(), trial);
    for (const auto& entry : state.unset_registers) trial.pending_reads.push_back(entry.second);
    std::ranges::move(allocation_checker.reads(), std::back_inserter(trial.pending_reads));
  }
  allocation_checker.restore_fill();
  outcome.gm_summary = summariser.take();
  for (const auto& entry : shared.signal_words) trial.signal_words.insert(entry.first);
  trial.loop_trips = state.loop_trips;
  outcome.fifo_rings = std::move(state.fifo_rings);
  trial.flags_and_barriers = std::move(state.flags_and_barriers);
  trial.published = state.published;
  return trial;
}

}  // namespace

Trial run_trial(const Launch& launch, const TrialOptions& options, std::vector<Buffer>& buffers) {
  std::optional<Launch> with_data;
  GuaranteedClocks clocks;
  return with_restarts([&] { return attempt(with_data ? *with_data : launch, options, buffers, clocks); },
                       [&](const Restart& restart) {
                         if (restart.cause == Restart::Cause::NewBufferUse) return false;
                         if (restart.cause == Restart::Cause::NeedsData) with_data.emplace(launch).computes = true;
                         clocks = restart.clocks;
                         for (Buffer& buffer : buffers) buffer.rewind();
                         return true;
                       });
}

}  // namespace ptosim::sim

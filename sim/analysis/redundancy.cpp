#include "sim/analysis/redundancy.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>

#include "sim/analysis/trial.hpp"
#include "sim/check/pipe_rules.hpp"

namespace ptosim::sim {
namespace {

using Kind = Action::Kind;
using Group = std::vector<const SourceOp*>;

/// Returns the site of a core's last instruction if that is a drain or a wait on pipe S, or else null. It must stay, as
/// it matters if a runtime calls the next kernel at once, on the same core.
const SourceOp* closing_sync(const Recording::Stream& stream) {
  const Action* last = nullptr;
  for (const Record& record : stream.records) last = record.action->implicit ? last : record.action;
  if (last == nullptr) return nullptr;
  return last->kind == Kind::Drain || (last->kind == Kind::Wait && last->pipe == isa::Pipe::S) ? last->site : nullptr;
}

/// Returns the groups of flags and barriers that can only be removed together, in source order. The ops at one location
/// are in one group, and so are a set and its wait.
std::vector<Group> groups_in(const Trial& trial) {
  std::set<const SourceOp*> removable = trial.flags_and_barriers;
  std::erase_if(removable, [](const SourceOp* site) { return site->is_step_of_tile_op(); });
  std::map<Location, int> places;
  for (const SourceOp* site : removable) places[site->location];
  int count = 0;
  for (auto& place : places) place.second = count++;
  std::map<const SourceOp*, int> place_of;
  for (const SourceOp* site : removable) place_of[site] = places[site->location];

  boost::disjoint_sets_with_storage<> sets(count);
  std::vector<int> place_of_signal(trial.outcome.recording.signals.size(), -1);
  for (const Recording::Stream& stream : trial.outcome.recording.streams) {
    for (const auto& [action, link] : stream.records) {
      if ((action->kind != Kind::Signal && action->kind != Kind::Wait) || !place_of.contains(action->site)) continue;
      int& partner = place_of_signal[link];
      if (partner >= 0) sets.union_set(partner, place_of[action->site]);
      partner = place_of[action->site];
    }
  }
  std::map<int, Group> by_root;
  for (const auto& [site, place] : place_of) by_root[sets.find_set(place)].push_back(site);
  for (const Recording::Stream& stream : trial.outcome.recording.streams) {
    if (const auto closing = place_of.find(closing_sync(stream)); closing != place_of.end())
      by_root.erase(sets.find_set(closing->second));
  }
  // Calls and macros put several sites at one location.
  const auto place_in_source = [](const SourceOp* site) { return std::tie(site->location, site->number); };
  std::vector<Group> groups;
  for (auto& entry : by_root) {
    std::ranges::sort(entry.second, {}, place_in_source);
    groups.push_back(std::move(entry.second));
  }
  std::ranges::sort(groups, {}, [&](const Group& group) { return place_in_source(group.front()); });
  return groups;
}

int64_t faults_in(const Trial& trial) {
  int64_t faults = 0;
  for (const Finding& finding : trial.outcome.findings) faults += finding.count;
  for (const PendingUninitRead& pending : trial.pending_reads) faults += pending.finding.count;
  return faults;
}

bool relies_more_on(OrderingRule rule, const Trial& with, const Trial& without) {
  return without.outcome.passed_by_rule[isa::index_of(rule)] > with.outcome.passed_by_rule[isa::index_of(rule)];
}

Finding describe(const Group& group, const Trial& with, const Trial& without, int64_t saved_cycles) {
  const SourceOp& first = *group.front();
  const bool is_barrier = group.back()->location == first.location;
  Finding finding = Finding::at(
      first, FindingKind::RedundantSync,
      fmt::format("this {} orders nothing that this run needs; removing it {} {} cycles",
                  is_barrier ? first.op : "flag", saved_cycles < 0 ? "costs" : "saves", std::abs(saved_cycles)));
  finding.severity = Severity::Note;
  finding.saved_cycles = saved_cycles;
  for (const SourceOp* site : group) {
    if (site->location == finding.locations.back()) continue;
    finding.locations.push_back(site->location);
    finding.notes.push_back({site->location, fmt::format("this {} goes with it", site->op)});
  }
  for (const OrderingRule rule : {OrderingRule::ValueUsed, OrderingRule::LongVectorChain, OrderingRule::MatmulChain}) {
    if (relies_more_on(rule, with, without))
      finding.notes.push_back({first.location, fmt::format("there is then no barrier between {}", describe(rule))});
  }
  return finding;
}

}  // namespace

Redundancy find_redundant(Launch launch, const std::vector<Buffer>& buffers,
                          const std::function<int64_t(const Recording&)>& cycles_of) {
  launch.strict = launch.records = true;
  launch.computes = false;
  TrialOptions options{.omitted = std::set<const SourceOp*>()};
  const auto run_once = [&] {
    std::vector<Buffer> fresh = pristine(buffers);
    return run_trial(launch, options, fresh);
  };
  Trial current = run_once();
  launch.computes = current.computed;
  options.max_races = current.races;
  Redundancy result;
  result.cycles_before = result.cycles_after = cycles_of(current.outcome.recording);

  int64_t spent = 0;
  for (const Group& group : groups_in(current)) {
    if (spent > launch.max_instructions) {
      ++result.untried;
      continue;
    }
    options.omitted->insert(group.begin(), group.end());
    Trial trial = run_once();
    spent += trial.outcome.instructions;
    // In C++, ptosim only assumes that an op uses the value of a read.
    const bool is_in_doubt = group.front()->is_in_cpp && relies_more_on(OrderingRule::ValueUsed, current, trial);
    if (!trial.outcome.completed || faults_in(trial) != faults_in(current) || trial.published != current.published ||
        is_in_doubt) {
      for (const SourceOp* site : group) options.omitted->erase(site);
      continue;
    }
    const int64_t cycles = cycles_of(trial.outcome.recording);
    result.findings.push_back(describe(group, current, trial, result.cycles_after - cycles));
    result.cycles_after = cycles;
    current = std::move(trial);
  }
  return result;
}

}  // namespace ptosim::sim

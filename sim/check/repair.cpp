#include "sim/check/repair.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace ptosim::sim {
namespace {

using isa::Pipe;
using Kind = Insertion::Kind;

/// A site and the loops, branches and calls around it, outermost first.
std::vector<const SourceOp*> nesting_of(const SourceOp* site) {
  std::vector<const SourceOp*> nesting;
  for (; site != nullptr; site = site->parent) nesting.insert(nesting.begin(), site);
  return nesting;
}

/// The innermost construct around a site that only one kind of core runs.
const SourceOp* section_of(const SourceOp* site) {
  for (site = site->parent; site != nullptr && !site->picks_core;) site = site->parent;
  return site;
}

/// Places both the set and the wait next to one of the two ops. That is correct in any nesting, but orders all of the
/// source pipe's earlier work.
Placement beside_an_op(const MissingSync& missing) {
  if (section_of(missing.to.site) == nullptr && section_of(missing.from.site) != nullptr)
    return {.after = missing.from.site};
  return {.before = missing.to.site};
}

/// A flag or a barrier in one basic block. `after` and `before` are site numbers, to which kNextTrip is added for a
/// site in the next trip of a loop.
struct Link {
  Pipe from;
  Pipe to;
  int64_t after;
  int64_t before;
  Placement placement;
  bool is_planned = false;
};

constexpr int64_t kNextTrip = int64_t{1} << 32;

/// Returns whether a chain of `links`, which are sorted by their waits, already gives the order of `wanted`.
bool is_implied(const std::vector<Link>& links, const Link& wanted) {
  // By pipe, the first op after which a set passes the order on.
  std::array<int64_t, isa::kPipeCount> carries{};
  carries.fill(std::numeric_limits<int64_t>::max());
  carries[index_of(wanted.from)] = wanted.after;
  for (auto link = std::ranges::upper_bound(links, wanted.after, {}, &Link::before); link != links.end(); ++link) {
    if (link->after < carries[index_of(link->from)]) continue;
    if (link->to == wanted.to || link->to == Pipe::S) return true;
    carries[index_of(link->to)] = std::min(carries[index_of(link->to)], link->before);
  }
  return false;
}

/// Leaves out the links that other links of the same basic block imply. The links of a block always run together, so
/// that is safe on every path.
std::vector<Link> thin_out(std::vector<Link> wanted) {
  std::vector<Link> kept;
  std::vector<Link> chain;
  const auto keep_needed = [&](std::vector<Link>& links) {
    std::ranges::stable_sort(links, {},
                             [](const Link& link) { return std::tuple(link.before, !link.is_planned, -link.after); });
    for (Link& link : links) {
      if (!link.is_planned && is_implied(chain, link)) continue;
      if (link.from == link.to) link.after = link.before - 1;
      if (!link.is_planned) kept.push_back(link);
      chain.push_back(link);
    }
  };
  const auto carried =
      std::stable_partition(wanted.begin(), wanted.end(), [](const Link& link) { return link.before < kNextTrip; });
  std::vector<Link> next_trip(carried, wanted.end());
  wanted.erase(carried, wanted.end());
  keep_needed(wanted);
  for (const Link& link : kept)
    next_trip.push_back({link.from, link.to, link.after + kNextTrip, link.before + kNextTrip, {}, true});
  keep_needed(next_trip);
  return kept;
}

/// Returns the span from a flag's set to its wait, where 2n is just before site n, and 2n + 1 is just after it.
std::pair<int64_t, int64_t> lifetime_of(const Placement& placement) {
  if (placement.loop != nullptr) return {2 * placement.loop->number, 2 * placement.loop->last_inside + 1};
  return {2 * placement.after->last_inside + 1, 2 * placement.before->number};
}

/// Turns links into insertions, and gives each flag an event id that is free for its whole lifetime.
class Planner {
 public:
  explicit Planner(const FlagsInUse& in_use) : in_use_(in_use) {}

  /// Adds a set and its wait together next to a site, or a barrier if no flag can be used. One event id of each pair of
  /// pipes is reserved for such flags, which can share it, as nothing stands between their set and their wait.
  void add_beside(const SourceOp* site, bool after, Pipe from, Pipe to) {
    if (!beside_.emplace(site->location, after, from, to).second) return;
    const std::vector<int> ids = in_use_.free_ids(from, to);
    if (from == to || ids.empty())
      return insertions.push_back({site, after, from == to ? Kind::Barrier : Kind::BarrierAll, {from, to}});
    for (const Kind kind : {Kind::Set, Kind::Wait}) insertions.push_back({site, after, kind, {from, to, ids.back()}});
  }

  /// Adds the set and the wait of a link. Call it in the order in which the links' lifetimes begin.
  void add(const Link& link) {
    const auto& [after, before, loop] = link.placement;
    std::vector<int> ids = link.from == link.to ? std::vector<int>() : in_use_.free_ids(link.from, link.to);
    if (ids.size() < 2) return add_beside(before, false, link.from, link.to);
    ids.pop_back();
    const auto busy_until = [&](int id) { return busy_until_.try_emplace({link.from, link.to, id}, -1).first->second; };
    const Flag flag{link.from, link.to, *std::ranges::min_element(ids, {}, busy_until)};
    const auto [begin, end] = lifetime_of(link.placement);
    if (busy_until_[flag] >= begin) return add_beside(before, false, link.from, link.to);
    busy_until_[flag] = end;
    insertions.push_back({after, true, Kind::Set, flag});
    insertions.push_back({before, false, Kind::Wait, flag});
    if (loop == nullptr) return;
    insertions.push_back({loop, false, Kind::Set, flag});
    insertions.push_back({loop, true, Kind::Wait, flag});
  }

  std::vector<Insertion> insertions;

 private:
  const FlagsInUse& in_use_;
  std::map<Flag, int64_t> busy_until_;
  std::set<std::tuple<Location, bool, Pipe, Pipe>> beside_;
};

}  // namespace

Placement place(const MissingSync& missing) {
  const std::vector<const SourceOp*> from = nesting_of(missing.from.site);
  const std::vector<const SourceOp*> to = nesting_of(missing.to.site);
  const auto [after, before] = std::mismatch(from.begin(), from.end() - 1, to.begin(), to.end() - 1);
  const SourceOp* section = section_of(missing.to.site);
  if ((*after)->block != (*before)->block || section_of(missing.from.site) != section || section_of(*before) != section)
    return beside_an_op(missing);
  if ((*after)->number < (*before)->number) return {*after, *before};
  const SourceOp* loop = (*before)->parent;
  while (loop != nullptr && loop->loop_variable.empty()) loop = loop->parent;
  return loop != nullptr && section_of(loop) == section ? Placement{*after, *before, loop} : beside_an_op(missing);
}

std::string Insertion::to_string() const {
  switch (kind) {
    case Kind::Set: return spell_flag(*site, "set_flag", flag);
    case Kind::Wait: return spell_flag(*site, "wait_flag", flag);
    case Kind::Barrier: return spell_barrier(*site, name_of(flag.to));
    case Kind::BarrierAll: return spell_barrier(*site, "ALL");
    case Kind::MemBar: return spell_mem_bar(*site, mem_bar);
    case Kind::Fence: break;
  }
  return site->is_in_cpp ? "pipe_barrier(PIPE_ALL) and dsb(DSB_DDR)" : "pto.fence.barrier_all #pto.fence_scope<gm>";
}

std::vector<Insertion> plan_repair(std::span<const MissingSync> missing_syncs, const FlagsInUse& in_use,
                                   const std::set<Location>& repeated) {
  Planner planner(in_use);
  std::set<Location> fenced;
  std::set<std::pair<Location, isa::scope::MemBar>> barred;
  std::map<int, std::vector<Link>> by_block;
  for (const MissingSync& missing : missing_syncs) {
    if (missing.mem_bar) {
      if (barred.emplace(missing.to.site->location, *missing.mem_bar).second)
        planner.insertions.push_back({missing.to.site, false, Kind::MemBar, {}, *missing.mem_bar});
      continue;
    }
    if (missing.needs_fence) {
      if (fenced.insert(missing.to.site->location).second)
        planner.insertions.push_back({missing.to.site, false, Kind::Fence});
      continue;
    }
    Placement at = place(missing);
    const auto is_repeated = [&](const SourceOp* site) { return site != nullptr && repeated.contains(site->location); };
    if (is_repeated(at.before) || is_repeated(at.after)) at = beside_an_op(missing);
    if (at.after == nullptr || at.before == nullptr) {
      planner.add_beside(at.after != nullptr ? at.after : at.before, at.after != nullptr, missing.from.pipe,
                         missing.to.pipe);
      continue;
    }
    by_block[at.before->block].push_back({missing.from.pipe, missing.to.pipe, at.after->number,
                                          at.before->number + (at.loop != nullptr ? kNextTrip : 0), at});
  }
  std::vector<Link> links;
  for (auto& entry : by_block) std::ranges::copy(thin_out(std::move(entry.second)), std::back_inserter(links));
  std::ranges::stable_sort(links, {}, [](const Link& link) { return lifetime_of(link.placement); });
  for (const Link& link : links) planner.add(link);
  return planner.insertions;
}

}  // namespace ptosim::sim

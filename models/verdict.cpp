#include "models/verdict.hpp"

#include <algorithm>
#include <map>

namespace ptosim::models {
namespace {

/// A pipe or a memory that is busy for less than this share of the time is not what limits the kernel.
constexpr double kBindingShare = 2.0 / 3;

using Place = std::tuple<sim::Location, std::string, isa::Pipe>;

Place place_of(const sim::Action* action) {
  return action != nullptr ? Place{action->site->location, action->name(), action->pipe} : Place{};
}

template <typename Key, typename Item>
std::vector<Item> greatest_first(const std::map<Key, Item>& items) {
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const auto& entry : items) sorted.push_back(entry.second);
  std::ranges::stable_sort(sorted, std::greater<>(), &Item::cycles);
  return sorted;
}

/// Decides what limits the kernel. If several pipes are busy enough, it picks the one that owns most of the critical
/// path.
void find_bound(const Timeline& timeline, Verdict& verdict) {
  const auto binds = [&](Cycles busy) {
    return static_cast<double>(busy) >= kBindingShare * static_cast<double>(timeline.cycles);
  };
  std::array<Cycles, isa::kPipeCount> owned{};
  for (const Timeline::Share& share : timeline.critical_path) owned[index_of(share.action->pipe)] += share.cycles;

  Cycles most_busy = 0;
  std::pair<Cycles, Cycles> best_claim{-1, -1};
  for (const Timeline::Core& core : timeline.cores) {
    for (const isa::Pipe pipe : pipes_of(core.info.kind).members()) {
      const Cycles busy = core.tracks[index_of(pipe)].busy - core.tracks[index_of(pipe)].memory_wait;
      most_busy = std::max(most_busy, busy);
      const std::pair<Cycles, Cycles> claim{binds(busy) ? owned[index_of(pipe)] : -1, busy};
      if (claim <= best_claim) continue;
      best_claim = claim;
      verdict.core = core.info.index;
      verdict.pipe = pipe;
    }
  }
  verdict.bound = Verdict::Bound::Pipe;
  verdict.busiest = name_of(verdict.pipe);
  verdict.busiest_cycles = best_claim.second;
  for (const Timeline::Memory& memory : timeline.memories) {
    for (const auto& [cause, busy] : {std::pair(Cause::L2, memory.l2_busy), std::pair(Cause::Hbm, memory.hbm_busy)}) {
      if (static_cast<Cycles>(busy) <= most_busy) continue;
      verdict.bound = Verdict::Bound::Memory;
      verdict.busiest = isa::name_of(cause);
      verdict.busiest_cycles = most_busy = static_cast<Cycles>(busy);
    }
  }
  if (!binds(verdict.busiest_cycles)) verdict.bound = Verdict::Bound::Sync;
}

std::vector<Verdict::Rate> rates_of(const Timeline& timeline, const Chip& chip) {
  const double hertz = chip.clock_mhz * 1e6;
  const double seconds = static_cast<double>(std::max<Cycles>(timeline.cycles, 1)) / hertz;
  std::vector<Verdict::Rate> rates;
  const auto add_arithmetic = [&](std::string_view name, const Timeline::Arithmetic& done, isa::Pipe pipe) {
    const auto cores = std::ranges::count_if(
        timeline.cores, [&](const Timeline::Core& core) { return pipes_of(core.info.kind).contains(pipe); });
    const auto flops = static_cast<double>(done.flops);
    if (done.flops > 0)
      rates.push_back(
          {name, true, done.flops, flops / seconds, flops / done.cycles_at_peak * hertz * static_cast<double>(cores)});
  };
  add_arithmetic("cube", timeline.cube, isa::Pipe::M);
  add_arithmetic("vector", timeline.vector, isa::Pipe::V);
  const auto add_memory = [&](Cause cause, int64_t Timeline::Memory::*member, double tb_per_s) {
    int64_t bytes = 0;
    for (const Timeline::Memory& memory : timeline.memories) bytes += memory.*member;
    rates.push_back({isa::name_of(cause), false, bytes, static_cast<double>(bytes) / seconds,
                     tb_per_s * 1e12 * static_cast<double>(timeline.memories.size())});
  };
  add_memory(Cause::L2, &Timeline::Memory::l2_bytes,
             std::max(chip.memory.l2_read_tb_per_s, chip.memory.l2_write_tb_per_s));
  add_memory(Cause::Hbm, &Timeline::Memory::hbm_bytes,
             std::max(chip.memory.hbm_read_tb_per_s, chip.memory.hbm_write_tb_per_s));
  return rates;
}

std::vector<Verdict::Stalls> stalls_of(const Timeline& timeline) {
  // Sum by action first. Cores share their actions, so this leaves far fewer places to compare as text.
  std::map<std::tuple<isa::CoreKind, isa::Pipe, std::size_t, std::size_t>, Verdict::Stalls> by_action;
  const auto add = [](auto& sums, auto key, const Verdict::Stalls& stalls) {
    const auto [sum, is_new] = sums.try_emplace(std::move(key), stalls);
    if (is_new) return;
    sum->second.cycles += stalls.cycles;
    sum->second.count += stalls.count;
  };
  for (const auto& [core, pipe, wait, awaited, cycles, count] : timeline.stalls) {
    const isa::CoreKind kind = timeline.cores[core].info.kind;
    add(by_action, std::tuple(kind, pipe, wait->number, awaited != nullptr ? awaited->number + 1 : 0),
        {kind, pipe, wait, awaited, cycles, count});
  }
  std::map<std::tuple<isa::CoreKind, isa::Pipe, Place, Place>, Verdict::Stalls> by_place;
  for (const auto& entry : by_action) {
    const Verdict::Stalls& stalls = entry.second;
    add(by_place, std::tuple(stalls.kind, stalls.pipe, place_of(stalls.wait), place_of(stalls.awaited)), stalls);
  }
  return greatest_first(by_place);
}

}  // namespace

Verdict judge(const Timeline& timeline, const Chip& chip) {
  Verdict verdict{.rates = rates_of(timeline, chip), .stalls = stalls_of(timeline)};
  find_bound(timeline, verdict);
  std::map<std::string_view, Verdict::Part> parts;
  std::map<Place, Verdict::Line> lines;
  for (const auto& [action, cause, cycles] : timeline.critical_path) {
    const std::string_view name = cause == Cause::Work ? name_of(action->pipe) : isa::name_of(cause);
    parts.try_emplace(name, Verdict::Part{name}).first->second.cycles += cycles;
    lines.try_emplace(place_of(action), Verdict::Line{action}).first->second.cycles += cycles;
  }
  verdict.parts = greatest_first(parts);
  verdict.lines = greatest_first(lines);
  return verdict;
}

}  // namespace ptosim::models

#include "models/scope_model.hpp"

#include <algorithm>

namespace ptosim::models {
namespace {

using ScopeCost = isa::scope::Cost;

/// A kind of port. A store takes one of the first two kinds each.
enum class Port : uint8_t { Memory, Store, Execution, Special, None };

Port port_of(ScopeCost cost) {
  using enum isa::scope::Cost;
  if (is_load(cost) || is_store(cost)) return Port::Memory;
  if (cost == Exp || cost == Log || cost == Divide) return Port::Special;
  return cost >= Predicate ? Port::None : Port::Execution;
}

/// The ports that are taken in each of the cycles near the present.
class PortTable {
 public:
  explicit PortTable(const Chip::Scope& scope)
      : ports_{scope.memory_ports, scope.store_ports, scope.execution_ports, scope.execution_ports} {}

  /// Takes a port in the first cycle from `cycle` on that has one free, and returns that cycle.
  Cycles take(Port port, bool stores, Cycles cycle) {
    const std::size_t kind = isa::index_of(port);
    const std::size_t store = isa::index_of(Port::Store);
    Full& full = full_[stores ? store : kind];
    if (cycle < full.begin || cycle > full.end) full = {cycle, cycle};
    for (;; ++full.end) {
      Slot& slot = slots_[full.end % kSlots];
      if (slot.cycle != full.end) slot = {full.end};
      if (slot.taken[kind] >= ports_[kind] || (stores && slot.taken[store] >= ports_[store])) continue;
      ++slot.taken[kind];
      slot.taken[store] += stores ? 1 : 0;
      return full.end;
    }
  }

 private:
  static constexpr std::size_t kKinds = isa::index_of(Port::None);
  static constexpr Cycles kSlots = 1 << 11;

  struct Slot {
    Cycles cycle = -1;
    std::array<uint16_t, kKinds> taken{};
  };
  /// Some cycles that are known to have no free port, which saves searching them again.
  struct Full {
    Cycles begin = 0;
    Cycles end = 0;
  };

  std::array<double, kKinds> ports_;
  std::array<Full, kKinds> full_;
  std::vector<Slot> slots_ = std::vector<Slot>(kSlots);
};

}  // namespace

double cycles_of_scope(const Chip::Scope& scope, const std::vector<sim::FunctionWork::Step>& steps) {
  const auto whole = [](double cycles) { return static_cast<Cycles>(cycles); };
  PortTable ports(scope);
  std::vector<Cycles> ends(steps.size());
  std::vector<Cycles> starts(static_cast<std::size_t>(scope.queue_depth));  // Of the latest ops, as a ring.
  std::size_t oldest = 0;
  Cycles dispatch = 0;
  Cycles dispatched = 0;  // In that cycle.
  Cycles memory_end = 0;
  Cycles barrier_end = 0;
  Cycles end = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const sim::FunctionWork::Step& step = steps[i];
    Cycles sources_end = 0;
    for (const uint32_t distance : step.distances)
      sources_end = std::max(sources_end, distance == 0 ? 0 : ends[i - distance]);
    if (step.cost == ScopeCost::MemBar) barrier_end = memory_end;
    if (step.cost == ScopeCost::Free || step.cost == ScopeCost::MemBar) {
      ends[i] = sources_end;
      continue;
    }
    const Chip::Scope::Rate& rate = scope.rates[isa::index_of(step.cost)];
    const Port port = port_of(step.cost);
    const bool stores = is_store(step.cost);
    const Cycles ready = std::max(sources_end - whole(stores ? scope.store_forwarding_cycles : scope.forwarding_cycles),
                                  port == Port::Memory ? barrier_end : 0);
    for (int repeat = 0; repeat < step.repeats; ++repeat) {
      if (dispatched == whole(scope.dispatch_width) || dispatch < starts[oldest]) {
        dispatch = std::max(dispatch + 1, starts[oldest]);
        dispatched = 0;
      }
      ++dispatched;
      Cycles start = std::max(ready, dispatch);
      if (port != Port::None) start = ports.take(port, stores, start);
      for (Cycles held = 1, last = start; port != Port::None && held < whole(rate.interval(step.is_wide)); ++held)
        last = ports.take(port, stores, last + 1);
      starts[oldest] = start;
      oldest = oldest + 1 == starts.size() ? 0 : oldest + 1;
      ends[i] = std::max(ends[i], start + whole(rate.latency(step.is_wide)));
    }
    if (port == Port::Memory) memory_end = std::max(memory_end, ends[i]);
    end = std::max(end, ends[i]);
  }
  return scope.startup_cycles + static_cast<double>(end) + scope.drain_cycles;
}

}  // namespace ptosim::models

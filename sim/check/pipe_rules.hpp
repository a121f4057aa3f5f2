#pragma once

#include <optional>

#include "sim/check/access_log.hpp"

namespace ptosim::sim {

/// Why two conflicting operations that nothing orders are no plain race.
enum class OrderingRule : uint8_t {
  InOrder,
  ValueUsed,  // The first is a scalar read, and an op that takes its value has been issued.
  Prefetches,
  LongVectorChain,
  MatmulChain,
  LibraryScratch,  // No source settles this one, so only a strict check reports it.
  // The vendor demands a barrier for the rest, but kernels that pass on boards lack it. They are warnings.
  SmallMatmulChain,
  MovesOutOfL1,
};

/// Which of those rules a check goes by.
enum class Strictness : uint8_t { Default, Strict, AnyShape };

constexpr bool is_warning(OrderingRule rule) { return rule >= OrderingRule::SmallMatmulChain; }

constexpr bool accepts(Strictness strictness, OrderingRule rule) {
  if (rule == OrderingRule::LongVectorChain) return strictness != Strictness::AnyShape;
  return rule == OrderingRule::LibraryScratch ? strictness == Strictness::Default : !is_warning(rule);
}

/// Completes "there is no barrier between ...".
std::string_view describe(OrderingRule rule);

/// For a conflict between an event and an earlier one of its pipe and core. `chain` is what the event follows.
std::optional<OrderingRule> rule_for(isa::Arch arch, const Conflict& conflict, const Event& event,
                                     const Chain& chain = {});

/// Whether the excuse holds for every earlier op with the same touch too.
bool covers_earlier_ops(OrderingRule rule, const Conflict& conflict);

}  // namespace ptosim::sim

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::sim::OrderingRule> =
    std::array{"in-order",     "value-used",      "prefetches",         "long-vector-chain",
               "matmul-chain", "library-scratch", "small-matmul-chain", "moves-out-of-l1"};

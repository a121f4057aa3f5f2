// The rules by which two operations on one pipe need no barrier between them.
#pragma once

#include "isa/support/enum.hpp"

namespace ptosim::sim {

/// A reason why two conflicting operations that no flag or barrier orders are not reported as an ordinary race.
/// describe(), in sim/check/pipe_rules.hpp, says which operations each rule is for.
enum class OrderingRule : uint8_t {
  InOrder,
  ValueUsed,  // The earlier op is a scalar read, and an op that uses its value has been issued.
  Prefetches,
  LongVectorChain,
  MatmulChain,
  // No source settles the next three, so only a strict check reports them.
  LibraryScratch,
  OneLibraryOp,
  DistantVectorOps,
  // The vendor demands a barrier for the rest, but kernels that pass on boards lack it. They are warnings.
  SmallMatmulChain,
  FixpipeScales,
  OneLibraryOpOnTwoPipes,
  MovesOutOfL1,
};

/// Which ordering rules a check accepts. Strict rejects the rules that no source settles, and AnyShape also rejects the
/// rule that holds only for long tiles.
enum class Strictness : uint8_t { Default, Strict, AnyShape };

constexpr bool is_warning(OrderingRule rule) { return rule >= OrderingRule::SmallMatmulChain; }

/// Returns whether a check of this strictness lets a conflict pass, without a finding, because of the rule.
constexpr bool accepts(Strictness strictness, OrderingRule rule) {
  if (rule == OrderingRule::LongVectorChain) return strictness != Strictness::AnyShape;
  const bool is_unsettled = rule >= OrderingRule::LibraryScratch && !is_warning(rule);
  return is_unsettled ? strictness == Strictness::Default : !is_warning(rule);
}

/// For each rule, how many conflicts would have been races without it.
using RuleCounts = std::array<int64_t, isa::index_of(OrderingRule::MovesOutOfL1) + 1>;

}  // namespace ptosim::sim

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::sim::OrderingRule> = std::array{"in-order",
                                                                                  "value-used",
                                                                                  "prefetches",
                                                                                  "long-vector-chain",
                                                                                  "matmul-chain",
                                                                                  "library-scratch",
                                                                                  "one-library-op",
                                                                                  "distant-vector-ops",
                                                                                  "small-matmul-chain",
                                                                                  "fixpipe-scales",
                                                                                  "one-library-op-on-two-pipes",
                                                                                  "moves-out-of-l1"};

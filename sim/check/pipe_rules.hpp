#pragma once

#include <optional>

#include "sim/check/access_log.hpp"

namespace ptosim::sim {

/// Why two conflicting operations that nothing orders are no plain race.
enum class Excuse : uint8_t {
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
enum class Trust : uint8_t { All, NotInDoubt, ForAnyShape };

constexpr bool is_warning(Excuse excuse) { return excuse >= Excuse::SmallMatmulChain; }

constexpr bool accepts(Trust trust, Excuse excuse) {
  if (excuse == Excuse::LongVectorChain) return trust != Trust::ForAnyShape;
  return excuse == Excuse::LibraryScratch ? trust == Trust::All : !is_warning(excuse);
}

/// Completes "there is no barrier between ...".
std::string_view describe(Excuse excuse);

/// For a conflict between an event and an earlier one of its pipe and core. `chain` is what the event follows.
std::optional<Excuse> excuse_for(isa::Arch arch, const Conflict& conflict, const Event& event, const Chain& chain = {});

/// Whether the excuse holds for every earlier op with the same touch too.
bool covers_earlier_ops(Excuse excuse, const Conflict& conflict);

}  // namespace ptosim::sim

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::sim::Excuse> =
    std::array{"in-order",     "value-used",      "prefetches",         "long-vector-chain",
               "matmul-chain", "library-scratch", "small-matmul-chain", "moves-out-of-l1"};

#pragma once

#include <optional>

#include "sim/access_log.hpp"

namespace ptosim::sim {

/// Why two conflicting operations on one pipe need nothing between them.
enum class Excuse : uint8_t {
  InOrder,
  LongVectorChain,
  MatmulChain,
  // The rest are in doubt.
  SmallMatmulChain,
  LoadAfterLoad,
  LibraryScratch,
};

/// Which of those rules a check goes by.
enum class Trust : uint8_t { All, NotInDoubt, ForAnyShape };

constexpr bool accepts(Trust trust, Excuse excuse) {
  if (trust == Trust::ForAnyShape && excuse == Excuse::LongVectorChain) return false;
  return trust == Trust::All || excuse < Excuse::SmallMatmulChain;
}

/// Completes "there is no barrier between ...".
std::string_view describe(Excuse excuse);

/// For a conflict between an event and an earlier one of its pipe and core.
std::optional<Excuse> excuse_for(isa::Arch arch, const Conflict& conflict, const Event& event);

}  // namespace ptosim::sim

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::sim::Excuse> = std::array{
    "in-order", "long-vector-chain", "matmul-chain", "small-matmul-chain", "load-after-load", "library-scratch"};

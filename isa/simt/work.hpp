// What the timing model needs to know of a SIMT launch.
#pragma once

#include "isa/support/enum.hpp"

namespace ptosim::isa::simt {

/// The kinds of SIMT instruction that a chip description prices.
enum class Unit : uint8_t { Arithmetic, Special, Collective, UbAccess, GmAccess, Atomic, Barrier };
inline constexpr std::size_t kUnitCount = index_of(Unit::Barrier) + 1;

/// A number of instructions of each kind.
using InstructionCounts = std::array<int64_t, kUnitCount>;

/// The instructions that the warps of one launch ran. An instruction counts once for all the lanes that run it.
struct Work {
  InstructionCounts of_all_warps{};
  InstructionCounts of_longest_warp{};
  int64_t gm_read_bytes = 0;  // The sectors of GM that the launch reads, and those that it writes.
  int64_t gm_written_bytes = 0;

  bool operator==(const Work&) const = default;
};

}  // namespace ptosim::isa::simt

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::isa::simt::Unit> =
    std::array{"arithmetic", "special", "collective", "ub_access", "gm_access", "atomic", "barrier"};

// The planning of a repair: where flags and barriers must go to supply the synchronisation that races lack.
#pragma once

#include <set>
#include <span>

#include "sim/api/flag.hpp"
#include "sim/api/missing_sync.hpp"

namespace ptosim::sim {

/// Where a flag's set and its wait go. Both stand in one basic block, so they run equally often on every path, whatever
/// the arguments are.
struct Placement {
  const SourceOp* after = nullptr;   // The set follows this. If null, it stands right before the wait.
  const SourceOp* before = nullptr;  // The wait precedes this. If null, it stands right after the set.
  /// If the wait comes first: the loop that needs an extra set before it and wait after it.
  const SourceOp* loop = nullptr;
};

/// Places the set as early, and the wait as late, as the nesting of the two ops allows.
Placement place(const MissingSync& missing);

/// One op that a repair adds before or after a site.
struct Insertion {
  enum class Kind : uint8_t { Set, Wait, Barrier, BarrierAll, Fence, MemBar };

  const SourceOp* site = nullptr;
  bool after = false;
  Kind kind = Kind::Set;
  Flag flag;  // For a barrier, both pipes of the flag are the barrier's pipe.
  isa::scope::MemBar mem_bar{};

  /// Returns the op's source text, in IR or, for a C++ site, in C++.
  std::string to_string() const;
};

/// Returns the insertions that supply the missing synchronisation. Insertions at one place are listed in the order in
/// which they must stand. `repeated` holds the locations that several of the kernel's sites share.
std::vector<Insertion> plan_repair(std::span<const MissingSync> missing_syncs, const FlagsInUse& in_use,
                                   const std::set<Location>& repeated);

}  // namespace ptosim::sim

// Where flags and barriers must go to close the gaps behind races.
#pragma once

#include <set>
#include <span>

#include "sim/api/flag.hpp"
#include "sim/api/missing_sync.hpp"

namespace ptosim::sim {

/// A set and its wait stand in one block, so they run equally often on every path, whatever the arguments are.
struct Placement {
  const SourceOp* after = nullptr;   // The set follows this. If null, it stands right before the wait.
  const SourceOp* before = nullptr;  // The wait precedes this. If null, it stands right after the set.
  const SourceOp* loop = nullptr;    // If the wait comes first: the loop to set the flag before, and to wait after.
};

/// As early a set and as late a wait as the gap's nesting allows.
Placement place(const MissingSync& missing);

struct Insertion {
  enum class Kind : uint8_t { Set, Wait, Barrier, BarrierAll, Fence };

  const SourceOp* site = nullptr;
  bool after = false;
  Kind kind = Kind::Set;
  Flag flag;  // A barrier's pipe is both of its pipes.

  /// As the IR writes it, or for a C++ site as C++ does.
  std::string to_string() const;
};

/// Those at one place are in their order. `repeated` are the places that several of the kernel's sites share.
std::vector<Insertion> plan_repair(std::span<const MissingSync> missing_syncs, const FlagsInUse& in_use,
                                   const std::set<Location>& repeated);

}  // namespace ptosim::sim

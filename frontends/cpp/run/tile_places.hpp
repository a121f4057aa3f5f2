// The addresses of tiles that a C++ kernel leaves to the compiler, as in pto-isa's automatic mode.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "isa/types/operand.hpp"
#include "ptosim/abi.hpp"

namespace ptosim::cpp {

/// Gives each tile without an address bytes of its own, past the end of its memory. A variable that is made again, as
/// in each trip of a loop, gets the same bytes each time.
class TilePlaces {
 public:
  /// Returns the address of a tile that the call at `site` is the first to use.
  int64_t place(const abi::TileState& state, const isa::Tile& tile, const void* site) {
    const auto [entry, is_new] = places_.try_emplace({&state, state.traits_, site});
    if (is_new) entry->second = free_.take(tile.space, tile.span_bytes());
    return entry->second;
  }
  /// Returns the address of a variable that the source declares in UB.
  int64_t place_in_ub(uint64_t key, int64_t bytes) {
    const auto [entry, is_new] = variables_.try_emplace(key);
    if (is_new) entry->second = {free_.take(isa::Space::Vec, bytes), bytes};
    return entry->second.first;
  }
  /// Returns whether an address past the end of UB may lie in a tile or a variable.
  bool holds_in_ub(int64_t address) const {
    return has_placed(address) || std::ranges::any_of(variables_, [&](const auto& entry) {
             return address >= entry.second.first && address < entry.second.first + entry.second.second;
           });
  }
  bool has_placed(int64_t address) const { return !places_.empty() && address >= isa::FreeAddresses::kStart; }

 private:
  isa::FreeAddresses free_;
  std::map<std::tuple<const void*, const void*, const void*>, int64_t> places_;
  std::map<uint64_t, std::pair<int64_t, int64_t>> variables_;  // The address and the size of each.
};

}  // namespace ptosim::cpp

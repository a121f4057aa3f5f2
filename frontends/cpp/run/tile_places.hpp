// The addresses of tiles that a C++ kernel leaves to the compiler, as in pto-isa's automatic mode.
#pragma once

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
  bool has_placed(int64_t address) const { return !places_.empty() && address >= isa::FreeAddresses::kStart; }

 private:
  isa::FreeAddresses free_;
  std::map<std::tuple<const void*, const void*, const void*>, int64_t> places_;
};

}  // namespace ptosim::cpp

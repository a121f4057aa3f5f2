// The layouts that ptoas assigns to VMI's logical vectors and masks. A layout says in which register each lane lies.
// ptosim keeps all lanes in their logical order, so layouts matter only to verifiers, and to pack and unpack.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "isa/support/enum.hpp"

namespace ptosim::isa::scope::vmi {

/// The contents of a #pto.vmi.layout.
struct LaneLayout {
  enum class Kind : uint8_t { Contiguous, Deinterleaved, BlockDeinterleaved, GroupSlots };

  /// A lane of one of the registers that hold a logical value.
  struct Place {
    int32_t part;
    int32_t lane;
  };

  /// Parses the text between the brackets. Throws a Fault if it is no layout.
  static LaneLayout parse(std::string_view text);
  /// Spells the layout as ptoas prints it, so that equal layouts have equal texts.
  std::string to_string() const;
  /// Returns the place of each logical lane, if a register has room for `part_lanes`. Throws a Fault if they do not
  /// fit.
  std::vector<Place> places(int32_t lanes, int32_t part_lanes) const;
  bool operator==(const LaneLayout&) const = default;

  Kind kind = Kind::Contiguous;
  int32_t factor = 1;       // The number of interleaved channels, or of groups.
  int32_t slots = 0;        // How many groups share a register, or 0 if they lie in a row.
  int32_t lane_stride = 1;  // The distance in a register between neighbouring lanes.
};

}  // namespace ptosim::isa::scope::vmi

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::isa::scope::vmi::LaneLayout::Kind> =
    std::array{"contiguous", "deinterleaved", "block_deinterleaved", "num_groups"};

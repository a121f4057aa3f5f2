// How a filter moves over a feature map, for the ops that unfold one. They take the map and the filter as one word
// each.
#pragma once

#include <algorithm>
#include <array>

#include "isa/registers.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::isa {

/// Packs two sizes of 16 bits and four fields of 8 bits into one word.
inline Scalar pack_geometry(uint64_t width, uint64_t height, std::array<uint64_t, 4> bytes) {
  return {DType::U64, width | height << 16 | bytes[0] << 32 | bytes[1] << 40 | bytes[2] << 48 | bytes[3] << 56};
}

inline Scalar map_word_of(const FeatureMap& map) {
  return pack_geometry(map.width, map.height, {map.pads[0], map.pads[1], map.pads[2], map.pads[3]});
}

/// Packs a filter. Each of its directions has a size, a stride and a dilation.
inline Scalar filter_word_of(std::array<int64_t, 3> width, std::array<int64_t, 3> height) {
  const auto word = [](int64_t field) { return static_cast<uint64_t>(field); };
  return pack_geometry(word(width[0]), word(height[0]),
                       {word(width[1]), word(width[2]), word(height[1]), word(height[2])});
}

/// How the filter moves along the width, or along the height.
struct Sweep {
  Sweep(uint64_t map, uint64_t filter, bool is_height) {
    const int shift = is_height ? 16 : 0;
    size = static_cast<uint16_t>(map >> shift);
    before = static_cast<uint8_t>(map >> (32 + shift));
    after = static_cast<uint8_t>(map >> (40 + shift));
    taps = static_cast<uint16_t>(filter >> shift);
    stride = static_cast<uint8_t>(filter >> (32 + shift));
    dilation = static_cast<uint8_t>(filter >> (40 + shift));
  }

  int64_t slack() const { return before + size + after - dilation * (taps - 1) - 1; }
  bool is_possible() const { return std::min({size, taps, stride, dilation}) > 0 && slack() >= 0; }
  /// Whether the filter takes each pixel of the map once, and nothing else.
  bool is_plain() const { return taps == 1 && stride == 1 && before == 0 && after == 0; }
  int64_t stops() const { return slack() / stride + 1; }
  /// Returns the position in the map under one tap of the filter at one stop, or a negative number in the padding.
  int64_t place(int64_t stop, int64_t tap) const {
    const int64_t at = stop * stride + tap * dilation - before;
    return at < size ? at : -1;
  }

  int64_t size, before, after, taps, stride, dilation;
};

/// Throws a Fault if the filter has no place on the padded map.
inline void require_possible(const Sweep& across, const Sweep& down) {
  if (across.is_possible() && down.is_possible()) return;
  throw invalid("a {}x{} filter with the strides {}, {} and the dilations {}, {} has no place on the padded {}x{} map",
                down.taps, across.taps, down.stride, across.stride, down.dilation, across.dilation, down.size,
                across.size);
}

}  // namespace ptosim::isa

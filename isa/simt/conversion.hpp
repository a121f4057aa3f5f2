// The conversions of a SIMT thread between number types.
#pragma once

#include "isa/simt/ops.hpp"

namespace ptosim::isa::simt {

/// The letters of the rounding modes. The last is hif8's hybrid rounding.
inline constexpr std::array<std::string_view, 7> kRoundingLetters{"r", "a", "f", "c", "z", "o", "h"};

/// One form of `convert`. The two elements of a 4-bit type count as a pair.
struct Conversion {
  Type from;
  Type to;
  std::size_t rounding = 0;  // A position in kRoundingLetters.
  bool saturates = false;

  /// Throws a Fault unless the hardware has this form.
  void verify() const;
  uint64_t apply(uint64_t bits) const;
};

}  // namespace ptosim::isa::simt

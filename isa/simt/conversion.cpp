#include "isa/simt/conversion.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "isa/scope/conversion.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::isa::simt {
namespace {

using enum DType;

/// Some conversions, and the letters of the rounding modes that they have.
struct ConversionRow {
  Types from;
  Types to;
  std::string_view roundings = "rafcz";
};

constexpr DTypes kWords{I32, U32};
constexpr DTypes kLongWords{I64, U64};
constexpr DTypes kWideFloats{F16, BF16, F32};
constexpr DTypes kByteFloats{F8E4M3FN, F8E4M3, F8E5M2};
constexpr DTypes kNibbleFloats{F4E2M1x2, F4E1M2x2};

/// The first row that fits applies.
constexpr auto kConversions = std::to_array<ConversionRow>({
    {{{F32}}, {{F16}}, "rafczo"},
    {{kWideFloats}, {kWideFloats | kWords}},
    {{kWords}, {kWideFloats}},
    {{kLongWords}, {{F32}}},
    {{{F32}}, {kLongWords}},
    {{{}, {F32}}, {{}, {F16}}, "rafczo"},
    {{{}, {F32}}, {{}, {BF16}}},
    {{{}, {F16, BF16}}, {{}, {F32}}},
    {{{}, {F32}}, {{}, kByteFloats}, "r"},
    {{{}, {F32, F16}}, {{}, {HiF8}}, "ah"},
    {{{}, kByteFloats | DTypes{HiF8}}, {{}, {F32, F16}}},
    {{{}, {BF16}}, {{}, kNibbleFloats}},
    {{{}, kNibbleFloats}, {{}, {BF16}}},
});

/// Returns an integer as a double that rounds to any narrower float as the integer would.
double rounded_to_odd(Scalar integer) {
  const bool is_negative = info_of(integer.dtype).is_signed && integer.integer() < 0;
  uint64_t magnitude = is_negative ? -static_cast<uint64_t>(integer.integer()) : integer.bits;
  constexpr uint64_t kDropped = (1 << 11) - 1;
  if (magnitude >> 53 != 0 && (magnitude & kDropped) != 0) magnitude = (magnitude & ~kDropped) | (kDropped + 1);
  return is_negative ? -static_cast<double>(magnitude) : static_cast<double>(magnitude);
}

/// Converts as a register op does, except that a conversion to the same type rounds to a whole number.
Scalar convert_element(const Conversion& conversion, Scalar element) {
  scope::Conversion how{.from = element.dtype, .to = conversion.to.dtype, .saturates = conversion.saturates};
  how.round_as(static_cast<char>(std::toupper(kRoundingLetters[conversion.rounding].front())));
  if (!is_float(how.from)) element = Scalar::from_real(F64, rounded_to_odd(element));
  if (how.from == how.to) element = Scalar::from_real(F64, round_to_integral(element.real(), how.rounding));
  return scope::convert(element, how);
}

}  // namespace

void Conversion::verify() const {
  const auto* row = std::ranges::find_if(
      kConversions, [&](const ConversionRow& each) { return each.from.contains(from) && each.to.contains(to); });
  if (row == kConversions.end())
    throw invalid_form("no conversion leads from {} to {}", from.to_string(), to.to_string());
  if (row->roundings.find(kRoundingLetters[rounding]) == std::string_view::npos) {
    throw invalid_form("a conversion from {} to {} cannot round({}); expected {}", from.to_string(), to.to_string(),
                       kRoundingLetters[rounding], fmt::join(row->roundings, " or "));
  }
  if (!is_float(to.dtype) && !saturates) throw invalid_form("a conversion to an integer needs sat");
}

uint64_t Conversion::apply(uint64_t bits) const {
  const auto at = [&](int index) { return to.placed(convert_element(*this, from.element(bits, index)), index); };
  return at(0) | (from.is_pair ? at(1) : 0);
}

}  // namespace ptosim::isa::simt

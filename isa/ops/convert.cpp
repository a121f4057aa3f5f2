// tcvt: conversion between element types.
#include <algorithm>
#include <cmath>

#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::convert_ops {
namespace {

using enum DType;

constexpr std::size_t kSrc = 1;
constexpr std::size_t kRoundingAttribute = 0;
constexpr std::size_t kSaturationAttribute = 1;

constexpr std::array<std::pair<std::string_view, Rounding>, 8> kRoundingModes{{{"CAST_RINT", Rounding::NearestEven},
                                                                               {"NONE", Rounding::NearestEven},
                                                                               {"RINT", Rounding::NearestEven},
                                                                               {"ROUND", Rounding::NearestAway},
                                                                               {"FLOOR", Rounding::Floor},
                                                                               {"CEIL", Rounding::Ceil},
                                                                               {"TRUNC", Rounding::Trunc},
                                                                               {"ODD", Rounding::Odd}}};

/// The types to which one source type can be converted.
struct Conversions {
  DType from;
  std::array<DTypes, 2> to;  // On A3 and on A5.
  DTypes may_wrap_on_a3;     // A3 saturates every other integer result, whatever satmode says.
};

constexpr std::array<Conversions, 16> kConversions{{
    {F32, {{{F32, F16, BF16, I16, I32, I64}, {F32, F16, BF16, I16, I32, I64, F8E4M3FN, F8E4M3, F8E5M2, HiF8}}}, {I16}},
    {F16, {{{F32, I32, I16, I8, U8, I4x2}, {F32, I32, I16, I8, U8, HiF8}}}, {I16, I8, U8}},
    {BF16, {{{F32, I32}, {F32, I32, F16, F4E2M1x2, F4E1M2x2}}}},
    {I64, {{{F32, I32}, {F32, I32}}}, {I32}},
    {I32, {{{F32, F16, I16, I64}, {F32, I16, U16, I64, U8}}}, {I16}},
    {U32, {{{}, {U8, U16, I16}}}},
    {I16, {{{F16, F32}, {U8, F16, F32, U32, I32}}}},
    {I8, {{{F16}, {F16, I16, I32}}}},
    {U8, {{{F16}, {F16, U16}}}},
    {I4x2, {{{F16}, {}}}},
    {F8E4M3FN, {{{}, {F32}}}},
    {F8E4M3, {{{}, {F32}}}},
    {F8E5M2, {{{}, {F32}}}},
    {HiF8, {{{}, {F32}}}},
    {F4E2M1x2, {{{}, {BF16}}}},
    {F4E1M2x2, {{{}, {BF16}}}},
}};

const Conversions& conversions_from(DType dtype) { return *std::ranges::find(kConversions, dtype, &Conversions::from); }

int64_t elements_in(DType dtype, int64_t cols) { return is_packed(dtype) ? 2 * cols : cols; }

DTypes source_types(Arch arch) {
  DTypes sources;
  for (const Conversions& row : kConversions) {
    if (!row.to[index_of(arch)].empty()) sources = sources | DTypes{row.from};
  }
  return sources;
}

void convertible(const Instruction& instruction) {
  const DType from = instruction.dtype(1);
  if (!conversions_from(from).to[index_of(instruction.arch)].contains(instruction.dtype(kDst))) {
    throw invalid("{} does not convert {} to {}", name_of(instruction.arch), name_of(from),
                  name_of(instruction.dtype(kDst)));
  }
}

Scalar to_float(Scalar value, DType to, Rounding rounding) {
  if (!is_float(value.dtype)) return Scalar::from_integer(to, value.integer(), rounding);
  if (value.dtype == to) return Scalar::from_real(to, round_to_integral(value.real(), rounding));
  return Scalar::from_real(to, value.real(), rounding);
}

Scalar to_integer(Scalar value, DType to, Rounding rounding, bool saturate) {
  // A float goes through a saturated i32 on its way to a narrower type.
  if (is_float(value.dtype)) value = Scalar::from_real(to == I64 ? I64 : I32, value.real(), rounding);
  const int64_t whole = value.integer();
  return Scalar::from_integer(
      to, saturate ? std::clamp(whole, Scalar::lowest(to).integer(), Scalar::highest(to).integer()) : whole);
}

/// Returns the rounding that a conversion really uses. A few instructions have one rounding, whatever rmode says.
/// Without a mode that suits the pair, a float is truncated to an integer, as in C.
Rounding rounding_for(DType from, DType to, int32_t mode) {
  const auto [name, asked] = kRoundingModes[mode];
  if (to == HiF8) return Rounding::NearestAway;
  if (kFp8.contains(to) || (from == I32 && to == F16)) return Rounding::NearestEven;
  if (name != "NONE" && (asked != Rounding::Odd || (from == F32 && to == F16))) return asked;
  return is_float(to) || to == I4x2 ? Rounding::NearestEven : Rounding::Trunc;
}

/// Does what to_integer does, for a whole tile of floats and results of up to 32 bits.
void floats_to_integers(const View& dst, const View& src, Rounding rounding, bool saturate) {
  const int64_t least = std::max<int64_t>(saturate ? Scalar::lowest(dst.dtype()).integer() : INT32_MIN, INT32_MIN);
  const int64_t most = std::min<int64_t>(saturate ? Scalar::highest(dst.dtype()).integer() : INT32_MAX, INT32_MAX);
  write(dst, whole_numbers(read<float>(src), least, most, rounding));
}

/// Converts integers to a float type by way of f32. Returns false, and does nothing, unless f32 holds every value
/// exactly.
bool try_through_floats(const View& dst, const View& src, Rounding rounding) {
  constexpr int64_t kWholeInFloat = 1 << 24;
  const Lanes<int64_t> values = read<int64_t>(src);
  if (values.minCoeff() < -kWholeInFloat || values.maxCoeff() > kWholeInFloat) return false;
  narrow_into(dst, source_of<float>(values.cast<float>()), rounding);
  return true;
}

void convert_view(const View& dst, const View& source, Rounding rounding, bool saturate) {
  const DType from = source.dtype();
  const DType to = dst.dtype();
  if (has_simd_loops(from) && has_simd_loops(to) && from != to) return convert_floats(dst, source, rounding, saturate);
  if (has_simd_loops(from) && kIntegers.contains(to)) return floats_to_integers(dst, source, rounding, saturate);
  if (kIntegers.contains(from) && has_simd_loops(to) && try_through_floats(dst, source, rounding)) return;

  const TempMatrix src(source);
  const TempMatrix results(to, dst.rows(), dst.cols());
  const int64_t cols = std::min(elements_in(from, src->cols()), elements_in(to, dst.cols()));
  for (int64_t row = 0; cols > 0 && row < dst.rows(); ++row) {
    const std::byte* sources = src->at(row, 0);
    std::byte* targets = results->at(row, 0);
    for (int64_t col = 0; col < cols; ++col) {
      const Scalar value = is_packed(from)
                               ? Scalar{from, (std::to_integer<uint64_t>(sources[col / 2]) >> (col % 2 * 4)) & 0xF}
                               : Scalar::load(from, sources + col * size_of(from));
      const Scalar result = is_float(to) ? to_float(value, to, rounding) : to_integer(value, to, rounding, saturate);
      if (is_packed(to)) {
        targets[col / 2] |= static_cast<std::byte>(result.bits << (col % 2 * 4));
      } else {
        result.store(targets + col * size_of(to));
      }
    }
  }
  copy(dst, *results);
}

/// Returns the float in the range of an integer of `bits` bits that has the same low bits as a finite value.
float wrapped(float value, int bits) {
  const float half = std::ldexp(1.0F, bits - 1);
  if (std::abs(value) < half || !std::isfinite(value)) return value;
  const float rest = std::remainder(value, 2 * half);
  return rest == half ? -half : rest;
}

void convert(const Call& call) {
  const View& dst = call.views[kDst];
  const View& src = call.views[kSrc];
  const DType from = src.dtype();
  const DType to = dst.dtype();
  const Rounding rounding = rounding_for(from, to, call.attributes[kRoundingAttribute]);
  const bool is_asked = call.attributes[kSaturationAttribute] != 0;
  if (call.arch == Arch::A3) {
    return convert_view(dst, src, rounding,
                        !is_float(to) && (is_asked || !conversions_from(from).may_wrap_on_a3.contains(to)));
  }
  // A5's library clears the bit of CTRL that lets floats overflow only between the two types of 16 bits.
  const bool saturate = is_asked && (!is_float(to) || (from == BF16 && to == F16));
  if (!has_simd_loops(from) || saturate != is_float(to)) return convert_view(dst, src, rounding, saturate);
  // A float that saturates takes a NaN for zero, and an integer that does not keeps the low bits of any finite value.
  const TempMatrix prepared(F32, src.rows(), src.cols(), TempMatrix::kUndefined);
  write(*prepared, Lanes<float>(read<float>(src).unaryExpr([&](float value) {
    return !saturate ? wrapped(value, to == I64 ? 64 : 32) : std::isnan(value) ? 0 : value;
  })));
  convert_view(dst, *prepared, rounding, saturate);
}

void same_elements(const Instruction& op) {
  const auto counted = [&](Extent extent, std::size_t i) {
    if (extent.known() && is_packed(op.dtype(i)))
      extent = {extent.value * 2, extent.operand, "4-bit elements in a row"};
    return extent;
  };
  // Once ptoas has placed a subview, its type has its parent's shape. The library takes each tile's own strides.
  if (!op.in_library() && !op.tile(kSrc).is_subview() && !op.tile(kDst).is_subview()) {
    require_equal(op.rows(kSrc), op.rows(kDst));
    require_equal(counted(op.cols(kSrc), kSrc), counted(op.cols(kDst), kDst));
  }
  require_equal(op.valid_rows(kSrc), op.valid_rows(kDst));
  require_equal(counted(op.valid_cols(kSrc), kSrc), counted(op.valid_cols(kDst), kDst));
}

/// Checks the size of tmp. Without saturation, A3 converts a float to a narrow integer by way of i32 in tmp, a piece at
/// a time.
void tmp_holds_a_piece(const Instruction& op) {
  constexpr std::size_t kTmp = 2;
  constexpr int64_t kLanes = kRepeatBytes / 4;
  const Tile& src = op.tile(kSrc);
  const Tile& dst = op.tile(kDst);
  const bool wraps =
      op.attributes[kSaturationAttribute] == 0 && conversions_from(src.dtype).may_wrap_on_a3.contains(dst.dtype);
  if (!checks_tmp(op, kTmp) || !wraps || !is_float(src.dtype) || dst.valid_rows <= 0 || dst.valid_cols <= 0) return;
  if (src.dtype == F16) {
    const int64_t width = std::min(dst.valid_cols, kLanes);
    const int64_t halves = size_of(dst.dtype) == 1 ? kRepeatBytes / 2 + round_up(2 * width, kBlockBytes) : 0;
    return require_at_least(op.bytes(kTmp), std::max(round_up(4 * width, kBlockBytes), halves));
  }
  const int64_t tail = round_up(dst.valid_cols % kLanes * 4, kBlockBytes);
  require_at_least(op.bytes(kTmp), std::min(dst.valid_cols / kLanes, kMaxRepeats) * kRepeatBytes);
  if (tail > 0) require_at_least(op.bytes(kTmp), (std::min(dst.valid_rows, kMaxRepeats) - 1) * src.cols * 4 + tail);
}

void plan_convert(const Instruction& op, Plan& plan) {
  Rect& dst = plan.uses[kDst].rect;
  Rect& src = plan.uses[kSrc].rect;
  src = {dst.rows, ceil_div(elements_in(op.dtype(kDst), dst.cols), elements_in(op.dtype(kSrc), 1))};
  if (!kFp4.contains(op.dtype(kDst)) || dst.empty()) return;
  // The library clears whole rows, and then stores only the bytes that have both their elements.
  if (src.cols == op.tile(kSrc).valid_cols + 1) src.cols -= 2;
  if (!op.tile(kDst).is_subview()) dst.cols = op.tile(kDst).cols;
}

}  // namespace

std::vector<OpDef> rows() {
  AttributeDef rounding{"rmode"};
  for (const auto& mode : kRoundingModes) rounding.choices.push_back(mode.first);
  return {{.name = "tcvt",
           .summary = "converts to dst's element type; f32 to f32 rounds to a whole number",
           .operands = {out("dst"), in("src"), scratch("tmp", kOnA3)},
           .attributes = {rounding, {"satmode", {"OFF", "ON"}}},
           .routes = {kOnVector},
           .dtypes = {source_types(Arch::A3), source_types(Arch::A5)},
           .rules = {convertible, row_major, same_elements, tmp_holds_a_piece},
           .plan = plan_convert,
           .compute = convert,
           .cost = CostClass::VectorConvert,
           .steps = conversion_steps,
           .traits = {Trait::Converts, Trait::Elementwise},
           .note = "See [types and arithmetic](types.md#tcvt) for the pairs, the roundings and saturation."}};
}

}  // namespace ptosim::isa::convert_ops

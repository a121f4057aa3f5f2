// tcvt: conversion between element types.
#include <algorithm>
#include <cmath>

#include "isa/fault.hpp"
#include "isa/ops/families.hpp"
#include "isa/rules.hpp"

namespace ptosim::isa {
namespace {

using enum DType;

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

struct Conversions {
  DType from;
  std::array<DTypes, 2> to;  // On A3 and on A5.
  DTypes may_wrap_on_a3;     // A3 saturates every other integer result, whatever satmode says.
};

constexpr std::array<Conversions, 9> kConversions{{
    {F32, {{{F32, F16, BF16, I16, I32, I64}, {F32, F16, BF16, I16, I32, I64}}}, {I16}},
    {F16, {{{F32, I32, I16, I8, U8}, {F32, I32, I16, I8, U8}}}, {I16, I8, U8}},
    {BF16, {{{F32, I32}, {F32, I32, F16}}}},
    {I64, {{{F32, I32}, {F32, I32}}}, {I32}},
    {I32, {{{F32, F16, I16, I64}, {F32, I16, U16, I64, U8}}}, {I16}},
    {U32, {{{}, {U8, U16, I16}}}},
    {I16, {{{F16, F32}, {U8, F16, F32, U32, I32}}}},
    {I8, {{{F16}, {F16, I16, I32}}}},
    {U8, {{{F16}, {F16, U16}}}},
}};

const Conversions& conversions_from(DType dtype) { return *std::ranges::find(kConversions, dtype, &Conversions::from); }

DTypes source_types(Arch arch) {
  DTypes sources;
  for (const Conversions& row : kConversions) {
    if (!row.to[index_of(arch)].members().empty()) sources = sources | DTypes{row.from};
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

Scalar to_float(Scalar value, DType to, Rounding rounding, bool saturate) {
  if (!is_float(value.dtype)) return Scalar::from_integer(to, value.integer(), rounding);
  if (value.dtype == to) return Scalar::from_real(to, round_to_integral(value.real(), rounding));
  Scalar result = Scalar::from_real(to, value.real(), rounding);
  if (saturate && to != F32 && std::isinf(result.real())) --result.bits;
  return result;
}

Scalar to_integer(Scalar value, DType to, Rounding rounding, bool saturate) {
  // A float goes through a saturated i32 on its way to a narrower type.
  if (is_float(value.dtype)) value = Scalar::from_real(to == I64 ? I64 : I32, value.real(), rounding);
  const int64_t whole = value.integer();
  return Scalar::from_integer(
      to, saturate ? std::clamp(whole, Scalar::lowest(to).integer(), Scalar::highest(to).integer()) : whole);
}

void convert(const Call& call) {
  const View& dst = call.views[kDst];
  const DType from = call.views[1].dtype();
  const DType to = dst.dtype();
  Rounding rounding = kRoundingModes[call.attributes[kRoundingAttribute]].second;
  if (rounding == Rounding::Odd && (from != F32 || to != F16)) rounding = Rounding::NearestEven;
  bool saturate = call.attributes[kSaturationAttribute] != 0;
  if (call.arch == Arch::A3) {
    saturate = !is_float(to) && (saturate || !conversions_from(from).may_wrap_on_a3.contains(to));
  }

  const int64_t count = dst.rows() * dst.cols();
  std::vector<std::byte> sources(count * size_of(from));
  std::vector<std::byte> results(count * size_of(to));
  copy(View::dense(sources.data(), from, dst.rows(), dst.cols()), call.views[1]);
  const auto convert_one = is_float(to) ? to_float : to_integer;
  for (int64_t i = 0; i < count; ++i) {
    const Scalar value = Scalar::load(from, &sources[i * size_of(from)]);
    convert_one(value, to, rounding, saturate).store(&results[i * size_of(to)]);
  }
  copy(dst, View::dense(results.data(), to, dst.rows(), dst.cols()));
}

}  // namespace

std::vector<OpDef> convert_ops() {
  AttributeDef rounding{"rmode"};
  for (const auto& mode : kRoundingModes) rounding.choices.push_back(mode.first);
  return {{.name = "tcvt",
           .summary = "converts to dst's element type; f32 to f32 rounds to a whole number",
           .operands = {out("dst"), in("src"), scratch("tmp", {Arch::A3})},
           .attributes = {rounding, {"satmode", {"OFF", "ON"}}},
           .routes = {kOnVector},
           .dtypes = {source_types(Arch::A3), source_types(Arch::A5)},
           .rules = {same_space, convertible, row_major, same_valid_shape},
           .plan = over_dst_region,
           .compute = convert,
           .cost = CostClass::VectorUnary}};
}

}  // namespace ptosim::isa

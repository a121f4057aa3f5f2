// The register ops that change the type of their lanes. Each lane of the wider type has room for several of the
// narrower, and the op's `part` says which of them it reads or writes.
#include <fmt/ranges.h>

#include <cmath>

#include "isa/scope/conversion.hpp"
#include "isa/scope/vpto/families.hpp"
#include "isa/simd/paths.hpp"

namespace ptosim::isa::scope::conversions {
namespace {

using enum DType;
using Bytes = std::array<std::byte, kRegisterBytes>;

// The positions in Form::modes.
constexpr std::size_t kRoundingLetter = 0;
constexpr std::size_t kSaturation = 1;  // A Saturation.
constexpr std::size_t kPart = 2;
enum Saturation : uint8_t { Fixed, Off, On };

/// Some pairs of types that vcvt has, and the modes that it needs for them.
struct Pairs {
  DTypes from;
  DTypes to;
  std::string_view roundings;  // The letters of those that it takes. Empty if it takes none.
  bool has_saturation = false;
  bool is_library_only = false;
};

constexpr std::string_view kAnyRounding = "RAFCZOH";
constexpr DTypes kFp8Types{F8E4M3FN, F8E4M3, F8E5M2};
constexpr DTypes kFp4Types{F4E2M1x2, F4E1M2x2};

// clang-format off
constexpr auto kPairs = std::to_array<Pairs>({
    {{F32},       kFp8Types,                    "RAHZ",       true},
    {{F32, F16},  {HiF8},                       "AH",         true},
    {{F32},       {F16, BF16, I16, I32, I64},   kAnyRounding, true},
    {{F16, BF16}, kFp8Types,                    "RAFCZ",      true},
    {{F16, BF16}, {F32}},
    {{F16},       {I32},                        kAnyRounding},
    {{F16},       {I16, I8, U8},                kAnyRounding, true},
    {{BF16},      kFp4Types,                    "RAFCZ"},
    {{BF16},      {F16, I32},                   kAnyRounding, true},
    {{U8},        {F16, U16, U32}},
    {{I8},        {F16, I16, I32}},
    {{U16, I16},  {U8},                         "",           true},
    {{U16, I16},  {U32}},
    {{I16},       {F16},                        kAnyRounding},
    {{I16},       {F32, I32}},
    {{U32, I32},  {U8, U16, I16},               "",           true},
    {{I32, I64},  {F32},                        kAnyRounding},
    {{I32},       {I64}},
    {{I64},       {I32},                        "",           true},
    {kFp8Types | DTypes{HiF8}, {F32}},
    {kFp4Types,   {BF16}},
    {{F16},       {BF16},                       "RAFCZ",      false, true},
    {{F16},       {I4x2},                       "RAFCZ",      true,  true},
    {{I16},       {I4x2},                       "",           true,  true},
    {{I4x2},      {F16, BF16, I16},             "",           false, true},
    {{HiF8},      {F16},                        "",           false, true},
    {{BF16},      {F8E8M0},                     "",           false, true},
    {{F8E8M0},    {BF16},                       "",           false, true},
});
// clang-format on

/// Returns the bytes of `dtype` that one step of a conversion with `other` takes. Two elements pair with a packed byte.
int64_t step_bytes(DType dtype, DType other) { return size_of(dtype) * (is_packed(other) ? 2 : 1); }

/// Copies `count` pieces of `bytes` bytes, whose starts are a number of pieces apart on each side.
void copy_pieces(std::byte* to, int64_t to_step, const std::byte* from, int64_t from_step, int64_t count,
                 int64_t bytes) {
  with_bits_type(bytes, [&]<typename Piece>(Piece) {
    for (int64_t i = 0; i < count; ++i) set_lane(to, i * to_step, lane_at<Piece>(from, i * from_step));
  });
}

/// Converts the source's lanes of one part, and writes the active ones to their part of the result.
void convert_register(const Call& call, const std::byte* source, const Conversion& conversion) {
  const Form& form = call.form;
  const int64_t from_bytes = step_bytes(conversion.from, conversion.to);
  const int64_t to_bytes = step_bytes(conversion.to, conversion.from);
  const int64_t steps = kRegisterBytes / std::max(from_bytes, to_bytes);
  const int64_t from_parts = kRegisterBytes / steps / from_bytes;
  const int64_t to_parts = kRegisterBytes / steps / to_bytes;
  const int64_t from_part = from_parts > 1 ? form.modes[kPart] : 0;
  const int64_t to_part = to_parts > 1 ? form.modes[kPart] : 0;
  alignas(64) Bytes picked;
  alignas(64) Bytes converted;
  if (from_parts > 1) copy_pieces(picked.data(), 1, source + from_part * from_bytes, from_parts, steps, from_bytes);
  const bool has_pairs = is_packed(conversion.from) || is_packed(conversion.to);
  convert_lanes(converted.data(), from_parts > 1 ? picked.data() : source, has_pairs ? 2 * steps : steps, conversion);
  std::byte* result = call.results[0];
  if (form.merged == Form::kNone) {
    std::memset(result, 0, kRegisterBytes);
  } else {
    std::memcpy(result, call.sources[form.merged], kRegisterBytes);
  }
  const Mask active = call.mask();
  if (active.is_full()) return copy_pieces(result + to_part * to_bytes, to_parts, converted.data(), 1, steps, to_bytes);
  for (int64_t i = 0; i < steps; ++i) {
    if (bit_at(call.sources[form.mask], (i * from_parts + from_part) * from_bytes))
      std::memcpy(result + (i * to_parts + to_part) * to_bytes, &converted[i * to_bytes], to_bytes);
  }
}

Conversion conversion_of(const Call& call, DType from) {
  const Form& form = call.form;
  Conversion conversion{.from = from, .to = form.results.front().dtype, .saturates = form.modes[kSaturation] == On};
  conversion.round_as(static_cast<char>(form.modes[kRoundingLetter]));
  if (form.modes[kSaturation] != Fixed) conversion.follow(call.unit.control);
  return conversion;
}

void convert(const Call& call) {
  convert_register(call, call.sources[0], conversion_of(call, call.form.sources.front().dtype));
}

/// Checks that a mode is given if the pair of types needs it, and only then. C++ may give one that changes nothing.
void require_mode(const Binding& binding, std::size_t mode, bool is_needed) {
  if (binding.word(mode).empty() != is_needed || (binding.in_library() && !is_needed)) return;
  throw invalid("a conversion from {} to {} {} {}", name_of(binding.dtype()), name_of(binding.result().dtype),
                is_needed ? "needs" : "takes no", binding.row.modes[mode].name);
}

int32_t part_of(const Binding& binding, std::string_view word) {
  const DType from = binding.dtype();
  const DType to = binding.result().dtype;
  const int64_t ratio =
      std::max(step_bytes(from, to), step_bytes(to, from)) / std::min(step_bytes(from, to), step_bytes(to, from));
  if (ratio == 1) return 0;
  if (word.starts_with('P') != (ratio == 4))
    throw invalid("part = {} does not fit these types; expected {}", word, ratio == 4 ? "P0 to P3" : "EVEN or ODD");
  return ratio == 4 ? word[1] - '0' : word == "ODD" ? 1 : 0;
}

void converts(Binding& binding) {
  const DType from = binding.dtype();
  const DType to = binding.result().dtype;
  const auto* pairs = std::ranges::find_if(kPairs, [&](const Pairs& row) {
    return row.from.contains(from) && row.to.contains(to) && (!row.is_library_only || binding.in_library());
  });
  if (pairs == kPairs.end()) throw invalid("it does not convert {} to {}", name_of(from), name_of(to));
  require_mode(binding, 0, !pairs->roundings.empty());
  require_mode(binding, 1, pairs->has_saturation);
  require_mode(binding, 2, size_of(from) != size_of(to));
  const char letter = pairs->roundings.empty() ? 'R' : binding.word(0).front();
  if (!pairs->roundings.empty() && pairs->roundings.find(letter) == std::string_view::npos)
    throw invalid("rnd = {} does not fit these types; expected {}", letter, fmt::join(pairs->roundings, ", "));
  binding.govern_lanes_of(size_of(from));
  binding.form.modes = {letter,
                        !pairs->has_saturation     ? Fixed
                        : binding.word(1) == "SAT" ? On
                                                   : Off,
                        part_of(binding, binding.word(2))};
  binding.form.compute = convert;
  binding.merges_itself = true;
}

using Floats = std::array<float, kMaxFloatLanes>;

const std::byte* bytes_of(const Floats& values) { return reinterpret_cast<const std::byte*>(values.data()); }

void scale_and_convert(const Call& call) {
  const auto factor = std::bit_cast<float>(static_cast<uint32_t>(call.scalars[0]));
  Floats products;
  for (int64_t i = 0; i < kRegisterBytes / 4; ++i) products[i] = lane_at<float>(call.sources[0], i) * factor;
  convert_register(call, bytes_of(products), conversion_of(call, F32));
}

void scales_and_converts(Binding& binding) {
  binding.require("result", binding.result(), Type::vector(F16));
  binding.form.modes = {'A', Off, binding.choice(1)};
  binding.form.compute = scale_and_convert;
}

void exponential_of_difference(const Call& call) {
  const Type& type = call.form.sources.front();
  const int64_t parts = 4 / type.element_bytes();
  const int64_t part = call.form.modes[kPart] % parts;
  const Mask active = call.mask();
  std::array<Floats, 2> wide;
  for (std::size_t k = 0; k < wide.size(); ++k) widen_lanes(wide[k].data(), type.dtype, call.sources[k], type.lanes);
  const int64_t lanes = type.lanes / parts;
  for (int64_t i = 0; i < lanes; ++i) wide[0][i] = wide[0][i * parts + part] - wide[1][i * parts + part];
  simd::loops().apply(simd::Unary::Exponential, {call.results[0], 0, 1, lanes}, {bytes_of(wide[0])}, false);
  if (active.is_full()) return;
  // Only the first bit of each wide lane counts, for either part.
  for (int64_t i = 0; i < lanes; ++i)
    set_lane(call.results[0], i, active.has(i * parts) ? lane_at<float>(call.results[0], i) : 0);
}

void subtracts_and_exponentiates(Binding& binding) {
  binding.require("result", binding.result(), Type::vector(F32));
  binding.form.modes[kPart] = binding.choice();
  binding.form.compute = exponential_of_difference;
}

void round_lanes(const Call& call) {
  const Type& type = call.form.results.front();
  Conversion mode;
  mode.round_as(static_cast<char>(call.form.modes[kRoundingLetter]));
  Floats wide;
  widen_lanes(wide.data(), type.dtype, call.sources[0], type.lanes);
  for (int64_t i = 0; i < type.lanes; ++i) wide[i] = static_cast<float>(round_to_integral(wide[i], mode.rounding));
  narrow_lanes(call.results[0], type.dtype, wide.data(), type.lanes);
}

void rounds(Binding& binding) {
  binding.form.modes[kRoundingLetter] = static_cast<unsigned char>(binding.word().front());
  binding.form.compute = round_lanes;
}

/// Applies one function to both sources, and Relu to that if `HasRelu`, and converts the result.
template <Function First, bool HasRelu>
void combine_and_convert(const Call& call) {
  std::array<Bytes, 2> steps;
  const auto apply = [&](Function function, std::byte* result, const std::byte* const* sources) {
    Form form{.results = {call.form.sources.front()}};
    compute_lanewise(form, function, {0, 1});
    form.compute({form, &result, sources, call.scalars, call.unit});
  };
  apply(First, steps[0].data(), call.sources);
  const std::byte* first = steps[0].data();
  if (HasRelu) apply(Function::Relu, steps[1].data(), &first);
  convert_register(call, steps[HasRelu ? 1 : 0].data(), conversion_of(call, call.form.sources.front().dtype));
}

template <Function First, bool HasRelu>
void combines_and_converts(Binding& binding) {
  if (const DType to = binding.result().dtype; !(kIntegers | kFloats).contains(to))
    throw invalid("it does not convert to {}", name_of(to));
  binding.form.modes = {'R', On, 0};
  binding.form.compute = combine_and_convert<First, HasRelu>;
}

}  // namespace

std::vector<Row> rows() {
  const OpDef only_converts{.traits = {Trait::Converts}};
  const OpDef rounds_twice{.traits = {Trait::RoundsTwice}};
  const Mode half{"part", {"EVEN", "ODD"}};
  constexpr std::string_view kGuess =
      "ptoas cannot compile it, and no manual defines it. ptosim assumes a vcvt with rnd = R, SAT and the first part.";
  // clang-format off
  return {
      {.name = "vcvt", .summary = "input converted to another type", .results = {any_vec("result")},
       .operands = {vec("input"), any_mask()},
       .modes = {{"rnd", {"R", "A", "F", "C", "Z", "O", "H"}, true}, {"sat", {"SAT", "NOSAT"}, true},
                 {"part", {"EVEN", "ODD", "P0", "P1", "P2", "P3"}, true}},
       .bind = converts, .cost = Cost::Convert, .flow = Flow::Lanewise, .op = only_converts,
       .note = "The mask picks lanes of the input. With SAT a NaN becomes zero, and without it an integer keeps its low "
               "bits. If bit 60 of CTRL is set, bits 48 and 59 decide in place of sat."},
      {.name = "vtrc", .summary = "input rounded to a whole number of its own type", .results = {vec("result")},
       .operands = {vec("input"), mask()}, .modes = {{"round_mode", {"R", "A", "F", "C", "Z"}}}, .dtypes = kFloats,
       .bind = rounds, .cost = Cost::Convert, .flow = Flow::Lanewise, .clears_inactive = true, .op = only_converts},
      {.name = "vmulscvt", .summary = "input * scalar, converted to f16", .results = {any_vec("result")},
       .operands = {vec("input"), value(), mask()}, .modes = {{"rnd", {"A"}}, half}, .dtypes = {F32},
       .bind = scales_and_converts, .cost = Cost::Multiply, .flow = Flow::Lanewise, .is_uncovered = true},
      {.name = "vexpdif", .summary = "e to the power of input - max, in f32", .results = {any_vec("result")},
       .operands = {vec("input"), vec("max"), mask()}, .modes = {half}, .dtypes = kHalfAndSingle,
       .bind = subtracts_and_exponentiates, .cost = Cost::Exp, .flow = Flow::Lanewise,
       .op = {.tolerance = like_tile_op("texp").tolerance, .traits = rounds_twice.traits, .domain = {Domain::Kind::Exponent, {}}}},
      {.name = "vaddreluconv", .summary = "max(lhs + rhs, 0), converted to another type", .results = {any_vec("result")},
       .operands = {vec("lhs"), vec("rhs")}, .dtypes = kIntegers | kFloats, .bind = combines_and_converts<Function::Add, true>,
       .cost = Cost::Add, .flow = Flow::Lanewise, .op = rounds_twice, .note = kGuess, .is_uncovered = true},
      {.name = "vmulconv", .summary = "lhs * rhs, converted to another type", .results = {any_vec("result")},
       .operands = {vec("lhs"), vec("rhs")}, .dtypes = kIntegers | kFloats, .bind = combines_and_converts<Function::Multiply, false>,
       .cost = Cost::Multiply, .flow = Flow::Lanewise, .note = kGuess, .is_uncovered = true},
  };
  // clang-format on
}

}  // namespace ptosim::isa::scope::conversions

// What A3's library makes of the element-wise ops.
#include <cmath>

#include "isa/library/rows/a3/walks.hpp"

namespace ptosim::isa::library::a3_elementwise {
namespace {

using enum Pipe;

constexpr std::size_t kSrc1 = 2;
constexpr std::size_t kTmp = 3;

constexpr Precondition kScalarFitsFloat{.text = "An i32 scalar is a number that f32 holds exactly.",
                                        .remedy = "add the negated scalar with tadds"};
constexpr Precondition kTmpCoversDst{.text = "tmp has at least dst's valid shape.",
                                     .remedy = "give tmp the valid shape of dst"};
constexpr Precondition kDivisionInPlace{.kind = Fault::Kind::OperandOverlap,
                                        .text = "If dst starts where src does, their rows lie equally far apart.",
                                        .remedy = "give dst bytes of its own"};

void binary(Expansion& e) { binary_steps(e, kDst, kSrc, kSrc1); }
void bitwise(Expansion& e) { binary_steps(e, kDst, kSrc, kSrc1, true); }
void unary(Expansion& e) { unary_steps(e, kDst, kSrc); }

/// An inversion takes its elements in 16-bit parts, so a whole repeat needs all lanes of the mask.
void invert(Expansion& e) {
  unary(e);
  if (e.mask.obeyed_lanes > 0) e.mask.obeyed_lanes = lanes_of(DType::I16);
}

/// Calls `body` with each part of an op that has one tile as its source, and a scalar.
template <typename Body>
void with_scalar(Expansion& e, std::size_t dst, std::size_t src, Body body) {
  const Rect region = e.valid(kDst);
  for_each_part(e, scalar_walk(e, region, dst, src), region, lanes_of(e.op.dtype(kDst)), body);
}

void any_with_scalar(Expansion& e) {
  with_scalar(e, kDst, kSrc, [&](const Part& part) { e.vector(part, e.area(kDst), {e.area(kSrc)}); });
}

/// Returns whether an op runs that the library skips if its tiles are empty, or differ in their valid shapes.
bool passes_guard(Expansion& e, std::size_t src) {
  const Rect own = e.valid(kDst);
  const Rect other = e.valid(src);
  return !own.empty() && e.require(kEqualValidShapes, own.rows == other.rows && own.cols == other.cols,
                                   "{} has the valid shape {}x{} and dst {}x{}, so the library does nothing at all",
                                   e.op.name(src), other.rows, other.cols, own.rows, own.cols);
}

void guarded_with_scalar(Expansion& e) {
  if (passes_guard(e, kSrc)) any_with_scalar(e);
}

void subtract_scalar(Expansion& e) {
  if (!is_float(e.op.dtype(kDst)) && !e.valid(kDst).empty()) {
    const int64_t given = e.op.scalar(kSrc1).as(e.op.dtype(kDst)).integer();
    const auto rounded = static_cast<int64_t>(static_cast<float>(given));
    e.require(kScalarFitsFloat, rounded == given, "the library negates the scalar as an f32, so a board subtracts {}",
              rounded);
  }
  guarded_with_scalar(e);
}

void divide_with_scalar(Expansion& e) {
  const std::size_t src = e.op.op->leading_source();
  if (!passes_guard(e, src)) return;
  const Area out = e.area(kDst);
  const Area in = e.area(src);
  if (!is_float(e.op.dtype(kDst))) {
    const auto by_cols = [&](std::size_t i) { return e.area(i).with_pitch(e.declared(i).cols * out.bits / 8); };
    const Rect type = e.declared(kDst);
    const bool is_whole = (e.valid(kDst).rows == type.rows && e.valid(kDst).cols == type.cols) || type.cols == 1;
    e.require(kRowsOrNoGaps, e.op.tile(kDst).order == Order::RowMajor || is_whole,
              "the library takes the tiles for row-major ones, so a board divides other elements");
    return scalar_loop(e, e.valid(kDst), by_cols(kDst), {by_cols(src)});
  }
  const bool multiplies = e.op.op->name == "tdivs" && src == kSrc && out.address == in.address;
  e.require(kDivisionInPlace, !multiplies || out.pitch == in.pitch || e.valid(kDst).rows == 1,
            "the library takes the op to be in place, and reads dst in place of src");
  with_scalar(e, kDst, src, [&](const Part& part) {
    if (multiplies) return e.vector(part, out, {in});
    e.vector(part, out);
    e.barrier();
    e.vector(part, out, {out, in});
  });
}

void axpy(Expansion& e) {
  if (!passes_guard(e, kSrc)) return;
  const Area out = e.area(kDst);
  const Area in = e.area(kSrc);
  const auto step = [&](const Part& part) { e.vector(part, out, {out, in}); };
  if (out.bits == in.bits) return with_scalar(e, kDst, kSrc, step);
  const Rect region = e.valid(kDst);
  const int64_t lanes = lanes_of(DType::F32);
  if (std::max(out.pitch, in.pitch) > kMaxRepeatStrideBytes || region.cols / lanes > region.rows)
    return for_each_part(e, Walk::RowsCounted, region, lanes, step);
  for (int64_t row = 0; row < region.rows; row += kMaxRepeats)
    for_each_part(e, Walk::Strips, {std::min(region.rows - row, kMaxRepeats), region.cols, row}, lanes, step);
}

void shift_by_tile(Expansion& e) { scalar_loop(e, e.valid(kDst), e.area(kDst), {e.area(kSrc), e.area(kSrc1)}); }

/// The library fills dst with the scalar, and then combines src with it.
void bitwise_with_scalar(Expansion& e, std::size_t dst) {
  fill_steps(e, dst);
  e.barrier();
  binary_steps(e, dst, kSrc, dst, true);
}

/// An exclusive or is (a | b) & ~(a & b), with the first of those in tmp.
template <bool WithScalar>
void exclusive_or(Expansion& e) {
  const Rect region = e.valid(kDst);
  const Rect room = e.valid(kTmp);
  e.require(kTmpCoversDst, region.empty() || (room.rows >= region.rows && room.cols >= region.cols),
            "the library works over tmp's valid shape of {}x{}, so a board gets the rest of dst wrong", room.rows,
            room.cols);
  for (const std::size_t dst : {kTmp, kDst}) {
    WithScalar ? bitwise_with_scalar(e, dst) : binary_steps(e, dst, kSrc, kSrc1, true);
    e.barrier();
  }
  unary_steps(e, kDst, kDst);
  e.barrier();
  binary_steps(e, kDst, kDst, kTmp, true);
}

void inverse_root(Expansion& e) {
  constexpr std::size_t kOnes = 2;
  if (!e.op.has(kOnes)) return unary(e);
  const Area out = e.area(kDst);
  const Area ones = e.area(kOnes).shared(kBlockBytes);
  e.vector({{1, 1}}, ones);
  e.vector(e.valid(kDst), out, {e.area(kSrc)});
  e.barrier();
  e.vector(e.valid(kDst), out, {ones, out});
}

/// Adds one instruction of a chain, and the barrier after it.
void then(Expansion& e, const Part& part, const Area& dst, Expansion::Areas sources = {}) {
  e.vector(part, dst, sources);
  e.barrier();
}

void truncated_remainder(Expansion& e) {
  const Area out = e.area(kDst);
  const Area dividend = e.area(kSrc);
  const bool by_tile = std::holds_alternative<Tile>(e.op.operands[kSrc1]);
  const Area divisor = by_tile ? e.area(kSrc1) : out;
  e.vector({}, {});
  e.each_row(e.valid(kDst), [&](const Part& row) {
    if (!by_tile) then(e, row, out);
    then(e, row, out, {dividend, divisor});
    then(e, row, out, {out, divisor});
    then(e, row, out, {dividend, out});
  });
}

void floored_remainder(Expansion& e) {
  const bool by_tile = std::holds_alternative<Tile>(e.op.operands[kSrc1]);
  const bool converts = !is_float(e.op.dtype(kDst));
  const Area out = e.area(kDst);
  const Area dividend = e.area(kSrc);
  const Area tmp = e.area(kTmp).with_pitch(0).with_bits(out.bits);
  const Area divisor = by_tile ? e.area(kSrc1) : tmp;
  const int64_t cols = e.valid(kDst).cols;
  const Area signs = tmp.moved(out.pitch).shared(std::max(converts ? cols * 4 : kRepeatBytes, round_up(cols, 64) / 8));
  e.vector({}, {});
  e.each_row(e.valid(kDst), [&](const Part& row) {
    if (converts) e.vector(row, dividend, {dividend});
    if (!by_tile) then(e, row, divisor);
    if (converts && by_tile) then(e, row, divisor, {divisor});
    then(e, row, tmp, {dividend, divisor});
    then(e, row, out, {tmp, divisor});
    then(e, row, out, {dividend, out});
    then(e, row, tmp, {out, divisor});
    if (by_tile && !converts && cols == 0) e.vector({{row.rows, 1, row.first_row}}, signs);
    then(e, row, by_tile ? signs : tmp.shared(round_up(cols, 64) / 8), {by_tile ? tmp : out});
    then(e, row, tmp, {out, by_tile ? divisor : out});
    then(e, row, out, {tmp, out, by_tile ? signs.holding(round_up(cols, 8) / 8) : tmp});
  });
}

/// A power of floats is exp(y * log(x)), once for |x| in tmp and once for x in dst. The scalar unit then mends the
/// results for special bases.
void power(Expansion& e) {
  const bool by_tile = std::holds_alternative<Tile>(e.op.operands[kSrc1]);
  const Rect region = e.valid(kDst);
  const Area base = e.area(kSrc);
  const Area exponent = e.area(by_tile ? kSrc1 : kSrc);
  if (!is_float(e.op.dtype(kDst))) return scalar_loop(e, region, e.area(kDst), {base, exponent});
  if (e.op.has(kTmp) && region.rows > 1) require_rows_of(e, e.area(kTmp), region.cols * base.bits / 8);
  for (const std::size_t dst : {kTmp, kDst}) {
    const Area out = e.area(dst).with_bits(base.bits);
    const auto steps = [&](const Part& part) {
      then(e, part, out, {base});
      then(e, part, out, {out, by_tile ? exponent : out});
      e.vector(part, out, {out});
    };
    by_tile ? for_each_part(e, Walk::RowsThenTails, region, lanes_of(DType::F32), steps)
            : with_scalar(e, dst, kSrc, steps);
  }
  // Only an odd exponent makes the sign of the base matter, and only a whole one takes the result from tmp.
  const double given = by_tile ? 1 : e.op.scalar(kSrc1).real();
  const Area out = e.area(kDst);
  const Area magnitudes = std::trunc(given) == given && given != 0 ? e.area(kTmp) : out;
  const Area signs = std::abs(std::fmod(given, 2)) == 1 ? base : out;
  scalar_loop(e, region, out, {magnitudes, signs, by_tile ? exponent : out});
}

void tmp_like_dst(const CallForm& call) {
  require_one_type(call, kTmp, kDst);
  require_row_major(call, kTmp);
}

void tmp_of_floats(const CallForm& call) {
  if (call.op->name == "tpows" && is_float(call.dtype(kDst))) require_one_type(call, kTmp, kDst);
}

}  // namespace

std::vector<Row> rows() {
  using enum DType;
  const std::vector<FormRule> alike{one_type, by_rows};
  const std::vector<const Precondition*> of_binary{&kRepeatsOfARow, &kFewRowsOfWideTiles};
  const auto and_also = [](std::vector<const Precondition*> list, std::initializer_list<const Precondition*> more) {
    list.insert(list.end(), more);
    return list;
  };
  const auto of_unary = and_also(of_binary, {&kEqualValidShapes});
  const auto of_scalar = and_also(of_unary, {&kRowsOrNoGaps});
  const auto of_filled = and_also(of_binary, {&kFillHasNoStaticGaps});
  const auto bitwise_scalar = [](Expansion& e) { bitwise_with_scalar(e, kDst); };
  const std::vector<std::string_view> any{"src", "src0", "src1"};

  constexpr DTypes kRemainders{F32, I32};
  // clang-format off
  return {
      {.ops = {"tadd", "tsub", "tmul", "tmax", "tmin"}, .dtypes = kSignedArithmetic, .forms = alike, .expand = binary,
       .preconditions = of_binary, .in_place = any},
      {.ops = {"tdiv", "tsubrelu", "tfusedmuladd", "tfusedmuladdrelu", "tmuladddst"}, .dtypes = kHalfAndFloat,
       .forms = alike, .expand = binary, .preconditions = of_binary, .in_place = any},
      {.ops = {"taddrelu"}, .expand = binary, .preconditions = of_binary, .in_place = any},
      {.ops = {"tand"}, .dtypes = kIntegers | DTypes{F16, BF16}, .forms = alike, .expand = bitwise,
       .preconditions = of_binary, .in_place = any},
      {.ops = {"tor"}, .dtypes = kIntegers, .forms = alike, .expand = bitwise, .preconditions = of_binary,
       .in_place = any},
      {.ops = {"tands"}, .dtypes = kIntegers | DTypes{F16, BF16}, .forms = alike, .expand = bitwise_scalar,
       .preconditions = of_filled},
      {.ops = {"tors"}, .dtypes = kIntegers, .forms = alike, .expand = bitwise_scalar, .preconditions = of_filled},
      {.ops = {"txor"}, .dtypes = kIntegers, .forms = {one_type, by_rows, tmp_like_dst}, .expand = exclusive_or<false>,
       .preconditions = and_also(of_unary, {&kTmpCoversDst}), .tmp = "its valid region"},
      {.ops = {"txors"}, .dtypes = kIntegers, .forms = {one_type, by_rows, tmp_like_dst}, .expand = exclusive_or<true>,
       .preconditions = and_also(of_unary, {&kTmpCoversDst, &kFillHasNoStaticGaps}), .tmp = "its valid region"},
      {.ops = {"tshl", "tshr"}, .dtypes = kIntegers, .forms = alike, .expand = shift_by_tile, .in_place = any},
      {.ops = {"tshls", "tshrs"}, .dtypes = kInt16 | kInt32, .forms = {one_type}, .expand = any_with_scalar,
       .preconditions = of_scalar, .in_place = any},
      {.ops = {"tadds", "tmins"}, .dtypes = kSignedArithmetic, .forms = {one_type}, .expand = guarded_with_scalar,
       .preconditions = of_scalar, .in_place = any},
      {.ops = {"tsubs"}, .dtypes = kSignedArithmetic, .forms = {one_type}, .expand = subtract_scalar,
       .preconditions = and_also(of_scalar, {&kScalarFitsFloat}), .in_place = any},
      {.ops = {"tmuls", "tmaxs", "tneg"}, .dtypes = kSignedArithmetic, .forms = {one_type}, .expand = any_with_scalar,
       .preconditions = of_scalar, .in_place = any},
      {.ops = {"tlrelu"}, .dtypes = kHalfAndFloat, .forms = {one_type}, .expand = any_with_scalar,
       .preconditions = of_scalar, .in_place = any},
      {.ops = {"tdivs", "trecip"}, .dtypes = kSignedArithmetic, .forms = {one_type}, .expand = divide_with_scalar,
       .preconditions = and_also(of_scalar, {&kDivisionInPlace})},
      {.ops = {"taxpy"}, .dtypes = kHalfAndFloat, .forms = {same_or_wider_type}, .expand = axpy,
       .preconditions = of_scalar, .in_place = any},
      {.ops = {"texp", "tlog", "tsqrt", "tabs"}, .dtypes = kHalfAndFloat, .forms = alike, .expand = unary,
       .preconditions = of_unary, .in_place = any},
      {.ops = {"trelu"}, .dtypes = {F16, F32, I32}, .forms = alike, .expand = unary, .preconditions = of_unary,
       .in_place = any},
      {.ops = {"tnot"}, .dtypes = kIntegers | DTypes{F16}, .forms = alike, .expand = invert, .preconditions = of_unary,
       .in_place = any},
      {.ops = {"trsqrt"}, .dtypes = kHalfAndFloat, .forms = alike, .expand = inverse_root, .preconditions = of_unary,
       .in_place = any, .tmp = "32 bytes"},
      {.ops = {"tfmod", "tfmods"}, .dtypes = {F32}, .forms = alike, .expand = truncated_remainder},
      {.ops = {"trem"}, .dtypes = kRemainders, .forms = alike, .expand = floored_remainder,
       .tmp = "a whole row of dst, and then 256 bytes for f32 or one valid row for i32"},
      {.ops = {"trems"}, .dtypes = kRemainders, .forms = alike, .expand = floored_remainder, .tmp = "one valid row"},
      {.ops = {"tpow", "tpows"}, .dtypes = kIntegers | DTypes{F32}, .forms = {one_type, by_rows, tmp_of_floats},
       .expand = power, .preconditions = and_also(of_scalar, {&kRowsOfTmpAreLongEnough}),
       .tmp = "for f32, dst's valid shape with its own pitch"},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a3_elementwise

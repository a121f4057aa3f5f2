// What A5's library makes of the element-wise ops, and of those that fill a tile.
#include "isa/library/rows/a5/loops.hpp"
#include "isa/library/rows/views.hpp"

namespace ptosim::isa::library::a5_elementwise {
namespace {

using enum Pipe;

constexpr std::size_t kSrc1 = 2;

constexpr Precondition kAccumulatesByRows{
    .text = "The types do not all state that every column is valid, nor do they all have one row.",
    .remedy = "give dst several rows and a dynamic number of valid columns"};
constexpr Precondition kColumnsAreOneRun{
    .text = "A column-major tile has a type that says that all its columns are valid.",
    .remedy = "give the tiles static valid shapes, or reshape them to row-major ones"};
constexpr Precondition kQuotientsKept{.text = "If several rows of u64 are valid, dst has at least 64 columns.",
                                      .remedy = "give dst 64 columns, or work on one row at a time"};
constexpr Precondition kNvScalesOfHalves{
    .text = "With nv scales of f16 along rows, and the exponents in one row, src's rows hold a multiple of 4,096.",
    .remedy = "give exp a row for each row of src"};

void binary(Expansion& e) {
  compute_rows(e, run_or_rows(e, e.valid(kDst), {kDst, kSrc, kSrc1}), e.area(kDst), {e.area(kSrc), e.area(kSrc1)});
}

void binary_of_one_register(Expansion& e) {
  require_one_register(e, kDst, e.valid(kDst));
  binary(e);
}

/// Takes each row by itself, and as many elements as a register holds of the widest type.
void row_by_row(Expansion& e) {
  const bool has_second = std::holds_alternative<Tile>(e.op.operands[kSrc1]);
  const Area dst = e.area(kDst);
  e.registers(e.valid(kDst), dst, {e.area(kSrc), e.area(has_second ? kSrc1 : kSrc)});
}

void accumulate(Expansion& e) {
  e.require(kAccumulatesByRows, e.valid(kDst).empty() || !is_one_run(e, {kDst, kSrc, kSrc1}),
            "the library advances dst as it loads and again as it stores, so a board writes each result 256 bytes too "
            "far, and past the tile");
  row_by_row(e);
}

void unary(Expansion& e) {
  const std::size_t src = e.op.op->leading_source();
  const Rect region = e.valid(kDst);
  const bool is_wide = size_of(e.op.dtype(kDst)) == 8;
  require_one_register(e, kDst, region);
  e.require(kColumnsAreOneRun,
            e.op.tile(kDst).order == Order::RowMajor || region.rows * region.cols <= 1 ||
                (is_one_run(e, {kDst, src}) && !is_wide),
            "the library takes the tiles for row-major ones, so a board uses an address inside a block");
  compute_rows(e, run_or_rows(e, region, {kDst, src}), e.area(kDst), {e.area(src)});
}

/// For u64, the library divides all rows first, and then reads the quotients back from dst.
void remainder_of_scalar(Expansion& e) {
  unary(e);
  const Rect region = e.valid(kDst);
  if (e.op.dtype(kDst) != DType::U64 || region.empty() || e.op.scalar(2).bits == 0) return;
  e.require(kQuotientsKept, region.rows == 1 || e.area(kDst).pitch >= 2 * kRepeatBytes,
            "the library stores 512 bytes for each row, over quotients that it has yet to read");
  compute_rows(e, region, e.area(kDst), {e.area(kSrc), e.area(kDst)});
}

/// The scalar unit divides integers. It waits for the vector pipe first, and nothing waits for it afterwards.
void divide_with_scalar(Expansion& e) {
  if (!kIntegers.contains(e.op.dtype(kDst))) return unary(e);
  const auto by_cols = [&](std::size_t i) { return e.area(i).with_pitch(e.declared(i).cols * e.area(i).bits / 8); };
  e.flag(V, S);
  e.scalar(e.valid(kDst), by_cols(kDst), {by_cols(e.op.op->leading_source())});
}

void add_pairs(Expansion& e) {
  const Rect region = e.valid(kDst);
  const Area dst = e.area(kDst);
  e.registers({region.rows, region.cols / 2 * 2}, dst.with_bits(dst.bits / 2), {e.area(kSrc)});
}

void convert(Expansion& e) {
  const Area dst = e.area(kDst);
  const Area src = e.area(kSrc);
  const Rect region{e.valid(kDst).rows,
                    std::min(e.valid(kDst).cols, e.valid(is_packed(e.op.dtype(kDst)) ? kSrc : kDst).cols)};
  const bool is_flat = is_one_run(e, {kDst, kSrc});
  // Rows of 4-bit results are cleared first.
  if (dst.bits == 4) e.registers({region.rows, 2 * e.op.tile(kDst).cols}, dst, {});
  const bool loads_two = (!is_flat && src.bits == 2 * dst.bits && src.bits < 64) || dst.bits == 4 * src.bits;
  e.registers(run_or_rows(e, region, {kDst, kSrc}), dst, {src},
              (loads_two ? 2 : 1) * 8 * kRepeatBytes / std::max(dst.bits, src.bits));
}

void quantise(Expansion& e) {
  const std::size_t src = e.position_of("src");
  const auto per_row = [&](std::string_view name) { return e.area(e.position_of(name)).with_pitch(4).holding(4); };
  if (!require_row_steps(e, e.valid(src), {kDst, src})) return;
  e.registers(e.valid(src), e.area(kDst), {e.area(src), per_row("fp"), per_row("offset")});
}

/// Three passes find the greatest magnitudes, then the exponents and the scales, and then the results.
void quantise_mx(Expansion& e) {
  const std::size_t exponents = e.position_of("exp");
  const std::size_t maxima = e.position_of("max");
  const std::size_t scales = e.position_of("scaling");
  const std::size_t src = e.position_of("src");
  const Rect region = e.valid(src);
  if (region.empty()) return;
  const int64_t cols = e.declared(src).cols;
  const bool is_one_run = e.op.attributes[2] != 0 && e.declared(exponents).rows == 1 &&
                          (region.cols == cols || is_packed(e.op.dtype(kDst)));
  e.require(kNvScalesOfHalves,
            e.op.attributes[1] == 0 || e.op.dtype(src) != DType::F16 || !is_one_run || region.rows * cols % 4096 == 0,
            "the library finds the greatest magnitudes as bf16 and takes their bits for f16, so a board gives other "
            "scales");
  // Each pass keeps its own order, so any write of it may come before any of its reads.
  const auto pass = [&](std::initializer_list<std::size_t> results, std::initializer_list<std::size_t> sources) {
    for (const std::size_t i : results) {
      const bool is_scratch = i == maxima || i == scales;
      e.registers(is_scratch ? e.declared(i) : Rect{e.valid(i)}, e.area(i).with_bits(8 * size_of(e.op.dtype(i))), {});
    }
    for (const std::size_t i : sources) e.registers(e.valid(i), std::nullopt, {e.area(i)});
  };
  pass({maxima}, {src});
  pass({exponents, scales}, {maxima});
  e.registers(region, e.area(kDst), {e.area(src)});
  pass({}, {scales});
}

/// The mask of a row's first register serves all of them, so the last of several is written whole.
void dequantise(Expansion& e) {
  const Rect region = e.valid(kDst);
  const Area dst = e.area(kDst);
  const int64_t lanes = lanes_of(DType::F32);
  e.each_row({region}, [&](const Part& row) {
    e.registers({row.rows, std::min<int64_t>(row.cols, 1), row.first_row}, std::nullopt, {e.area(2), e.area(3)});
    e.registers(row, dst, {e.area(kSrc)});
    if (row.cols > lanes) e.spill({row.rows, round_up(row.cols, lanes) - row.cols, row.first_row, row.cols}, dst);
  });
}

void fill(Expansion& e) {
  const Tile& dst = e.op.tile(kDst);
  if (dst.space != Space::Vec) return require_fill_of_bytes(e);
  require_one_register(e, kDst, e.valid(kDst));
  if (size_of(dst.dtype) == 8) compute_rows(e, e.valid(kDst), e.area(kDst), {});
  if (dst.boxing != Boxing::None && !e.is_statically_full(kDst)) require_row_steps(e, e.valid(kDst), {kDst});
}

/// The library ignores the valid rows. With a tmp, a row of no columns gets a whole register.
void count(Expansion& e) {
  const int64_t cols = e.valid(kDst).cols;
  if (!e.op.has(e.position_of("tmp"))) return e.scalar({1, cols}, e.area(kDst));
  e.registers({1, cols != 0 ? cols : lanes_of(e.op.dtype(kDst))}, e.area(kDst), {});
}

/// The part before the diagonal is written on past the valid columns, as far as their last register reaches.
void triangle(Expansion& e) {
  const Rect region = e.valid(kDst);
  require_one_register(e, kDst, region);
  if (region.empty() || size_of(e.op.dtype(kDst)) == 8) return compute_rows(e, region, e.area(kDst), {});
  const int64_t in_first_row = std::clamp<int64_t>(e.op.integer(1), -INT32_MAX, INT32_MAX) + 1 - e.op.attributes[0];
  const int64_t room = round_up(region.cols, lanes_of(e.op.dtype(kDst))) - region.cols;
  e.registers(region, e.area(kDst), {});
  for (int64_t row = std::max<int64_t>(region.cols + 1 - in_first_row, 0), rows = 1; row < region.rows; row += rows) {
    const int64_t excess = std::min(in_first_row + row - region.cols, room);
    rows = excess == room ? region.rows - row : 1;
    e.spill({rows, excess, row, region.cols}, e.area(kDst));
  }
}

void divisible(const CallForm& call) {
  if (call.op->leading_source() == kSrc) require_dtype(call, kDst, kA3Arithmetic | kInt64);
}

void raisable(const CallForm& call) {
  require_dtype(call, kDst, call.attributes[0] != 0 ? kFloats : kHalfAndFloat | kIntegers);
}

void wide_by_rows(const CallForm& call) {
  if (size_of(call.dtype(kDst)) == 8) require_row_major(call, kDst);
}

void one_row(const CallForm& call) { require_equal(call.rows(kDst), 1); }

void parameters_alike(const CallForm& call) { require_same_tile_type(call, 2, 3); }

}  // namespace

std::vector<Row> rows() {
  using enum DType;
  const std::vector<FormRule> alike{one_type, by_rows};
  const std::vector<const Precondition*> of_unary{&kOneRegisterOfPairs, &kColumnsAreOneRun};
  const std::vector<std::string_view> any{"src", "src0", "src1"};
  constexpr DTypes kFactors = kA3Arithmetic | kFloats | kInt64;
  constexpr DTypes kDividends = kA3Arithmetic | kInt64;
  // clang-format off
  return {
      {.ops = {"tadd", "tsub", "tmax", "tmin"}, .dtypes = kAnyNumber, .forms = alike, .expand = binary,
       .in_place = any},
      {.ops = {"tmul"}, .dtypes = kFactors, .forms = alike, .expand = binary, .in_place = any},
      {.ops = {"tdiv", "trem"}, .dtypes = kDividends, .forms = alike, .expand = binary_of_one_register,
       .preconditions = {&kOneRegisterOfPairs}, .in_place = any},
      {.ops = {"tfmod"}, .dtypes = kA3Arithmetic, .forms = alike, .expand = binary, .in_place = any},
      {.ops = {"tand", "tor"}, .dtypes = kUpTo32Bits | kLowPrecision, .forms = alike, .expand = binary,
       .in_place = any},
      {.ops = {"txor"}, .dtypes = kIntegers, .forms = alike, .expand = binary, .in_place = any},
      {.ops = {"tshl", "tshr"}, .dtypes = kIntegers | kInt64, .forms = alike, .expand = binary, .in_place = any},
      {.ops = {"tprelu", "tsubrelu"}, .dtypes = kHalfAndFloat, .forms = alike, .expand = binary, .in_place = any},
      {.ops = {"tfusedmuladd", "tfusedmuladdrelu", "tmuladddst"}, .dtypes = kHalfAndFloat, .forms = alike,
       .expand = accumulate, .preconditions = {&kAccumulatesByRows}, .in_place = any},
      {.ops = {"taddreluconv", "tsubreluconv", "tadddeqrelu"}, .forms = {by_rows}, .expand = row_by_row},
      {.ops = {"tpow", "tpows"}, .forms = {one_type, by_rows, raisable}, .expand = row_by_row, .in_place = any},
      {.ops = {"taxpy"}, .dtypes = kHalfAndFloat, .forms = {same_or_wider_type}, .expand = row_by_row, .in_place = any},
      {.ops = {"tadds", "tsubs", "tmaxs", "tmins"}, .dtypes = kAnyNumber, .forms = {one_type}, .expand = unary,
       .preconditions = of_unary, .in_place = any},
      {.ops = {"tmuls", "tneg"}, .dtypes = kFactors, .forms = {one_type}, .expand = unary, .preconditions = of_unary,
       .in_place = any},
      {.ops = {"tshls", "tshrs"}, .dtypes = kIntegers | kInt64, .forms = {one_type}, .expand = unary,
       .preconditions = of_unary, .in_place = any},
      {.ops = {"tlrelu"}, .dtypes = kHalfAndFloat, .forms = {one_type}, .expand = unary, .preconditions = of_unary,
       .in_place = any},
      {.ops = {"tdivs"}, .forms = {divisible}, .expand = divide_with_scalar, .preconditions = of_unary,
       .in_place = any},
      {.ops = {"trecip"}, .expand = divide_with_scalar, .preconditions = of_unary, .in_place = any},
      {.ops = {"tfmods"}, .dtypes = kA3Arithmetic | kFloats, .forms = {one_type}, .expand = unary,
       .preconditions = {&kColumnsAreOneRun}, .in_place = any},
      {.ops = {"trems"}, .dtypes = kFactors, .forms = {one_type}, .expand = remainder_of_scalar,
       .preconditions = {&kOneRegisterOfPairs, &kColumnsAreOneRun, &kQuotientsKept}, .in_place = any},
      {.ops = {"tands", "tors", "txors"}, .dtypes = kUpTo32Bits | kLowPrecision, .forms = alike, .expand = unary,
       .in_place = any},
      {.ops = {"texp", "tlog", "tsqrt", "trsqrt"}, .dtypes = kHalfAndFloat, .forms = alike, .expand = unary,
       .in_place = any},
      {.ops = {"tabs"}, .dtypes = kSignedArithmetic | DTypes{I8}, .forms = alike, .expand = unary, .in_place = any},
      {.ops = {"trelu"}, .dtypes = {F16, F32, I32}, .forms = alike, .expand = unary, .in_place = any},
      {.ops = {"tnot"}, .dtypes = kIntegers, .forms = alike, .expand = unary, .in_place = any},
      {.ops = {"tpairreducesum"}, .dtypes = kHalfAndFloat, .forms = alike, .expand = add_pairs},
      {.ops = {"tcvt"}, .expand = convert, .in_place = any},
      {.ops = {"tquant"}, .dtypes = {F32}, .expand = quantise, .preconditions = {&kStepsByRows}},
      {.ops = {"tquant.mx"}, .expand = quantise_mx, .preconditions = {&kNvScalesOfHalves}},
      {.ops = {"tdequant"}, .dtypes = {I8, I16}, .forms = {by_rows, parameters_alike}, .expand = dequantise},
      {.ops = {"texpands"}, .dtypes = kAnyNumber, .forms = {wide_by_rows}, .expand = fill,
       .preconditions = {&kOneRegisterOfPairs, &kStepsByRows, &kFillOfBytes}},
      {.ops = {"tci"}, .dtypes = kInt16 | kInt32, .forms = {one_row}, .expand = count},
      {.ops = {"ttri"}, .dtypes = kAnyNumber, .expand = triangle, .preconditions = {&kOneRegisterOfPairs}},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a5_elementwise

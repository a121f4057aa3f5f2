// What A5's library makes of the ops that repeat values along rows or columns, and of those that fold them.
#include "isa/library/rows/a5/loops.hpp"

namespace ptosim::isa::library::a5_rows_and_columns {
namespace {

constexpr Precondition kValuesAdjoin{
    .text = "The values of the rows lie in a column-major tile of one column, or in row-major rows of 32 bytes.",
    .remedy = "copy the values into such a tile"};
constexpr Precondition kShortRowsAlike{
    .text =
        "If dst's type states that all its columns are valid, and they are under 256 bytes, the full source has as "
        "many.",
    .remedy = "give the full source dst's columns, or dst a dynamic number of valid columns"};
constexpr Precondition kFullSourceFirst{.text = "If src0 has dst's valid shape, it is row-major.",
                                        .remedy =
                                            "reshape dst and the full source to column-major tiles, and use the "
                                            "element-wise op"};
constexpr Precondition kWideResultsByRows{.text = "The results for several rows of 64-bit elements are row-major.",
                                          .remedy = "give dst row-major rows of 32 bytes"};
constexpr Precondition kTmpHoldsARegister{
    .text = "With isBinary and four or more rows, a row of tmp holds a valid row of src, or 256 bytes.",
    .remedy = "give tmp the columns and the type of src"};

void expand_rows(Expansion& e) {
  const Rect region = e.valid(kDst);
  const Area src = e.area(kSrc);
  const bool by_columns = e.op.tile(kSrc).order == Order::ColMajor;
  require_one_register(e, kDst, region);
  if (region.empty()) return;
  e.require(kValuesAdjoin, !by_columns || region.rows == 1 || (e.declared(kSrc).cols == 1 && src.bits < 64),
            "the library does not take the values of src to adjoin, so a board repeats others");
  e.each_row({region}, [&](const Part& row) {
    e.registers({row.rows, 1, row.first_row}, std::nullopt, {src});
    compute_rows(e, row, e.area(kDst), {});
  });
}

/// Returns the elements of an operand that the library takes at a time.
int64_t lanes_for(const Expansion& e, std::size_t i) { return std::max(lanes_of(e.op.dtype(i)), lanes_of(DType::I32)); }

void expand_columns(Expansion& e) {
  require_one_register(e, kDst, e.valid(kDst));
  e.each_strip(e.valid(kDst), lanes_for(e, kDst), [&](const Rect& strip) {
    e.registers({std::min<int64_t>(strip.rows, 1), strip.cols, 0, strip.first_col}, std::nullopt, {e.area(kSrc)});
    compute_rows(e, strip, e.area(kDst), {});
  });
}

/// Returns the source that the library takes for the full one.
std::size_t full_source(const Expansion& e) {
  return e.valid(1).rows == e.valid(kDst).rows && e.valid(1).cols == e.valid(kDst).cols ? 1 : 2;
}

void combine_with_rows(Expansion& e) {
  const Rect region = e.valid(kDst);
  const std::size_t full = full_source(e);
  const std::size_t other = 3 - full;
  if (region.empty() ||
      !e.require(kFullSourceFirst, e.op.tile(full).order == Order::RowMajor || region.rows == 1,
                 "the library takes src0 for the full source, so its second load is at an address inside a block"))
    return;
  const Area dst = e.area(kDst);
  const Area values = e.area(other);
  const bool has_blocks = e.op.tile(other).order == Order::RowMajor;
  const int64_t pitch = e.declared(other).cols * values.bits / 8;
  e.require(kValuesAdjoin, region.rows == 1 || pitch == (has_blocks ? kBlockBytes : values.bits / 8),
            "{} has {} columns, so a board takes other values for the rows after the first", e.op.name(other),
            e.declared(other).cols);
  e.require(kShortRowsAlike,
            region.rows == 1 || !e.has_full_cols(kDst) || dst.pitch >= kRepeatBytes || e.area(full).pitch == dst.pitch,
            "the library takes the rows of {} to be {} bytes apart like dst's, but they lie {} apart", e.op.name(full),
            dst.pitch, e.area(full).pitch);
  e.each_row({region}, [&](const Part& row) {
    e.registers({row.rows, std::min(e.valid(other).cols, row.cols), row.first_row}, std::nullopt, {values});
    e.registers(row, dst, {e.area(full)});
  });
}

void combine_with_columns(Expansion& e) {
  const std::size_t full = full_source(e);
  e.registers(e.valid(kDst), e.area(kDst), {e.area(full), e.area(3 - full).with_pitch(0)});
}

/// Calls `body` with each result: dst, and the values of an argmax or argmin that has them.
template <typename Body>
void for_each_result(const Expansion& e, Body body) {
  body(e.area(kDst));
  if (const std::size_t values = e.position_of("values"); !e.is_hidden(values)) body(e.area(values));
}

/// Each valid row of src gets a result, even if it has no valid column.
void fold_rows(Expansion& e) {
  const Rect region = e.valid(kSrc);
  require_one_register(e, kSrc, region);
  e.require(kWideResultsByRows,
            size_of(e.op.dtype(kDst)) < 8 || e.op.tile(kDst).order == Order::RowMajor || region.rows <= 1,
            "the library stores the second result at an address inside a block");
  e.each_row({region}, [&](const Part& row) {
    e.registers(row, std::nullopt, {e.area(kSrc)});
    for_each_result(e, [&](const Area& result) { compute_rows(e, {row.rows, 1, row.first_row}, result, {}); });
  });
}

void fold_columns(Expansion& e) {
  const Rect region = e.valid(kSrc);
  const Area src = e.area(kSrc);
  const bool finds_positions = e.op.op->name.starts_with("tcolarg");
  require_one_register(e, kSrc, region);
  if (region.rows == 0 && !finds_positions) return;
  const std::size_t tmp = e.position_of("tmp");
  const bool uses_tmp = e.op.op->name == "tcolsum" && e.op.has(tmp) && e.op.attributes[0] != 0;
  const int64_t lanes = lanes_for(e, kSrc);
  const int64_t width = std::min(region.cols, lanes);
  const Area sums = uses_tmp ? e.area(tmp).with_bits(src.bits) : src;
  if (uses_tmp && region.rows >= 4) {
    e.require(kTmpHoldsARegister, e.op.tile(tmp).order == Order::RowMajor && sums.pitch >= width * src.bits / 8,
              "the library keeps {} bytes of each sum in tmp, but steps {}", width * src.bits / 8, sums.pitch);
  }
  e.each_strip(region, lanes, [&](const Rect& strip) {
    for (int64_t row = 0; uses_tmp && row < std::max<int64_t>(region.rows / 2, 1); ++row) {
      e.registers({std::min<int64_t>(region.rows, 2), strip.cols, 2 * row, strip.first_col}, std::nullopt, {src});
      e.registers({1, std::min(strip.cols, width), row}, sums, {});
    }
    const int64_t done = uses_tmp ? region.rows / 2 * 2 : 0;
    e.registers({region.rows - done, strip.cols, done, strip.first_col}, std::nullopt, {src});
    if (uses_tmp && region.rows >= 4) e.registers({region.rows / 2, std::min(strip.cols, width)}, std::nullopt, {sums});
    for_each_result(e, [&](const Area& result) { compute_rows(e, {1, strip.cols, 0, strip.first_col}, result, {}); });
  });
}

void one_valid_column(const CallForm& call) {
  require_equal(call.valid_cols(kSrc), 1);
  require_layout(call, kSrc, {Layout::Nd, Layout::Dn});
  require_layout(call, kDst, {Layout::Nd});
}

void rows_into_a_column(const CallForm& call) {
  require_layout(call, kSrc, {Layout::Nd});
  for (std::size_t i = 0; i < call.op->operands.size(); ++i) {
    if (call.op->operands[i].role != Role::Write) continue;
    require_layout(call, i, {Layout::Nd, call.tile(i).cols == 1 ? Layout::Dn : Layout::Nd});
  }
}

void sums_in_tmp(const CallForm& call) {
  if (call.has(2)) require_dtype(call, kSrc, kUpTo32Bits);
}

void results_by_rows(const CallForm& call) {
  for (std::size_t i = 0; i < call.op->operands.size(); ++i) {
    if (call.op->operands[i].role == Role::Write) require_layout(call, i, {Layout::Nd});
  }
}

}  // namespace

std::vector<Row> rows() {
  using enum DType;
  const std::vector<const Precondition*> of_rows{&kValuesAdjoin, &kShortRowsAlike, &kFullSourceFirst};
  const std::vector<const Precondition*> of_wide_rows{&kOneRegisterOfPairs, &kWideResultsByRows};
  // clang-format off
  return {
      {.ops = {"trowexpand"}, .forms = {one_type, one_valid_column}, .expand = expand_rows,
       .preconditions = {&kOneRegisterOfPairs, &kValuesAdjoin}},
      {.ops = {"tcolexpand"}, .forms = {one_type, plain_rows}, .expand = expand_columns,
       .preconditions = {&kOneRegisterOfPairs}},
      {.ops = {"trowexpandadd", "trowexpandsub", "trowexpandmul", "trowexpanddiv", "trowexpandmax", "trowexpandmin"},
       .dtypes = kUpTo32Bits, .forms = {one_type, dst_by_rows}, .expand = combine_with_rows, .preconditions = of_rows},
      {.ops = {"trowexpandexpdif"}, .dtypes = kHalfAndFloat, .forms = {one_type, dst_by_rows},
       .expand = combine_with_rows, .preconditions = of_rows},
      {.ops = {"tcolexpandadd", "tcolexpandsub", "tcolexpandmul", "tcolexpanddiv", "tcolexpandmax", "tcolexpandmin"},
       .dtypes = kUpTo32Bits, .forms = {dst_by_rows}, .expand = combine_with_columns},
      {.ops = {"tcolexpandexpdif"}, .dtypes = kHalfAndFloat, .forms = {dst_by_rows}, .expand = combine_with_columns},
      {.ops = {"trowsum"}, .dtypes = kSignedArithmetic | kInt64, .forms = {one_type, rows_into_a_column},
       .expand = fold_rows, .preconditions = of_wide_rows},
      {.ops = {"trowmax", "trowmin"}, .dtypes = kSignedArithmetic | kInt8 | kInt64,
       .forms = {one_type, rows_into_a_column}, .expand = fold_rows, .preconditions = of_wide_rows},
      {.ops = {"trowprod"}, .dtypes = kSignedArithmetic, .forms = {one_type, rows_into_a_column}, .expand = fold_rows},
      {.ops = {"trowargmax", "trowargmin"}, .forms = {rows_into_a_column}, .expand = fold_rows},
      {.ops = {"tcolsum"}, .dtypes = kAnyNumber, .forms = {one_type, plain_rows, sums_in_tmp}, .expand = fold_columns,
       .preconditions = {&kOneRegisterOfPairs, &kTmpHoldsARegister},
       .tmp = "with isBinary, up to 256 bytes of a row for each two valid rows of src"},
      {.ops = {"tcolmax", "tcolmin"}, .dtypes = kAnyNumber, .forms = {one_type, plain_rows}, .expand = fold_columns,
       .preconditions = {&kOneRegisterOfPairs}},
      {.ops = {"tcolprod"}, .dtypes = kA3Arithmetic | kFloats, .forms = {one_type, plain_rows}, .expand = fold_columns},
      {.ops = {"tcolargmax", "tcolargmin"}, .dtypes = kUpTo32Bits, .forms = {results_by_rows}, .expand = fold_columns},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a5_rows_and_columns

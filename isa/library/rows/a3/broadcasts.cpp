// What A3's library makes of the ops that repeat values along rows or down columns.
#include "isa/library/rows/a3/walks.hpp"

namespace ptosim::isa::library::a3_broadcasts {
namespace {

using enum Pipe;

constexpr std::size_t kTmp = 3;

constexpr Precondition kSourceHasValues{.text = "src is not empty.", .remedy = "give src a valid row"};
constexpr Precondition kRowOfValuesIsStatic{
    .text = "A src that is one row of values, and dst, have static and full valid shapes.",
    .remedy = "make src a column-major column"};
constexpr Precondition kColumnWithTmp{.text = "With tmp, the row values are a column-major column.",
                                      .remedy = "leave tmp out"};
constexpr Precondition kRowsAsRepeats{
    .kind = Fault::Kind::FieldOverflow,
    .text =
        "If dst's type says that all its columns are valid, it has at most 255 valid rows, at most 8,160 bytes apart.",
    .remedy = "split the rows, or give dst a dynamic number of valid columns"};

void repeat_first_column(Expansion& e) {
  const Area out = e.area(kDst);
  const Part region = e.valid(kDst);
  const Rect source = e.declared(kSrc);
  const int64_t size = out.bits / 8;
  const bool is_row = e.op.tile(kSrc).order == Order::RowMajor;
  const bool is_vector =
      (is_row ? source.rows : source.cols) == 1 && source.rows * source.cols == e.declared(kDst).rows;
  if (size > 1 && is_vector && out.pitch == kBlockBytes && e.is_statically_full(kDst) && e.is_statically_full(kSrc))
    return spread_to_blocks(e, out, e.area(kSrc).with_pitch(size), region.rows);
  e.require(kRowOfValuesIsStatic, source.rows >= region.rows || region.empty(),
            "the library takes the first element of each of {} rows of src, which has {}", region.rows, source.rows);
  const Area values = e.area(kSrc).holding(size);
  e.vector({}, {});
  e.each_row(region, [&](const Part& row) {
    e.flag(V, S);
    e.scalar({row.rows, 1, row.first_row}, std::nullopt, {values});
    e.flag(S, V);
    e.vector(row, out);
    spill_odd_byte(e, row, out);
  });
}

void repeat_first_row(Expansion& e) {
  const Part region = e.valid(kDst);
  if (!region.empty() &&
      e.require(kSourceHasValues, !e.valid(kSrc).empty(), "src is empty, so the library does nothing at all"))
    e.copy(region, e.area(kDst), e.area(kSrc).with_pitch(0));
}

/// Returns the source that has dst's valid shape. If both have, and `by_pitch` is set, that is the wider one.
std::size_t full_source(const Expansion& e, bool by_pitch) {
  const auto is_full = [&](std::size_t i) {
    return e.valid(i).rows == e.valid(kDst).rows && e.valid(i).cols == e.valid(kDst).cols;
  };
  if (by_pitch && is_full(1) && is_full(2)) return e.area(1).pitch >= e.area(2).pitch ? 1 : 2;
  return is_full(1) ? 1 : 2;
}

bool takes_exponential(const Expansion& e) { return e.op.op->name.ends_with("expdif"); }

void combine_with_rows(Expansion& e) {
  if (is_marked_empty(e.op.tile(kDst))) return;
  const std::size_t full = full_source(e, !e.op.has(kTmp));
  const bool in_blocks = e.op.tile(3 - full).order == Order::RowMajor;
  e.require(kColumnWithTmp, !in_blocks || !e.op.has(kTmp) || e.valid(kDst).empty(),
            "with a tmp, the library takes {} for a column, so a board gives wrong values", e.op.name(3 - full));
  const Area scratch = e.op.has(kTmp) ? e.area(kTmp) : Area{kHiddenScratch, kHiddenScratchAddress};
  row_broadcast_steps(e, kDst, full, e.area(3 - full),
                      in_blocks && !e.op.has(kTmp) ? std::nullopt : std::optional(scratch));
  if (!takes_exponential(e)) return;
  e.barrier();
  unary_steps(e, kDst, kDst);
}

void combine_with_columns(Expansion& e) {
  const std::size_t full = full_source(e, false);
  const Rect region = e.valid(kDst);
  const Area out = e.area(kDst);
  const bool in_strips = e.has_full_cols(kDst) || e.declared(kDst).rows == 1;
  if (in_strips && !region.empty()) {
    e.require(kRowsAsRepeats, region.rows <= kMaxRepeats,
              "the library passes the {} rows in 8 bits, so a board does only {} of them", region.rows,
              region.rows % 256);
    const int64_t pitch = std::max(out.pitch, e.area(full).pitch);
    e.require(kRowsAsRepeats, region.rows == 1 || pitch <= kMaxRepeatStrideBytes,
              "the library passes the {} blocks from row to row in 8 bits, so a board steps {}", pitch / kBlockBytes,
              pitch / kBlockBytes % 256);
  }
  for_each_part(e, in_strips ? Walk::Strips : Walk::RowsCounted, region, lanes_of(e.op.dtype(kDst)),
                [&](const Part& part) {
                  e.vector(part, out, {e.area(full), e.area(3 - full).with_pitch(0)});
                  if (!takes_exponential(e)) return;
                  e.barrier();
                  e.vector(part, out, {out});
                });
}

void computable_dst(const CallForm& call) {
  const bool takes_floats = call.op->name.ends_with("div") || call.op->name.ends_with("expdif");
  require_dtype(call, kDst, takes_floats ? kHalfAndFloat : kSignedArithmetic);
}

void plain_source(const CallForm& call) {
  require_layout(call, kDst, {Layout::Nd});
  require_layout(call, kSrc, {Layout::Nd, Layout::Dn});
}

}  // namespace

std::vector<Row> rows() {
  const std::vector<const Precondition*> of_rows{&kColumnWithTmp, &kBlocksOfValuesAdjoin, &kRepeatsOfARow,
                                                 &kFewRowsOfWideTiles, &kEqualValidShapes};
  const std::vector<std::string_view> either{"src0", "src1"};
  constexpr std::string_view kSpread =
      "32 bytes for each valid row, rounded up to 8 rows, and at most 8 KiB; without tmp, the last 8 KiB of UB";
  // clang-format off
  return {
      {.ops = {"trowexpand"}, .dtypes = kUpTo32Bits, .forms = {one_type, plain_source}, .expand = repeat_first_column,
       .preconditions = {&kRowOfValuesIsStatic}},
      {.ops = {"tcolexpand"}, .dtypes = kUpTo32Bits, .forms = {one_type, plain_rows}, .expand = repeat_first_row,
       .preconditions = {&kSourceHasValues}, .in_place = {"src"}},
      {.ops = {"trowexpandadd", "trowexpandsub", "trowexpandmul", "trowexpandmax", "trowexpandmin"},
       .dtypes = kSignedArithmetic, .forms = {one_type, dst_by_rows}, .expand = combine_with_rows,
       .preconditions = {&kColumnWithTmp, &kBlocksOfValuesAdjoin}, .in_place = either, .tmp = kSpread},
      {.ops = {"trowexpanddiv", "trowexpandexpdif"}, .dtypes = kHalfAndFloat, .forms = {one_type, dst_by_rows},
       .expand = combine_with_rows, .preconditions = of_rows, .in_place = either, .tmp = kSpread},
      {.ops = {"tcolexpandadd", "tcolexpandsub", "tcolexpandmul", "tcolexpandmax", "tcolexpandmin"},
       .dtypes = kSignedArithmetic, .forms = {dst_by_rows, computable_dst}, .expand = combine_with_columns,
       .preconditions = {&kRowsAsRepeats}},
      {.ops = {"tcolexpanddiv", "tcolexpandexpdif"}, .dtypes = kHalfAndFloat, .forms = {dst_by_rows, computable_dst},
       .expand = combine_with_columns, .preconditions = {&kRowsAsRepeats}},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a3_broadcasts

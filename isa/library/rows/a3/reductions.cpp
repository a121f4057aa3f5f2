// What A3's library makes of the reductions of rows and of columns.
#include "isa/library/rows/a3/walks.hpp"

namespace ptosim::isa::library::a3_reductions {
namespace {

using enum Pipe;

constexpr std::size_t kTmp = 2;
constexpr std::size_t kValues = 3;

constexpr Precondition kPositionsFitHalves{
    .text = "Without values, a src of 16-bit elements has at most 2,049 valid rows.",
    .remedy = "take the form that gives the values too, or split the rows"};
constexpr Precondition kOneRowOfPairs{
    .text = "Only one row is valid, or dst's type does not say that all its columns are.",
    .remedy = "give dst a dynamic number of valid columns"};

/// Returns tmp as the library sees it: with elements of src's type, and as many of them in a row as its type has.
Area tmp_as_source(const Expansion& e) {
  const int64_t bits = e.area(kSrc).bits;
  return e.area(kTmp).with_bits(bits).with_pitch(e.declared(kTmp).cols * bits / 8);
}

/// Returns the one result of each row.
Area results_in(const Expansion& e, std::size_t operand) {
  const Area area = e.area(operand);
  return area.with_pitch(e.declared(operand).cols * area.bits / 8).holding(area.bits / 8);
}

/// Folds each row to one block in tmp, which the scalar unit then folds.
void fold_rows_by_blocks(Expansion& e) {
  const Area block = e.area(kTmp).shared(kBlockBytes);
  e.vector({}, {});
  e.each_row(e.valid(kSrc), [&](const Part& row) {
    const Part one{{row.rows, 1, row.first_row}};
    e.vector(one, block);
    e.barrier();
    e.vector(row, block, {block, e.area(kSrc)});
    e.barrier();
    scalar_loop(e, one, results_in(e, kDst), {block});
  });
}

/// Whether the library has code of its own for the shape, which sums each block first.
bool has_own_code(const Expansion& e) {
  const Rect type = e.declared(kSrc);
  return e.op.dtype(kSrc) == DType::F32 && e.op.tile(kDst).layout() == Layout::Dn && e.has_static_cols(kDst) &&
         e.is_statically_full(kSrc) && type.rows * type.cols == 8192 && type.rows >= 8 && type.rows <= 64;
}

/// Folds the repeats of each row into the first repeat of that row in tmp. A sum folds them in pairs.
void fold_repeats(Expansion& e, const Area& tmp, bool in_pairs) {
  const Area src = e.area(kSrc);
  const Rect region = e.valid(kSrc);
  const int64_t lanes = lanes_of(e.op.dtype(kSrc));
  const int64_t whole = region.cols / lanes;
  const bool counts = std::max(src.pitch, tmp.pitch) <= kMaxRepeatStrideBytes;
  const auto fold = [&](int64_t target, const Area& a, const Area& b, int64_t cols, Masking masking) {
    e.vector({{region.rows, cols}, masking}, tmp.at(0, target * lanes), {a, b});
    e.barrier();
  };
  const auto fold_whole = [&](int64_t target, const Area& a, int64_t repeat) {
    fold(target, a, src.at(0, repeat * lanes), lanes, counts ? Masking::Own : Masking::Inherited);
  };
  const int64_t pairs = in_pairs ? whole / 2 : std::min<int64_t>(whole / 2, 1);
  if (region.rows > 1 || whole == 1) require_rows_of(e, tmp, std::max<int64_t>(pairs, 1) * kRepeatBytes);
  if (whole == 1) {
    e.copy({region.rows, lanes}, tmp, src);
    e.barrier();
  }
  for (int64_t i = 0; i < pairs; ++i) fold_whole(i, src.at(0, 2 * i * lanes), 2 * i + 1);
  if (in_pairs && whole > 1 && whole % 2 != 0) fold_whole(0, tmp, whole - 1);
  if (region.cols % lanes != 0) fold(0, tmp, src.at(0, whole * lanes), region.cols % lanes, Masking::Bits);
  for (int64_t i = 2; !in_pairs && i < whole; ++i) fold_whole(0, tmp, i);
  for (int64_t i = 1; i < pairs; ++i) fold(0, tmp, tmp.at(0, i * lanes), lanes, Masking::Own);
}

void fold_rows(Expansion& e) {
  if (!is_float(e.op.dtype(kSrc))) return fold_rows_by_blocks(e);
  const Part region = e.valid(kSrc);
  const Area src = e.area(kSrc);
  const Area tmp = tmp_as_source(e);
  const int64_t lanes = lanes_of(e.op.dtype(kSrc));
  if (has_own_code(e)) {
    const Area blocks = tmp.with_pitch(region.cols / 2).with_bits(4);
    e.vector({region, Masking::Inherited}, blocks, {src});
    e.barrier();
    e.vector({region, Masking::Inherited}, blocks, {blocks});
    e.barrier();
    e.vector({{region.rows, 8}, Masking::Inherited}, results_in(e, kDst), {tmp.with_pitch(kBlockBytes)});
  } else if (region.cols <= lanes) {
    e.vector({region, region.cols == lanes ? Masking::Own : Masking::Bits}, results_in(e, kDst), {src});
  } else {
    fold_repeats(e, tmp, e.op.op->name == "trowsum");
    e.vector({{region.rows, lanes}}, results_in(e, kDst), {tmp});
  }
  e.barrier();
}

/// A row of one repeat takes one instruction, which gives pairs of a value and its position.
void find_in_short_rows(Expansion& e) {
  const Part region = e.valid(kSrc);
  const int64_t size = size_of(e.op.dtype(kSrc));
  const bool has_values = e.op.has(kValues);
  const Area pairs = e.area(kTmp).with_pitch(2 * size).holding(2 * size);
  const bool sets_mode = !has_values || region.cols == lanes_of(e.op.dtype(kSrc));
  e.vector({region, sets_mode ? Masking::Own : Masking::Bits}, has_values ? pairs : results_in(e, kDst),
           {e.area(kSrc)});
  e.barrier();
  if (!has_values) return;
  const Part each{{region.rows, 1}};
  const auto is_column = [&](std::size_t i) { return e.declared(i).cols == 1; };
  const auto half_for = [&](std::size_t i) { return pairs.moved(i == kDst ? size : 0).holding(size); };
  for (const std::size_t i : {kValues, kDst}) {
    if (!is_column(i)) continue;
    e.vector(each, results_in(e, i), {half_for(i)});
    e.barrier();
  }
  e.vector({}, {});
  if (is_column(kValues) && is_column(kDst)) return;
  e.flag(V, S);
  for (const std::size_t i : {kDst, kValues}) {
    if (!is_column(i)) e.scalar(each, results_in(e, i), {half_for(i)});
  }
  e.flag(S, V);
}

/// A longer row leaves the position within each repeat in tmp, and after those the best repeat.
void find_in_rows(Expansion& e) {
  const Part region = e.valid(kSrc);
  const int64_t size = size_of(e.op.dtype(kSrc));
  const int64_t lanes = lanes_of(e.op.dtype(kSrc));
  if (region.cols <= lanes) return find_in_short_rows(e);
  const int64_t repeats = ceil_div(region.cols, lanes);
  const int64_t best = round_up(2 * repeats * size, kBlockBytes);
  const Area tmp = e.area(kTmp).with_pitch(e.declared(kTmp).cols * e.area(kTmp).bits / 8);
  if (region.rows > 1) require_rows_of(e, tmp, best + 2 * size);
  e.vector({}, {});
  e.each_row(region, [&](const Part& row) {
    const Part one{{row.rows, 1, row.first_row}};
    e.vector(row, tmp.holding(2 * repeats * size), {e.area(kSrc)});
    e.barrier();
    e.vector(one, tmp.moved(best).holding(repeats * size), {tmp.holding(2 * repeats * size)});
    e.barrier();
  });
  e.flag(V, S);
  e.each_row({{region.rows, 1}}, [&](const Part& one) {
    e.scalar(one, results_in(e, kDst), {tmp.holding(repeats * size), tmp.moved(best + size).holding(size)});
    if (e.op.has(kValues)) e.scalar(one, results_in(e, kValues), {tmp.moved(best).holding(size)});
  });
  e.flag(S, V);
}

/// Folds some columns of each row after the first into dst.
void fold_later_rows(Expansion& e, int64_t first_col, int64_t cols, Masking masking) {
  const Area out = e.area(kDst).with_pitch(0);
  e.each_row({{e.valid(kSrc).rows - 1, cols, 1, first_col}, masking}, [&](const Part& row) {
    e.vector(row, out, {out, e.area(kSrc)});
    e.barrier();
  });
}

void fold_columns(Expansion& e) {
  const Rect region = e.valid(kSrc);
  if (region.empty() || is_marked_empty(e.op.tile(kDst))) return;
  e.copy({1, region.cols}, e.area(kDst), e.area(kSrc));
  e.barrier();
  const int64_t rest = region.cols % lanes_of(e.op.dtype(kSrc));
  if (region.cols > rest) fold_later_rows(e, 0, region.cols - rest, Masking::Own);
  if (rest > 0) fold_later_rows(e, region.cols - rest, rest, Masking::Bits);
}

void sum_columns(Expansion& e) {
  const Rect region = e.valid(kSrc);
  if (region.empty() || is_marked_empty(e.op.tile(kDst))) return;
  const Area src = e.area(kSrc);
  const bool in_pairs = e.op.attributes[0] != 0 && e.op.has(kTmp) && region.rows > 1;
  const Area tmp = e.area(kTmp).with_bits(src.bits);
  if (in_pairs && region.rows > 3) require_rows_of(e, tmp, region.cols * src.bits / 8);
  for (int64_t rows = in_pairs ? region.rows : 1; rows > 1; rows /= 2) {
    const Area& from = rows == region.rows ? src : tmp;
    const Area even = from.with_pitch(2 * from.pitch);
    e.vector({{rows / 2, region.cols}}, tmp, {even, even.moved(from.pitch)});
    e.barrier();
    if (rows % 2 == 0) continue;
    e.vector({{1, region.cols}}, tmp, {tmp, from.at(rows - 1)});
    e.barrier();
  }
  e.copy({1, region.cols}, e.area(kDst), in_pairs ? tmp : src);
  if (e.op.has(kTmp) || region.rows > 1) e.barrier();
  if (!in_pairs) fold_later_rows(e, 0, region.cols, Masking::Own);
}

/// For each repeat's worth of columns, tmp has the number of the row, the best values and, for 16-bit elements without
/// values, their rows.
void find_in_columns(Expansion& e) {
  const Rect region = e.valid(kSrc);
  const Area src = e.area(kSrc);
  const int64_t lanes = lanes_of(e.op.dtype(kSrc));
  const int64_t gap = std::min(round_up(region.cols * src.bits / 8, kBlockBytes), kRepeatBytes);
  const bool has_values = e.op.has(kValues);
  const bool widens = src.bits == 16 && !has_values;
  e.require(kPositionsFitHalves, !widens || region.rows <= 2049 || region.empty(),
            "the library widens the positions by way of f16, so a board rounds those above 2,048");
  for (int64_t col = 0; col < region.cols; col += lanes) {
    const bool is_whole = col + lanes <= region.cols;
    const Part first{{1, std::min(region.cols - col, lanes), 0, col}, is_whole ? Masking::Inherited : Masking::Own};
    const Area number = e.area(kTmp).with_bits(src.bits).with_pitch(0).at(0, -col);
    const Area best = number.moved(gap);
    const Area found = widens ? best.moved(gap) : e.area(kDst).with_pitch(0);
    e.vector(first, number);
    e.vector(first, found);
    region.rows > 1 || has_values ? e.vector(first, best, {src}) : e.vector(first, best);
    e.barrier();
    e.each_row({{region.rows - 1, first.cols, 1, col}, first.masking}, [&](const Part& row) {
      e.vector(row, number, {number, best, src});
      e.barrier();
      e.vector(row, found, {found, number});
      e.vector(row, best, {best, src});
      e.barrier();
    });
    if (widens || has_values) e.vector(first, e.area(widens ? kDst : kValues), {widens ? found : best});
    if (widens || has_values) e.barrier();
  }
}

void add_pairs(Expansion& e) {
  const Rect region = e.valid(kDst);
  const int64_t lanes = lanes_of(e.op.dtype(kDst));
  const int64_t whole = region.cols / lanes * lanes;
  const Area out = e.area(kDst);
  const auto add = [&](const Part& part) {
    e.by_repeats(part, out.with_bits(out.bits / 2), {e.area(kSrc)});
    e.barrier();
  };
  const bool is_contiguous = e.has_full_cols(kDst) && e.has_full_cols(kSrc);
  e.require(kOneRowOfPairs, !is_contiguous || region.rows <= 1 || whole == 0,
            "the library gives dst's stride in blocks where the instruction counts 128 bytes, so a board writes the "
            "rows four times as far apart");
  e.set_normal_mode();
  e.each_row(e.valid(kDst), [&](const Part& row) {
    for (int64_t col = 0; col < whole; col += lanes) add({{row.rows, lanes, row.first_row, col}, Masking::Inherited});
    if (region.cols - whole > 1) add({{row.rows, (region.cols - whole) / 2 * 2, row.first_row, whole}});
  });
}

void rows_to_column(const CallForm& call) {
  require_layout(call, kSrc, {Layout::Nd});
  for (const std::size_t i : {kDst, kValues}) {
    if (!call.has(i)) continue;
    require_layout(call, i, {Layout::Nd, Layout::Dn});
    if (call.tile(i).order == Order::ColMajor) require_equal(call.cols(i), 1);
  }
}

template <bool ByRows>
void gives_positions(const CallForm& call) {
  const bool may_be_narrow = call.has(kValues) && size_of(call.dtype(kSrc)) == 2;
  require_dtype(call, kDst, !may_be_narrow ? kInt32 : ByRows ? kInt16 | kInt32 : kInt16);
  if (call.has(kValues)) require_one_type(call, kValues, kSrc);
  require_one_type(call, kTmp, kSrc);
  if (ByRows) return;
  require_layout(call, kSrc, {Layout::Nd, Layout::Dn});
  for (const std::size_t i : {kDst, kValues}) {
    if (call.has(i)) require_layout(call, i, {Layout::Nd});
  }
}

void plain_tmp(const CallForm& call) {
  if (call.has(kTmp)) require_layout(call, kTmp, {Layout::Nd});
}

}  // namespace

std::vector<Row> rows() {
  using enum DType;
  const std::vector<const Precondition*> of_tmp{&kRowsOfTmpAreLongEnough};
  // clang-format off
  return {
      {.ops = {"trowsum"}, .dtypes = kSignedArithmetic, .forms = {one_type, rows_to_column}, .expand = fold_rows,
       .preconditions = of_tmp,
       .tmp = "for rows of floats of more than 256 bytes, half of each valid row and at least 256 bytes, as elements "
              "of src's type in rows of tmp's columns; for integers 32 bytes"},
      {.ops = {"trowmax", "trowmin"}, .dtypes = kSignedArithmetic, .forms = {one_type, rows_to_column},
       .expand = fold_rows, .preconditions = of_tmp,
       .tmp = "for rows of floats of more than 256 bytes, 256 bytes for each valid row, as elements of src's type in "
              "rows of tmp's columns; for integers 32 bytes"},
      {.ops = {"trowprod"}, .dtypes = kSignedArithmetic, .forms = {one_type, rows_to_column},
       .expand = fold_rows_by_blocks, .tmp = "32 bytes"},
      {.ops = {"trowargmax", "trowargmin"}, .dtypes = kHalfAndFloat, .forms = {rows_to_column, gives_positions<true>},
       .expand = find_in_rows, .preconditions = of_tmp,
       .tmp = "for rows of more than 256 bytes, three elements for each repeat of each valid row, in whole blocks; "
              "for shorter ones with values, two elements for each"},
      {.ops = {"tcolmax", "tcolmin", "tcolprod"}, .dtypes = kSignedArithmetic, .forms = {one_type, plain_rows},
       .expand = fold_columns, .in_place = {"src"}},
      {.ops = {"tcolsum"}, .dtypes = kSignedArithmetic, .forms = {one_type, plain_rows, plain_tmp},
       .expand = sum_columns, .preconditions = of_tmp, .in_place = {"src"},
       .tmp = "with isBinary, the valid columns of half the valid rows"},
      {.ops = {"tcolargmax", "tcolargmin"}, .dtypes = {U16, U32, F16, F32}, .forms = {gives_positions<false>},
       .expand = find_in_columns, .preconditions = {&kPositionsFitHalves},
       .tmp = "twice a valid row, or three times for 16-bit elements without values, counting at most 256 bytes of it"},
      {.ops = {"tpairreducesum"}, .dtypes = kHalfAndFloat, .forms = {one_type, by_rows}, .expand = add_pairs,
       .preconditions = {&kOneRowOfPairs}},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a3_reductions

// Ops that put a tile's elements in other places, by a fixed rule.
#include "isa/ops/families.hpp"
#include "isa/ops/padding.hpp"

namespace ptosim::isa::rearrange_ops {
namespace {

constexpr std::size_t kSrc = 1;

void transposable(const Instruction& op) {
  op.in_library() ? require_same_size(op, kSrc, kDst) : same_dtype(op);
  for (const std::size_t i : {kDst, kSrc}) require_layout(op, i, {Layout::Nd, Layout::Dn});
  if (op.on_a3()) require_layout(op, kSrc, {Layout::Nd});
  // A3 goes through tmp if dst's rows are whole fractals long, and otherwise moves single elements.
  constexpr std::size_t kTmp = 2;
  constexpr int64_t kLongestRowBytes = 255 * kBlockBytes;
  const int64_t element = size_of(op.dtype(kSrc));
  if (checks_tmp(op, kTmp) && op.tile(kDst).cols % std::max(kFractalRows, kBlockBytes / element) == 0 &&
      op.tile(kSrc).cols * element <= kLongestRowBytes) {
    require_at_least(op.bytes(kTmp), op.bytes(kSrc));
  }
}

void plan_transpose(const Instruction& /*op*/, Plan& plan) {
  plan.uses[kDst].rect = {plan.uses[kSrc].rect.cols, plan.uses[kSrc].rect.rows};
}

// ---- Concatenation

void rows_agree(const Instruction& op) {
  for (std::size_t i = 1; i < op.op->operands.size(); ++i) require_equal(op.valid_rows(i), op.valid_rows(kDst));
  if (!op.on_a3()) row_major(op);
}

void columns_fit(const Instruction& op) {
  if (!op.valid_cols(1).known() || !op.valid_cols(2).known()) return;
  require_at_least(op.cols(kDst), op.tile(1).valid_cols + op.tile(2).valid_cols);
}

void plan_concatenation(const Instruction& /*op*/, Plan& plan) {
  Rect& dst = plan.uses[kDst].rect;
  plan.uses[1].rect.rows = plan.uses[2].rect.rows = dst.rows;
  dst.cols = plan.uses[1].rect.cols + plan.uses[2].rect.cols;
}

void concatenate(const Call& call) {
  const TempMatrix second(call.views[2]);
  const View& first = call.views[1];
  copy(call.views[kDst].slice({first.rows(), first.cols()}), first);
  copy(call.views[kDst].slice({first.rows(), second->cols(), 0, first.cols()}), *second);
}

constexpr std::size_t kTotals = 5;

void counts_are_integers(const Instruction& op) {
  if (op.has(kTotals)) require_same_dtype(op, kTotals, 3);
  require_dtype(op, 3, kIntegers);
  require_same_dtype(op, 4, 3);
  for (const std::size_t i : {3, 4}) require_at_least(op.valid_cols(i), 1);
}

void plan_counted_concatenation(const Instruction& op, Plan& plan) {
  const Rect& dst = plan.uses[kDst].rect;
  for (const std::size_t i : {1, 2}) {
    plan.uses[i].rect = {dst.rows, std::min(dst.cols, op.tile(i).cols)};
    plan.uses[i + 2].rect = {dst.rows, 1};
  }
  if (op.has(kTotals)) plan.uses[kTotals].rect = {dst.rows, 1};
}

/// Returns how many elements A3's vector unit copies for a part of `count`.
int64_t copied_on_a3(int64_t count, DType dtype, int64_t row) {
  if (count == 0) throw out_of_bounds("a part of row {} is empty, for which the library copies 255 repeats", row);
  const int64_t bytes = count * size_of(dtype);
  return round_up(bytes, bytes > kRepeatBytes ? kRepeatBytes : 2) / size_of(dtype);
}

void concatenate_by_counts(const Call& call) {
  const View& dst = call.views[kDst];
  const std::array sources{TempMatrix(call.views[1]), TempMatrix(call.views[2])};
  for (int64_t row = 0; row < dst.rows(); ++row) {
    int64_t col = 0;
    int64_t copied_to = 0;
    const auto length_in = [&](const View& counts) {
      return counts.bits().get(row, 0).integer() / size_of(counts.dtype());
    };
    const std::array lengths{length_in(call.views[3]), length_in(call.views[4])};
    for (const std::size_t i : {0, 1}) {
      const int64_t count = std::min(lengths[i], dst.cols() - col);
      if (count > sources[i]->cols())
        throw out_of_bounds("row {} takes {} elements of src{}, which has {} columns", row, count, i,
                            sources[i]->cols());
      copy(dst.slice({1, count, row, col}), sources[i]->slice({1, count, row, 0}));
      if (call.arch == Arch::A3 && col % elements_per_block(dst.dtype()) == 0)
        copied_to = std::max(copied_to, col + copied_on_a3(count, dst.dtype(), row));
      col += count;
    }
    if (copied_to > col)
      throw Fault(
          Fault::Kind::Precondition,
          fmt::format(
              "the library copies whole repeats and pairs of bytes, so a board writes {} elements too many into row {}",
              copied_to - col, row));
    if (!call.touches(kTotals)) continue;
    const View& totals = call.views[kTotals];
    totals.set(row, 0, Scalar::from_integer(totals.dtype(), col * size_of(totals.dtype())));
  }
}

// ---- Interleaving. The operands are dst1, dst0, src1 and src0: the second of each pair comes first.

void plan_interleave(const Instruction& /*op*/, Plan& plan) {
  for (const std::size_t i : {0, 2, 3}) plan.uses[i].rect = plan.uses[1].rect;
}

/// Computes tinterleave. dst1 starts with the sources' middle elements, so with an odd width one element appears in
/// both results.
void interleave(const Call& call) {
  const int64_t rows = call.views[kDst].rows();
  const int64_t cols = call.views[kDst].cols();
  const TempMatrix joined(call.views[kDst].dtype(), rows, 2 * cols);
  for (const int i : {0, 1}) copy(joined->every_col(i, 2, cols), call.views[3 - i]);
  for (const int i : {0, 1}) copy(call.views[1 - i], joined->slice({rows, cols, 0, cols / 2 * 2 * i}));
}

/// Plans tdeinterleave. If there are two sources, each is read over dst0's valid shape. The last element of an odd
/// width is left out.
void plan_deinterleave(const Instruction& op, Plan& plan) {
  Rect src = plan.uses[op.has(3) ? 1 : 2].rect;
  src.cols -= src.cols % 2;
  plan.uses[2].rect = plan.uses[3].rect = src;
  plan.uses[0].rect = plan.uses[1].rect = {src.rows, op.has(3) ? src.cols : src.cols / 2};
}

void deinterleave(const Call& call) {
  const View& last = call.views[2];
  const TempMatrix joined(last.dtype(), last.rows(), 2 * call.views[kDst].cols());
  if (call.touches(3)) copy(joined->slice({last.rows(), last.cols()}), call.views[3]);
  copy(joined->slice({last.rows(), last.cols(), 0, joined->cols() - last.cols()}), last);
  for (const int i : {0, 1}) copy(call.views[1 - i], joined->every_col(i, 2, call.views[kDst].cols()));
}

OpDef on_pairs(const std::vector<OperandDef>& sources, OpDef op) {
  op.operands = {out("dst1"), out("dst0")};
  op.operands.insert(op.operands.end(), sources.begin(), sources.end());
  op.routes = {kOnA5Vector};
  op.dtypes = {{{}, kUpTo32Bits}};
  op.rules = {same_dtype, row_major};
  return library_only(std::move(op));
}

// ---- Padding

constexpr std::size_t kSecondPart = 2;

void paddable(const Instruction& op) {
  const Tile& dst = op.tile(kDst);
  const Tile& src = op.tile(kSrc);
  require_same_size(op, kSrc, kDst);
  if (dst.space == Space::Mat && (dst.rows != src.rows || dst.cols != src.cols || dst.valid_rows != src.valid_rows ||
                                  dst.valid_cols != src.valid_cols || dst.pad != src.pad)) {
    throw invalid("in mat, src and dst must have the same shape, valid shape and pad");
  }
  if (dst.space == Space::Vec) row_major(op);
  if (op.in_library() && dst.space == Space::Mat) {
    require_layout(op, kDst, {Layout::Nz});
    if (dst.pad > Pad::Zero) throw invalid("in mat, the pad value can only be zero");
    return;
  }
  if (dst.pad == Pad::Null) throw invalid("dst needs a pad value: pad=1 (zero), 2 (max) or 3 (min)");
  if (dst.rows < src.rows || dst.cols < src.cols) {
    throw invalid("dst is {}x{}, which is smaller than src's {}x{}", dst.rows, dst.cols, src.rows, src.cols);
  }
  if (op.attributes[0] != 0 && (dst.space != Space::Mat || op.attributes[0] != static_cast<int>(dst.pad))) {
    throw invalid("padValue is for a tile in mat, and must agree with its pad");
  }
}

/// Plans tfillpad. In UB, padding runs to dst's last valid row, but to its last column whether valid or not.
void plan_padding(const Instruction& op, Plan& plan) {
  const Tile& tile = op.tile(kDst);
  Rect& dst = plan.uses[kDst].rect;
  Rect& src = plan.uses[kSrc].rect;
  const auto in_blocks = [&](int64_t cols) {
    return std::min(round_up(cols, elements_per_block(tile.dtype)), op.tile(kSrc).cols);
  };
  Rect right;
  if (tile.space == Space::Vec) {
    plan.uses[kPadValue].seen_as = pad_value(tile);
    if (dst.empty()) return;
    if (op.on_a3() && has_the_same_pad(op)) src.cols = in_blocks(src.cols);
    dst = {std::max(dst.rows, src.rows), tile.cols};
    if (!pads_in_place(op)) return;
    right = {src.rows, tile.cols - src.cols, 0, src.cols};
    dst = {dst.rows - src.rows, tile.cols, src.rows, 0};
  } else {
    // L1 is cleared by whole blocks: those below the valid region, and those to its right.
    const int64_t cols = in_blocks(dst.cols);
    right = {tile.rows, tile.cols - cols, 0, cols};
    dst = {tile.rows - dst.rows, cols, dst.rows, 0};
  }
  if (dst.empty()) std::swap(dst, right);
  plan.uses[kSrc].role = Role::None;
  plan.uses[kSecondPart] = {.role = Role::Write, .rect = right, .seen_as = tile};
}

void pad(const Call& call) {
  if (call.from == Space::Vec && !call.views[kSrc].empty()) return copy_and_pad(call);
  for (const std::size_t i : {kDst, kSecondPart})
    fill(call.views[i], {call.views[i].dtype(), call.scalar(kPadValue).bits});
}

}  // namespace

std::vector<OpDef> rows() {
  // clang-format off
  const OpDef by_counts{
      .name = "tconcatidx", .summary = "tconcat with the two lengths given for each row",
      .operands = {out("dst"), in("src0"), in("src1"), in("src0_idx").own_type(), in("src1_idx").own_type()},
      .routes = {kOnVector}, .dtypes = on_both(kUpTo32Bits), .rules = {same_dtype, rows_agree, counts_are_integers},
      .plan = plan_counted_concatenation, .compute = concatenate_by_counts, .traits = {Trait::ReadsIndices},
      .note = "The library divides each length by the size of the index type, where the IR manual counts elements. "
              "The rest of a row stays as it was. The lengths may be a column, although the other tiles are row-major."};
  OpDef with_totals = library_only(by_counts);
  with_totals.summary = "tconcatidx that also gives the length of each row of dst";
  with_totals.operands.push_back(out("dst_idx").own_type());
  with_totals.note = "Like the lengths that it takes, a total is multiplied by the size of the index type.";
  return all_exact({
      {.name = "ttrans", .summary = "transposes src's valid region",
       .operands = {out("dst"), in("src"), scratch("tmp", kOnA3)}, .routes = {kOnVector}, .dtypes = kMovableTypes,
       .rules = {transposable}, .plan = plan_transpose,
       .compute = [](const Call& call) { copy(call.views[kDst], call.views[kSrc].transposed()); },
       .steps = chain<CostClass::VectorTranspose>},
      {.name = "tconcat", .summary = "each row of src0, followed by that of src1",
       .operands = {out("dst"), in("src0"), in("src1")}, .routes = {kOnVector}, .dtypes = on_both(kUpTo32Bits),
       .rules = {same_dtype, rows_agree, columns_fit}, .plan = plan_concatenation, .compute = concatenate},
      by_counts,
      with_totals,
      on_pairs({in("src1"), in("src0")},
               {.name = "tinterleave", .summary = "alternates the elements of src0 and src1 along each row",
                .plan = plan_interleave, .compute = interleave,
                .note = "dst0 gets the first half of the result, and dst1 the second."}),
      on_pairs({in("src1"), in("src0")},
               {.name = "tdeinterleave", .summary = "the even and the odd elements of each row of src0, then src1",
                .plan = plan_deinterleave, .compute = deinterleave, .note = "dst0 gets the even ones."}),
      on_pairs({in("src")}, {.name = "tdeinterleave", .summary = "the even and the odd elements of each row of src",
                             .plan = plan_deinterleave, .compute = deinterleave, .note = "dst0 gets the even ones."}),
      {.name = "tfillpad", .summary = "copies src's valid region and pads the rest of dst",
       .operands = {out("dst"), in("src")}, .attributes = {{"padValue", {"null", "zero", "max", "min"}}},
       .routes = {kOnVector, {Space::Mat, Space::Mat, Pipe::MTE2}}, .dtypes = kMovableTypes, .rules = {paddable},
       .plan = plan_padding, .compute = pad,
       .note = "In vec it pads to dst's last column and last valid row, with the infinities as the max and min of a "
               "float. If both tiles have one pad, A3 copies the rest of each row's last block. In mat it copies "
               "nothing, and zeroes the blocks outside dst's valid region."},
      library_only({.name = "tfillpad.inplace", .summary = "pads dst outside src's valid shape, and copies nothing",
                    .operands = {out("dst"), in("src")}, .routes = {kOnVector}, .dtypes = kMovableTypes,
                    .rules = {paddable}, .plan = plan_padding, .compute = pad,
                    .note = "It is TFILLPAD_INPLACE, and also a tfillpad of the IR whose tiles are the same bytes."}),
  });
  // clang-format on
}

}  // namespace ptosim::isa::rearrange_ops

// Binary ops on sources whose valid regions differ. Where only one source is valid, the result is its element.
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::partial_ops {
namespace {

// The arg forms have the outs dst and dst_idx, and the ins src0, src1, src0_idx and src1_idx.
constexpr std::size_t kArgSources = 2;
constexpr std::size_t kIndexOffset = 2;

Rect common_part(const View& a, const View& b) { return {std::min(a.rows(), b.rows()), std::min(a.cols(), b.cols())}; }

/// Writes operand `out`: first garbage, then each source over its own region, and then `both` over their common part.
void assemble(const Call& call, std::size_t out, const View& first, const View& second, const View& both) {
  const View& dst = call.views[out];
  const TempMatrix result(dst.dtype(), dst.rows(), dst.cols());
  spoil(*result, call.garbage);
  for (const View* part : {&first, &second, &both}) copy(result->slice({part->rows(), part->cols()}), *part);
  copy(dst, *result);
}

template <typename Function>
void combine_partly(const Call& call) {
  const View& first = call.views[1];
  const View& second = call.views[2];
  const Rect common = common_part(first, second);
  const TempMatrix both(first.dtype(), common.rows, common.cols);
  if (!common.empty()) combine_views_on<Function>(call.arch, *both, first.slice(common), second.slice(common));
  assemble(call, kDst, first, second, *both);
}

template <typename Beats>
void choose_partly(const Call& call) {
  const View* src = &call.views[kArgSources];
  const View* idx = src + kIndexOffset;
  const Rect common = common_part(src[0], src[1]);
  const TempMatrix values(src[0].slice(common));
  const TempMatrix indices(idx[0].slice(common));
  for (int64_t row = 0; row < common.rows; ++row) {
    for (int64_t col = 0; col < common.cols; ++col) {
      const double first = src[0].get(row, col).real();
      const double second = src[1].get(row, col).real();
      if (!Beats{}(second, first) && !(call.arch == Arch::A3 && std::isunordered(first, second))) continue;
      values->set(row, col, src[1].get(row, col));
      indices->set(row, col, idx[1].get(row, col));
    }
  }
  assemble(call, kDst, src[0], src[1], *values);
  assemble(call, 1, idx[0], idx[1], *indices);
}

template <std::size_t First>
void sources_fit(const Instruction& op) {
  bool one_is_full = false;
  for (const std::size_t i : {First, First + 1}) {
    require_at_least(op.valid_rows(kDst), op.valid_rows(i));
    require_at_least(op.valid_cols(kDst), op.valid_cols(i));
    one_is_full = one_is_full || (!known_to_differ(op.tile(i).valid_rows, op.tile(kDst).valid_rows) &&
                                  !known_to_differ(op.tile(i).valid_cols, op.tile(kDst).valid_cols));
  }
  if (!one_is_full && (op.on_a3() || First == kArgSources)) throw invalid("src0 or src1 must have dst's valid shape");
}

void indices_follow_values(const Instruction& op) {
  require_dtype(op, 1, op.in_library() && op.dtype(kDst) == DType::F16 ? kInt16 | kInt32 : kInt32);
  require_same_valid_shape(op, 1, kDst);
  for (const std::size_t i : {kArgSources, kArgSources + 1}) {
    require_same_dtype(op, i + kIndexOffset, 1);
    require_same_valid_shape(op, i + kIndexOffset, i);
  }
}

void plan_within_dst(const Instruction& /*op*/, Plan& plan) {
  const Rect dst = plan.uses[kDst].rect;
  for (Plan::Use& use : plan.uses) use.rect = {std::min(use.rect.rows, dst.rows), std::min(use.rect.cols, dst.cols)};
}

void plan_with_indices(const Instruction& op, Plan& plan) {
  plan_within_dst(op, plan);
  plan.uses[1].rect = plan.uses[kDst].rect;
  for (const std::size_t i : {kArgSources, kArgSources + 1}) plan.uses[i + kIndexOffset].rect = plan.uses[i].rect;
}

OpDef partial(OpDef op) {
  op.operands = {out("dst"), in("src0"), in("src1")};
  op.routes = {kOnVector};
  op.dtypes = kArithmeticTypes;
  op.rules = {same_dtype, sources_fit<1>};
  op.plan = plan_within_dst;
  op.cost = CostClass::VectorBinary;
  return op;
}

OpDef partial_with_indices(OpDef op) {
  op = partial(std::move(op));
  op.operands = {out("dst"), out("dst_idx").own_type(), in("src0"),
                 in("src1"), in("src0_idx").own_type(), in("src1_idx").own_type()};
  op.rules = {same_dtype, sources_fit<kArgSources>, indices_follow_values};
  op.plan = plan_with_indices;
  op.note =
      "A tie goes to src0, as in the library's code; pto-isa's manual gives it to src1. If either is NaN, A3 takes "
      "src1 and A5 src0.";
  return op;
}

}  // namespace

std::vector<OpDef> rows() {
  // clang-format off
  return {
      partial({.name = "tpartadd", .summary = "src0 + src1 where both are valid, else the valid one",
               .library_dtypes = kInt64OnA5, .compute = combine_partly<Add>}),
      partial({.name = "tpartmul", .summary = "src0 * src1 where both are valid, else the valid one",
               .compute = combine_partly<Multiply>}),
      partial({.name = "tpartmax", .summary = "max(src0, src1) where both are valid, else the valid one",
               .library_dtypes = kInt64OnA5, .compute = combine_partly<Maximum>, .traits = {Trait::KeepsValues}}),
      partial({.name = "tpartmin", .summary = "min(src0, src1) where both are valid, else the valid one",
               .library_dtypes = kInt64OnA5, .compute = combine_partly<Minimum>, .traits = {Trait::KeepsValues}}),
      partial_with_indices({.name = "tpartargmax", .summary = "tpartmax, with the index that goes with each result",
                            .compute = choose_partly<std::greater<>>, .traits = {Trait::KeepsValues}}),
      partial_with_indices({.name = "tpartargmin", .summary = "tpartmin, with the index that goes with each result",
                            .compute = choose_partly<std::less<>>, .traits = {Trait::KeepsValues}}),
  };
  // clang-format on
}

}  // namespace ptosim::isa::partial_ops

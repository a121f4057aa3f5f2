// Element-wise ops that do two steps in one instruction. Only C++ has them.
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::fused_ops {
namespace {

/// Computes src0 times the operand `Factor`, plus the operand `Addend`. One of those two operands is dst.
template <std::size_t Factor, std::size_t Addend, bool Relu = false>
void multiply_then_add(const Call& call) {
  const View& dst = call.views[kDst];
  const auto operand = [&](std::size_t i) { return read<float>(call.views[i]); };
  const Lanes<double> sums = multiply_add(call.arch, dst.dtype(), operand(1), operand(Factor), operand(Addend));
  write(dst, Lanes<double>(sums.unaryExpr([](double x) { return Relu ? Maximum{}(x, 0.0) : x; })));
}

/// Writes max(x, 0) in a narrower type. Every source type fits a float.
void write_rectified(const View& dst, const Lanes<float>& values) {
  const Lanes<float> rectified = values.unaryExpr([](float x) { return Maximum{}(x, 0.0F); });
  if (is_float(dst.dtype())) return write(dst, rectified);
  write(dst, Lanes<int64_t>(rectified.unaryExpr([&](float x) { return Scalar::from_real(dst.dtype(), x).integer(); })));
}

/// Computes max(First(src0, src1), 0) in a narrower type. A5 takes several instructions, so there the first result is
/// rounded to the sources' type, or wraps.
template <typename First>
void then_relu_and_narrow(const Call& call) {
  const DType from = call.views[1].dtype();
  with_lane_type(from, [&]<typename Lane>(Lane) {
    const Lanes<Lane> first = zip(read<Lane>(call.views[1]), read<Lane>(call.views[2]), First{});
    write_rectified(call.views[kDst], (call.arch == Arch::A5 ? narrowed(from, first) : first).template cast<float>());
  });
}

void add_then_dequantise(const Call& call) {
  // The library scales down and up again around the product.
  constexpr float kShift = 0x1p17F;
  const auto scale = lane_of<float>(call.scalar(3).as(DType::F32));
  const auto sums = narrowed(DType::I32, zip(read<int64_t>(call.views[1]), read<int64_t>(call.views[2]), Add{}));
  write_rectified(call.views[kDst], sums.cast<float>() / kShift * scale * kShift);
}

/// Plans tadddeqrelu. A3 keeps intermediate values in both sources.
void plan_dequantise(const Instruction& op, Plan& plan) {
  constexpr std::size_t kTmp = 4;
  over_dst_region(op, plan);
  plan.uses[kTmp].rect = plan.uses[kDst].rect;
  if (op.on_a3()) plan.uses[1].role = plan.uses[2].role = Role::Clobber;
}

void narrows(const Instruction& op) {
  require_same_dtype(op, 2, 1);
  require_dtype(op, kDst, {size_of(op.dtype(1)) == 4 ? DType::F16 : DType::I8});
}

void add_pairs(const Call& call) {
  const View& dst = call.views[kDst];
  const auto side = [&](int64_t first) { return read<float>(call.views[1].every_col(first, 2, dst.cols())); };
  write(dst, zip(side(0), side(1), Add{}));
}

void plan_pairs(const Instruction& /*op*/, Plan& plan) {
  Rect& dst = plan.uses[kDst].rect;
  dst.cols /= 2;
  plan.uses[1].rect = {dst.rows, 2 * dst.cols};
}

OpDef accumulating(OpDef op) {
  op.traits = {Trait::RoundsTwice};
  op.operands = {inout("dst")};
  op.dtypes = kFloatTypes;
  op.cost = CostClass::VectorMultiplyAdd;
  op.note =
      "A3 rounds the product before it adds. A5 does not, which is documented for tmuladddst and otherwise assumed.";
  return library_only(binary(std::move(op)));
}

OpDef narrowing(OpDef op) {
  op.operands.insert(op.operands.begin(), {out("dst"), in("src0"), in("src1")});
  op.routes = {kOnVector};
  if (op.dtypes[0].empty()) op.dtypes = on_both(kHalfAndFloat | DTypes{DType::I16});
  op.rules = {narrows, row_major, same_valid_shape};
  if (op.plan == nullptr) op.plan = over_dst_region;
  op.cost = CostClass::VectorBinary;
  return library_only(with_trait(Trait::Elementwise, std::move(op)));
}

}  // namespace

std::vector<OpDef> rows() {
  using enum CostClass;
  constexpr std::string_view kPairs = "It takes f32 to f16, and f16 or i16 to i8, which saturates.";
  // clang-format off
  return {
      accumulating({.name = "tfusedmuladd", .summary = "src0 * dst + src1", .compute = multiply_then_add<kDst, 2>}),
      accumulating({.name = "tfusedmuladdrelu", .summary = "max(src0 * dst + src1, 0)",
                    .compute = multiply_then_add<kDst, 2, true>}),
      accumulating({.name = "tmuladddst", .summary = "src0 * src1 + dst", .compute = multiply_then_add<2, kDst>}),
      library_only(binary({.name = "tsubrelu", .summary = "max(src0 - src1, 0)", .dtypes = kFloatTypes,
                           .compute = combine_then_relu<Subtract>, .cost = CostClass::VectorBinary})),

      narrowing({.name = "taddreluconv", .summary = "max(src0 + src1, 0) in a narrower type",
                 .compute = then_relu_and_narrow<Add>, .note = kPairs}),
      narrowing({.name = "tsubreluconv", .summary = "max(src0 - src1, 0) in a narrower type",
                 .compute = then_relu_and_narrow<Subtract>, .note = kPairs}),
      narrowing({.name = "tadddeqrelu", .summary = "max((src0 + src1) * deqScale, 0), from i32 to f16",
                 .operands = {scalar("deqScale"), scratch("tmp", kOnA3)}, .dtypes = on_both({DType::I32}),
                 .plan = plan_dequantise, .compute = add_then_dequantise,
                 .steps = chain<VectorBinary, VectorConvert, VectorUnary, VectorUnary, VectorUnary, VectorBinary,
                                 VectorConvert>,
                 .note = "A3 leaves garbage in both sources."}),

      library_only(unary({.name = "tpairreducesum", .summary = "the sum of each two neighbours in a row",
                          .dtypes = kFloatTypes, .plan = plan_pairs, .compute = add_pairs,
                          .cost = CostClass::VectorUnary,
                          .note = "It writes only the first half of dst's valid columns. If the types of both tiles "
                                  "say that every column is valid, A5 writes the sums of all rows without a gap."})),
  };
  // clang-format on
}

}  // namespace ptosim::isa::fused_ops

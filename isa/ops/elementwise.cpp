// Ops whose every result element depends on the source elements at the same place.
#include <bit>

#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"
#include "isa/rules.hpp"

namespace ptosim::isa {
namespace {

template <typename Function>
void tile_with_tile(const Call& call) {
  with_lane_type(call.views[kDst].dtype(), [&]<typename Lane>(Lane) {
    write(call.views[kDst], Lanes<Lane>(Function::apply(read<Lane>(call.views[1]), read<Lane>(call.views[2]))));
  });
}

template <typename Function>
void apply_scalar(const Call& call, Scalar value) {
  const View& dst = call.views[kDst];
  with_lane_type(dst.dtype(), [&]<typename Lane>(Lane) {
    const auto lane = static_cast<Lane>(value.as(dst.dtype()).real());
    const auto repeated = Lanes<Lane>::Constant(dst.rows(), dst.cols(), lane);
    write(dst, Lanes<Lane>(Function::apply(read<Lane>(call.views[1]), repeated)));
  });
}

template <typename Function>
void tile_with_scalar(const Call& call) {
  apply_scalar<Function>(call, call.scalars[2]);
}

template <typename Function, int Constant>
void tile_with_constant(const Call& call) {
  apply_scalar<Function>(call, Scalar::from_integer(call.views[kDst].dtype(), Constant));
}

void absolute(const Call& call) {
  with_lane_type(call.views[kDst].dtype(),
                 [&]<typename Lane>(Lane) { write(call.views[kDst], Lanes<Lane>(read<Lane>(call.views[1]).abs())); });
}

/// Boards approximate these functions. ptosim works in double and rounds once, for the accurate value.
template <Lanes<double> (*Function)(const Lanes<double>&)>
void accurate(const Call& call) {
  write(call.views[kDst], Function(read<float>(call.views[1]).cast<double>()));
}

Lanes<double> reciprocal(const Lanes<double>& x) { return 1.0 / x; }

Lanes<double> square_root(const Lanes<double>& x) { return x.sqrt(); }

/// Built from + and * alone, since the exp of Eigen and of libm both vary with the instruction set.
Lanes<double> exponential(const Lanes<double>& x) {
  static constexpr double kBeyondFloat = 200;  // exp overflows or underflows every element type well before this.
  constexpr double kRounder = 0x1.8p52;        // Adding it leaves the nearest integer in the low mantissa bits.
  constexpr double kLog2E = 0x1.71547652b82fep0;
  constexpr double kLn2High = 0x1.62e42feep-1;
  constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
  constexpr int kTerms = 12;

  // exp(x) = 2^k * exp(r), with |r| at most ln(2) / 2.
  const Lanes<double> bounded = x.unaryExpr([](double v) { return std::clamp(v, -kBeyondFloat, kBeyondFloat); });
  const Lanes<double> shifted = bounded * kLog2E + kRounder;
  const Lanes<double> r = bounded - (shifted - kRounder) * kLn2High - (shifted - kRounder) * kLn2Low;
  Lanes<double> series = Lanes<double>::Ones(x.rows(), x.cols());
  for (int term = kTerms; term > 0; --term) series = series * r * (1.0 / term) + 1.0;
  const auto power_of_two = [](double v) { return std::bit_cast<double>((std::bit_cast<uint64_t>(v) + 1023) << 52); };
  return series * shifted.unaryExpr(power_of_two);
}

void fill_with_scalar(const Call& call) { fill(call.views[kDst], call.scalars[1].as(call.views[kDst].dtype())); }

/// L1 is filled by whole tiles.
void plan_fill(const Instruction& instruction, Plan& plan) {
  const Tile& dst = instruction.tile(kDst);
  if (dst.space == Space::Mat) plan.uses[kDst].rect = {dst.rows, dst.cols};
}

OpDef elementwise(const std::vector<OperandDef>& sources, OpDef op) {
  op.operands = {out("dst")};
  std::ranges::copy(sources, std::back_inserter(op.operands));
  op.routes = {kOnVector};
  op.rules = {same_space, same_dtype, row_major, same_valid_shape};
  op.plan = over_dst_region;
  return op;
}

OpDef unary(OpDef op) { return elementwise({in("src")}, std::move(op)); }
OpDef binary(OpDef op) { return elementwise({in("src0"), in("src1")}, std::move(op)); }
OpDef with_scalar(OpDef op) { return elementwise({in("src"), scalar("scalar")}, std::move(op)); }

}  // namespace

std::vector<OpDef> elementwise_ops() {
  using enum CostClass;
  constexpr std::array kDivisionTypes{kHalfAndFloat, kA3Arithmetic | DTypes{DType::U16, DType::U32}};
  constexpr DTypes kReluTypes = kHalfAndFloat | DTypes{DType::I32};
  // clang-format off
  return {
      binary({.name = "tadd", .summary = "src0 + src1", .dtypes = kArithmeticTypes,
              .compute = tile_with_tile<Add>, .cost = VectorBinary}),
      binary({.name = "tsub", .summary = "src0 - src1", .dtypes = kArithmeticTypes,
              .compute = tile_with_tile<Subtract>, .cost = VectorBinary}),
      binary({.name = "tmul", .summary = "src0 * src1", .dtypes = kArithmeticTypes,
              .compute = tile_with_tile<Multiply>, .cost = VectorBinary}),
      binary({.name = "tdiv", .summary = "src0 / src1", .attributes = {precision_attribute()}, .dtypes = kDivisionTypes,
              .compute = tile_with_tile<Divide>, .cost = VectorDivide}),
      binary({.name = "tmax", .summary = "max(src0, src1)", .dtypes = kArithmeticTypes,
              .compute = tile_with_tile<Maximum>, .cost = VectorBinary}),
      binary({.name = "tmin", .summary = "min(src0, src1)", .dtypes = kArithmeticTypes,
              .compute = tile_with_tile<Minimum>, .cost = VectorBinary}),

      with_scalar({.name = "tadds", .summary = "src + scalar", .dtypes = kArithmeticTypes,
                   .compute = tile_with_scalar<Add>, .cost = VectorUnary}),
      with_scalar({.name = "tmuls", .summary = "src * scalar", .dtypes = kArithmeticTypes,
                   .compute = tile_with_scalar<Multiply>, .cost = VectorUnary}),
      with_scalar({.name = "tmaxs", .summary = "max(src, scalar)", .dtypes = kArithmeticTypes,
                   .compute = tile_with_scalar<Maximum>, .cost = VectorUnary}),
      with_scalar({.name = "tmins", .summary = "min(src, scalar)", .dtypes = kArithmeticTypes,
                   .compute = tile_with_scalar<Minimum>, .cost = VectorUnary}),

      unary({.name = "tneg", .summary = "-src", .dtypes = kArithmeticTypes,
             .compute = tile_with_constant<Multiply, -1>, .cost = VectorUnary}),
      unary({.name = "trelu", .summary = "max(src, 0)", .dtypes = {kReluTypes, kReluTypes},
             .compute = tile_with_constant<Maximum, 0>, .cost = VectorUnary}),
      unary({.name = "tabs", .summary = "|src|", .dtypes = kFloatTypes, .compute = absolute, .cost = VectorUnary}),
      unary({.name = "texp", .summary = "exp(src)", .attributes = {precision_attribute()}, .dtypes = kFloatTypes,
             .compute = accurate<exponential>, .cost = VectorExp}),
      unary({.name = "tsqrt", .summary = "sqrt(src)", .attributes = {precision_attribute()}, .dtypes = kFloatTypes,
             .compute = accurate<square_root>, .cost = VectorExp}),
      // The library divides one by the source, rather than use the approximate reciprocal instruction.
      unary({.name = "trecip", .summary = "1 / src", .attributes = {precision_attribute()}, .dtypes = kFloatTypes,
             .compute = accurate<reciprocal>, .cost = VectorDivide}),

      {.name = "texpands", .summary = "fills dst with the scalar", .operands = {out("dst"), scalar("scalar")},
       .routes = {kOnVector, {Space::Mat, Space::Mat, Pipe::MTE2}}, .dtypes = {kUpTo32Bits, kUpTo32Bits},
       .plan = plan_fill, .compute = fill_with_scalar, .cost = Move},
  };
  // clang-format on
}

}  // namespace ptosim::isa

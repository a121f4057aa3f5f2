// Element-wise arithmetic that a board computes exactly.
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa {
namespace {

constexpr std::size_t kTmp = 3;

template <auto Function>
void each(const Call& call) {
  with_lane_type(call.views[kDst].dtype(), [&]<typename Lane>(Lane) {
    write(call.views[kDst],
          Lanes<Lane>(read<Lane>(call.views[1]).unaryExpr([](Lane x) -> Lane { return Function(x); })));
  });
}

/// The library runs two instructions, so the first result is rounded to the element type.
template <typename First>
void then_add(const Call& call) {
  const View& dst = call.views[kDst];
  with_lane_type(dst.dtype(), [&]<typename Lane>(Lane) {
    const auto first = narrowed(dst.dtype(), zip(read_operand<Lane>(call, 1), read_operand<Lane>(call, 2), First{}));
    write(dst, zip(first, read_operand<Lane>(call, 3), Add{}));
  });
}

void add_then_relu(const Call& call) {
  const View& dst = call.views[kDst];
  with_lane_type(dst.dtype(), [&]<typename Lane>(Lane) {
    const auto sums = narrowed(dst.dtype(), zip(read<Lane>(call.views[1]), read<Lane>(call.views[2]), Add{}));
    write(dst, Lanes<Lane>(sums.unaryExpr([](Lane x) { return Maximum{}(x, Lane{}); })));
  });
}

void leaky(const Call& call) {
  combine_as<float>(call, [](float x, float slope) { return x > 0 ? x : x * slope; });
}

/// A3 keeps a mask of the positive lanes in tmp, and one row more for its select.
void tmp_holds_mask(const Instruction& op) {
  if (!uses_tmp(op, kTmp)) return;
  require_dtype(op, kTmp, kInt8);
  require_at_least(op.rows(kTmp), if_known(op.valid_rows(kDst), [](int64_t rows) { return rows + 1; }));
  require_at_least(op.valid_cols(kTmp), if_known(op.valid_cols(kDst), [](int64_t cols) { return ceil_div(cols, 8); }));
}

void axpy(const Call& call) {
  const auto alpha = static_cast<float>(call.scalar(2).as(call.views[1].dtype()).real());
  write(call.views[kDst], Lanes<float>(read<float>(call.views[kDst]) + alpha * read<float>(call.views[1])));
}

void same_or_widening_dtype(const Instruction& op) {
  if (op.dtype(1) != DType::F16 || op.dtype(kDst) != DType::F32) require_same_dtype(op, 1, kDst);
  require_same_dtype(op, 2, 1);
}

// ---- Division

/// A3 divides integers as floats of the same width.
void divide_with_scalar(const Call& call) {
  const View& dst = call.views[kDst];
  if (call.arch == Arch::A5) return combine<Divide>(call);
  if (is_float(dst.dtype())) {
    if (!call.given_scalars[2] || dst.at(0, 0) != call.views[1].at(0, 0)) return combine<Divide>(call);
    const auto inverse = [&](float x) { return static_cast<float>(Scalar::from_real(dst.dtype(), 1 / x).real()); };
    return combine_as<float>(call, [&](float x, float divisor) { return x * inverse(divisor); });
  }
  const DType real = size_of(dst.dtype()) == 4 ? DType::F32 : DType::F16;
  combine_as<int64_t>(call, [&](int64_t a, int64_t b) {
    const double quotient = Scalar::from_integer(real, a).real() / Scalar::from_integer(real, b).real();
    return Scalar::from_real(real, quotient).as(dst.dtype()).integer();
  });
}

/// It converts that source where it lies, and does not convert it back.
template <std::size_t Source>
void plan_through_floats(const Instruction& op, Plan& plan) {
  over_dst_region(op, plan);
  if (op.on_a3() && !is_float(op.dtype(kDst))) plan.uses[Source].role = Role::Clobber;
}

/// Floored takes the divisor's sign, and otherwise the dividend's. A remainder by zero is the dividend.
template <bool Floored>
int64_t integer_remainder(int64_t a, int64_t b) {
  const int64_t rest = b == 0 ? a : a % b;
  return Floored && rest != 0 && b != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

int64_t remainder_through_floats(int64_t a, int64_t b) {
  const auto whole = [](float x) { return Scalar::from_real(DType::I32, x).integer(); };
  const auto x = static_cast<float>(a);
  const auto y = static_cast<float>(b);
  const int64_t rest = Scalar::from_integer(DType::I32, whole(x) - whole(std::floor(x / y)) * whole(y)).integer();
  const auto r = static_cast<float>(rest);
  return whole(r * y < 0 ? r + y : r);
}

/// The library subtracts a rounded quotient's multiple, which for a large quotient is not the exact remainder.
template <bool Floored>
void remainder(const Call& call) {
  const DType dtype = call.views[kDst].dtype();
  if (!is_float(dtype)) {
    const bool through_floats = Floored && call.arch == Arch::A3 && dtype == DType::I32;
    return combine_as<int64_t>(call, through_floats ? remainder_through_floats : integer_remainder<Floored>);
  }
  const bool exact = call.arch == Arch::A5 && call.attributes[0] != 0 && dtype == DType::F32;
  const bool mends_sign = Floored && (call.arch == Arch::A3 || !call.given_scalars[2]);
  combine_as<float>(call, [&](float a, float b) {
    float rest = exact ? std::fmod(a, b) : a - (Floored ? std::floor(a / b) : std::trunc(a / b)) * b;
    if (dtype == DType::F16) rest = static_cast<float>(Scalar::from_real(dtype, rest, Rounding::Trunc).real());
    return mends_sign && (rest < 0 ? b > 0 : rest > 0 && b < 0) ? rest + b : rest;
  });
}

template <int Rows>
void tmp_holds_rows(const Instruction& op) {
  if (!uses_tmp(op, kTmp)) return;
  require_same_dtype(op, kTmp, kDst);
  require_at_least(op.valid_rows(kTmp), Rows);
  require_at_least(op.valid_cols(kTmp), op.valid_cols(kDst));
}

void scalar_has_tile_type(const Instruction& op) { require_same_dtype(op, 2, kDst); }

OpDef scalar_math(OpDef op) { return also_on_columns(with_scalar(std::move(op))); }

OpDef ternary(OperandDef second, OpDef op) {
  op.dtypes = kArithmeticTypes;
  op.cost = CostClass::VectorBinary;
  return elementwise({in("src0"), second, in(second.role == Role::Read ? "src2" : "src1")}, std::move(op));
}

}  // namespace

std::vector<OpDef> arithmetic_ops() {
  using enum CostClass;
  constexpr DTypesByArch kDivisionTypes{kHalfAndFloat, kA3Arithmetic};
  constexpr DTypesByArch kScalarDivisionTypes{kA3Arithmetic, kA3Arithmetic | kInt8};
  constexpr DTypesByArch kRemainderTypes{kInt32 | DTypes{DType::F32}, kA3Arithmetic};
  constexpr std::string_view kSignOfDivisor =
      "The IR manual calls this fmod, but the library takes the divisor's sign, as Python's % does. It subtracts "
      "floor(a / b) * b in f32, so a large quotient gives an inexact result.";
  constexpr std::string_view kSignOfDividend =
      "The library subtracts trunc(a / b) * b in f32, so a large quotient gives an inexact result.";
  // clang-format off
  return {
      binary({.name = "tadd", .summary = "src0 + src1", .dtypes = kArithmeticTypes, .compute = combine<Add>,
              .cost = VectorBinary}),
      binary({.name = "tsub", .summary = "src0 - src1", .dtypes = kArithmeticTypes, .compute = combine<Subtract>,
              .cost = VectorBinary}),
      binary({.name = "tmul", .summary = "src0 * src1", .dtypes = {kA3Arithmetic, kA3Arithmetic | kFloats},
              .compute = combine<Multiply>, .cost = VectorBinary}),
      binary({.name = "tdiv", .summary = "src0 / src1", .attributes = {precision_attribute()}, .dtypes = kDivisionTypes,
              .compute = combine<Divide>, .cost = VectorDivide}),
      binary({.name = "tmax", .summary = "max(src0, src1)", .dtypes = kArithmeticTypes, .compute = combine<Maximum>,
              .cost = VectorBinary}),
      binary({.name = "tmin", .summary = "min(src0, src1)", .dtypes = kArithmeticTypes, .compute = combine<Minimum>,
              .cost = VectorBinary}),
      binary({.name = "taddrelu", .summary = "max(src0 + src1, 0)",
              .routes = {{Space::Vec, Space::Vec, Pipe::V, kOnA3}}, .dtypes = {kHalfAndFloat | kInt16},
              .compute = add_then_relu, .cost = VectorBinary}),
      with_tmp(binary({.name = "tprelu", .summary = "src0 where it is positive, else src0 * src1",
                       .dtypes = kFloatTypes, .rules = {tmp_holds_mask}, .compute = leaky, .cost = VectorBinary})),
      binary({.name = "tfmod", .summary = "the remainder of src0 / src1, with the sign of src0",
              .attributes = {precision_attribute()}, .dtypes = on_both(kA3Arithmetic), .compute = remainder<false>,
              .cost = VectorDivide, .note = kSignOfDividend}),
      with_tmp(binary({.name = "trem", .summary = "the remainder of src0 / src1, with the sign of src1",
                       .attributes = {precision_attribute()}, .dtypes = kRemainderTypes, .rules = {tmp_holds_rows<2>},
                       .plan = plan_through_floats<2>, .compute = remainder<true>, .cost = VectorDivide,
                       .note = kSignOfDivisor})),

      scalar_math({.name = "tadds", .summary = "src + scalar", .dtypes = kArithmeticTypes, .compute = combine<Add>,
                   .cost = VectorUnary}),
      scalar_math({.name = "tsubs", .summary = "src - scalar", .dtypes = kArithmeticTypes, .compute = combine<Subtract>,
                   .cost = VectorUnary}),
      scalar_math({.name = "tmuls", .summary = "src * scalar", .dtypes = kArithmeticTypes, .compute = combine<Multiply>,
                   .cost = VectorUnary}),
      scalar_math({.name = "tmaxs", .summary = "max(src, scalar)", .dtypes = kArithmeticTypes,
                   .compute = combine<Maximum>, .cost = VectorUnary}),
      scalar_math({.name = "tmins", .summary = "min(src, scalar)", .dtypes = kArithmeticTypes,
                   .compute = combine<Minimum>, .cost = VectorUnary}),
      scalar_math({.name = "tlrelu", .summary = "src where it is positive, else src * scalar", .dtypes = kFloatTypes,
                   .compute = leaky, .cost = VectorUnary}),
      scalar_math({.name = "tdivs", .summary = "src / scalar", .attributes = {precision_attribute()},
                   .dtypes = kScalarDivisionTypes, .plan = plan_through_floats<1>, .compute = divide_with_scalar,
                   .cost = VectorDivide,
                   .note = "A3 divides integers as floats of their width, and leaves garbage in src. It divides floats "
                           "in place by multiplying with the rounded reciprocal."}),
      also_on_columns(elementwise({scalar("scalar"), in("src")},
                                  {.name = "tdivs", .summary = "scalar / src", .attributes = {precision_attribute()},
                                   .dtypes = kScalarDivisionTypes, .plan = plan_through_floats<2>,
                                   .compute = divide_with_scalar, .cost = VectorDivide})),
      with_scalar({.name = "tfmods", .summary = "the remainder of src / scalar, with the sign of src",
                   .dtypes = on_both(kA3Arithmetic), .rules = {scalar_has_tile_type}, .compute = remainder<false>,
                   .cost = VectorDivide, .note = kSignOfDividend}),
      with_tmp(with_scalar({.name = "trems", .summary = "the remainder of src / scalar, with the sign of scalar",
                            .dtypes = kRemainderTypes, .rules = {scalar_has_tile_type, tmp_holds_rows<1>},
                            .compute = remainder<true>, .cost = VectorDivide, .note = kSignOfDivisor})),
      {.name = "taxpy", .summary = "dst + scalar * src", .operands = {inout("dst"), in("src"), scalar("scalar")},
       .routes = {kOnVector}, .dtypes = {kHalfAndFloat, kFloats},
       .rules = {same_or_widening_dtype, row_major, same_valid_shape}, .plan = over_dst_region, .compute = axpy,
       .cost = VectorBinary, .note = "It reads dst, which ptoas lists as written only. An f16 src may have an f32 dst."},

      ternary(in("src1"), {.name = "taddc", .summary = "src0 + src1 + src2", .compute = then_add<Add>}),
      ternary(in("src1"), {.name = "tsubc", .summary = "src0 - src1 + src2", .compute = then_add<Subtract>}),
      ternary(scalar("scalar"), {.name = "taddsc", .summary = "src0 + scalar + src1", .compute = then_add<Add>}),
      ternary(scalar("scalar"), {.name = "tsubsc", .summary = "src0 - scalar + src1", .compute = then_add<Subtract>}),

      also_on_columns(unary({.name = "tneg", .summary = "-src", .dtypes = kArithmeticTypes,
                             .compute = each<[](auto x) { return -x; }>, .cost = VectorUnary})),
      unary({.name = "trelu", .summary = "max(src, 0)", .dtypes = on_both(kHalfAndFloat | kInt32),
             .compute = each<[](auto x) { return Maximum{}(x, decltype(x){}); }>, .cost = VectorUnary}),
      unary({.name = "tabs", .summary = "|src|", .dtypes = kFloatTypes,
             .compute = each<[](auto x) { return std::abs(x); }>, .cost = VectorUnary}),
  };
  // clang-format on
}

}  // namespace ptosim::isa

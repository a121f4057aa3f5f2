// Element-wise arithmetic that a board computes exactly.
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::arithmetic_ops {
namespace {

constexpr std::size_t kTmp = 3;

template <typename Function, int Constant>
void with_constant(const Call& call) {
  const View& dst = call.views[kDst];
  if (has_simd_loops(dst.dtype())) return combine_floats(dst, Function::kLoop, call.views[1], Constant);
  write(dst, Lanes<int64_t>(
                 read<int64_t>(call.views[1]).unaryExpr([](int64_t x) { return Function{}(x, int64_t{Constant}); })));
}

void absolute(const Call& call) {
  const View& dst = call.views[kDst];
  if (has_simd_loops(dst.dtype())) return apply_to_floats(dst, simd::Unary::Absolute, call.views[1]);
  write(dst, Lanes<int64_t>(read<int64_t>(call.views[1]).abs()));
}

/// Applies First to operands 1 and 2, and adds operand 3. The library runs two instructions, so the first result is
/// rounded to the element type.
template <typename First>
void then_add(const Call& call) {
  const View& dst = call.views[kDst];
  with_lane_type(dst.dtype(), [&]<typename Lane>(Lane) {
    const auto first = narrowed(dst.dtype(), zip(read_operand<Lane>(call, 1), read_operand<Lane>(call, 2), First{}));
    write(dst, zip(first, read_operand<Lane>(call, 3), Add{}));
  });
}

void leaky(const Call& call) {
  combine_as<float>(call, [](float x, float slope) { return x > 0 ? x : x * slope; });
}

/// A3 keeps a mask of the positive lanes in tmp, and one row more for its select.
void tmp_holds_mask(const Instruction& op) {
  if (!checks_tmp(op, kTmp)) return;
  require_dtype(op, kTmp, kInt8);
  require_at_least(op.rows(kTmp), if_known(op.valid_rows(kDst), [](int64_t rows) { return rows + 1; }));
  require_at_least(op.valid_cols(kTmp), if_known(op.valid_cols(kDst), [](int64_t cols) { return ceil_div(cols, 8); }));
}

void axpy(const Call& call) {
  const View& dst = call.views[kDst];
  const auto alpha =
      Lanes<float>::Constant(dst.rows(), dst.cols(), lane_of<float>(call.scalar(2).as(call.views[1].dtype())));
  write(dst, multiply_add(call.arch, dst.dtype(), alpha, read<float>(call.views[1]), read<float>(dst)));
}

void same_or_widening_dtype(const Instruction& op) {
  if (op.dtype(1) != DType::F16 || op.dtype(kDst) != DType::F32) require_same_dtype(op, 1, kDst);
  require_same_dtype(op, 2, 1);
}

// ---- Division

bool is_wide(const Call& call) { return size_of(call.views[kDst].dtype()) == 8; }

/// The library's own 64-bit division, which gives zero for a divisor of zero.
struct WideDivide {
  template <typename Lane>
  Lane operator()(Lane a, Lane b) const {
    return b == 0 ? 0 : Divide{}(a, b);
  }
};

/// The library's own 64-bit remainder, which is zero for a divisor of zero.
struct WideRemainder {
  template <typename Lane>
  Lane operator()(Lane a, Lane b) const {
    return b == 0 ? 0 : Subtract{}(a, Multiply{}(Divide{}(a, b), b));
  }
};

void divide(const Call& call) { (is_wide(call) ? combine_integers<WideDivide> : combine<Divide>)(call); }

void divide_by_scalar(const Call& call) {
  const View& dst = call.views[kDst];
  if (call.arch == Arch::A5 || !is_float(dst.dtype()) || dst.at(0, 0) != call.views[1].at(0, 0)) return divide(call);
  const auto divisor = lane_of<float>(call.scalar(2).as(dst.dtype()));
  combine_floats(dst, simd::Binary::Multiply, call.views[1],
                 lane_of<float>(Scalar::from_real(dst.dtype(), 1 / divisor)));
}

void plan_division_with_scalar(const Instruction& op, Plan& plan) {
  over_dst_region(op, plan);
  if (kIntegers.contains(op.dtype(kDst))) plan_scalar_loop(plan);
}

/// Plans trem and trems. A3 converts an integer dividend to floats in place and back, and leaves a divisor as floats.
void plan_through_floats(const Instruction& op, Plan& plan) {
  over_dst_region(op, plan);
  if (!op.on_a3() || is_float(op.dtype(kDst))) return;
  plan.uses[1].role = Role::Update;
  if (plan.uses[2].role == Role::Read) plan.uses[2].role = Role::Clobber;
}

/// Returns the remainder of a / b, with the divisor's sign if Floored and otherwise the dividend's. A remainder by zero
/// is the dividend.
template <bool Floored>
int64_t integer_remainder(int64_t a, int64_t b) {
  const int64_t rest = b == 0 ? a : a % b;
  return Floored && rest != 0 && b != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

int64_t whole(float x) { return Scalar::from_real(DType::I32, x).integer(); }

/// Returns what A3 has left of an integer, before it mends the sign.
float rest_through_floats(float a, float b) {
  return static_cast<float>(Scalar::from_integer(DType::I32, whole(a) - whole(std::floor(a / b)) * whole(b)).integer());
}

/// The library tests the sign of the product, which may be too small for its type.
bool signs_differ(float rest, float divisor, DType dtype = DType::F32) {
  const float product = rest * divisor;
  return product < 0 && (dtype == DType::F32 || Scalar::from_real(dtype, product).real() < 0);
}

int64_t remainder_through_floats(int64_t a, int64_t b) {
  const auto divisor = static_cast<float>(b);
  const float rest = rest_through_floats(static_cast<float>(a), divisor);
  return whole(signs_differ(rest, divisor) ? rest + divisor : rest);
}

/// Computes A3's trems, which mends the signs in every repeat of a row where the first repeat needs it.
void remainder_by_scalar(const Call& call) {
  constexpr int64_t kLanes = kRepeatBytes / sizeof(float);
  const View& dst = call.views[kDst];
  const auto divisor = static_cast<float>(call.given_scalars[2]->real());
  const bool has_floats = is_float(dst.dtype());
  Lanes<float> rests =
      has_floats ? read<float>(call.views[1]) : Lanes<float>(read<int64_t>(call.views[1]).cast<float>());
  rests = rests.unaryExpr(
      [&](float a) { return has_floats ? a - std::floor(a / divisor) * divisor : rest_through_floats(a, divisor); });
  for (int64_t row = 0; row < rests.rows(); ++row) {
    for (int64_t col = rests.cols() - 1; col >= 0; --col) {
      if (signs_differ(rests(row, col % kLanes), divisor)) rests(row, col) += divisor;
    }
  }
  has_floats ? write(dst, rests) : write(dst, Lanes<int64_t>(rests.unaryExpr(&whole)));
}

/// Computes a remainder as the library does, by subtracting the divisor times the rounded quotient. For a large
/// quotient that is not the exact remainder.
template <bool Floored>
void remainder(const Call& call) {
  const DType dtype = call.views[kDst].dtype();
  if (is_wide(call)) return combine_integers<WideRemainder>(call);
  const bool through_floats = Floored && call.arch == Arch::A3 && dtype == DType::I32;
  if (through_floats)
    write(call.views[1], Lanes<int64_t>(read<int64_t>(call.views[1]).cast<float>().cast<int64_t>().min(INT32_MAX)));
  if (Floored && call.arch == Arch::A3 && call.given_scalars[2] && (through_floats || dtype == DType::F32))
    return remainder_by_scalar(call);
  if (!is_float(dtype))
    return combine_as<int64_t>(call, through_floats ? remainder_through_floats : integer_remainder<Floored>);
  const bool exact = call.arch == Arch::A5 && call.attributes[0] != 0 && dtype == DType::F32;
  const bool mends_sign = Floored && (exact || call.arch == Arch::A3 || !call.given_scalars[2]);
  combine_as<float>(call, [&](float a, float b) {
    float rest = exact ? std::fmod(a, b) : a - (Floored ? std::floor(a / b) : std::trunc(a / b)) * b;
    if (dtype == DType::F16) rest = static_cast<float>(Scalar::from_real(dtype, rest, Rounding::Trunc).real());
    return mends_sign && signs_differ(rest, exact ? std::copysign(1.0F, b) : b, dtype) ? rest + b : rest;
  });
}

template <int Rows>
void tmp_holds_rows(const Instruction& op) {
  if (!checks_tmp(op, kTmp)) return;
  require_same_dtype(op, kTmp, kDst);
  require_at_least(op.valid_rows(kTmp), Rows);
  require_at_least(op.valid_cols(kTmp), op.valid_cols(kDst));
}

void scalar_has_tile_type(const Instruction& op) { require_same_dtype(op, 2, kDst); }

OpDef scalar_math(OpDef op) { return also_on_columns(with_scalar(std::move(op))); }

OpDef scalar_division(const std::vector<OperandDef>& sources, OpDef op) {
  op.name = "tdivs";
  op.attributes = {precision_attribute()};
  op.routes = {kOnVector, {Space::Vec, Space::Vec, Pipe::S}};
  op.dtypes = {kA3Arithmetic, kA3Arithmetic | kInt8};
  op.library_dtypes = kInt64OnA5;
  op.plan = plan_division_with_scalar;
  op.cost = CostClass::VectorDivide;
  op.steps = scalar_division_steps;
  return also_on_columns(elementwise(sources, std::move(op)));
}

/// Makes the C++ form of a remainder by a scalar, which has a precisionType. The IR's form has no such attribute.
OpDef with_precision(OpDef op) {
  op.attributes = {precision_attribute()};
  return library_only(std::move(op));
}

OpDef ternary(OperandDef second, OpDef op) {
  op.dtypes = kArithmeticTypes;
  op.cost = CostClass::VectorBinary;
  op.steps = second.role == Role::Read ? chain<CostClass::VectorBinary, CostClass::VectorBinary>
                                       : chain<CostClass::VectorUnary, CostClass::VectorBinary>;
  op.traits = {Trait::RoundsTwice};
  return elementwise({in("src0"), second, in(second.role == Role::Read ? "src2" : "src1")}, std::move(op));
}

}  // namespace

std::vector<OpDef> rows() {
  using enum CostClass;
  constexpr DTypesByArch kDivisionTypes{kHalfAndFloat, kA3Arithmetic};
  constexpr DTypesByArch kRemainderTypes{kInt32 | DTypes{DType::F32}, kA3Arithmetic};
  constexpr std::string_view kSignOfDivisor =
      "The IR manual calls this fmod, but the library takes the divisor's sign, as Python's % does. It subtracts "
      "floor(a / b) * b in f32, so a large quotient gives an inexact result. For i64, which only C++ has, it takes the "
      "dividend's sign. If rounding gives a wrong sign, it adds the divisor, which A3's trems does in every repeat of "
      "a row at the lanes where the first repeat needs it.";
  constexpr std::string_view kSignOfDividend =
      "The library subtracts trunc(a / b) * b in f32, so a large quotient gives an inexact result.";
  constexpr auto kTruncating = chain<VectorDivide, VectorConvert, VectorBinary, VectorBinary>;
  constexpr auto kFlooring = chain<VectorDivide, VectorConvert, VectorBinary, VectorBinary, VectorBinary, VectorUnary,
                                   VectorBinary, VectorSelect>;
  // clang-format off
  const OpDef truncated_by_scalar = with_scalar({
      .name = "tfmods", .summary = "the remainder of src / scalar, with the sign of src",
      .dtypes = on_both(kA3Arithmetic), .rules = {scalar_has_tile_type}, .compute = remainder<false>,
      .cost = VectorDivide, .steps = kTruncating, .traits = {Trait::RoundsTwice}, .note = kSignOfDividend});
  const OpDef floored_by_scalar = with_tmp(with_scalar({
      .name = "trems", .summary = "the remainder of src / scalar, with the sign of scalar", .dtypes = kRemainderTypes,
      .library_dtypes = kInt64OnA5, .rules = {scalar_has_tile_type, tmp_holds_rows<1>}, .plan = plan_through_floats, .compute = remainder<true>,
      .cost = VectorDivide, .steps = kFlooring, .traits = {Trait::RoundsTwice}, .note = kSignOfDivisor}));
  return {
      binary({.name = "tadd", .summary = "src0 + src1", .dtypes = kArithmeticTypes, .library_dtypes = kInt64OnA5,
              .compute = combine<Add>, .cost = VectorBinary}),
      binary({.name = "tsub", .summary = "src0 - src1", .dtypes = kArithmeticTypes, .library_dtypes = kInt64OnA5,
              .compute = combine<Subtract>, .cost = VectorBinary}),
      binary({.name = "tmul", .summary = "src0 * src1", .dtypes = {kA3Arithmetic, kA3Arithmetic | kFloats},
              .library_dtypes = kInt64OnA5, .compute = combine<Multiply>, .cost = VectorBinary}),
      binary({.name = "tdiv", .summary = "src0 / src1", .attributes = {precision_attribute()}, .dtypes = kDivisionTypes,
              .library_dtypes = kInt64OnA5, .compute = divide, .cost = VectorDivide, .domain = {Needs::Divisor, {2}}}),
      binary({.name = "tmax", .summary = "max(src0, src1)", .dtypes = kArithmeticTypes, .library_dtypes = kInt64OnA5,
              .compute = combine<Maximum>, .cost = VectorBinary, .traits = {Trait::KeepsValues}}),
      binary({.name = "tmin", .summary = "min(src0, src1)", .dtypes = kArithmeticTypes, .library_dtypes = kInt64OnA5,
              .compute = combine<Minimum>, .cost = VectorBinary, .traits = {Trait::KeepsValues}}),
      binary({.name = "taddrelu", .summary = "max(src0 + src1, 0)",
              .routes = {{Space::Vec, Space::Vec, Pipe::V, kOnA3}}, .dtypes = {kHalfAndFloat | kInt16},
              .compute = combine_then_relu<Add>, .cost = VectorBinary}),
      with_tmp(binary({.name = "tprelu", .summary = "src0 where it is positive, else src0 * src1",
                       .dtypes = kFloatTypes, .rules = {tmp_holds_mask}, .compute = leaky, .cost = VectorBinary,
                       .steps = chain_on_a3<VectorBinary, VectorUnary, VectorSelect>})),
      binary({.name = "tfmod", .summary = "the remainder of src0 / src1, with the sign of src0",
              .attributes = {precision_attribute()}, .dtypes = on_both(kA3Arithmetic), .compute = remainder<false>,
              .cost = VectorDivide, .steps = kTruncating, .traits = {Trait::RoundsTwice},
              .domain = {Needs::Divisor, {2}}, .note = kSignOfDividend}),
      with_tmp(binary({.name = "trem", .summary = "the remainder of src0 / src1, with the sign of src1",
                       .attributes = {precision_attribute()}, .dtypes = kRemainderTypes, .library_dtypes = kInt64OnA5,
                       .rules = {tmp_holds_rows<2>}, .plan = plan_through_floats, .compute = remainder<true>,
                       .cost = VectorDivide, .steps = kFlooring, .traits = {Trait::RoundsTwice},
                       .domain = {Needs::Divisor, {2}}, .note = kSignOfDivisor})),

      scalar_math({.name = "tadds", .summary = "src + scalar", .dtypes = kArithmeticTypes, .library_dtypes = kInt64OnA5,
                   .compute = combine<Add>, .cost = VectorUnary}),
      scalar_math({.name = "tsubs", .summary = "src - scalar", .dtypes = kArithmeticTypes, .library_dtypes = kInt64OnA5,
                   .compute = combine<Subtract>, .cost = VectorUnary}),
      scalar_math({.name = "tmuls", .summary = "src * scalar", .dtypes = kArithmeticTypes, .library_dtypes = kInt64OnA5,
                   .compute = combine<Multiply>, .cost = VectorUnary}),
      scalar_math({.name = "tmaxs", .summary = "max(src, scalar)", .dtypes = kArithmeticTypes,
                   .library_dtypes = kInt64OnA5, .compute = combine<Maximum>, .cost = VectorUnary,
                   .traits = {Trait::KeepsValues}}),
      scalar_math({.name = "tmins", .summary = "min(src, scalar)", .dtypes = kArithmeticTypes,
                   .library_dtypes = kInt64OnA5, .compute = combine<Minimum>, .cost = VectorUnary,
                   .traits = {Trait::KeepsValues}}),
      scalar_math({.name = "tlrelu", .summary = "src where it is positive, else src * scalar", .dtypes = kFloatTypes,
                   .compute = leaky, .cost = VectorUnary}),
      scalar_division({in("src"), scalar("scalar")},
                      {.summary = "src / scalar", .compute = divide_by_scalar,
                       .note = "Integers of up to 32 bits are divided on PIPE_S, which first waits for PIPE_V. A3 "
                               "divides floats in place by multiplying with the rounded reciprocal."}),
      scalar_division({scalar("scalar"), in("src")},
                      {.summary = "scalar / src", .compute = divide, .domain = {Needs::Divisor, {2}}}),
      truncated_by_scalar, with_precision(truncated_by_scalar), floored_by_scalar, with_precision(floored_by_scalar),
      {.name = "taxpy", .summary = "dst + scalar * src", .operands = {inout("dst"), in("src"), scalar("scalar")},
       .routes = {kOnVector}, .dtypes = {kHalfAndFloat, kFloats},
       .rules = {same_or_widening_dtype, row_major, same_valid_shape}, .plan = over_dst_region, .compute = axpy,
       .cost = VectorBinary,
       .traits = {Trait::RoundsTwice, Trait::Elementwise},
       .note = "It reads dst, which ptoas lists as written only. An f16 src may have an f32 dst. A3 rounds "
               "the product before it adds, and A5 does not."},

      ternary(in("src1"), {.name = "taddc", .summary = "src0 + src1 + src2", .compute = then_add<Add>}),
      ternary(in("src1"), {.name = "tsubc", .summary = "src0 - src1 + src2", .compute = then_add<Subtract>}),
      ternary(scalar("scalar"), {.name = "taddsc", .summary = "src0 + scalar + src1", .compute = then_add<Add>}),
      ternary(scalar("scalar"), {.name = "tsubsc", .summary = "src0 - scalar + src1", .compute = then_add<Subtract>}),

      also_on_columns(unary({.name = "tneg", .summary = "-src", .dtypes = kArithmeticTypes,
                             .library_dtypes = kInt64OnA5,
                             .compute = with_constant<Multiply, -1>,
                             .cost = VectorUnary, .traits = {Trait::KeepsValues}})),
      unary({.name = "trelu", .summary = "max(src, 0)", .dtypes = on_both(kHalfAndFloat | kInt32),
             .compute = with_constant<Maximum, 0>, .cost = VectorUnary,
             .traits = {Trait::KeepsValues}}),
      unary({.name = "tabs", .summary = "|src|", .dtypes = kFloatTypes,
             .library_dtypes = {{{}, {DType::I8, DType::I16, DType::I32}}},
             .compute = absolute, .cost = VectorUnary, .traits = {Trait::KeepsValues}}),
  };
  // clang-format on
}

}  // namespace ptosim::isa::arithmetic_ops

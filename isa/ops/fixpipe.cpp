#include "isa/ops/fixpipe.hpp"

#include "isa/ops/lanes.hpp"
#include "isa/types/narrow_float.hpp"

namespace ptosim::isa {
namespace {

using enum DType;

DTypes results_of(DType sum, Arch arch, Space target, bool quantises) {
  if (!quantises && arch == Arch::A3 && target == Space::Mat) return sum == F32 ? DTypes{F16, BF16} : DTypes{};
  if (!quantises) return sum == F32 ? kFloats : kInt32;
  if (arch == Arch::A3) return sum == F32 ? kInt8 : kInt8 | DTypes{F16} | (target == Space::Gm ? DTypes{} : kInt16);
  return sum == F32 ? kInt8 | kFloats | DTypes{HiF8, F8E4M3FN, F8E4M3} : kInt8 | DTypes{F16, BF16};
}

}  // namespace

Quantiser::Quantiser(uint64_t word)
    // The fixpipe keeps ten bits of the mantissa.
    : scale(static_cast<float>(Scalar{F32, word & 0xFFFFE000}.real())),
      negative_scale(scale),
      shift(static_cast<int>((word >> 32) & 0xF) + 1),
      shifts_first(((word >> 36) & 1) != 0),
      offset(static_cast<int64_t>(word << 18) >> 55),
      is_signed(((word >> 46) & 1) != 0) {}

Scalar quantise(Scalar sum, DType to, const Quantiser& quantiser, bool relu) {
  if (relu && sum.real() < 0) sum.bits = 0;
  const auto shifted = [&] { return Scalar::from_real(I16, static_cast<double>(sum.integer() >> quantiser.shift)); };
  if (kInt16.contains(to)) return shifted();
  if (quantiser.shifts_first && sum.dtype != F32) sum = shifted();
  const double scaled = static_cast<float>(sum.real()) * (sum.real() < 0 ? quantiser.negative_scale : quantiser.scale);
  if (kInt8.contains(to)) {
    const double nine_bits = std::clamp(round_to_integral(scaled, Rounding::NearestEven), -256.0, 255.0);
    return Scalar::from_real(quantiser.is_signed ? I8 : U8, nine_bits + static_cast<double>(quantiser.offset));
  }
  const Rounding usual = to == HiF8 ? Rounding::NearestAway : Rounding::NearestEven;
  const Rounding rounding = quantiser.is_hybrid ? hybrid_rounding(Scalar::from_real(F32, scaled)) : usual;
  using enum Quantiser::Overflow;
  if (quantiser.overflow == ToInfinity || (quantiser.overflow == SaturatesFinite && std::isinf(scaled)))
    return Scalar::from_real(to, scaled, rounding);
  return Scalar::saturated(to, quantiser.overflow == Saturates && std::isnan(scaled) ? 0 : scaled, rounding);
}

void require_result_type(const Instruction& op, bool quantises) {
  const DType sum = op.dtype(kFixpipeSource);
  if (results_of(sum, op.arch, op.space(kDst), quantises).contains(op.dtype(kDst))) return;
  throw invalid("on {}, an {} accumulator cannot become {} in {} {} quantisation", name_of(op.arch), name_of(sum),
                name_of(op.dtype(kDst)), name_of(op.space(kDst)), quantises ? "by" : "without");
}

OpDef with_fixpipe(OpDef op) {
  op.domain = {Needs::FixpipeScale, {op.operands.size()}};
  op.operands.push_back(in("fp").own_type().optional().within({Space::Scaling}));
  op.operands.push_back(scalar("preQuantScalar").optional());
  op.attributes.insert(op.attributes.begin(), {"reluPreMode", {"no_relu", "normal_relu"}});
  return op;
}

void require_fixpipe_form(const Instruction& op, std::size_t fp) {
  if (op.has(fp) && op.has(fp + 1)) throw invalid("fp and preQuantScalar exclude each other");
  if (op.space(kFixpipeSource) != Space::Acc) {
    for (const std::size_t i : {fp, fp + 1}) {
      if (op.has(i)) throw invalid("{} needs a src in acc", op.name(i));
    }
    if (op.attributes[0] != 0) throw invalid("reluPreMode needs a src in acc");
    return;
  }
  require_dtype(op, kFixpipeSource, kInt32 | DTypes{F32});
  if (op.has(fp + 1)) require_dtype(op, fp + 1, kInt64);
  // ptoas leaves the types of the fp form, and of a plain store, to the library, so plan_fixpipe checks them at run
  // time.
  if (op.has(fp + 1) || (!op.has(fp) && op.space(kDst) != Space::Gm)) require_result_type(op, op.has(fp + 1));
}

void plan_fixpipe(const Instruction& op, Plan& plan, std::size_t fp) {
  if (op.space(kFixpipeSource) != Space::Acc) return;
  require_result_type(op, op.has(fp) || op.has(fp + 1));
  if (!op.has(fp)) return;
  plan.uses[fp].seen_as = op.tile(fp).flat(U64);
  const Rect& sums = plan.uses[kFixpipeSource].rect;
  plan.uses[fp].rect = {1, sums.cols, 0, sums.first_col};
  // A3's store has this barrier. Elsewhere it is inferred: no board test waits for the tmov that fills fp.
  static const BuiltInSync after_scales{.before = {{Pipe::FIX, Pipe::FIX}}};
  plan.built_in_sync = &after_scales;
}

void copy_through_fixpipe(const Call& call, std::size_t fp, const View& dst, const View& src) {
  const bool relu = call.attributes[0] != 0;
  const bool quantises = call.touches(fp) || call.given_scalars[fp + 1];
  if (call.from != Space::Acc || (!relu && !quantises && size_of(dst.dtype()) == 4)) return copy(dst, src);
  if (!quantises && has_simd_loops(src.dtype()))
    return relu ? combine_floats(dst, simd::Binary::Maximum, src, 0) : convert_floats(dst, src);
  if (!quantises) return write(dst, Lanes<int64_t>(read<int64_t>(src).max(int64_t{0})));
  const TempMatrix sums(src);
  const TempMatrix results(dst.dtype(), dst.rows(), dst.cols());
  for (int64_t col = 0; col < dst.cols(); ++col) {
    const Quantiser quantiser(call.touches(fp) ? call.views[fp].get(0, col).bits : call.scalar(fp + 1).bits);
    for (int64_t row = 0; row < dst.rows(); ++row)
      results->set(row, col, quantise(sums->get(row, col), dst.dtype(), quantiser, relu));
  }
  copy(dst, *results);
}

}  // namespace ptosim::isa

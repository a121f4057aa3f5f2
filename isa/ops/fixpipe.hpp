// What the fixpipe does to an accumulator on its way out of L0C: it scales, rounds and clamps. An op that uses it has
// reluPreMode as its first attribute, and the operand `fp` directly before `preQuantScalar`. In these functions, the
// parameter `fp` is the position of that operand.
#pragma once

#include "isa/ops/families.hpp"

namespace ptosim::isa {

inline constexpr std::size_t kFixpipeSource = 1;

/// The fields of the 64-bit word that scales one column, or all columns.
struct Quantiser {
  /// What becomes of a float beyond the range of its type. Saturates also makes a NaN zero.
  enum class Overflow : uint8_t { SaturatesFinite, ToInfinity, Saturates, SaturatesKeepingNan };

  explicit Quantiser(uint64_t word);

  float scale;
  float negative_scale;  // For the sums below zero. It differs only in a leaky ReLU.
  int shift;
  bool shifts_first;  // An integer sum is shifted and made an i16 before it is scaled.
  int64_t offset;
  bool is_signed;
  bool is_hybrid = false;  // See hybrid_rounding.
  Overflow overflow = Overflow::SaturatesFinite;
};

/// Returns one sum as the fixpipe stores it.
Scalar quantise(Scalar sum, DType to, const Quantiser& quantiser, bool relu);

/// Adds the operands `fp` and `preQuantScalar`, and the attribute reluPreMode, to an op.
OpDef with_fixpipe(OpDef op);

/// Throws a Fault unless the fixpipe can make dst's type of the accumulator's.
void require_result_type(const Instruction& op, bool quantises);
/// Throws a Fault if the fixpipe's operands and attribute do not suit the op's source and destination.
void require_fixpipe_form(const Instruction& op, std::size_t fp);
/// Plans the read of the scales, and checks the result type. Call it once the source's rectangle is final.
void plan_fixpipe(const Instruction& op, Plan& plan, std::size_t fp);
/// Copies `src`, and converts it if it is an accumulator.
void copy_through_fixpipe(const Call& call, std::size_t fp, const View& dst, const View& src);

}  // namespace ptosim::isa

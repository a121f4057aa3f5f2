// What the fixpipe does to an accumulator on its way out of L0C: it scales, rounds and clamps.
// The ops that use it have reluPreMode as their first attribute, and the operands `fp` and `preQuantScalar` together.
#pragma once

#include "isa/ops/families.hpp"

namespace ptosim::isa {

inline constexpr std::size_t kFixpipeSource = 1;

/// Adds those operands and that attribute to a row.
OpDef with_fixpipe(OpDef op);

/// `fp` is the position of that operand.
void require_fixpipe_form(const Instruction& op, std::size_t fp);
/// Call it once the source's rectangle is final.
void plan_fixpipe(const Instruction& op, Plan& plan, std::size_t fp);
/// Copies `src`, and converts it if it is an accumulator.
void convey(const Call& call, std::size_t fp, const View& dst, const View& src);

}  // namespace ptosim::isa

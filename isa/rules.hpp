// Verifier rules that several op families share, and the checks that rules are made of. A rule of one family lives
// beside its rows. Every check lets kDynamic pass.
#pragma once

#include "isa/op.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::isa {

/// Whether two extents are both known and differ.
constexpr bool known_to_differ(int64_t a, int64_t b) { return a != kDynamic && b != kDynamic && a != b; }

/// Applies `function` to an extent that is known.
template <typename Function>
int64_t if_known(const Extent& extent, Function function) {
  return extent.known() ? function(extent.value) : kDynamic;
}

void require_equal(const Extent& found, const Extent& wanted);
void require_at_least(const Extent& found, const Extent& least);
void require_same_shape(const Instruction& op, std::size_t a, std::size_t b);
void require_same_valid_shape(const Instruction& op, std::size_t a, std::size_t b);
void require_dtype(const Instruction& op, std::size_t i, DTypes allowed);
/// Signless and unsigned integers of one width count as the same.
void require_same_dtype(const Instruction& op, std::size_t a, std::size_t b);
void require_same_size(const Instruction& op, std::size_t a, std::size_t b);
void require_fractal(const Instruction& op, std::size_t i, int32_t bytes);
/// For precisionType = high_precision, which must be the first attribute.
void require_tmp_if_precise(const Instruction& op, std::size_t tmp);
void require_layout(const Instruction& op, std::size_t i, EnumSet<Layout> allowed);

/// Every tile without a type of its own has the destination's.
void same_dtype(const Instruction& op);
/// Every tile without a type of its own is row-major, without fractals.
void row_major(const Instruction& op);
/// Also passes tiles of one other layout whose valid elements have no gaps, which the library takes as one run.
void row_major_or_gapless(const Instruction& op);
/// The same, but that layout must have blayout=row_major.
void row_major_or_gapless_by_rows(const Instruction& op);
/// Every source without a type of its own has the destination's valid shape.
void same_valid_shape(const Instruction& op);
/// Every scalar is an integer.
void integer_scalars(const Instruction& op);

/// The plan of an element-wise op: sources are read over the destination's valid region, whatever their own.
void over_dst_region(const Instruction& op, Plan& plan);
/// For an op that the library runs as a loop on the scalar unit, once the vector unit has caught up.
void plan_scalar_loop(Plan& plan);

}  // namespace ptosim::isa

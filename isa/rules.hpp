// Verifier rules that several op families share, and the checks that rules are made of. A rule that only one family
// needs is in that family's file. Every check accepts a number that is still kDynamic.
#pragma once

#include "isa/op.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::isa {

/// Whether two extents are both known and differ.
constexpr bool known_to_differ(int64_t a, int64_t b) { return a != kDynamic && b != kDynamic && a != b; }

/// Returns `function` of the extent's value, or kDynamic if the extent is not known.
template <typename Function>
int64_t if_known(const Extent& extent, Function function) {
  return extent.known() ? function(extent.value) : kDynamic;
}

void require_equal(const Extent& found, const Extent& wanted);
void require_at_least(const Extent& found, const Extent& least);
void require_same_shape(const Instruction& op, std::size_t a, std::size_t b);
void require_same_valid_shape(const Instruction& op, std::size_t a, std::size_t b);
void require_dtype(const Instruction& op, std::size_t i, DTypes allowed);
/// Requires two operands to have one element type. Signless and unsigned integers of one width count as the same.
void require_same_dtype(const Instruction& op, std::size_t a, std::size_t b);
void require_same_size(const Instruction& op, std::size_t a, std::size_t b);
void require_fractal(const Instruction& op, std::size_t i, int32_t bytes);
/// Requires a tmp in IR that asks for precisionType = high_precision. precisionType must be the op's first attribute.
void require_tmp_if_precise(const Instruction& op, std::size_t tmp);
void require_layout(const Instruction& op, std::size_t i, EnumSet<Layout> allowed);

/// Requires every tile without a type of its own to have the destination's element type.
void same_dtype(const Instruction& op);
/// Requires every tile without a type of its own to be row-major, without fractals.
void row_major(const Instruction& op);
/// Like row_major, but also accepts tiles that share another layout if their valid elements have no gaps. The library
/// treats each such tile as one contiguous run.
void row_major_or_gapless(const Instruction& op);
/// Like row_major_or_gapless, but the shared layout must have blayout=row_major.
void row_major_or_gapless_by_rows(const Instruction& op);
/// Requires every source without a type of its own to have the destination's valid shape.
void same_valid_shape(const Instruction& op);
/// Requires every scalar to be an integer.
void integer_scalars(const Instruction& op);

/// The plan of an element-wise op: sources are read over the destination's valid region, whatever their own.
void over_dst_region(const Instruction& op, Plan& plan);
/// Plans an op that the library runs as a loop on the scalar unit, after it has waited for the vector pipe.
void plan_scalar_loop(Plan& plan);

}  // namespace ptosim::isa

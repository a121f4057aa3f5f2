// Verifier rules that several op families share. A rule of one family lives beside its rows.
#pragma once

#include "isa/op.hpp"

namespace ptosim::isa {

/// Whether two extents are both known and differ.
constexpr bool known_to_differ(int64_t a, int64_t b) { return a != kDynamic && b != kDynamic && a != b; }

/// Every tile but scratch has the destination's element type.
void same_dtype(const Instruction& instruction);
/// Every tile is in the destination's memory.
void same_space(const Instruction& instruction);
/// Every tile but scratch is row-major, without fractals.
void row_major(const Instruction& instruction);
/// Every source tile has the destination's valid shape, as far as the types tell.
void same_valid_shape(const Instruction& instruction);

/// The plan of an element-wise op: sources are read over the destination's valid region, whatever their own.
void over_dst_region(const Instruction& instruction, Plan& plan);

}  // namespace ptosim::isa

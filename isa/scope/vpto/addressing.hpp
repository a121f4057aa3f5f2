// How a load or a store turns its pointer and its offset into an address.
#pragma once

#include "isa/scope/vpto/families.hpp"

namespace ptosim::isa::scope {

/// The positions in Form::modes that addressing takes. The op's own modes come before them.
inline constexpr std::size_t kOffsetUnit = 4;
inline constexpr std::size_t kUpdatesPointer = 5;

/// Adds the scalar at `Offset` to the pointer: before the access or, in the post-update form, after it.
template <std::size_t Offset>
int64_t apply_offset(const Form& form, Scalars& scalars) {
  const int64_t moved = offset_by(scalars[0], scalars[Offset], form.modes[kOffsetUnit]);
  if (form.modes[kUpdatesPointer] == 0) scalars[0] = moved;
  return moved;
}

/// Makes the op's second scalar an offset from its pointer, in units of this many bytes.
inline void offset_counts(Binding& binding, int64_t unit_bytes) {
  binding.form.modes[kOffsetUnit] = static_cast<int32_t>(unit_bytes);
  binding.form.modes[kUpdatesPointer] = binding.updates_pointer() ? 1 : 0;
  binding.form.advance = apply_offset<1>;
}

inline void offset_counts_elements(Binding& binding) { offset_counts(binding, size_of(binding.form.ub_dtype)); }

/// Throws a Fault unless the IR gives this operand as a constant.
inline void require_immediate(const Binding& binding, std::size_t operand) {
  if (!binding.in_library() && !binding.constant(operand))
    throw invalid("{} must be a constant", binding.row.operands[operand].name);
}

/// Returns the size of the lanes that the name of a distribution ends with, such as 2 for BRC_B16, or else `otherwise`.
inline int32_t lane_bytes_in(std::string_view dist, int32_t otherwise) {
  return dist.ends_with("B8")    ? 1
         : dist.ends_with("B16") ? 2
         : dist.ends_with("B32") ? 4
         : dist.ends_with("B64") ? 8
                                 : otherwise;
}

}  // namespace ptosim::isa::scope

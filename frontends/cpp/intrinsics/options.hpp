// The options of a call: the values of pto-isa's enumerations, and the numbers among its template arguments.
#pragma once

#include <optional>
#include <string_view>

#include "isa/op.hpp"
#include "ptosim/abi.hpp"

namespace ptosim::cpp {

using Options = isa::RecycledVector<abi::Arg>;

/// Takes the first option of this enumeration or, for an empty name, the next number among the template arguments.
std::optional<uint64_t> take_option(Options& options, std::string_view type);
/// Takes each option that the instruction's op has an attribute for, and sets that attribute.
void take_options(Options& options, isa::Instruction& instruction);

std::optional<std::size_t> attribute_of(const isa::OpDef& op, std::string_view name);
/// Sets an attribute from a number in the call. If the attribute's choices are numbers, such as 7 rounds, it takes the
/// choice with that name. Otherwise the number is the choice's position, or the value itself.
void set_number(isa::Instruction& instruction, std::size_t position, int64_t number);

}  // namespace ptosim::cpp

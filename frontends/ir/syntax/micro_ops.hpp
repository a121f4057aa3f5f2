// Recognises VPTO and VMI, the two levels of the pto dialect below the tile ops. ptosim runs neither, but can tell the
// user what they are.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ptosim::ir {

/// Returns an error message if the name of an unknown op or type looks like VPTO or VMI.
std::optional<std::string> describe_micro_op(std::string_view name);

}  // namespace ptosim::ir

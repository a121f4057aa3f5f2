// The pto dialect has two levels below the tile ops. ptosim runs neither, but can tell a user what they are.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ptosim::ir {

/// A message, if an op or type that is not of the tile level has a name of theirs.
std::optional<std::string> describe_micro_op(std::string_view name);

}  // namespace ptosim::ir

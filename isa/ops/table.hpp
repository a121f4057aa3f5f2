// The table of every tile op, for looking one up by its name.
#pragma once

#include <span>
#include <string_view>

#include "isa/op.hpp"

namespace ptosim::isa {

/// Returns every form of every op, sorted by name.
std::span<const OpDef> all_ops();

/// Returns the forms of the named op that the IR has.
std::span<const OpDef> forms_of(std::string_view name);

/// Returns all forms of the named op: first those that the IR has, and then those that only C++ has.
std::span<const OpDef> library_forms_of(std::string_view name);

/// Returns the first form of the named op that the IR has, or null.
const OpDef* find_op(std::string_view name);

}  // namespace ptosim::isa

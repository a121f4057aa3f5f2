// The table of every tile op, for looking one up by its name.
#pragma once

#include <span>
#include <string_view>

#include "isa/op.hpp"

namespace ptosim::isa {

/// Every row, sorted by name.
std::span<const OpDef> all_ops();

/// Those that the IR has.
std::span<const OpDef> forms_of(std::string_view name);

/// Those, and then the forms that only C++ has.
std::span<const OpDef> library_forms_of(std::string_view name);

/// The first form, if there is one.
const OpDef* find_op(std::string_view name);

}  // namespace ptosim::isa

// The table of every register op of A5, for looking one up by its name.
#pragma once

#include <span>

#include "isa/scope/row.hpp"

namespace ptosim::isa::scope {

/// Returns every row, sorted by name.
std::span<const Row> all_rows();
const Row* find_row(std::string_view name);

}  // namespace ptosim::isa::scope

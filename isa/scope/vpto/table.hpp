// The table of every register op of A5, for looking one up by its name.
#pragma once

#include <span>

#include "isa/scope/row.hpp"

namespace ptosim::isa::scope {

/// The rows that stand for an access to UB by the scalar code inside a scope. No source names them.
inline constexpr std::string_view kScalarLoadRow = "scalar load";
inline constexpr std::string_view kScalarStoreRow = "scalar store";

/// Returns every row, sorted by name.
std::span<const Row> all_rows();
const Row* find_row(std::string_view name);

}  // namespace ptosim::isa::scope

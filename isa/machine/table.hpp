// The table of every machine instruction, for looking one up by its name.
#pragma once

#include <span>

#include "isa/machine/row.hpp"

namespace ptosim::isa::machine {

/// Returns every form of every instruction, sorted by name.
std::span<const Row> all_rows();
std::span<const Row> forms_of(std::string_view name);
/// Returns the form that an architecture has for a call with this many arguments, or null.
const Row* find_row(std::string_view name, Arch arch, std::size_t arguments);

}  // namespace ptosim::isa::machine

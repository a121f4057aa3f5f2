// Inserts flags and barriers into the text of an IR file, for `check --fix`.
#pragma once

#include <span>

#include "frontends/ir/lowering/program.hpp"
#include "sim/check/repair.hpp"

namespace ptosim::ir {

/// Returns the program's source text with each insertion added beside its site. A new op gets a line of its own if its
/// neighbour has one, and the rest of the text is unchanged.
std::string with_insertions(std::string_view text, const Program& program, std::span<const sim::Insertion> insertions);

}  // namespace ptosim::ir

#pragma once

#include <span>

#include "frontends/ir/lowering/program.hpp"
#include "sim/check/repair.hpp"

namespace ptosim::ir {

/// The text that the program came from, with ops added beside its sites. Each gets a line of its own where its
/// neighbour has one, and all else stays as it is.
std::string with_insertions(std::string_view text, const Program& program, std::span<const sim::Insertion> insertions);

}  // namespace ptosim::ir

// The entry to the IR front end: the text of a file goes in, and a verified program comes out.
#pragma once

#include <memory>

#include "frontends/ir/lowering/program.hpp"

namespace ptosim::ir {

/// Parses and verifies the text, and throws a sim::Error at the first fault. `arch` overrides the architecture that the
/// module names, and `fallback` applies if it names none. `first_line` is the line at which the text starts in its
/// file.
std::shared_ptr<const Program> compile(std::string_view text, const std::string& path, std::optional<isa::Arch> arch,
                                       isa::Arch fallback = isa::Arch::A3, const sim::Limits& limits = {},
                                       int first_line = 1);

}  // namespace ptosim::ir

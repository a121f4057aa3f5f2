// The entry to the IR front end: the text of a file goes in, and a verified program comes out.
#pragma once

#include <memory>

#include "frontends/ir/lowering/program.hpp"

namespace ptosim::ir {

/// Parses and verifies, and throws a sim::Error at the first fault. `arch` overrides the module's own, and `fallback`
/// is for a module that names none. `first_line` is that of the text, if it is only a part of its file.
std::shared_ptr<const Program> compile(std::string_view text, const std::string& path, std::optional<isa::Arch> arch,
                                       isa::Arch fallback = isa::Arch::A3, const sim::Limits& limits = {},
                                       int first_line = 1);

}  // namespace ptosim::ir

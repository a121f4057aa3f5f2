// Parses the text of an MLIR file into a syntax tree.
#pragma once

#include <string>
#include <string_view>

#include "frontends/ir/syntax/op_forms.hpp"
#include "frontends/ir/syntax/tree.hpp"
#include "sim/support/limits.hpp"

namespace ptosim::ir {

/// Parses a file that may use the ops in `ops`. Throws a sim::Error at the first syntax error or unknown op.
FileSyntax parse(std::string_view text, const std::string& path, const sim::Limits& limits, const OpSet& ops,
                 int first_line = 1);

}  // namespace ptosim::ir

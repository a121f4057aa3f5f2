#pragma once

#include <string>
#include <string_view>

#include "frontends/ir/syntax.hpp"

namespace ptosim::ir {

/// How deeply modules, regions and calls may nest.
inline constexpr int kMaxNesting = 200;

/// Throws a sim::Error at the first syntax error or unknown op.
FileSyntax parse(std::string_view text, const std::string& path);

}  // namespace ptosim::ir

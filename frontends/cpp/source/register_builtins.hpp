// Declares A5's register builtins in a preprocessed source, from their rows.
#pragma once

#include <functional>
#include <string>

namespace ptosim::cpp {

/// Each compiler ignores the attributes of the other. A builtin has no loop to count and no access to show.
inline constexpr std::string_view kUncounted =
    R"(__attribute__((no_sanitize("coverage", "thread"), no_sanitize_coverage, no_instrument_function)))";

/// Returns, on one line, the declarations of the register builtins whose names `is_needed` accepts.
std::string register_builtins(const std::function<bool(std::string_view name)>& is_needed);

}  // namespace ptosim::cpp

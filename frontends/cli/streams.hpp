// Reads standard input, and decides whether output is coloured.
#pragma once

#include <span>
#include <string>

#include "traces/findings/text_report.hpp"

namespace ptosim::cli {

/// The values of --color.
enum class ColourChoice : uint8_t { Auto, Always, Never };

/// Returns whether the descriptor is a terminal that takes escape codes.
bool is_terminal(int descriptor);
traces::Colour colour_for(int descriptor, ColourChoice choice);

/// Reads standard input. It stops soon after `max_bytes`, so that the caller can refuse an endless stream. Throws a
/// sim::Error if reading fails.
std::string read_standard_input(int64_t max_bytes);
/// Reads standard input that may be a saved result, whose size no option limits. Throws a sim::Error if it is longer
/// than the largest possible kernel.
std::string read_whole_standard_input();
/// Throws std::invalid_argument if several of the paths are "-".
void require_one_standard_input(std::span<const std::string> paths);

}  // namespace ptosim::cli

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::cli::ColourChoice> = std::array{"auto", "always", "never"};

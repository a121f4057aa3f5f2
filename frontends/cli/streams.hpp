// The standard streams.
#pragma once

#include <span>
#include <string>

#include "traces/findings/text_report.hpp"

namespace ptosim::cli {

enum class ColourChoice : uint8_t { Auto, Always, Never };

/// Whether it is a terminal that takes escape codes.
bool is_terminal(int descriptor);
traces::Colour colour_for(int descriptor, ColourChoice choice);

/// It stops soon after `max_bytes`, so that an endless stream is refused. Throws a sim::Error.
std::string read_standard_input(int64_t max_bytes);
/// For a saved result, which no option limits. Throws a sim::Error past the largest size of a kernel.
std::string read_whole_standard_input();
/// Throws std::invalid_argument if several of the paths are "-".
void require_one_standard_input(std::span<const std::string> paths);

}  // namespace ptosim::cli

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::cli::ColourChoice> = std::array{"auto", "always", "never"};

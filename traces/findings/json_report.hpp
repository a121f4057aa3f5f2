// Writes reports as the JSON result.
#pragma once

#include <ostream>
#include <span>

#include "traces/report.hpp"

namespace ptosim::traces {

/// Returns one kernel's part of the JSON result, as text.
std::string json_of(const Report& report);

/// Writes the whole JSON result, from parts that json_of made.
void write_json(std::ostream& out, std::span<const std::string> kernels, const std::optional<Shard>& shard = {});

}  // namespace ptosim::traces

// A report as its part of the JSON result.
#pragma once

#include <ostream>
#include <span>

#include "traces/report.hpp"

namespace ptosim::traces {

/// One kernel's part of the JSON result, and the whole of that from such parts.
std::string json_of(const Report& report);

void write_json(std::ostream& out, std::span<const std::string> kernels, const std::optional<Shard>& shard = {});

}  // namespace ptosim::traces

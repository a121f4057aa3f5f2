// The data that the report page embeds.
#pragma once

#include "traces/json.hpp"
#include "traces/report.hpp"

namespace ptosim::traces {

/// Returns all that the page draws; traces/timeline/page/data.js reads it. Its size is bounded, since a long run is
/// thinned.
Json page_data(const Report& report);

}  // namespace ptosim::traces

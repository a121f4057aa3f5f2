#pragma once

#include <ostream>

namespace ptosim::cli {

enum class Listing { Text, Json, Markdown };

/// `ptosim ops`: every op of the pto dialect, straight from its row.
void list_ops(std::ostream& out, Listing listing);

}  // namespace ptosim::cli

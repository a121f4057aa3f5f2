#pragma once

#include <ostream>

namespace ptosim::cli {

/// `ptosim ops`: every op of the pto dialect, straight from its row.
void list_ops(std::ostream& out, bool as_json);

}  // namespace ptosim::cli

// `ptosim ops`, which lists the ops of the pto dialect.
#pragma once

#include <ostream>

namespace ptosim::cli {

/// The format of the list of ops.
enum class Listing { Text, Json, Markdown };

/// Prints every op of the pto dialect, as its row in the op table describes it.
void list_ops(std::ostream& out, Listing listing);

}  // namespace ptosim::cli

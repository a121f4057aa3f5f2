#pragma once

#include <string>
#include <vector>

#include "frontends/driver/compare/compare.hpp"

namespace ptosim::cli {

/// Runs the request on every kernel under the paths, `jobs` at a time, prints the results in order, and returns the
/// exit status. Throws std::invalid_argument if the request cannot apply to that many kernels.
int run_batch(const std::vector<std::string>& paths, const driver::Request& request, bool as_json, int jobs);

/// The same for one comparison.
int run_comparison(const driver::CompareRequest& request, bool as_json);

}  // namespace ptosim::cli

// How far a correct board may be from each golden. docs/golden-data.md has the table and the method.
#pragma once

#include "frontends/driver/golden/stored.hpp"

namespace ptosim::driver {

/// One output, and all that is found out about it.
struct Golden {
  Output output;
  Stored stored;
  std::vector<bool> dont_care;  // For each stored element.
  traces::Tolerance tolerance;
  /// Set if the earlier errors are below one step. The last rounding then costs one ULP, which may be half its rtol.
  std::optional<double> rtol_before_last_rounding;
  std::string reason;
  int64_t unstable = 0;  // Elements that the permitted errors can move past any useful tolerance.
};

/// Runs the launch a few more times, unless `everything` is exact.
void choose_tolerances(const sim::Launch& launch, Arguments& arguments, const Lineage& everything,
                       std::vector<Golden>& goldens);

}  // namespace ptosim::driver

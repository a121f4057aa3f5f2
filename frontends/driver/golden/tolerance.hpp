// Decides how far a correct board may be from each golden. docs/golden-data.md has the table and the method.
#pragma once

#include "frontends/driver/golden/stored.hpp"

namespace ptosim::driver {

/// The expected contents of one output buffer, with their tolerance and don't-care elements.
struct Golden {
  Output output;
  StoredElements stored;
  std::vector<bool> dont_care;  // For each stored element.
  traces::Tolerance tolerance;
  /// The rtol without the last rounding, set if the earlier errors are below one step. The last rounding then costs one
  /// ULP, which may be half of what it would add to rtol.
  std::optional<double> rtol_before_last_rounding;
  std::string reason;
  int64_t unstable = 0;  // Elements that the permitted errors can move past any useful tolerance.
};

/// Gives each golden its tolerance. It runs the launch a few more times with noise, unless `everything` is exact.
void choose_tolerances(const sim::Launch& launch, Arguments& arguments, const Lineage& everything,
                       std::vector<Golden>& goldens);

}  // namespace ptosim::driver

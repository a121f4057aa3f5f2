// The errors of the timing model against measurements.
#pragma once

#include <ostream>

#include "models/calibration/fit.hpp"

namespace ptosim::traces {

struct Calibration {
  const models::Catalogue& catalogue;
  std::vector<models::OpPoint> ops;
  std::vector<models::KernelPoint> kernels;
  std::map<std::string, int> not_run;  // The rows of each family that no launch covers.
  int numbers_fitted_to_ops = 0;
};

/// As Markdown tables.
void write_calibration(std::ostream& out, const Calibration& calibration, bool lists_rows);
void write_calibration_json(std::ostream& out, const Calibration& calibration);

}  // namespace ptosim::traces

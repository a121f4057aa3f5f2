// The errors of the timing model against measurements.
#pragma once

#include <ostream>

#include "models/calibration/fit.hpp"

namespace ptosim::traces {

/// The result of a calibration: the chips' numbers, and the measurements that they are judged against.
struct Calibration {
  const models::Catalogue& catalogue;
  std::vector<models::OpPoint> ops;
  std::vector<models::KernelPoint> kernels;
  std::map<std::string, int> not_run;  // For each family, how many of its rows no launch covers.
  int numbers_fitted_to_ops = 0;
};

/// Writes the errors as Markdown tables. With `lists_rows`, it also lists each kernel measurement.
void write_calibration(std::ostream& out, const Calibration& calibration, bool lists_rows);
void write_calibration_json(std::ostream& out, const Calibration& calibration);

}  // namespace ptosim::traces

// `ptosim calibrate`, which fits the costs in the chip descriptions to measurements from boards.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>

namespace ptosim::cli {

/// The options of `ptosim calibrate`.
struct CalibrationRequest {
  std::string folder;
  std::vector<std::string> launches;
  std::optional<std::string> out_dir;
  bool keeps_numbers = false;
  bool lists_rows = false;
};

void add_calibration_options(CLI::App& command, CalibrationRequest& request);
/// Returns the exit status, or throws a sim::Error.
int run_calibration(const CalibrationRequest& request, bool as_json);

}  // namespace ptosim::cli

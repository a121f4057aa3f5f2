// Reads the inputs of `ptosim calibrate`: tables of measurements, and the launches that reproduce their rows.
#pragma once

#include <filesystem>

#include "models/calibration/op_rows.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::driver {

/// One row of a table of measurements, and its place in the file.
struct Measurement {
  sim::Location location;
  models::Row row;
};

/// Returns the rows of a CSV file whose `use` column is yes. Throws a located sim::Error.
std::vector<Measurement> load_measurements(const std::filesystem::path& path);

/// A rule that says how to run the kernel which some rows of a table measured.
struct LaunchRule {
  sim::Location location;
  std::filesystem::path folder;
  std::map<std::string, std::vector<std::string>> rows;  // For some columns, the values that a covered row may have.
  std::vector<std::string> arguments;

  bool covers(const models::Row& row) const;
  /// Returns the rule's arguments with each {column} replaced by the row's value. If the column `tile` is 64x128,
  /// {tile.0} is 64 and {tile.1} is 128. Throws a located sim::Error.
  std::vector<std::string> arguments_for(const models::Row& row) const;
};

std::vector<LaunchRule> load_launch_rules(const std::filesystem::path& path);

}  // namespace ptosim::driver

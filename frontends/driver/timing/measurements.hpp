// Tables of measurements, and the launches that stand for their rows.
#pragma once

#include <filesystem>

#include "models/calibration/op_rows.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::driver {

struct Measurement {
  sim::Location location;
  models::Row row;
};

/// The rows of a CSV file whose `use` is yes. Throws a located sim::Error.
std::vector<Measurement> load_measurements(const std::filesystem::path& path);

/// How to run the kernel of some rows.
struct LaunchRule {
  sim::Location location;
  std::filesystem::path folder;
  std::map<std::string, std::vector<std::string>> rows;  // The values that a column may have.
  std::vector<std::string> arguments;

  bool covers(const models::Row& row) const;
  /// With each {column} replaced. {tile.0} and {tile.1} are the sides of 64x128. Throws a located sim::Error.
  std::vector<std::string> arguments_for(const models::Row& row) const;
};

std::vector<LaunchRule> load_launch_rules(const std::filesystem::path& path);

}  // namespace ptosim::driver

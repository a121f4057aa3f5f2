// case.json: a launch, with its inputs and what it should produce.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/launch.hpp"

namespace ptosim::driver {

/// What a case or the command line says about one argument.
struct GivenArgument {
  std::string name;
  sim::Location location;
  std::optional<isa::DType> dtype;
  std::optional<int64_t> count;
  std::optional<std::filesystem::path> file;
  std::optional<std::string> fill;   // For a buffer.
  std::optional<std::string> value;  // For a scalar.
};

struct Expectation {
  std::string name;
  sim::Location location;
  std::filesystem::path file;
  double rtol = 0;
  double atol = 0;
};

/// Paths are relative to the working directory.
struct Case {
  std::filesystem::path kernel;
  sim::Location kernel_location;
  std::vector<std::string> entries;
  std::optional<isa::Arch> arch;
  std::optional<int> block_dim;
  std::optional<int> ranks;
  std::optional<sim::SyncMode> sync;
  std::vector<GivenArgument> arguments;
  std::vector<Expectation> expectations;
  std::vector<std::string> compiler_flags;
};

/// Throws a located sim::Error if the file is no valid case.
Case load_case(const std::string& path);

/// Whether a JSON file met in a directory is meant as a case, valid or not.
bool looks_like_case(const std::filesystem::path& path);

std::optional<sim::SyncMode> parse_sync_mode(std::string_view name);

}  // namespace ptosim::driver

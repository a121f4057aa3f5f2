// The commands that give one result for each kernel. Each returns the exit status.
#pragma once

#include "frontends/cli/output.hpp"
#include "frontends/cli/pool.hpp"
#include "frontends/driver/compare_command.hpp"

namespace ptosim::cli {

/// The options of a batch: which kernels it takes, how it runs them and where its results go.
struct BatchOptions {
  std::vector<std::string> paths;
  std::optional<traces::Shard> shard;
  std::optional<std::string> baseline;
  bool only_lists = false;
  PoolOptions pool;
  ReportOptions output;
};

void add_batch_options(CLI::App& command, BatchOptions& options);

/// Runs the request on every kernel under the paths, and prints the results in order. Throws std::invalid_argument if
/// the request cannot apply to that many kernels.
int run_batch(const BatchOptions& options, driver::Request request);
int run_comparison(const BatchOptions& options, const driver::CompareRequest& request);
/// Runs `ptosim merge`, for which the paths name saved results.
int run_merge(const BatchOptions& options);

}  // namespace ptosim::cli

// Runs kernels side by side in worker processes, so that a crash or a hang affects only one worker.
#pragma once

#include <CLI/CLI.hpp>

#include "frontends/cli/worker.hpp"

namespace ptosim::cli {

/// Returns the number of host cores that this process may run on.
int available_cores();

/// The number of workers, and the limits on each kernel.
struct PoolOptions {
  int jobs = available_cores();
  std::optional<double> timeout_seconds;  // Applies to each kernel, as does the limit on memory.
  std::optional<int64_t> memory_bytes;
};

/// Adds --timeout and --max-memory.
void add_pool_limits(CLI::App& command, PoolOptions& options);

/// The work for a pool: a list of paths, how to run each, and what to do with the results.
struct PoolWork {
  std::vector<std::string> paths;
  std::function<Task(std::size_t)> task_for;  // Makes the task for the i-th path. A worker calls it.
  Renderer render;
  std::function<void(Result)> take;  // Receives the results in the order of the paths.
};

/// Runs all the work, and shows the progress of the batch or of its only kernel.
void run_on_workers(const PoolWork& work, const PoolOptions& options);
/// Runs a task that has one result in a worker, and returns the result.
Result run_alone(const Task& task, const Renderer& render, const PoolOptions& options);

}  // namespace ptosim::cli

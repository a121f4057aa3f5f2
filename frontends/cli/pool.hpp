// Kernels on worker processes. They run side by side, and a crash or a hang stays in its worker.
#pragma once

#include <CLI/CLI.hpp>

#include "frontends/cli/worker.hpp"

namespace ptosim::cli {

/// The cores that this process may run on.
int available_cores();

struct PoolOptions {
  int jobs = available_cores();
  std::optional<double> timeout_seconds;  // These two are for each kernel.
  std::optional<int64_t> memory_bytes;
};

/// --timeout and --max-memory.
void add_pool_limits(CLI::App& command, PoolOptions& options);

struct PoolWork {
  std::vector<std::string> paths;
  std::function<Task(std::size_t)> task_for;  // In a worker.
  Renderer render;
  std::function<void(Result)> take;  // In the order of the paths.
};

/// It shows the progress of the batch, or of its only kernel.
void run_on_workers(const PoolWork& work, const PoolOptions& options);
/// For a task with one result.
Result run_alone(const Task& task, const Renderer& render, const PoolOptions& options);

}  // namespace ptosim::cli

// The kernels of a batch on worker processes. SystemC runs one model in a process, and a crash stays in its worker.
#pragma once

#include <functional>

#include "frontends/cli/worker.hpp"

namespace ptosim::cli {

/// The cores that this process may run on.
int available_cores();

struct PoolWork {
  std::size_t count = 0;
  std::function<Result(std::size_t)> run;                           // In a worker.
  std::function<Result(std::size_t, const std::string&)> on_crash;  // With how the worker ended.
  std::function<void(Result)> take;                                 // In the order of the items.
};

void run_on_workers(const PoolWork& work, int jobs);

}  // namespace ptosim::cli

// Launches the kernels in tests/bench/kernels for the benchmarks.
#pragma once

#include "frontends/driver/launch/arguments.hpp"
#include "models/timeline.hpp"
#include "sim/api/outcome.hpp"

namespace ptosim::bench {

/// Returns the request that runs one of those kernels. `size` is the kernel's last argument.
driver::Request request_for(const std::string& kernel, int64_t size, std::string_view extension = ".pto");

/// A kernel that is loaded and ready to launch any number of times on the same buffers.
class Workload {
 public:
  explicit Workload(const driver::Request& request);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;

  // These throw std::runtime_error unless the kernel is clean.

  /// Runs the arithmetic alone: no wait, no check and no timing.
  void compute();
  /// Runs every check, and no arithmetic.
  void check();
  /// Runs the arithmetic, every check and the timing model, as `ptosim run` does.
  void run();
  models::Replay record();

 private:
  sim::Outcome launch(sim::SyncMode sync, bool computes, bool records);

  std::shared_ptr<const Kernel> kernel_;
  driver::Arguments arguments_;
  sim::Launch launch_;
};

/// Runs a whole command, from reading the kernel and making its inputs to the report.
void run_command(const driver::Request& request);

}  // namespace ptosim::bench

// One of the kernels in kernels/, loaded and ready to launch any number of times on the same buffers.
#pragma once

#include "frontends/driver/launch/arguments.hpp"
#include "models/timeline.hpp"
#include "sim/api/outcome.hpp"

namespace ptosim::bench {

/// `size` is the kernel's last argument.
driver::Request request_for(const std::string& kernel, int64_t size);

class Workload {
 public:
  explicit Workload(const driver::Request& request);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;

  // These throw std::runtime_error unless the kernel is clean.

  /// The arithmetic alone: no wait, no check and no timing.
  void compute();
  /// Every check, and no arithmetic.
  void check();
  /// Arithmetic, every check and the timing model, as `ptosim run` has them.
  void run();
  models::Replay record();

 private:
  sim::Outcome launch(sim::SyncMode sync, bool computes, bool records);

  std::shared_ptr<const Kernel> kernel_;
  driver::Arguments arguments_;
  sim::Launch launch_;
};

/// The whole of a command, from reading the kernel and making its inputs to the report.
void run_command(const driver::Request& request);

}  // namespace ptosim::bench

// The unit of a core that starts SIMT threads.
#pragma once

#include <memory>

#include "isa/simt/ops.hpp"
#include "sim/core/op_issuer.hpp"
#include "sim/simt/body.hpp"
#include "sim/simt/thread_locals.hpp"

namespace ptosim::sim {

/// Issues each launch of threads as one job on pipe V. It also runs the atomics that the scalar unit has in common with
/// threads.
class SimtLauncher {
 public:
  SimtLauncher(CoreContext& core, OpIssuer& ops) : core_(core), ops_(ops) {}

  /// Sets the sizes of the launches that follow.
  void configure(const isa::simt::Dim3& dims) { dims_ = dims; }
  /// `max_threads` is the bound that the body is built for.
  void launch(std::shared_ptr<simt::Body> body, int64_t max_threads, const OpInstance& origin);
  /// Reports a launch of more threads than its function is built for.
  void check_bound(int threads, int64_t max_threads, const OpInstance& origin);
  /// Waits until the launches so far have run. That takes no time, and orders nothing.
  void finish_launches(const OpInstance& origin);
  /// Runs an atomic on the scalar unit, and returns the old value.
  uint64_t atomic(const isa::simt::Op& op, isa::simt::Type type, isa::Pointer address, uint64_t first, uint64_t second,
                  const OpInstance& origin);
  simt::ThreadLocals& locals() { return locals_; }

 private:
  class Job;

  CoreContext& core_;
  OpIssuer& ops_;
  std::optional<isa::simt::Dim3> dims_;
  bool has_launched_ = false;
  simt::ThreadLocals locals_;
};

}  // namespace ptosim::sim

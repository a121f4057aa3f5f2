#include "sim/core/vector_scopes.hpp"

#include <utility>

#include "sim/engine/core_context.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/engine/scalar_unit.hpp"
#include "sim/vector/scope_executor.hpp"

namespace ptosim::sim {

/// A recorded scope, which waits in the queue of pipe V.
class VectorScopes::Job final : public VectorFunction {
 public:
  explicit Job(std::shared_ptr<ScopeExecutor> executor) : executor_(std::move(executor)) {}

  void run(Event& event) override { executor_->finish(stream, control, event); }

  Stream stream;
  uint64_t control = 0;

 private:
  std::shared_ptr<ScopeExecutor> executor_;
};

void VectorScopes::begin(const OpInstance& origin) {
  if (is_open()) throw isa::invalid("vector scopes cannot nest");
  if (!executor_) executor_ = std::make_shared<ScopeExecutor>(core_.state());
  if (job_.use_count() != 1) job_ = std::make_shared<Job>(executor_);
  job_->stream.clear();
  job_->control = registers_.control;
  stream_ = &job_->stream;
  origin_ = origin;
  first_handle_ += Handle{1} << 32;
}

void VectorScopes::end() {
  const Stream& stream = *std::exchange(stream_, nullptr);
  if (stream.instructions.empty()) return;
  LaunchState& state = core_.state();
  std::shared_ptr<FunctionWork> work;
  if (state.launch.records) {
    std::shared_ptr<FunctionWork>& known = state.scope_works[{stream.shape(), stream.instructions.size()}];
    if (!known) known = std::make_shared<FunctionWork>(stream.work());
    work = known;
  }
  ops_.issue_function(job_, std::move(work), stream.may_read, stream.may_write, origin_);
}

uint64_t VectorScopes::latest_value() {
  if (!core_.state().launch.computes) throw Restart::needs_data();
  core_.scalar_unit().await_effects(isa::Pipe::V, origin_);
  return executor_->run_so_far(*stream_, job_->control, *core_.new_event(isa::Pipe::V, origin_));
}

void VectorScopes::refuse_outside() { throw isa::invalid("a register op must stand inside a vector scope"); }

void VectorScopes::refuse_stranger() {
  throw isa::invalid("it reads a register that another vector scope has set; registers do not outlive their scope");
}

}  // namespace ptosim::sim

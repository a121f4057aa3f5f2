#include "sim/sync/pipe_sync.hpp"

#include "sim/engine/core_context.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/engine/scalar_unit.hpp"

namespace ptosim::sim {

using isa::Pipe;

PipeSync::PipeSync(CoreContext& core)
    : core_(core), flags_(core), buffer_ids_(core.scalar_unit(), core.state().findings) {}

bool PipeSync::keeps(const OpInstance& origin) {
  core_.count_instruction(origin);
  const auto& omitted = core_.state().options.omitted;
  if (!omitted) return true;
  core_.state().flags_and_barriers.insert(origin.site);
  return !omitted->contains(origin.site);
}

void PipeSync::set_flag(Flag flag, const OpInstance& origin) {
  if (keeps(origin)) flags_.set(flag, origin);
}

void PipeSync::wait_flag(Flag flag, const OpInstance& origin) {
  if (keeps(origin)) flags_.wait(flag, origin);
}

void PipeSync::barrier(Pipe pipe, const OpInstance& origin) {
  if (!keeps(origin)) return;
  if (pipe == Pipe::S) {
    core_.state().findings.add(
        Finding::at(*origin.site, FindingKind::WrongCore, "a barrier on PIPE_S is a hardware error"));
    return;
  }
  ends_in_barrier_[index_of(pipe)] = true;
  if (!core_.check_pipe(pipe, origin)) return;
  if (pipe != Pipe::V || core_.arch() != isa::Arch::A5) return core_.scalar_unit().barrier(pipe, origin);
  // A5's vector pipe runs in order. ptoas deletes its barriers from IR, as the device compiler refuses them.
  if (!origin.site->is_in_cpp) return;
  Finding finding =
      Finding::at(*origin.site, FindingKind::WrongCore,
                  "the device compiler refuses pipe_barrier(PIPE_V) on a5, whose vector pipe runs in order");
  finding.notes.push_back({origin.location(), "fix: remove it, or keep it for a3 under #if __CCE_AICORE__ == 220"});
  core_.state().findings.add(std::move(finding));
}

void PipeSync::barrier_all(const OpInstance& origin) {
  if (keeps(origin)) core_.scalar_unit().drain(origin);
}

bool PipeSync::admits_buffer_id(Pipe pipe, int64_t id, const OpInstance& origin) {
  if (id < 0 || id >= kBufferIds) {
    core_.report(isa::out_of_bounds("the buffer id is {}; expected 0 to {}", id, kBufferIds - 1), origin);
    return false;
  }
  core_.count_instruction(origin);
  return core_.check_pipe(pipe, origin);
}

void PipeSync::get_buffer(Pipe pipe, int64_t id, bool waits, const OpInstance& origin) {
  if (admits_buffer_id(pipe, id, origin)) buffer_ids_.get(pipe, static_cast<int>(id), waits, origin);
}

void PipeSync::release_buffer(Pipe pipe, int64_t id, const OpInstance& origin) {
  if (admits_buffer_id(pipe, id, origin)) buffer_ids_.release(pipe, static_cast<int>(id), origin);
}

void PipeSync::order(const isa::BuiltInSync::Edges& edges, const OpInstance& origin, std::optional<int> id) {
  for (const auto& [from, to] : edges) order(from, to, origin, id);
}

void PipeSync::order(Pipe from, Pipe to, const OpInstance& origin, std::optional<int> id) {
  if (from == to) return core_.scalar_unit().barrier(from, origin, true);
  if (id) flags_.borrow({from, to, *id}, core_.state().launch.strict, origin);
  const auto signal = isa::make_counted<Signal>();
  core_.scalar_unit().signal(from, signal, origin, true);
  core_.scalar_unit().wait(to, signal, origin, true);
}

void PipeSync::report_leaks() const {
  flags_.report_leaks();
  buffer_ids_.report_leaks();
}

}  // namespace ptosim::sim

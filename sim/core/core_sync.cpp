// The calls on a Core that order its pipes, or wait for other cores.
#include <bit>
#include <utility>

#include "sim/core/core.hpp"
#include "sim/engine/scheduler.hpp"

namespace ptosim::sim {

using isa::Pipe;

bool Core::keeps(const OpInstance& origin) {
  count_instruction(origin);
  if (state_.omitted == nullptr) return true;
  state_.flags_and_barriers.insert(origin.site);
  return !state_.omitted->contains(origin.site);
}

Epoch Core::reach(SyncEvent sync_event) {
  if (sync_event.kind == SyncEvent::Kind::Notify) {
    const Clock known = scalar_unit_.known();
    for (const Pipe pipe : pipes_of(kind()).members())
      state_.published += known.count(scalar_unit_.info().index, track_of(pipe));
  }
  sync_event.core = &scalar_unit_.info();
  sync_event.epoch = scalar_unit_.new_epoch();
  sync_event.issued = scalar_unit_.next_issue();
  for (Observer* observer : state_.observers) observer->on_sync_event(sync_event);
  return sync_event.epoch;
}

void Core::set_flag(Flag flag, const OpInstance& origin) {
  if (keeps(origin)) flags_.set(flag, origin);
}

void Core::wait_flag(Flag flag, const OpInstance& origin) {
  if (keeps(origin)) flags_.wait(flag, origin);
}

void Core::barrier(Pipe pipe, const OpInstance& origin) {
  if (!keeps(origin)) return;
  if (pipe == Pipe::S) {
    state_.findings.add(Finding::at(*origin.site, FindingKind::WrongCore, "a barrier on PIPE_S is a hardware error"));
    return;
  }
  ends_in_barrier_[index_of(pipe)] = true;
  if (!check_pipe(scalar_unit_, pipe, origin, state_.findings)) return;
  if (pipe != Pipe::V || arch() != isa::Arch::A5) return scalar_unit_.barrier(pipe, origin);
  // A5's vector pipe runs in order. ptoas deletes its barriers from IR, as the device compiler refuses them.
  if (!origin.site->is_in_cpp) return;
  Finding finding =
      Finding::at(*origin.site, FindingKind::WrongCore,
                  "the device compiler refuses pipe_barrier(PIPE_V) on a5, whose vector pipe runs in order");
  finding.notes.push_back({origin.location(), "fix: remove it, or keep it for a3 under #if __CCE_AICORE__ == 220"});
  state_.findings.add(std::move(finding));
}

void Core::barrier_all(const OpInstance& origin) {
  if (keeps(origin)) scalar_unit_.drain(origin);
}

bool Core::admits_buffer_id(Pipe pipe, int64_t id, const OpInstance& origin) {
  if (id < 0 || id >= kBufferIds) {
    report(isa::out_of_bounds("the buffer id is {}; expected 0 to {}", id, kBufferIds - 1), origin);
    return false;
  }
  count_instruction(origin);
  return check_pipe(scalar_unit_, pipe, origin, state_.findings);
}

void Core::get_buffer(Pipe pipe, int64_t id, bool waits, const OpInstance& origin) {
  if (admits_buffer_id(pipe, id, origin)) buffer_ids_.get(pipe, static_cast<int>(id), waits, origin);
}

void Core::release_buffer(Pipe pipe, int64_t id, const OpInstance& origin) {
  if (admits_buffer_id(pipe, id, origin)) buffer_ids_.release(pipe, static_cast<int>(id), origin);
}

void Core::fence(bool covers_gm, const OpInstance& origin) {
  count_instruction(origin);
  if (kind() == isa::CoreKind::Cube) {
    order({{Pipe::MTE2, Pipe::S}, {Pipe::MTE3, Pipe::S}, {Pipe::FIX, Pipe::S}}, origin, std::nullopt);
  } else {
    scalar_unit_.drain(origin);
  }
  if (!covers_gm) return;
  scalar_unit_.await(track_of(Pipe::S), latest_scalar_access_[index_of(isa::Space::Gm)]);
  reach_fence(origin);
}

void Core::publish(isa::EnumSet<isa::Space> memories, const OpInstance& origin) {
  count_instruction(origin);
  for (const isa::Space memory : {isa::Space::Gm, isa::Space::Vec}) {
    if (memories.contains(memory)) scalar_unit_.await(track_of(Pipe::S), latest_scalar_access_[index_of(memory)]);
  }
  for (const Pipe pipe : {Pipe::MTE2, Pipe::MTE3, Pipe::FIX}) {
    if (std::exchange(ends_in_barrier_[index_of(pipe)], false) && pipes_of(kind()).contains(pipe))
      order({{pipe, Pipe::S}}, origin, std::nullopt);
  }
  if (memories.contains(isa::Space::Gm)) reach_fence(origin);
}

void Core::reach_fence(const OpInstance& origin) {
  if (rank_count() == 1) return;
  reach({.kind = SyncEvent::Kind::Fence,
         .site = origin.site,
         .signal = isa::Shared<Signal>::make(Signal{.fired = true, .clock = scalar_unit_.known()})});
}

void Core::flush_cache(std::optional<isa::Pointer> address, const OpInstance& origin) {
  count_instruction(origin);
  SyncEvent flush{.kind = SyncEvent::Kind::Flush, .site = origin.site};
  if (address) {
    const isa::Pointer place = state_.memories.settle(*address);
    flush.line = {{isa::Space::Gm, place.buffer}, {place.offset_bytes, 1}};
  }
  reach(flush);
  if (std::exchange(has_cached_signal_, false)) yield();
}

// ---- Polling

void Core::yield() { scalar_unit_.yield(); }

int64_t Core::memory_version() const { return state_.memories.version(); }

bool Core::await_change(int64_t version, const OpInstance& origin) {
  // ptosim cannot make native code leave a loop.
  return scalar_unit_.wait_until([&] { return memory_version() != version; }, origin,
                                 "a change of what this loop polls, which no other core can still write",
                                 origin.site->is_in_cpp ? ScalarUnit::Stall::Unbreakable : ScalarUnit::Stall::Plain);
}

isa::Scalar Core::poll(const isa::Instruction& instruction, const OpInstance& origin) {
  count_instruction(origin);
  return element_of(execute(instruction, origin, Path::Polled), instruction);
}

void Core::show_to_polls(const isa::Shared<Event>& write) {
  if (!write->finished) {
    reach({.kind = SyncEvent::Kind::Notify, .site = write->origin.site, .pipe = write->pipe});
    write->finished = isa::Shared<Signal>::make();
    scalar_unit_.signal(write->pipe, write->finished, write->origin, true);
  }
  state_.polled_writes.add(write);
  // A poll should see each value before the next replaces it. A scalar store shows only once it is flushed.
  if (write->path == Path::Direct) return yield();
  has_cached_signal_ = true;
}

void Core::follow_writers(const Event& poll) {
  std::vector<SignalPtr> seen;
  state_.polled_writes.for_each_conflict(poll, [&](const Conflict& conflict) {
    if (const SignalPtr finished = conflict.earlier_event()->finished; finished->fired) seen.push_back(finished);
  });
  for (const SignalPtr& write : seen) scalar_unit_.wait(Pipe::S, write, poll.origin, true);
}

// ---- The start and the end of FIFOs, and of the block

Fifo& Core::open_fifo(const FifoSpec& spec, const OpInstance& origin) {
  if (block_.scalar_units.size() == 1) {
    throw isa::invalid(
        "a FIFO joins a cube core and its vector cores, but this launch has only {} cores; give both "
        "entries of the mixed kernel",
        name_of(kind()));
  }
  if (spec.slot_bytes > 0 && spec.slots > Buffer::kMaxBytes / spec.slot_bytes)
    throw isa::invalid("the FIFO's slots take more than {}", size_text(Buffer::kMaxBytes));
  const int rings = spec.cube_to_vector && spec.vector_to_cube ? 2 : 1;
  const int first_id = spec.first_flag_id.value_or(std::countr_one(fifo_flag_ids_));
  if (first_id < kCrossCoreIds) fifo_flag_ids_ |= ((1U << 2 * rings) - 1) << first_id;
  if (spec.gm && spec.gm->offset_bytes >= -Buffer::kMaxBytes && spec.gm->offset_bytes <= Buffer::kMaxBytes) {
    int64_t& end = state_.fifo_rings[{spec.gm->buffer, spec.gm->offset_bytes}];
    end = std::max(end, spec.gm->offset_bytes + rings * spec.slots * spec.slot_bytes);
  }
  return fifos_.emplace_back(*this, spec, block_.fifo_channels, origin);
}

void Core::finish(const Program& program) {
  const OpInstance origin{program.site};
  for (Fifo& fifo : fifos_) fifo.close();
  SignalPtr at_return;
  if (program.is_called_by_runtime)
    at_return = isa::Shared<Signal>::make(Signal{.fired = true, .clock = scalar_unit_.known()});
  scalar_unit_.drain(origin, true);
  state_.blocks_done += 1 - part_reported_;
  reach({.kind = SyncEvent::Kind::Exit, .site = origin.site, .signal = at_return});
  if (state_.launch.sync == SyncMode::DryRun) return;
  flags_.report_leaks();
  buffer_ids_.report_leaks();
}

}  // namespace ptosim::sim

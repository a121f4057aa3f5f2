#include "sim/core/simt_launcher.hpp"

#include "sim/engine/core_context.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/engine/scalar_unit.hpp"
#include "sim/simt/thread_block.hpp"

namespace ptosim::sim {

/// A launch that waits in the queue of pipe V.
class SimtLauncher::Job final : public VectorFunction {
 public:
  explicit Job(SimtLauncher& launcher) : launcher_(launcher) {}

  void run(Event& event) override {
    // Each thread counts as a trip, so that an endless loop of launches meets the limit as soon as any other.
    for (int thread = 0; thread < threads; ++thread) launcher_.core_.count_trip(0, {event.origin.site});
    launcher_.locals_.start_launch();
    simt::ThreadMemory memory(launcher_.core_, event, threads, *body);
    simt::ThreadBlock block(launcher_.core_, place, threads, *body, memory);
    body->begin();
    block.run();
    body->end();
    work->threads = block.work();
    memory.finish(*work->threads);
    acquired_ = memory.acquired();
  }
  const Clock* acquired() const override { return acquired_ ? &*acquired_ : nullptr; }

  std::shared_ptr<simt::Body> body;
  std::shared_ptr<FunctionWork> work = std::make_shared<FunctionWork>();
  isa::simt::Place place;
  int threads = 0;

 private:
  SimtLauncher& launcher_;
  std::optional<Clock> acquired_;
};

void SimtLauncher::launch(std::shared_ptr<simt::Body> body, int64_t max_threads, const OpInstance& origin) {
  if (!dims_) throw isa::invalid("no store_vfsimt_info has given this launch its threads");
  const auto job = std::make_shared<Job>(*this);
  job->threads = isa::simt::count_threads(*dims_);
  check_bound(job->threads, max_threads, origin);
  job->body = std::move(body);
  job->place = {.dims = *dims_, .block = core_.block_index(), .vector_core = core_.scalar_unit().info().number};
  has_launched_ = true;
  // Nothing tells beforehand what threads will touch, so automatic synchronisation orders them with all other work.
  const bool orders_all = core_.state().launch.sync == SyncMode::Auto;
  if (orders_all) core_.scalar_unit().drain(origin, true);
  ops_.issue_function(job, job->work, {}, {}, origin);
  if (orders_all) core_.scalar_unit().drain(origin, true);
}

void SimtLauncher::check_bound(int threads, int64_t max_threads, const OpInstance& origin) {
  if (threads <= max_threads) return;
  core_.report({isa::Fault::Kind::Precondition,
                fmt::format("it starts {} threads, but their function is built for at most {}; raise its {}", threads,
                            max_threads, origin.site->is_in_cpp ? "launch bound" : "pto.simt_max_threads")},
               origin);
}

void SimtLauncher::finish_launches(const OpInstance& origin) {
  if (std::exchange(has_launched_, false)) core_.scalar_unit().await_effects(isa::Pipe::V, origin);
}

uint64_t SimtLauncher::atomic(const isa::simt::Op& op, isa::simt::Type type, isa::Pointer address, uint64_t first,
                              uint64_t second, const OpInstance& origin) {
  core_.count_instruction(origin);
  if (!core_.state().launch.computes) throw Restart::needs_data();
  Memories& memories = core_.state().memories;
  const bool in_gm = address.space == isa::Space::Gm;
  if (!has_memory(core_.kind(), address.space))
    throw isa::invalid("this core's scalar unit cannot reach {}", memory_name(address.space));
  address.offset_bytes = std::clamp(address.offset_bytes, INT64_MIN / 2, INT64_MAX / 2);
  if (in_gm) address = memories.rebase_to_rank(address);
  const ByteAccess word{{address.space, in_gm ? address.buffer : core_.scalar_unit().info().index},
                        {address.offset_bytes, type.bytes()},
                        in_gm ? isa::Role::Atomic : isa::Role::Update};
  try {
    if (!in_gm && address.offset_bytes >= core_.hardware().capacities[index_of(isa::Space::Vec)] &&
        address.offset_bytes < isa::FreeAddresses::kStart)
      throw isa::out_of_bounds("byte {} lies outside UB", address.offset_bytes);
    memories.admit({&word, 1});
    if (address.offset_bytes % type.bytes() != 0) {
      throw isa::Fault(isa::Fault::Kind::Misaligned,
                       fmt::format("it needs an address that is a multiple of {} bytes, but has byte {}", type.bytes(),
                                   address.offset_bytes));
    }
  } catch (const isa::Fault& fault) {
    core_.report(fault, origin);
    return 0;
  }
  const isa::Shared<Event> event = core_.new_event(isa::Pipe::S, origin);
  event->touches = {word};
  core_.note_memory(word.memory);
  const bool orders_all = core_.state().launch.sync == SyncMode::Auto;
  if (orders_all) core_.scalar_unit().drain(origin, true);
  core_.scalar_unit().run(event, resolved_from({}));
  if (orders_all) core_.scalar_unit().drain(origin, true);
  core_.scalar_unit().catch_up();
  std::byte* bytes = memories.known_bytes(word);
  const isa::Scalar old = isa::Scalar::load(isa::unsigned_of_size(type.bytes()), bytes);
  isa::Scalar{old.dtype, update(op, type, old.bits, first, second)}.store(bytes);
  return old.bits;
}

}  // namespace ptosim::sim

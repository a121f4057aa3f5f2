#include "sim/sync/cross_core.hpp"

#include <bit>

#include "sim/engine/core_context.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/engine/scalar_unit.hpp"
#include "sim/sync/flags.hpp"
#include "sim/sync/gm_signals.hpp"

namespace ptosim::sim {

using isa::CoreKind;
using isa::Pipe;

namespace {

// The ids that the library's syncall takes.
constexpr int64_t kAllCubes = 11;
constexpr int64_t kPairArrived = 12;
constexpr int64_t kPairMayLeave = 13;
constexpr int64_t kAllVectors = 14;

std::string flag_name(int64_t id) { return fmt::format("the cross-core flag {}", id); }

}  // namespace

void Credits::close(LaunchState& state) {
  const auto report_leftover = [&](const std::deque<SignalPtr>& sets, int64_t id, std::string_view cause) {
    if (!passed_over.contains(id))
      report_leak(sets, flag_name(id), fmt::format("{}; the count", cause), state.findings);
  };
  for (auto& [key, inbox] : inboxes) {
    std::deque<SignalPtr> left;
    for (const Credit& credit : inbox.pending) {
      inbox.counter.leave(credit);
      left.push_back(credit->front());
    }
    inbox.counter.close(flag_name(key.second), state);
    report_leftover(left, key.second, fmt::format("credits left in block {}: {}", key.first.first, left.size()));
  }
  for (const auto& [key, meeting] : meetings) {
    for (const auto& sender : meeting)
      report_leftover(sender.second, std::get<int64_t>(key), "its other senders set it less often");
  }
}

Credits::CoreId CrossCore::own_id() const { return {core_.block_index(), core_.position()}; }

int64_t CrossCore::cores_of(CoreKind kind) const {
  const bool mixed = core_.block().scalar_units.size() > 1;
  if (!mixed) return kind == core_.kind() ? core_.block_count() : 0;
  return int64_t{core_.block_count()} * (kind == CoreKind::Vector ? 2 : kind == CoreKind::Cube ? 1 : 0);
}

int64_t CrossCore::checked_id(int64_t id, int64_t limit, const OpInstance& origin) {
  if (id < 0 || id >= limit)
    core_.report(isa::out_of_bounds("the event id is {}; expected 0 to {}", id, limit - 1), origin);
  return id & (limit - 1);
}

void CrossCore::arrive(Credits::Meeting& meeting, int64_t senders, std::vector<Credits::CoreId> receivers, Pipe pipe,
                       int64_t id, const OpInstance& origin) {
  const auto signal = isa::make_counted<Signal>();
  core_.announce({.kind = SyncEvent::Kind::Signal, .site = origin.site, .pipe = pipe});
  core_.scalar_unit().signal(pipe, signal, origin);
  meeting[own_id()].push_back(signal);
  if (std::ssize(meeting) < senders) return;
  const bool credits_senders = receivers.empty();
  const auto credit = std::make_shared<std::vector<SignalPtr>>();
  for (auto& [sender, sets] : meeting) {
    if (credits_senders) receivers.push_back(sender);
    credit->push_back(sets.front());
    sets.pop_front();
  }
  std::erase_if(meeting, [](const auto& entry) { return entry.second.empty(); });
  for (const Credits::CoreId& receiver : receivers) credits_.inboxes[{receiver, id}].pending.push_back(credit);
}

void CrossCore::take_credit(int64_t id, std::string awaited, const OpInstance& origin) {
  Credits::Inbox& inbox = credits_.inboxes[{own_id(), id}];
  std::deque<Credit>& pending = inbox.pending;
  if (!core_.scalar_unit().wait_until([&] { return !pending.empty(); }, origin, std::move(awaited)))
    credits_.passed_over.insert(id);
  if (pending.empty()) return;
  const Credit credit = pending.front();
  pending.pop_front();
  inbox.counter.take(core_, Pipe::S, credit, origin);
}

void CrossCore::reserve_for_fifo(std::optional<int> first_id, int rings) {
  const int first = first_id.value_or(std::countr_one(fifo_flag_ids_));
  if (first < kCrossCoreIds) fifo_flag_ids_ |= ((1U << 2 * rings) - 1) << first;
}

void CrossCore::check_apart_from_fifos(int64_t id, const OpInstance& origin) {
  if (!core_.state().launch.strict || (fifo_flag_ids_ >> id % kCrossCoreIds & 1) == 0) return;
  core_.state().findings.add(Finding::at(
      *origin.site, FindingKind::FlagOverflow,
      fmt::format("a FIFO of this core counts on the id {} too, so each may take the other's signals", id)));
}

void CrossCore::refuse(std::string message, const OpInstance& origin) {
  core_.state().findings.add(Finding::at(*origin.site, FindingKind::WrongCore, std::move(message)));
}

void CrossCore::set(Pipe pipe, SyncScope scope, int64_t id, const OpInstance& origin) {
  if (pipe == Pipe::S)
    refuse("a cross-core flag cannot be set from PIPE_S; set it from the pipe whose work it announces", origin);
  post(pipe, scope, id, origin);
}

void CrossCore::post(Pipe pipe, SyncScope scope, int64_t id, const OpInstance& origin) {
  core_.count_instruction(origin);
  if (!core_.check_pipe(pipe, origin)) return;
  if (scope == SyncScope::VectorPair && core_.kind() == CoreKind::Cube)
    return refuse("ffts_mode 1 is for the two vector cores, but this is a cube core", origin);
  if (scope == SyncScope::VectorPair && core_.subblock_count() == 1) {
    refuse(
        "ffts_mode 1 is for the two vector cores of a mixed kernel, but this launch has only vector cores; use mode 0, "
        "or launch the kernel as a mixed one",
        origin);
  }
  id = checked_id(id, kCrossCoreIds, origin);
  if (core_.arch() == isa::Arch::A3) check_apart_from_fifos(id, origin);
  send(pipe, scope, id, origin);
}

void CrossCore::send(Pipe pipe, SyncScope scope, int64_t id, const OpInstance& origin) {
  const int block = core_.block_index();
  const bool on_cube = core_.kind() == CoreKind::Cube;
  const auto meeting = [&](int group) -> Credits::Meeting& { return credits_.meetings[{scope, group, id}]; };
  if (scope == SyncScope::SameKind) {
    arrive(meeting(on_cube ? 0 : 1), cores_of(core_.kind()), {}, pipe, id, origin);
  } else if (scope == SyncScope::VectorPair) {
    arrive(meeting(core_.subblock_count() == 2 ? block : block / 2), 2, {}, pipe, id, origin);
  } else if (on_cube) {
    arrive(meeting(-1), 1, {{block, 1}, {block, 2}}, pipe, id, origin);
  } else {
    arrive(meeting(block), 2, {{block, 0}}, pipe, id, origin);
  }
}

void CrossCore::wait(int64_t id, const OpInstance& origin) {
  core_.count_instruction(origin);
  id = checked_id(id, kCrossCoreIds, origin);
  take_credit(id, flag_name(id) + ", which not all of its senders set", origin);
}

CountedChannel& CrossCore::intra_block_channel(bool setting, int64_t id, const OpInstance& origin) {
  const bool on_cube = core_.kind() == CoreKind::Cube;
  id = checked_id(id, 2 * kCrossCoreIds, origin);
  const int vector_core = on_cube ? static_cast<int>(id / kCrossCoreIds) : core_.subblock_index();
  const bool to_cube = setting != on_cube;
  const std::string name = fmt::format("the intra-block flag {} {} vector core {}", id % kCrossCoreIds,
                                       to_cube ? "from" : "to", vector_core);
  return channels_
      .try_emplace({to_cube, vector_core, id % kCrossCoreIds}, name,
                   "set it once for each wait; the cube core adds 16 to the id for vector core 1")
      .first->second;
}

void CrossCore::set_intra_block(Pipe pipe, int64_t id, const OpInstance& origin) {
  if (core_.arch() == isa::Arch::A3) return set(pipe, SyncScope::CubeAndPair, id, origin);
  core_.count_instruction(origin);
  if (!core_.check_pipe(pipe, origin)) return;
  check_apart_from_fifos(id & (2 * kCrossCoreIds - 1), origin);
  intra_block_channel(true, id, origin).set(core_, pipe, origin);
}

void CrossCore::wait_intra_block(Pipe pipe, int64_t id, const OpInstance& origin) {
  if (core_.arch() == isa::Arch::A3) return wait(id, origin);
  core_.count_instruction(origin);
  if (!core_.check_pipe(pipe, origin)) return;
  intra_block_channel(false, id, origin).wait(core_, pipe, origin);
}

void CrossCore::sync_all(isa::EnumSet<CoreKind> kinds, const OpInstance& origin) {
  core_.count_instruction(origin);
  core_.scalar_unit().drain(origin);
  if (!kinds.contains(core_.kind())) return;
  int64_t cores = 0;
  for (const CoreKind kind : kinds.members()) cores += cores_of(kind);
  const std::string awaited = fmt::format("all {} cores of this syncall", cores);
  const bool on_cube = core_.kind() == CoreKind::Cube;
  const auto meet_own_kind = [&] {
    send(Pipe::S, SyncScope::SameKind, on_cube ? kAllCubes : kAllVectors, origin);
    take_credit(on_cube ? kAllCubes : kAllVectors, awaited, origin);
  };
  if (cores == cores_of(core_.kind())) return meet_own_kind();
  // On A5 the cube core meets its vector cores with intra-block flags, whose ids are separate from those of sync.set.
  const int64_t apart = core_.arch() == isa::Arch::A5 ? kCrossCoreIds : 0;
  if (on_cube) {
    take_credit(kPairArrived + apart, awaited, origin);
    meet_own_kind();
    send(Pipe::S, SyncScope::CubeAndPair, kPairMayLeave + apart, origin);
  } else {
    send(Pipe::S, SyncScope::CubeAndPair, kPairArrived + apart, origin);
    take_credit(kPairMayLeave + apart, awaited, origin);
  }
}

void CrossCore::sync_all(isa::EnumSet<CoreKind> kinds, isa::Pointer counter, int64_t participants,
                         const OpInstance& origin) {
  core_.count_instruction(origin);
  core_.scalar_unit().drain(origin);
  if (!kinds.contains(core_.kind())) return;
  if (participants < 0) throw isa::invalid("used_cores is {}", participants);
  if (participants == 0) {
    for (const CoreKind kind : kinds.members()) participants += cores_of(kind);
  }
  core_.announce_fence(origin);
  signals_.meet(counter, participants, origin);
}

}  // namespace ptosim::sim

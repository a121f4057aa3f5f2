#include "sim/cross_core.hpp"

#include "sim/core.hpp"
#include "sim/scheduler.hpp"

namespace ptosim::sim {

using isa::CoreKind;
using isa::Pipe;

Credits::CoreId CrossCore::own_id() const { return {core_.block_index(), core_.position_}; }

int64_t CrossCore::cores_of(CoreKind kind) const {
  const bool mixed = core_.block_.issuers.size() > 1;
  if (!mixed) return kind == core_.kind() ? core_.block_count() : 0;
  return int64_t{core_.block_count()} * (kind == CoreKind::Vector ? 2 : kind == CoreKind::Cube ? 1 : 0);
}

int64_t CrossCore::checked_id(int64_t id, int64_t limit, const Origin& origin) {
  if (id < 0 || id >= limit)
    core_.report(isa::out_of_bounds("the event id is {}; expected 0 to {}", id, limit - 1), origin);
  return id & (limit - 1);
}

void CrossCore::arrive(Credits::Meeting& meeting, int64_t senders, std::vector<Credits::CoreId> receivers, Pipe pipe,
                       int64_t id, const Origin& origin) {
  const auto signal = std::make_shared<Signal>();
  core_.issuer_.signal(pipe, signal, origin);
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
  for (const Credits::CoreId& receiver : receivers) core_.state_.credits.pending[{receiver, id}].push_back(credit);
}

void CrossCore::take_credit(int64_t id, std::string awaited, const Origin& origin) {
  std::deque<Credits::Credit>& pending = core_.state_.credits.pending[{own_id(), id}];
  core_.issuer_.wait_until([&] { return !pending.empty(); }, origin, std::move(awaited));
  if (pending.empty()) return;  // A rehearsal waits for nothing.
  const Credits::Credit credit = pending.front();
  pending.pop_front();
  for (const SignalPtr& signal : *credit) core_.issuer_.wait(Pipe::S, signal, origin, signal != credit->front());
}

void CrossCore::set(Pipe pipe, SyncScope scope, int64_t id, const Origin& origin) {
  core_.count_instruction(origin);
  if (!check_pipe(core_.issuer_, pipe, origin, core_.state_.findings)) return;
  id = checked_id(id, kCrossCoreIds, origin);
  const int block = core_.block_index();
  const bool on_cube = core_.kind() == CoreKind::Cube;
  const auto meeting = [&](int group) -> Credits::Meeting& {
    return core_.state_.credits.meetings[{scope, group, id}];
  };
  if (scope == SyncScope::SameKind) {
    arrive(meeting(on_cube ? 0 : 1), cores_of(core_.kind()), {}, pipe, id, origin);
  } else if (scope == SyncScope::VectorPair) {
    if (on_cube) throw isa::invalid("ffts_mode 1 is for the two vector cores, but this is a cube core");
    arrive(meeting(core_.subblock_count() == 2 ? block : block / 2), 2, {}, pipe, id, origin);
  } else if (on_cube) {
    arrive(meeting(-1), 1, {{block, 1}, {block, 2}}, pipe, id, origin);
  } else {
    arrive(meeting(block), 2, {{block, 0}}, pipe, id, origin);
  }
}

void CrossCore::wait(int64_t id, const Origin& origin) {
  core_.count_instruction(origin);
  id = checked_id(id, kCrossCoreIds, origin);
  take_credit(id, fmt::format("the cross-core flag {}, which not all of its senders set", id), origin);
}

Channel& CrossCore::intra_block_channel(bool setting, int64_t id, const Origin& origin) {
  const bool on_cube = core_.kind() == CoreKind::Cube;
  id = checked_id(id, 2 * kCrossCoreIds, origin);
  const int vector_core = on_cube ? static_cast<int>(id / kCrossCoreIds) : core_.subblock_index();
  const bool to_cube = setting != on_cube;
  const std::string name = fmt::format("the intra-block flag {} {} vector core {}", id % kCrossCoreIds,
                                       to_cube ? "from" : "to", vector_core);
  return core_.block_.intra_block_channels
      .try_emplace({to_cube, vector_core, id % kCrossCoreIds}, name,
                   "set it once for each wait; the cube core adds 16 to the id for vector core 1", true)
      .first->second;
}

void CrossCore::set_intra_block(Pipe pipe, int64_t id, const Origin& origin) {
  if (core_.arch() == isa::Arch::A3) return set(pipe, SyncScope::CubeAndPair, id, origin);
  core_.count_instruction(origin);
  if (!check_pipe(core_.issuer_, pipe, origin, core_.state_.findings)) return;
  core_.issuer_.signal(pipe, intra_block_channel(true, id, origin).next_set(), origin);
}

void CrossCore::wait_intra_block(Pipe pipe, int64_t id, const Origin& origin) {
  if (core_.arch() == isa::Arch::A3) return wait(id, origin);
  core_.count_instruction(origin);
  if (!check_pipe(core_.issuer_, pipe, origin, core_.state_.findings)) return;
  core_.issuer_.wait(pipe, intra_block_channel(false, id, origin).next_wait(), origin);
}

void CrossCore::sync_all(isa::EnumSet<CoreKind> kinds, std::optional<int64_t> participants, const Origin& origin) {
  core_.barrier_all(origin);
  if (!kinds.contains(core_.kind())) return;
  // Each set of kinds has a counter of its own, past the ids that a kernel can name.
  int64_t id = kCrossCoreIds;
  int64_t cores = 0;
  for (const CoreKind kind : kinds.members()) {
    id += int64_t{1} << index_of(kind);
    cores += cores_of(kind);
  }
  const int64_t senders = participants.value_or(0) > 0 ? participants.value_or(0) : cores;
  arrive(core_.state_.credits.meetings[{SyncScope::SameKind, 0, id}], senders, {}, Pipe::S, id, origin);
  take_credit(id, fmt::format("all {} cores of this syncall", senders), origin);
}

}  // namespace ptosim::sim

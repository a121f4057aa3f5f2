// Flags between cores: the counters behind sync.set and sync.wait, A5's one-to-one flags, and syncall.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <tuple>

#include "isa/types/operand.hpp"
#include "sim/sync/counter.hpp"

namespace ptosim::sim {

class GmSignals;

/// The cores that a syncall may be for, as both front ends number them.
inline constexpr std::array<isa::EnumSet<isa::CoreKind>, 3> kMeetingKinds{
    {{isa::CoreKind::Vector}, {isa::CoreKind::Cube}, {isa::CoreKind::Cube, isa::CoreKind::Vector}}};

inline constexpr int kCrossCoreIds = 16;

/// Who must set before anyone gets a credit, and who then gets one.
enum class SyncScope : uint8_t {
  SameKind,     // Every core of the sender's kind in the launch, both ways.
  VectorPair,   // The two vector cores of a cluster, both ways.
  CubeAndPair,  // The cube core alone credits both vector cores, and those together credit it.
};

/// One device's counters. A core is known by its block and its position there, so one that has yet to start counts.
struct Credits {
  using CoreId = std::pair<int, std::size_t>;
  struct Inbox {
    std::deque<Credit> pending;
    Counter counter;
  };
  /// The sets that have made no credit yet.
  using Meeting = std::map<CoreId, std::deque<SignalPtr>>;

  std::map<std::tuple<SyncScope, int, int64_t>, Meeting> meetings;  // By scope, group and id.
  std::map<std::pair<CoreId, int64_t>, Inbox> inboxes;
  std::set<int64_t> passed_over;  // The ids of the waits that went on without a credit, whose sets are then no leak.

  /// Once every block has ended: reports the sets that no wait took.
  void close(LaunchState& state);
};

/// By direction (true if towards the cube core), vector core and id.
using IntraBlockChannels = std::map<std::tuple<bool, int, int64_t>, CountedChannel>;

/// One core's side of all that.
class CrossCore {
 public:
  CrossCore(CoreContext& core, Credits& credits, IntraBlockChannels& channels, GmSignals& signals)
      : core_(core), credits_(credits), channels_(channels), signals_(signals) {}

  void set(isa::Pipe pipe, SyncScope scope, int64_t id, const OpInstance& origin);
  /// The same message, however it is sent. The scalar unit may store it to the address of the cross-core unit.
  void post(isa::Pipe pipe, SyncScope scope, int64_t id, const OpInstance& origin);
  /// Stops the scalar unit until it has a credit.
  void wait(int64_t id, const OpInstance& origin);
  void set_intra_block(isa::Pipe pipe, int64_t id, const OpInstance& origin);
  void wait_intra_block(isa::Pipe pipe, int64_t id, const OpInstance& origin);
  /// Finishes this core's pipes and, if it is of one of these kinds, meets all such cores.
  void sync_all(isa::EnumSet<isa::CoreKind> kinds, const OpInstance& origin);
  /// The same by counting in GM, up to `participants` unless that is zero.
  void sync_all(isa::EnumSet<isa::CoreKind> kinds, isa::Pointer counter, int64_t participants,
                const OpInstance& origin);

  /// Notes the ids that a FIFO takes: two for each ring, from `first_id` or else from the first that is free.
  void reserve_for_fifo(std::optional<int> first_id, int rings);

 private:
  Credits::CoreId own_id() const;
  int64_t cores_of(isa::CoreKind kind) const;
  int64_t checked_id(int64_t id, int64_t limit, const OpInstance& origin);
  /// Credits `receivers`, or else the senders, once this many have arrived.
  void arrive(Credits::Meeting& meeting, int64_t senders, std::vector<Credits::CoreId> receivers, isa::Pipe pipe,
              int64_t id, const OpInstance& origin);
  void take_credit(int64_t id, std::string awaited, const OpInstance& origin);
  void send(isa::Pipe pipe, SyncScope scope, int64_t id, const OpInstance& origin);
  void check_apart_from_fifos(int64_t id, const OpInstance& origin);
  void refuse(std::string message, const OpInstance& origin);
  CountedChannel& intra_block_channel(bool setting, int64_t id, const OpInstance& origin);

  CoreContext& core_;
  Credits& credits_;
  IntraBlockChannels& channels_;
  GmSignals& signals_;
  uint32_t fifo_flag_ids_ = 0;  // A bit for each id that a FIFO of this core takes.
};

}  // namespace ptosim::sim

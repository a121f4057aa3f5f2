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

/// The kinds of core that a syncall may be for, in the order in which both front ends number them.
inline constexpr std::array<isa::EnumSet<isa::CoreKind>, 3> kMeetingKinds{
    {{isa::CoreKind::Vector}, {isa::CoreKind::Cube}, {isa::CoreKind::Cube, isa::CoreKind::Vector}}};

inline constexpr int kCrossCoreIds = 16;

/// The mode of a cross-core set: which cores must all set the flag to make a credit, and which cores then get it.
enum class SyncScope : uint8_t {
  SameKind,     // Every core of the sender's kind in the launch sets it, and each gets a credit.
  VectorPair,   // The two vector cores of a cluster set it, and both get a credit.
  CubeAndPair,  // A set by the cube core credits both vector cores, and sets by both vector cores credit it.
};

/// The state of the cross-core flags of one device.
struct Credits {
  /// A block, and a position among its cores. A core whose block has not started yet can thus get credits too.
  using CoreId = std::pair<int, std::size_t>;
  /// The credits of one flag that have been sent to one core.
  struct Inbox {
    std::deque<Credit> pending;
    CreditCounter counter;
  };
  /// The sets of one flag that still lack those of other senders to make a credit, by sender.
  using Meeting = std::map<CoreId, std::deque<SignalPtr>>;

  std::map<std::tuple<SyncScope, int, int64_t>, Meeting> meetings;  // By scope, group and id.
  std::map<std::pair<CoreId, int64_t>, Inbox> inboxes;
  std::set<int64_t> passed_over;  // The ids of the waits that went on without a credit, whose sets are then no leak.

  /// Reports the sets that no wait took. Call it once every block has ended.
  void close(LaunchState& state);
};

/// A5's one-to-one flags inside a block, by direction (true if towards the cube core), vector core and id.
using IntraBlockChannels = std::map<std::tuple<bool, int, int64_t>, CountedChannel>;

/// Issues one core's cross-core sets, waits and syncalls during one block.
class CrossCore {
 public:
  CrossCore(CoreContext& core, Credits& credits, IntraBlockChannels& channels, GmSignals& signals)
      : core_(core), credits_(credits), channels_(channels), signals_(signals) {}

  void set(isa::Pipe pipe, SyncScope scope, int64_t id, const OpInstance& origin);
  /// Sets a flag like set(), but from any pipe, as the scalar unit may store the message to the cross-core unit's
  /// address.
  void post(isa::Pipe pipe, SyncScope scope, int64_t id, const OpInstance& origin);
  /// Stops the scalar unit until it has a credit.
  void wait(int64_t id, const OpInstance& origin);
  void set_intra_block(isa::Pipe pipe, int64_t id, const OpInstance& origin);
  void wait_intra_block(isa::Pipe pipe, int64_t id, const OpInstance& origin);
  /// Finishes this core's pipes and, if the core is of one of these kinds, waits until all such cores have arrived.
  void sync_all(isa::EnumSet<isa::CoreKind> kinds, const OpInstance& origin);
  /// A syncall that counts arrivals in a word of GM. It waits for `participants` cores or, if that is zero, for all
  /// cores of these kinds.
  void sync_all(isa::EnumSet<isa::CoreKind> kinds, isa::Pointer counter, int64_t participants,
                const OpInstance& origin);

  /// Notes the ids that a FIFO takes: two for each ring, from `first_id` or else from the first that is free.
  void reserve_for_fifo(std::optional<int> first_id, int rings);

 private:
  Credits::CoreId own_id() const;
  int64_t cores_of(isa::CoreKind kind) const;
  /// Reports an id that is out of range, and returns its low bits. `limit` is a power of two.
  int64_t checked_id(int64_t id, int64_t limit, const OpInstance& origin);
  /// Adds this core's set to a meeting. Once `senders` cores have arrived, it gives a credit to each of `receivers` or,
  /// if that is empty, to each sender.
  void arrive(Credits::Meeting& meeting, int64_t senders, std::vector<Credits::CoreId> receivers, isa::Pipe pipe,
              int64_t id, const OpInstance& origin);
  void take_credit(int64_t id, std::string awaited, const OpInstance& origin);
  void send(isa::Pipe pipe, SyncScope scope, int64_t id, const OpInstance& origin);
  /// In a strict check, reports an id that a FIFO of this core uses too.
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

#pragma once

#include <map>
#include <set>
#include <vector>

#include "sim/api/missing_sync.hpp"
#include "sim/api/observer.hpp"
#include "sim/api/trial_options.hpp"
#include "sim/check/pipe_rules.hpp"

namespace ptosim::sim {

/// The first time that two places in the source raced, and how often they did.
struct Race {
  struct Side {
    EventPtr event;
    ByteAccess touch;
  };

  Side first;  // On one core, the earlier in program order.
  Side second;
  isa::ByteRange bytes;
  int64_t count = 0;
  std::optional<OrderingRule> doubtful_rule;  // If it is a warning, or only a strict check reports it.
  bool lacks_only_a_fence = false;
  bool has_unlisted_neighbours = false;  // The op of the second side races with more ops than have a Race.
  /// Between two cores, there is one only if a signal joins them but is not ordered with the access on one of them.
  std::optional<MissingSync> missing;
};

/// Finds conflicting operations that no chain of synchronisation orders. The verdict holds for every interleaving
/// of the run's control path.
class RaceChecker final : public Observer {
 public:
  RaceChecker(isa::Arch arch, Strictness strictness, EventArchive* archive = nullptr,
              RacePairs pairs = RacePairs::Latest)
      : arch_(arch), strictness_(strictness), pairs_(pairs), log_(archive) {}

  void on_event(const EventPtr& event, const Clock& before) override;
  void on_sync_event(const SyncEvent& sync_event) override;

  std::size_t race_count() const { return races_.size(); }
  /// Call it once the run has ended.
  std::vector<Race> races() const;
  const RuleCounts& passed_by_rule() const { return passed_by_rule_; }
  AccessLog& log() { return log_; }

 private:
  /// One core's dealings with others, each in program order.
  struct Dealings {
    std::vector<SyncEvent> fences;
    std::vector<SyncEvent> signals;
    std::vector<SyncEvent> receipts;
  };

  using Key = std::tuple<const SourceOp*, const SourceOp*, isa::Pipe, isa::Pipe>;

  /// What the conflicts of one event have in common.
  struct Subject {
    const EventPtr& event;
    const Clock& before;
    const Chain& chain;
    int idle_steps = 0;  // Conflicts so far that gave no new race, and after which it went on to earlier ops.
  };
  struct Listed {
    Race race;
    int64_t latest_event = 0;  // That it has counted.
  };

  const Chain& chain_of(const Event& event, const Clock& before);
  /// Returns whether to go on to the earlier ops with the same touch.
  bool judge(const Conflict& conflict, Subject& subject);
  /// Returns whether the pair of sites is new.
  bool record(const Conflict& conflict, const Subject& subject, std::optional<OrderingRule> rule);
  /// Whether a new pair of sites gets a race of its own.
  bool has_room_for(const SourceOp* earlier, const SourceOp* later);
  Key key_of(const Actor& earlier, const Event& later) const;
  bool is_fenced(const Actor& write, const Clock& before) const;
  /// The signal of the event's core that was issued after it and has reached `before`, but without it.
  std::optional<MissingSync> overtaking_signal(const Event& event, const Clock& before, bool needs_fence) const;
  /// The wait of the second's core that follows the first, but holds another pipe.
  std::optional<MissingSync> bypassed_wait(const Event& first, const Event& second) const;

  isa::Arch arch_;
  Strictness strictness_;
  RacePairs pairs_;
  AccessLog log_;
  std::vector<VectorChains> chains_;  // By core.
  int64_t events_ = 0;
  std::vector<Listed> races_;
  std::map<Key, std::size_t> race_of_sites_;
  std::map<const SourceOp*, int> races_of_site_;
  std::set<const SourceOp*> crowded_;  // Those with a race that has found no room.
  std::map<int, Dealings> dealings_;
  RuleCounts passed_by_rule_{};
};

}  // namespace ptosim::sim

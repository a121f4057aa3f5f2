// The detection of races.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "sim/api/missing_sync.hpp"
#include "sim/api/observer.hpp"
#include "sim/api/trial_options.hpp"
#include "sim/check/pipe_rules.hpp"
#include "sim/check/vector_sources.hpp"

namespace ptosim::sim {

/// A race between two sites: its first occurrence, and the number of occurrences.
struct Race {
  /// One of the two accesses that race.
  struct Side {
    EventPtr event;
    ByteAccess touch;
  };

  Side first;  // On one core, the earlier in program order.
  Side second;
  isa::ByteRange bytes;
  int64_t count = 0;
  std::optional<OrderingRule> doubtful_rule;  // The rule that makes it a warning, or a finding of strict checks only.
  bool lacks_only_a_fence = false;
  bool has_unlisted_neighbours = false;  // The op of the second side races with more ops than have a Race.
  /// The synchronisation that would remove the race. Between two cores, it is known only if a signal joins the cores
  /// but, on one of them, is not ordered with the access.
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
  /// Returns the races, each with the synchronisation that it lacks. Call it once the run has ended.
  std::vector<Race> races() const;
  const RuleCounts& passed_by_rule() const { return passed_by_rule_; }
  AccessLog& log() { return log_; }

 private:
  /// One core's fences, signals to other cores and waits for other cores, each in program order.
  struct CrossCoreEvents {
    std::vector<SyncEvent> fences;
    std::vector<SyncEvent> signals;
    std::vector<SyncEvent> receipts;
  };

  /// The identity of a race: its two sites and, under Strictness::AnyShape, their pipes.
  using Key = std::tuple<const SourceOp*, const SourceOp*, isa::Pipe, isa::Pipe>;

  /// The event that is being checked, with the state that all its conflicts share.
  struct Subject {
    const EventPtr& event;
    const Clock& before;
    const Chain& chain;
    const Chain& sources;
    int idle_steps = 0;  // The conflicts that gave no new race, and after which the search went on to earlier ops.
  };
  /// A race that will be reported.
  struct Listed {
    Race race;
    int64_t latest_event = 0;  // The number of the latest event in `race.count`, so that no event counts twice.
  };

  const Chain& chain_of(const Event& event, const Clock& before);
  const Chain& sources_of(const Event& event, const Clock& before);
  /// Records a conflict if it is a race. Returns whether to go on to the earlier ops with the same touch.
  bool judge(const Conflict& conflict, Subject& subject);
  /// Adds a race, or counts a repeat of one. Returns whether it added one.
  bool record(const Conflict& conflict, const Subject& subject, std::optional<OrderingRule> rule);
  /// Whether a new pair of sites gets a race of its own.
  bool has_room_for(const SourceOp* earlier, const SourceOp* later);
  Key key_of(const EventSummary& earlier, const Event& later) const;
  /// Returns whether `before` covers a fence on the writer's device that follows the write.
  bool is_fenced(const EventSummary& write, const Clock& before) const;
  /// Looks for a signal that the event's core issued after the event, and that `before` covers although the event is
  /// not ordered before it. Returns the missing order from the event to that signal.
  std::optional<MissingSync> overtaking_signal(const Event& event, const Clock& before, bool needs_fence) const;
  /// Looks for a wait on the core of `second` that follows `first`, but holds another pipe than that of `second`.
  /// Returns the missing order from that wait to `second`.
  std::optional<MissingSync> bypassed_wait(const Event& first, const Event& second) const;

  isa::Arch arch_;
  Strictness strictness_;
  RacePairs pairs_;
  AccessLog log_;
  std::vector<VectorChains> chains_;    // By core.
  std::vector<VectorSources> sources_;  // By core.
  int64_t events_ = 0;
  std::vector<Listed> races_;
  std::map<Key, std::size_t> race_of_sites_;
  std::map<const SourceOp*, int> races_of_site_;
  std::set<const SourceOp*> crowded_;  // The sites with a race that has_room_for() kept off the list.
  std::map<int, CrossCoreEvents> cross_core_events_;
  RuleCounts passed_by_rule_{};
};

}  // namespace ptosim::sim

// The check of the scalar unit's data cache, which writes back whole lines and is coherent with neither transfers nor
// other cores.
#pragma once

#include <map>

#include "sim/api/finding.hpp"
#include "sim/api/observer.hpp"
#include "sim/check/access_log.hpp"
#include "sim/memory/memories.hpp"

namespace ptosim::sim {

/// Finds scalar accesses to GM that may see or restore old bytes. The values themselves are never stale in ptosim.
class CacheChecker final : public Observer {
 public:
  static constexpr int64_t kLineBytes = isa::kCacheLineBytes;

  /// `log` holds the events before the one that is being observed.
  CacheChecker(AccessLog& log, const Memories& memories, FindingLog& findings)
      : log_(log), memories_(memories), findings_(findings) {}

  void on_event(const EventPtr& event, const Clock& before) override;
  void on_sync_event(const SyncEvent& sync_event) override;

 private:
  using LineId = int64_t;  // A cache line, as its gm_address() divided by the size of a line.

  /// One op's stores to a line on one core, between two flushes. The entries of one line are sorted by their latest
  /// stores.
  struct WriteBack {
    EventSummary latest_store() const { return {site, core, {core->index, track_of(isa::Pipe::S), store_count}}; }
    Epoch flush() const { return {core->index, Track::ScalarUnit, flush_count}; }

    LineId line;
    uint64_t bytes;  // A bit for each byte of the line that was stored to.
    const SourceOp* site;
    const CoreInfo* core;
    uint32_t store_count;
    uint32_t flush_count;  // The count of the flush's epoch, or zero until the line is flushed.
  };
  /// A line that is in a core's cache, or that the core has dropped.
  struct Copy {
    LineId line;
    /// What had finished when the line was filled. `own_counts` has that for the core itself, and `clock` is the index
    /// in Cache::clocks of a clock that has it for the other cores.
    Clock::Counts own_counts;
    uint64_t clock : 61;
    uint64_t is_held : 1;
    uint64_t may_be_older : 1;  // Nothing in this launch had dropped the line, so the copy may predate the launch.
    uint64_t is_dirty : 1;
  };
  /// What is known about the data cache of one core.
  struct Cache {
    explicit Cache(RowBudget& budget) : copies(budget) {}

    /// Returns the entry of a line, and adds it if it is new.
    Copy& copy_of(LineId line);

    SortedRows<Copy> copies;
    std::vector<Clock> clocks;
    bool all_dropped = false;
  };

  /// Checks an access that goes through the data cache, and updates the cache's state.
  void check_scalar(const Event& event, const Clock& before, LineId line);
  void add_store(const Event& event, LineId line, uint64_t bytes);
  /// Checks an access that bypasses the data cache against the stores that may still be in a cache.
  void check_direct(const Event& event, const ByteAccess& touch, const Clock& before);
  /// Returns whether the stores may still be in their core's cache, and reports it if that matters to the event.
  bool check_flushed(const WriteBack& stores, const Event& event, const ByteAccess& touch, const Clock& before);
  /// Reports the event if its core's copy of the line may have been filled before a write reached GM, at `arrival`.
  void check_copy(const Copy& copy, const EventSummary& writer, const Epoch& arrival, const Event& event);
  void flush(LineId line, const Epoch& epoch);
  /// Reports the lines that are dirty at the exit of an entry that a runtime calls, as nothing flushes them after it.
  void report_dirty_lines(Cache& cache, const SyncEvent& exit);
  /// Adds a stale-cache finding. `loses_a_write` makes it an error, and means that one core's write-back can undo
  /// another's write, whatever the caches held at first.
  void report(const Event& event, const EventSummary& other, bool loses_a_write, std::string message,
              const SourceOp& fix_at, std::string_view fix);
  std::string name_of(LineId line) const;
  Cache& cache_of(int core) { return caches_.try_emplace(core, budget_).first->second; }
  void keep_to_budget();

  AccessLog& log_;
  const Memories& memories_;
  FindingLog& findings_;
  RowBudget budget_;
  std::map<int, Cache> caches_;
  SortedRows<WriteBack> write_backs_{budget_};
};

}  // namespace ptosim::sim

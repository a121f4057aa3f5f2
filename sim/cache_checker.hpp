// The scalar unit's data cache, which writes back whole lines and is coherent with neither transfers nor other cores.
#pragma once

#include <map>
#include <set>

#include "sim/access_log.hpp"
#include "sim/finding.hpp"
#include "sim/memories.hpp"

namespace ptosim::sim {

/// Finds scalar accesses to GM that may see or restore old bytes. The values themselves are never stale in ptosim.
class CacheChecker final : public Observer {
 public:
  static constexpr int64_t kLineBytes = 64;

  /// `log` holds the events before the one that is being observed.
  CacheChecker(AccessLog& log, const Memories& memories, FindingLog& findings)
      : log_(log), memories_(memories), findings_(findings) {}

  void on_event(const EventPtr& event, const Clock& before) override;
  void on_milestone(const Milestone& milestone) override;

 private:
  using LineId = std::pair<int, int64_t>;  // A buffer, and a number within it.

  /// A core's stores to a line between two flushes.
  struct WriteBack {
    Actor latest_store;
    uint64_t bytes = 0;  // A bit for each.
    std::optional<Mark> flush;
  };
  /// A line in a core's cache.
  struct Copy {
    Clock filled_after;
    bool may_be_older = false;  // Nothing in this launch had dropped the line.
    bool is_dirty = false;
  };
  struct Cache {
    std::map<LineId, Copy> copies;
    std::set<LineId> dropped;
    bool all_dropped = false;
  };

  void check_scalar(const EventPtr& event, const Clock& before, LineId line);
  void check_direct(const Event& event, const Touch& touch, const Clock& before);
  /// Returns whether the stores may still be in their core's cache, and reports it if that matters to the event.
  bool check_flushed(const WriteBack& stores, const Event& event, const Touch& touch, const Clock& before, LineId line);
  void check_copy(const Copy& copy, const Actor& writer, const Mark& arrival, const Event& event, LineId line);
  void flush(int core, LineId line, const Mark& mark);
  void warn(const Event& event, const Actor& other, std::string message, const Site& fix_at, std::string_view fix);
  std::string name_of(LineId line) const;

  AccessLog& log_;
  const Memories& memories_;
  FindingLog& findings_;
  std::map<int, Cache> caches_;
  std::map<LineId, std::vector<WriteBack>> write_backs_;
};

}  // namespace ptosim::sim

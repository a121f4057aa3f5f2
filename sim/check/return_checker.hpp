// The check for work that is unfinished when a kernel returns.
#pragma once

#include <map>

#include "sim/api/event.hpp"
#include "sim/api/finding.hpp"
#include "sim/api/observer.hpp"

namespace ptosim::sim {

/// Finds the work that may still be running at the return of an entry that a runtime calls. The runtime takes the
/// return for completion, and starts the tasks that depend on the kernel.
class ReturnChecker final : public Observer {
 public:
  explicit ReturnChecker(FindingLog& findings) : findings_(findings) {}

  void on_event(const EventPtr& event, const Clock& before) override;
  void on_sync_event(const SyncEvent& sync_event) override;

 private:
  /// The latest event of one track, and the clock with which it started.
  struct Last {
    EventPtr event;
    Clock before;
  };

  FindingLog& findings_;
  std::map<int, std::array<Last, kTrackCount>> last_;  // By core and track, in the running block.
};

}  // namespace ptosim::sim

// A runtime that calls an entry takes its return for completion, and starts the tasks that depend on it.
#pragma once

#include <map>

#include "sim/api/event.hpp"
#include "sim/api/finding.hpp"
#include "sim/api/observer.hpp"

namespace ptosim::sim {

/// Finds the work that may still be running when such an entry returns.
class ReturnChecker final : public Observer {
 public:
  explicit ReturnChecker(FindingLog& findings) : findings_(findings) {}

  void on_event(const EventPtr& event, const Clock& before) override;
  void on_sync_event(const SyncEvent& sync_event) override;

 private:
  struct Last {
    EventPtr event;
    Clock before;
  };

  FindingLog& findings_;
  std::map<int, std::array<Last, kTrackCount>> last_;  // By core and track, in the running block.
};

}  // namespace ptosim::sim

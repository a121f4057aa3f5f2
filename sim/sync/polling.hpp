// The order between a write of GM and a loop on another core that polls for it.
#pragma once

#include "sim/api/event.hpp"

namespace ptosim::sim {

class AccessLog;
class CoreContext;

/// One core's side of polling. A poll is ordered after the writes that it has seen.
class Polling {
 public:
  /// `writes` holds the writes to the launch's signal buffers, from all cores.
  Polling(CoreContext& core, AccessLog& writes) : core_(core), writes_(writes) {}

  /// Lets the polls of other cores see a write, if it goes to a signal buffer.
  void show_to_polls(const isa::Shared<Event>& write);
  /// Makes the scalar unit wait for the finished writes of the bytes that it polls.
  void follow_writers(const Event& poll);
  /// Lets the other cores run if a flush of the data cache has just made a signal visible.
  void after_flush();

 private:
  CoreContext& core_;
  AccessLog& writes_;
  bool has_cached_signal_ = false;
};

}  // namespace ptosim::sim

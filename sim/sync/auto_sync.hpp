// Automatic synchronisation, for kernels that have no flags yet.
#pragma once

#include <array>

#include "sim/check/pipe_rules.hpp"
#include "sim/engine/scalar_unit.hpp"

namespace ptosim::sim {

/// Orders one core's pipes by their data dependencies, as the compiler's pass would. It knows the real addresses and
/// has no limit on event ids, so it never orders more than that pass must.
class AutoSync {
 public:
  AutoSync(isa::Arch arch, Strictness strictness, ScalarUnit& scalar_unit)
      : arch_(arch), strictness_(strictness), scalar_unit_(scalar_unit) {}

  /// Issues the waits and the barrier that an event needs. Call it before the event is issued.
  void order_before(const Event& event);
  /// Makes later events that conflict with this one wait for all the work that has been issued to its pipe so far.
  void publish(const isa::Shared<Event>& event);

 private:
  /// The range that spans all that one pipe has touched of one buffer in one role, and the latest event to touch it.
  struct Extent {
    isa::ByteRange bytes{INT64_MAX, INT64_MIN};
    EventPtr latest;
  };

  /// Replaces the log's touches of GM with the extents, so that its memory does not grow with the block. That can order
  /// a later op after more than it needs.
  void summarise_gm();

  isa::Arch arch_;
  Strictness strictness_;
  ScalarUnit& scalar_unit_;
  AccessLog log_;
  std::map<std::tuple<int, isa::Pipe, isa::Role>, Extent> extents_;
  int64_t latest_published_ = 0;
  /// By waiting pipe and by source pipe: the events issued up to here are already ordered.
  std::array<std::array<int64_t, isa::kPipeCount>, isa::kPipeCount> ordered_{};
};

}  // namespace ptosim::sim

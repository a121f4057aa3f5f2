// What sees the data of a run, as an Observer sees its order.
#pragma once

#include "sim/api/event.hpp"

namespace ptosim::sim {

/// An op as it computes. Only some bytes of an indexed access exist, so its view must not be read.
struct Effect {
  const Event& event;
  const isa::Operation& operation;
  const isa::Call& call;

  const SourceOp& site() const { return *event.origin.site; }
  const isa::View& view(const isa::Access& access) const { return call.views[access.operand]; }
  /// Of one of the operation's own accesses.
  MemoryId memory(const isa::Access& access) const { return event.memories[&access - operation.accesses.data()]; }

  /// The accesses whose values the op uses, and those that hold its results. Scratch is neither.
  std::vector<const isa::Access*> sources() const;
  std::vector<const isa::Access*> results() const;
  /// The bytes that an access does touch. Those of an indexed one are known once the op has run.
  isa::StridedRanges ranges(const isa::Access& access) const;
};

/// A probe may change an op's results, and may stop the launch by throwing an Error.
class Probe {
 public:
  virtual ~Probe() = default;

  /// A launch may start again. What the probe has seen until then no longer holds.
  virtual void start() {}
  virtual void before(const Effect& /*effect*/) {}
  virtual void after(const Effect& /*effect*/) {}
};

}  // namespace ptosim::sim

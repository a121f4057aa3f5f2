// The hooks through which a probe sees the data of a run, as an Observer sees its order.
#pragma once

#include "sim/api/event.hpp"

namespace ptosim::sim {

/// What a probe sees of an op that is computing: its event, its accesses and the views of its operands. Only some bytes
/// of an indexed access exist, so the view of such an access must not be read.
struct ProbedOp {
  const Event& event;
  const isa::Operation& operation;
  const isa::Call& call;

  const SourceOp& site() const { return *event.origin.site; }
  const isa::View& view(const isa::Access& access) const { return call.views[access.operand]; }
  /// Returns the memory of an access, which must be an element of `operation.accesses`.
  MemoryId memory(const isa::Access& access) const { return event.memories[&access - operation.accesses.data()]; }

  /// Returns the accesses whose values the op uses, without scratch.
  std::vector<const isa::Access*> sources() const;
  /// Returns the accesses that hold the op's results, without scratch.
  std::vector<const isa::Access*> results() const;
  /// Returns the bytes that an access really touches. For an indexed access, they are known only once the op has run.
  /// A probe sees each piece of a machine instruction apart, and gets that piece's bytes.
  isa::StridedRanges ranges(const isa::Access& access) const;
};

/// Returns the memory that stands for the registers of a core's SIMT threads. It does not hold their values.
inline MemoryId cells_of_threads(const CoreInfo& core) { return {isa::Space::Spr, ~core.index}; }

/// An interface that is called before and after each op computes. A probe may change an op's results, and may stop the
/// launch by throwing an Error.
class Probe {
 public:
  virtual ~Probe() = default;

  /// Called when the launch starts or restarts. After a restart, what the probe saw earlier no longer holds.
  virtual void start() {}
  virtual void before(const ProbedOp& /*effect*/) {}
  virtual void after(const ProbedOp& /*effect*/) {}
};

}  // namespace ptosim::sim

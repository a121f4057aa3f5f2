// The hooks through which a checker sees a run. Ops, and the code that issues them, know nothing of checkers.
#pragma once

#include <optional>

#include "sim/api/event.hpp"

namespace ptosim::sim {

/// Something that a core does which touches no data, but matters to a checker.
struct SyncEvent {
  enum class Kind : uint8_t {
    Flush,    // The data cache writes back and drops one line, or all.
    Fence,    // What the core has finished writing reaches other devices.
    Signal,   // A pipe signals another core.
    Notify,   // A pipe signals another core through a word in GM.
    Receive,  // One pipe waits for another core.
    Exit,     // A block ends.
  };

  Kind kind = Kind::Flush;
  const SourceOp* site = nullptr;
  const CoreInfo* core = nullptr;
  isa::Pipe pipe = isa::Pipe::S;
  std::optional<ByteAccess> line;  // For a Flush of one line, any byte of that line.
  /// For Receive, the signal that is awaited. For Fence, a fired signal whose clock holds what has finished. For the
  /// Exit of an entry that a runtime calls, a fired signal whose clock holds what had finished at the return.
  isa::Shared<Signal> signal;
  Epoch epoch;
  int64_t issued = 0;
};

/// The interface of a checker, whose methods the executor calls as a run goes on.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Called just before an operation takes effect. Its touches do not yet include the bytes that indices select.
  /// It is not called for a Facet::Stage.
  virtual void on_start(const EventPtr& /*event*/) {}
  /// Called between on_start() and the arithmetic, with the bytes that an op's data select in GM, or those that
  /// a machine instruction's data select on the chip.
  virtual void on_pick(const EventPtr& /*event*/, std::span<const ByteAccess> /*picked*/) {}
  /// Called between on_start() and on_event() for a vector function, whose touches are known only once it has run.
  virtual void on_function_end(const EventPtr& /*event*/) {}
  /// Called as an operation takes effect, in an order that the kernel's synchronisation allows. `before` holds
  /// exactly the operations that must have finished when this one starts.
  virtual void on_event(const EventPtr& /*event*/, const Clock& /*before*/) {}
  /// Called in place of on_start() and on_event() for an op that a finding kept from running. The event's touches are
  /// the op's whole tiles.
  virtual void on_skip(const EventPtr& /*event*/) {}
  virtual void on_sync_event(const SyncEvent& /*sync event*/) {}
  /// Called for an op that makes no event, but has an index or an address that could be out of bounds.
  virtual void on_bounds_check(const OpInstance& /*origin*/) {}
};

}  // namespace ptosim::sim

// What a checker sees of a run. Ops and front ends know nothing of checkers.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "isa/operation.hpp"
#include "sim/clock.hpp"
#include "sim/site.hpp"

namespace ptosim::sim {

/// A physical core, which runs one block after another.
struct CoreInfo {
  int index = 0;  // Among the launch's cores.
  int cluster = 0;
  isa::CoreKind kind = isa::CoreKind::Vector;
  std::string name;
};

/// An on-chip memory of one core, or one GM buffer.
struct MemoryId {
  isa::Space space = isa::Space::Gm;
  int index = 0;  // Of the core, or of the buffer.

  auto operator<=>(const MemoryId&) const = default;
};

struct Touch {
  MemoryId memory;
  isa::Stripe bytes;
  isa::Role role = isa::Role::Read;
  uint8_t operand = 0;
};

struct Signal;

/// One operation on one pipe, and every byte that it touches.
struct Event {
  Origin origin;
  const CoreInfo* core = nullptr;
  int block = 0;
  isa::Pipe pipe = isa::Pipe::S;
  uint32_t ordinal = 0;  // Among the operations of its pipe, from 1.
  int64_t issued = 0;    // Rises in program order on each core.
  std::vector<Touch> touches;
  std::array<MemoryId, isa::kMaxOperands> memories;  // Of the operation's accesses, in their order.
  std::shared_ptr<Signal> finished;                  // Only under automatic synchronisation.
};

using EventPtr = std::shared_ptr<const Event>;

class Observer {
 public:
  virtual ~Observer() = default;

  /// Called as an operation takes effect, in an order that the kernel's synchronisation allows. `before` holds
  /// exactly the operations that must have finished when this one starts.
  virtual void on_event(const EventPtr& event, const Clock& before) = 0;
  /// Called for an op that makes no event, but has an index or an address that could be out of bounds.
  virtual void on_bounds_check(const Origin& /*origin*/) {}
};

}  // namespace ptosim::sim

// What a checker sees of a run. Ops, and the code that issues them, know nothing of checkers.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "isa/operation.hpp"
#include "sim/api/signal.hpp"

namespace ptosim::sim {

/// A physical core, which runs one block after another.
struct CoreInfo {
  int index = 0;  // Among the launch's cores.
  int rank = 0;
  int cluster = 0;  // Among the launch's too.
  isa::CoreKind kind = isa::CoreKind::Vector;
  std::string name;
};

/// An on-chip memory of one core, or one GM buffer.
struct MemoryId {
  isa::Space space = isa::Space::Gm;
  int index = 0;  // Of the core, or of the buffer.

  /// Small, and different for each memory.
  std::size_t number() const { return index * isa::kSpaceCount + index_of(space); }
  auto operator<=>(const MemoryId&) const = default;
};

struct ByteAccess {
  MemoryId memory;
  isa::StridedRange bytes;
  isa::Role role = isa::Role::Read;
  uint8_t operand = 0;

  bool operator==(const ByteAccess&) const = default;
};

using ByteAccesses = isa::RecycledVector<ByteAccess>;

/// How an operation gets at GM.
enum class Path : uint8_t {
  Direct,
  Cached,  // Through the scalar unit's data cache.
  Polled,  // The same, in a loop that waits for a change. It follows the writes that it sees, and races with none.
  Notify,  // A signal word, straight to GM. It races only in a strict check, with a plain write.
};

inline constexpr int64_t kSignalWordBytes = 4;

/// As much of an event as the checkers need until they report it.
struct Actor {
  const SourceOp* site = nullptr;
  const CoreInfo* core = nullptr;
  Epoch epoch;
  isa::Pipe pipe = isa::Pipe::S;
  Path path = Path::Direct;

  bool operator==(const Actor&) const = default;
};

/// One operation on one pipe, and every byte that it touches.
struct Event {
  OpInstance origin;
  const CoreInfo* core = nullptr;
  int block = 0;
  isa::Pipe pipe = isa::Pipe::S;
  Path path = Path::Direct;
  Epoch epoch;         // Its place among the operations of its pipe.
  int64_t issued = 0;  // Rises in program order on each core.
  int64_t record = 0;  // Its place in its core's stream, if the launch records.
  ByteAccesses touches;
  ByteAccesses whole_tiles;                          // Only for an WholeTileChecker.
  std::array<MemoryId, isa::kMaxOperands> memories;  // Of the operation's accesses, in their order.
  std::optional<MemoryId> adds_to;                   // Atomically.
  isa::Shared<Signal> finished;                      // Only where ptosim itself may wait for it.
  isa::Pacing pacing;

  Actor actor() const { return {origin.site, core, epoch, pipe, path}; }
  bool writes_gm() const;
};

using EventPtr = isa::Shared<const Event>;

/// The numbers of the pieces of L0C that an event touches, in order.
isa::RecycledVector<int64_t> accumulator_pieces(const Event& event, int64_t piece_bytes);

/// Something that a core does which touches no data, but matters to a checker.
struct SyncEvent {
  enum class Kind : uint8_t {
    Flush,    // The data cache writes back and drops one line, or all.
    Fence,    // What the core has finished writing reaches other devices.
    Signal,   // A pipe signals another core.
    Notify,   // The same, through a word in GM.
    Receive,  // One pipe waits for another core.
    Exit,     // A block ends.
  };

  Kind kind = Kind::Flush;
  const SourceOp* site = nullptr;
  const CoreInfo* core = nullptr;
  isa::Pipe pipe = isa::Pipe::S;
  std::optional<ByteAccess> line;  // Any byte of the one that is flushed.
  /// The one that is received. For a fence, one that holds what has finished; and the same for the exit of an entry
  /// that a runtime calls, as of its return.
  isa::Shared<Signal> signal;
  Epoch epoch;
  int64_t issued = 0;
};

class Observer {
 public:
  virtual ~Observer() = default;

  /// Called just before an operation takes effect. What an index picks is not yet among its touches.
  virtual void on_start(const EventPtr& /*event*/) {}
  /// Called as an operation takes effect, in an order that the kernel's synchronisation allows. `before` holds
  /// exactly the operations that must have finished when this one starts.
  virtual void on_event(const EventPtr& /*event*/, const Clock& /*before*/) {}
  /// Called in place of both for an op that a finding kept from running, with all of its tiles.
  virtual void on_skip(const EventPtr& /*event*/) {}
  virtual void on_sync_event(const SyncEvent& /*sync event*/) {}
  /// Called for an op that makes no event, but has an index or an address that could be out of bounds.
  virtual void on_bounds_check(const OpInstance& /*origin*/) {}
};

}  // namespace ptosim::sim

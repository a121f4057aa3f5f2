// An event is one operation as the checkers see it: its pipe, its place in time and the bytes that it touches.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "isa/operation.hpp"
#include "sim/api/core_info.hpp"
#include "sim/api/signal.hpp"

namespace ptosim::sim {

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

using EventPtr = isa::SharedConst<Event>;

/// The numbers of the pieces of L0C that an event touches, in order.
isa::RecycledVector<int64_t> accumulator_pieces(const Event& event, int64_t piece_bytes);

}  // namespace ptosim::sim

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
  int index = 0;  // The index of the core or, for GM, of the buffer.

  /// Returns a small number that is different for each memory, for use as an array index.
  std::size_t number() const { return index * isa::kSpaceCount + index_of(space); }
  auto operator<=>(const MemoryId&) const = default;
};

/// One range of bytes that an operation touches in one memory, with the role and the operand that it belongs to.
struct ByteAccess {
  MemoryId memory;
  isa::StridedRange bytes;
  isa::Role role = isa::Role::Read;
  uint8_t operand = 0;
  bool is_excess = false;  // The op writes the bytes beside its result, so they do not count as initialised.

  bool operator==(const ByteAccess&) const = default;
};

using ByteAccesses = isa::RecycledVector<ByteAccess>;

/// The way by which an operation reaches GM.
enum class GmPath : uint8_t {
  Direct,
  Cached,  // Through the scalar unit's data cache.
  Polled,  // Like Cached, in a loop that waits for a change. It follows the writes that it sees, and never races.
  Notify,  // A write of a signal word, straight to GM. It races only in a strict check, with a plain write.
};

inline constexpr int64_t kSignalWordBytes = 4;

/// A summary of an event: which op ran, where and when. It is all that the checkers need until they report the event.
struct EventSummary {
  const SourceOp* site = nullptr;
  const CoreInfo* core = nullptr;
  Epoch epoch;
  isa::Pipe pipe = isa::Pipe::S;
  GmPath path = GmPath::Direct;

  bool operator==(const EventSummary&) const = default;
};

/// The place of an event among the library's instructions.
struct LibraryStep {
  int64_t op_issued = 0;  // Where its tile op of the user's own pto-isa starts, as Event::issued counts, or else 0.
  /// Its vector repeats if it belongs to an op on long tiles, and those of all such events before it.
  int64_t repeats = 0;
  int64_t repeats_before = 0;
  bool ascends = true;  // Its repeats go through each operand once, from the lowest address to the highest.
};

/// What an event stands for. A tile op with flags or barriers inside is one Effect, and a Stage for each of its parts.
enum class Facet : uint8_t {
  Whole,
  Effect,  // It computes the op and takes its time. Its touches are those of the whole op, and never race.
  Stage,   // Its touches may race. It computes nothing, and is not recorded.
};

/// One operation on one pipe, and every byte that it touches.
struct Event {
  OpInstance origin;
  const CoreInfo* core = nullptr;
  int block = 0;
  isa::Pipe pipe = isa::Pipe::S;
  GmPath path = GmPath::Direct;
  Facet facet = Facet::Whole;
  Epoch epoch;         // Its place among the operations of its pipe.
  int64_t issued = 0;  // Rises in program order on each core.
  int64_t record = 0;  // Its index in its core's stream of the recording, if the launch records.
  ByteAccesses touches;
  ByteAccesses whole_tiles;                          // The op's whole tiles. Set only for a WholeTileChecker.
  std::array<MemoryId, isa::kMaxOperands> memories;  // The memory of each of the operation's accesses, in order.
  std::optional<MemoryId> adds_to;                   // The memory that it adds to atomically, if any.
  isa::Shared<Signal> finished;  // Fires when it has finished. Set only if ptosim itself may wait for it.
  isa::BarrierFacts barrier_facts;
  LibraryStep library_step;

  EventSummary actor() const { return {origin.site, core, epoch, pipe, path}; }
  bool writes_gm() const;
  /// Returns whether both events are steps of one tile op of the user's pto-isa.
  bool shares_tile_op_with(const Event& other) const;
};

using EventPtr = isa::SharedConst<Event>;

/// Divides L0C into pieces of `piece_bytes`, and returns the sorted numbers of the pieces that an event touches.
isa::RecycledVector<int64_t> accumulator_pieces(const Event& event, int64_t piece_bytes);

}  // namespace ptosim::sim

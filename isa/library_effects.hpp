// What the vendor's library does in a tile op, beyond the op's definition. isa/library/rows works it out.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/op.hpp"
#include "isa/registers.hpp"
#include "isa/support/fault.hpp"
#include "isa/types/footprint.hpp"

namespace ptosim::isa {

/// How far an instruction reads ahead of its writes. pto-isa's TROWARGMAX relies on this many repeats, and passes on
/// boards.
inline constexpr int64_t kRepeatsReadAhead = 2;

/// A condition that an op must meet to give its defined result on a board.
struct Precondition {
  Fault::Kind kind = Fault::Kind::Precondition;
  std::string_view text;    // What must hold, as a sentence of the manual.
  std::string_view remedy;  // It completes "fix: ".
  bool is_warning = false;
};

/// A precondition that an instruction breaks, and what a board then does.
struct Breach {
  const Precondition* precondition;
  std::string effect;
};

/// The number of repeats from which ptoas omits the barrier between two vector ops.
inline constexpr int64_t kSafeChainRepeats = 16;

/// Whether the bytes are contiguous, and span that many repeats.
inline bool is_long_tile(const StridedRange& bytes) {
  return bytes.count == 1 && bytes.run > (kSafeChainRepeats - 1) * kRepeatBytes;
}

/// The vector repeats of some steps of an op. They are counted only if the op has a long tile.
struct Repeats {
  int64_t count = 0;
  bool ascend = true;  // They go through each operand once, from the lowest address to the highest.
};

/// A part of an op that its own flags and barriers set apart, so that other ops can race with it and not with the rest.
struct Stage {
  /// A set and a wait or, if both pipes are the same, a barrier.
  struct Edge {
    Pipe from;
    Pipe to;
    bool takes_time = false;  // The cost of an op includes the waits between its own instructions.
  };
  /// Bytes of UB that the stage touches.
  struct Touch {
    uint8_t operand;
    Role role;
    StridedRange bytes;
  };

  RecycledVector<Edge> before;
  Pipe pipe = Pipe::S;
  RecycledVector<Touch> touches;
  Repeats repeats;
  bool is_main = false;  // The op is computed and timed here. This stage has no touches of its own.
};

/// Bytes of UB that an op writes beside its result, as most copies move whole blocks.
struct Excess {
  /// What the bytes get.
  enum class Content : uint8_t { Garbage, Copy, FirstElement };

  uint8_t operand = kDst;
  StridedRange bytes;
  Content content = Content::Garbage;
  StridedRange source;  // For each run, the bytes that it copies or the element that it repeats.
};

/// How an op uses the vector mask, and what it leaves there.
struct MaskUse {
  bool leaves_defaults() const { return leaves_counting != true && (!leaves_mask || *leaves_mask == VectorMask()); }

  bool obeys_mode = false;   // It takes counter mode to be off.
  int64_t obeyed_lanes = 0;  // It takes this many lanes to be on.
  std::optional<bool> leaves_counting;
  std::optional<VectorMask> leaves_mask;
};

/// The bytes from one row or column of fractals in L0 to the next. A tile's type implies one pitch, and the unit that
/// writes or reads the tile may use another.
struct FractalPitch {
  uint8_t operand = 0;
  int64_t declared = 0;
  int64_t used = 0;
  bool matters = false;  // The op goes beyond the first row or column of fractals.
};

/// The writes that leave the tile of their operand.
struct Overrun {
  uint8_t operand = 0;
  ByteRange tile;
  StridedRanges bytes;
};

/// All that the library adds to one operation.
struct LibraryEffects {
  RecycledVector<Breach> breaches;
  RecycledVector<Stage> stages;  // Empty for an op that has no flag or barrier inside.
  Repeats repeats;               // Of an op without stages.
  RecycledVector<Excess> excess;
  RecycledVector<Overrun> overruns;
  RecycledVector<FractalPitch> pitches;
  bool has_result = true;       // False if the op is empty, and only its scratch is written.
  std::optional<MaskUse> mask;  // Empty if the steps of the op are not known.
};

}  // namespace ptosim::isa

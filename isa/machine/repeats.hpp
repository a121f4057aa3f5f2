// The loop that all vector instructions share. An instruction makes a number of repeats, each over eight blocks of its
// widest operand, and the vector mask picks the lanes of each repeat.
#pragma once

#include "isa/machine/decoder.hpp"

namespace ptosim::isa::machine {

inline constexpr int64_t kBlocksPerRepeat = kRepeatBytes / kBlockBytes;

constexpr int64_t lanes_of(DType dtype) { return kRepeatBytes / size_of(dtype); }

/// How an instruction reads the vector mask.
enum class Masking : uint8_t {
  Lanes,           // The bits pick lanes. In counter mode the count replaces the repeats.
  WholeRepeats,    // The bits are ignored. In counter mode the count gives the repeats, rounded up.
  CountPerRepeat,  // The bits pick lanes. In counter mode each repeat takes that many elements.
  OnlyCount,       // The bits are ignored. In counter mode each repeat takes that many elements.
};

/// The lanes that an instruction works on, as rectangles with a row for each repeat and a column for each lane.
struct ActiveLanes {
  RecycledVector<Rect> rects;
  int64_t repeats = 0;
  int64_t lanes = 0;        // Of one repeat.
  int64_t count = 0;        // In all the rectangles.
  bool is_one_run = false;  // They are the first `count` lanes, counting through the repeats.
};

/// Reads the field `repeat` and the vector mask, for repeats of `lanes` lanes. It also states the instruction's effort.
ActiveLanes active_lanes(Decoder& decoder, int64_t lanes, Masking masking = Masking::Lanes);

/// Does the same for an instruction that always makes one repeat.
ActiveLanes active_lanes_of_one_repeat(Decoder& decoder, int64_t lanes);

/// Where the lanes of one operand lie in UB.
struct VectorOperand {
  /// Returns the elements under a rectangle of lanes. Two lanes of a 4-bit type share an element.
  Decoder::Part under(const Rect& lanes) const;
  /// Whether each lane follows the one before, through all the repeats.
  bool is_dense(const ActiveLanes& active) const;

  uint8_t operand = 0;
  DType dtype = DType::F32;
  int64_t address = 0;
  int64_t block_stride = 1;   // In blocks.
  int64_t repeat_stride = 0;  // In blocks.
};

/// Returns the operand with this name. Its strides are the fields NAMEBlockStride and NAMERepeatStride.
VectorOperand vector_operand(Decoder& decoder, std::string_view name, DType dtype, const ActiveLanes& active);

/// Adds the pieces of an instruction whose result in each lane comes from that lane of each source. The first operand
/// is dst.
void add_lanewise(Decoder& decoder, const ActiveLanes& active, std::span<const VectorOperand> operands);

/// Notes a fault if dst overwrites bytes of a source that the instruction has yet to read. It also makes the repeats
/// run in turn if their order matters. `writes_late` says that a repeat writes only after it has read all its lanes.
void check_overlap(Decoder& decoder, const ActiveLanes& active, bool writes_late = false);

/// The index of the attribute which marks the rows whose src1 may hold the result of an earlier repeat.
inline constexpr std::size_t kMayAccumulate = kMaxAttributes - 1;

}  // namespace ptosim::isa::machine

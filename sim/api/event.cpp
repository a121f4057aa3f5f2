#include "sim/api/event.hpp"

#include <algorithm>

namespace ptosim::sim {

bool Event::writes_gm() const {
  return std::ranges::any_of(
      touches, [](const ByteAccess& touch) { return touch.memory.space == isa::Space::Gm && writes(touch.role); });
}

bool Event::shares_tile_op_with(const Event& other) const {
  // Only the later of the two need know its step, as an archived event has forgotten it.
  const int64_t start = (issued > other.issued ? *this : other).library_step.op_issued;
  return core == other.core && start != 0 && std::min(issued, other.issued) > start;
}

isa::RecycledVector<int64_t> accumulator_pieces(const Event& event, int64_t piece_bytes) {
  isa::RecycledVector<int64_t> pieces;
  for (const ByteAccess& touch : event.touches) {
    for (int64_t i = 0; touch.memory.space == isa::Space::Acc && i < touch.bytes.count; ++i) {
      const int64_t begin = touch.bytes.begin + i * touch.bytes.stride;
      for (int64_t piece = begin / piece_bytes; piece * piece_bytes < begin + touch.bytes.run; ++piece)
        pieces.push_back(piece);
    }
  }
  if (!std::ranges::is_sorted(pieces)) std::ranges::sort(pieces);
  pieces.erase(std::unique(pieces.begin(), pieces.end()), pieces.end());
  return pieces;
}

}  // namespace ptosim::sim

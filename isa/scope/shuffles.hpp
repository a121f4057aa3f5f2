// The regular moves of lanes that loads, stores and rearrangements share. `size` is the bytes of a lane: 1, 2, 4 or 8.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ptosim::isa::scope {

/// Writes the lanes of two sources, of `bytes` bytes each, in turn.
void interleave(std::byte* to, const std::byte* even, const std::byte* odd, int64_t bytes, int64_t size);
/// Fills `bytes` bytes with every `step`-th lane of the source. The step is 2 or 4.
void take_every(std::byte* to, const std::byte* from, int64_t bytes, int64_t size, int64_t step);
/// Writes each lane of `bytes` bytes to every `step`-th place, with zeros between. The step is 2 or 4.
void spread(std::byte* to, const std::byte* from, int64_t bytes, int64_t size, int64_t step);

}  // namespace ptosim::isa::scope

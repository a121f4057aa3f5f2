// Compiled once for each instruction set, with PTOSIM_LOOPS as the name of that build's table.
#include "isa/simd/arithmetic.hpp"
#include "isa/simd/conversion.hpp"
#include "isa/simd/functions.hpp"
#include "isa/simd/product.hpp"

namespace ptosim::isa::simd {

// Prefetchers follow several streams at once, and one alone does not keep the memory busy.
static void copy(std::byte* to, const std::byte* from, int64_t bytes) {
  constexpr int kStreams = 4;
  constexpr int kLineBytes = 64;
  const int64_t part = bytes / kStreams / kLineBytes * kLineBytes;
  for (int64_t line = 0; line < part; line += kLineBytes) {
    for (int stream = 0; stream < kStreams; ++stream) {
      const int64_t start = stream * part + line;
      for (int i = 0; i < kLineBytes; i += kVectorBytes) store(to + start + i, load<Words>(from + start + i));
    }
  }
  __builtin_memcpy(to + kStreams * part, from + kStreams * part, bytes - kStreams * part);
}

const Loops PTOSIM_LOOPS{combine, fold, apply, shorten, widen, narrow, accumulate, copy};

}  // namespace ptosim::isa::simd

// The loops for long copies, whose speed the host's memory limits.
#pragma once

#include "isa/simd/vectors.hpp"

namespace ptosim::isa::simd {

constexpr int kLineBytes = 64;

/// Copies four parts side by side. Prefetchers follow several streams at once, and one does not keep the memory busy.
static void copy_in_streams(std::byte* to, const std::byte* from, int64_t bytes) {
  constexpr int kStreams = 4;
  const int64_t part = bytes / kStreams / kLineBytes * kLineBytes;
  for (int64_t line = 0; line < part; line += kLineBytes) {
    for (int stream = 0; stream < kStreams; ++stream) {
      const int64_t start = stream * part + line;
      for (int i = 0; i < kLineBytes; i += kVectorBytes) store(to + start + i, load<Words>(from + start + i));
    }
  }
  __builtin_memcpy(to + kStreams * part, from + kStreams * part, bytes - kStreams * part);
}

static void copy(std::byte* to, const std::byte* from, int64_t bytes, [[maybe_unused]] bool skips_cache) {
#ifdef __AVX2__
  // These stores save reading each line before it is overwritten. They need no fence: this thread sees them at once,
  // and no other thread reads a buffer without a lock or a system call between.
  if (skips_cache && (__builtin_bit_cast(uintptr_t, to) | bytes) % kLineBytes == 0) {
    for (int64_t at = 0; at < bytes; at += sizeof(__m256i))
      _mm256_stream_si256(reinterpret_cast<__m256i*>(to + at), load<__m256i>(from + at));
    return;
  }
#endif
  copy_in_streams(to, from, bytes);
}

}  // namespace ptosim::isa::simd

// Decodes a signal: words in GM through which cores or devices notify each other.
#pragma once

#include "frontends/cpp/intrinsics/invocation.hpp"

namespace ptosim::cpp {

/// Returns operand `i` as a window of signal words, and tells the launch how their buffer is used.
inline isa::Window signal_at(const Invocation& call, std::size_t i, sim::BufferUse use) {
  const isa::Window signal = call.window(i);
  if (!same_storage(signal.dtype, isa::DType::I32)) throw isa::invalid("a signal must hold int32_t");
  if (signal.base.buffer >= 0) call.execution.launch.on_buffer_use(signal.base.buffer, use);
  return signal;
}

}  // namespace ptosim::cpp

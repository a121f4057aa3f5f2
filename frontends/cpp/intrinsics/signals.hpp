#pragma once

#include "frontends/cpp/intrinsics/invocation.hpp"

namespace ptosim::cpp {

/// The operand as a window of signal words, which the launch then knows its buffer to hold.
inline isa::Window signal_at(const Invocation& call, std::size_t i, sim::BufferUse use) {
  const isa::Window signal = call.window(i);
  if (!same_storage(signal.dtype, isa::DType::I32)) throw isa::invalid("a signal must hold int32_t");
  if (signal.base.buffer >= 0) call.execution.surroundings.on_buffer_use(signal.base.buffer, use);
  return signal;
}

}  // namespace ptosim::cpp

#pragma once

#include <map>
#include <vector>

#include "sim/buffer.hpp"
#include "sim/event.hpp"

namespace ptosim::sim {

/// The bytes of a launch: the GM buffers, and each core's on-chip memories.
class Memories {
 public:
  Memories(const isa::Capacities& capacities, std::vector<Buffer>& buffers)
      : capacities_(capacities), buffers_(buffers) {}

  /// Throws a Fault if a touch of GM leaves its buffer. Otherwise the buffers take note of the touches.
  void admit(const std::vector<Touch>& touches);
  /// Gives an admitted operation its effect.
  void compute(const isa::Operation& operation, const std::vector<Touch>& touches);

  const Buffer& buffer(int index) const { return buffers_[index]; }

 private:
  std::byte* start_of(MemoryId memory);

  isa::Capacities capacities_;
  std::vector<Buffer>& buffers_;
  std::map<MemoryId, std::vector<std::byte>> on_chip_;
};

}  // namespace ptosim::sim

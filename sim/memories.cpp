#include "sim/memories.hpp"

#include <algorithm>

#include "isa/fault.hpp"

namespace ptosim::sim {
namespace {

// A NaN in every float type, so that a result which depends on unwritten memory stands out.
constexpr std::byte kGarbage{0xFF};

}  // namespace

void Memories::admit(const std::vector<Touch>& touches) {
  for (const Touch& touch : touches) {
    if (touch.memory.space != isa::Space::Gm) continue;
    const Buffer& target = buffers_[touch.memory.index];
    if (touch.bytes.begin < 0 || touch.bytes.end() > target.limit_bytes()) {
      throw isa::out_of_bounds(
          "bytes [{}, {}) leave the buffer {}, which {} {} bytes", touch.bytes.begin, touch.bytes.end(), target.name(),
          target.limit_bytes() == Buffer::kMaxBytes ? "may have at most" : "has", target.limit_bytes());
    }
  }
  for (const Touch& touch : touches) {
    if (touch.memory.space == isa::Space::Gm) buffers_[touch.memory.index].note_access(touch.bytes, writes(touch.role));
  }
}

std::byte* Memories::start_of(MemoryId memory) {
  if (memory.space == isa::Space::Gm) return buffers_[memory.index].data();
  return on_chip_.try_emplace(memory, capacities_[index_of(memory.space)], kGarbage).first->second.data();
}

void Memories::compute(const isa::Operation& operation, const std::vector<Touch>& touches) {
  for (const Touch& touch : touches) {
    if (touch.memory.space == isa::Space::Gm) buffers_[touch.memory.index].prepare(touch.bytes);
  }
  std::array<std::byte*, isa::kMaxOperands> starts{};
  for (std::size_t i = 0; i < operation.accesses.size(); ++i) {
    const auto touch = std::ranges::find(touches, operation.accesses[i].operand, &Touch::operand);
    if (touch != touches.end()) starts[i] = start_of(touch->memory);
  }
  isa::compute(operation, starts);
}

}  // namespace ptosim::sim

#include "sim/memories.hpp"

#include <algorithm>
#include <cmath>

#include "isa/fault.hpp"

namespace ptosim::sim {

isa::Pointer Memories::settle(isa::Pointer pointer) const {
  const int64_t per_rank = std::ssize(buffers_) / ranks_;
  if (ranks_ == 1 || pointer.buffer < 0 || pointer.buffer >= std::ssize(buffers_)) return pointer;
  const int64_t distance = per_rank << Buffer::kAddressShift;
  const int64_t steps = std::llround(static_cast<double>(pointer.offset_bytes) / static_cast<double>(distance));
  const int64_t rank = pointer.buffer / per_rank + steps;
  if (rank < 0 || rank >= ranks_) return pointer;
  return {static_cast<int32_t>(pointer.buffer + steps * per_rank), pointer.offset_bytes - steps * distance};
}

std::string Memories::describe_buffer(int index) const {
  const std::string& name = buffers_[index].name();
  return ranks_ == 1 ? name : fmt::format("{} on rank {}", name, rank_of(index));
}

void Memories::admit(std::span<const Touch> touches) {
  for (const Touch& touch : touches) {
    if (touch.memory.space != isa::Space::Gm) {
      if (touch.bytes.begin >= 0 && touch.bytes.end() <= Buffer::kMaxBytes) continue;
      throw isa::out_of_bounds("bytes [{}, {}) leave {}", touch.bytes.begin, touch.bytes.end(),
                               memory_name(touch.memory.space));
    }
    if (touch.memory.index < 0 || touch.memory.index >= std::ssize(buffers_)) {
      throw isa::out_of_bounds("the address lies in none of the kernel's buffers");
    }
    const Buffer& target = buffers_[touch.memory.index];
    if (touch.bytes.begin < 0 || touch.bytes.end() > target.limit_bytes()) {
      throw isa::out_of_bounds("bytes [{}, {}) leave the buffer {}, which {} {} bytes", touch.bytes.begin,
                               touch.bytes.end(), describe_buffer(touch.memory.index),
                               target.limit_bytes() == Buffer::kMaxBytes ? "may have at most" : "has",
                               target.limit_bytes());
    }
  }
  for (const Touch& touch : touches) {
    if (touch.memory.space == isa::Space::Gm) buffers_[touch.memory.index].note_access(touch.bytes, writes(touch.role));
  }
}

Buffer& Memories::add(MemoryId memory) {
  if (memory.number() >= on_chip_.size()) on_chip_.resize(memory.number() + 1);
  const auto garbage = [](int64_t /*offset*/, std::span<std::byte> bytes) { std::ranges::fill(bytes, isa::kGarbage); };
  return *(on_chip_[memory.number()] = std::make_unique<Buffer>("", isa::DType::U8, std::nullopt, garbage));
}

/// A plain store needs no contents made for the pages that it covers, unless a probe wants to see them.
bool Memories::overwrites(const isa::Operation& operation, const isa::Access& access) const {
  return access.space == isa::Space::Gm && access.role == isa::Role::Write && probes_.empty() &&
         std::ranges::count(operation.accesses, isa::Space::Gm, &isa::Access::space) == 1;
}

void Memories::keep(const isa::Access& access, MemoryId memory) {
  Buffer& buffer = buffer_of(memory);
  const isa::ByteRange hull = hull_of(access.stripes);
  for (const isa::Stripe& stripe : access.stripes) buffer.prepare(stripe);
  access.kept->assign(buffer.data() + hull.begin, buffer.data() + hull.end);
}

void Memories::compute(const isa::Operation& operation, Event& event) {
  const auto& accesses = operation.accesses;
  if (operation.op == nullptr) return keep(accesses.front(), event.memories.front());
  std::array<Buffer*, isa::kMaxOperands> buffers{};
  std::array<std::byte*, isa::kMaxOperands> starts{};
  // A buffer may move as it grows, so the starts are taken last.
  const auto take_starts = [&] {
    for (std::size_t i = 0; i < accesses.size(); ++i) {
      if (buffers[i] != nullptr) starts[i] = buffers[i]->data();
      if (accesses[i].kept) starts[i] = accesses[i].kept->data();
    }
  };
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    if (accesses[i].indexed || accesses[i].stripes.empty()) continue;
    Buffer& buffer = *(buffers[i] = &buffer_of(event.memories[i]));
    const bool is_overwritten = overwrites(operation, accesses[i]);
    for (const isa::Stripe& stripe : accesses[i].stripes) buffer.prepare(stripe, is_overwritten);
  }
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    if (!accesses[i].indexed) continue;
    take_starts();
    const isa::Stripes stripes = isa::locate(operation, starts);
    Touches touches(stripes.size(), {event.memories[i], {}, accesses[i].role, accesses[i].operand});
    for (std::size_t j = 0; j < stripes.size(); ++j) touches[j].bytes = stripes[j];
    admit(touches);
    std::ranges::copy(touches, std::back_inserter(event.touches));
    for (const isa::Stripe& stripe : stripes) (buffers[i] = &buffer_of(event.memories[i]))->prepare(stripe);
  }
  take_starts();
  std::string output;
  set_up(call_, operation, starts);
  call_.output = printed_.size() <= kMaxPrintedBytes ? &output : nullptr;
  for (Probe* probe : probes_) probe->before({event, operation, call_});
  isa::compute(operation, call_);
  for (Probe* probe : probes_) probe->after({event, operation, call_});
  if (!output.empty()) print(fmt::format("{}: {}", event.origin.location().to_string(), output));
}

void Memories::skip(const Touches& touches) {
  for (const Touch& touch : touches) {
    if (!writes(touch.role)) continue;
    if (touch.memory.number() >= skipped_.size()) skipped_.resize(touch.memory.number() + 1);
    skipped_[touch.memory.number()] = true;
  }
}

std::byte* Memories::known_bytes(const Touch& touch) {
  if (touch.memory.number() < skipped_.size() && skipped_[touch.memory.number()]) throw NeedsData();
  Buffer& buffer = buffer_of(touch.memory);
  buffer.prepare(touch.bytes);
  return buffer.data() + touch.bytes.begin;
}

void Memories::peek(MemoryId memory, int64_t offset_bytes, std::span<std::byte> bytes) {
  Buffer& buffer = buffer_of(memory);
  if (offset_bytes < 0 || offset_bytes + std::ssize(bytes) > buffer.limit_bytes()) return;
  buffer.prepare({offset_bytes, std::ssize(bytes)});
  std::copy_n(buffer.data() + offset_bytes, bytes.size(), bytes.begin());
}

void Memories::fill(MemoryId memory, isa::ByteRange bytes, std::byte value) {
  Buffer& buffer = buffer_of(memory);
  buffer.prepare({bytes.begin, bytes.end - bytes.begin});
  std::fill(buffer.data() + bytes.begin, buffer.data() + bytes.end, value);
}

void Memories::print(std::string_view text) {
  if (printed_.size() > kMaxPrintedBytes) return;
  printed_ += text;
  if (printed_.size() > kMaxPrintedBytes)
    printed_ += fmt::format("\n[ptosim keeps only {} MiB of output]\n", kMaxPrintedBytes >> 20);
}

}  // namespace ptosim::sim

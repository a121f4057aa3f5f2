#include "sim/memory/memories.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/api/restart.hpp"

namespace ptosim::sim {
namespace {

constexpr int64_t kVastBytes = 16 << 20;
constexpr std::size_t kMaxPrintedBytes = isa::Call::kMaxPrintedBytes;

}  // namespace

isa::Pointer Memories::rebase_to_rank(isa::Pointer pointer) const {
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

isa::Fault Memories::overrun(const ByteAccess& touch) const {
  const Buffer& target = buffers_[touch.memory.index];
  const std::string hint = target.known_count() || touch.bytes.begin < 0 || touch.bytes.end() > Buffer::kMaxBytes
                               ? ""
                               : "; " + how_to_raise({}, &Limits::buffer_bytes);
  return isa::out_of_bounds(
      "bytes [{}, {}) leave the buffer {}, which {} {} bytes{}", touch.bytes.begin, touch.bytes.end(),
      describe_buffer(touch.memory.index), target.known_count() ? "has" : "may have at most",
      target.allocation() != nullptr ? target.allocation()->size_bytes() : target.limit_bytes(), hint);
}

void Memories::admit(std::span<const ByteAccess> touches) {
  for (const ByteAccess& touch : touches) {
    if (touch.memory.space != isa::Space::Gm) {
      // A touch that starts past the end is in a tile that has no address, or that has already been reported.
      const int64_t capacity = capacities_[index_of(touch.memory.space)];
      const int64_t start = touch.bytes.begin < capacity ? 0 : touch.bytes.begin;
      if (touch.bytes.begin >= 0 && touch.bytes.end() <= std::min(start, Buffer::kMaxBytes - capacity) + capacity)
        continue;
      throw isa::out_of_bounds("bytes [{}, {}) leave {}", touch.bytes.begin, touch.bytes.end(),
                               memory_name(touch.memory.space));
    }
    if (touch.memory.index < 0 || touch.memory.index >= std::ssize(buffers_)) {
      throw isa::out_of_bounds("the address {:#x} lies in none of the kernel's buffers{}", touch.bytes.begin,
                               touch.bytes.begin == 0 ? "; the pointer is null" : "");
    }
    if (touch.bytes.begin < 0 || touch.bytes.end() > buffers_[touch.memory.index].limit_bytes()) throw overrun(touch);
  }
  for (const ByteAccess& touch : touches) {
    if (touch.memory.space == isa::Space::Gm) buffers_[touch.memory.index].note_access(touch.bytes, writes(touch.role));
  }
}

Buffer& Memories::add(MemoryId memory) {
  if (memory.number() >= on_chip_.size()) on_chip_.resize(memory.number() + 1);
  const auto garbage = [value = call_.garbage](int64_t /*offset*/, std::span<std::byte> bytes) {
    std::ranges::fill(bytes, value);
  };
  return *(on_chip_[memory.number()] = std::make_unique<Buffer>("", isa::DType::U8, std::nullopt, garbage));
}

/// Returns whether the access is a plain store to GM, whose pages need no initial contents. They do need them if a
/// probe may look at them.
bool Memories::overwrites(const isa::Operation& operation, const isa::Access& access) const {
  return access.space == isa::Space::Gm && access.role == isa::Role::Write && probes_.empty() &&
         std::ranges::count(operation.accesses, isa::Space::Gm, &isa::Access::space) == 1;
}

void Memories::keep(const isa::Access& access, MemoryId memory) {
  Buffer& buffer = buffer_of(memory);
  const isa::ByteRange hull = hull_of(access.ranges);
  for (const isa::StridedRange& range : access.ranges) buffer.prepare(range);
  access.kept->assign(buffer.data() + hull.begin, buffer.data() + hull.end);
}

void Memories::aim_call(const isa::Operation& operation, const Event& event) {
  std::array<std::byte*, isa::kMaxOperands> starts;
  std::size_t i = 0;
  for (const isa::Access& access : operation.accesses) {
    // Nothing has checked the buffer of an access that touches nothing, or whose indices pick nothing.
    const MemoryId memory = event.memories[i];
    const bool in_gm = memory.space == isa::Space::Gm;
    Buffer* buffer =
        !in_gm || (memory.index >= 0 && memory.index < std::ssize(buffers_)) ? &buffer_of(memory) : nullptr;
    starts[i++] = access.kept ? access.kept->data() : buffer != nullptr ? buffer->data() : nullptr;
    call_.views[access.operand].is_vast = in_gm && buffer != nullptr && buffer->size_bytes() >= kVastBytes;
  }
  set_up(call_, operation, starts);
}

void Memories::add_picked(const isa::Operation& operation, std::size_t position, Event& event) {
  const isa::Access& access = operation.accesses[position];
  const MemoryId memory = event.memories[position];
  aim_call(operation, event);
  ByteAccesses touches;
  for (const isa::StridedRange& range : isa::locate(operation, call_))
    touches.push_back({memory, range, access.role, access.operand});
  admit(touches);
  for (const ByteAccess& touch : touches) buffer_of(memory).prepare(touch.bytes);
  event.touches.insert(event.touches.end(), touches.begin(), touches.end());
}

void Memories::prepare(const isa::Operation& operation, Event& event) {
  std::optional<std::size_t> indexed;
  std::size_t i = 0;
  for (const isa::Access& access : operation.accesses) {
    if (access.indexed) {
      indexed = i;
    }
    // A machine instruction's locate function may read the memory that it picks from.
    if (!access.indexed || (operation.pieces && access.space != isa::Space::Gm)) {
      const bool is_overwritten = overwrites(operation, access);
      for (const isa::StridedRange& range : access.ranges) buffer_of(event.memories[i]).prepare(range, is_overwritten);
    }
    if ((operation.pieces || operation.built_in_sync == nullptr) && access.kept) keep(access, event.memories[i]);
    ++i;
  }
  for (const ByteAccess& touch : event.touches) {
    if (touch.is_excess) buffer_of(touch.memory).prepare(touch.bytes);
  }
  if (indexed) add_picked(operation, *indexed, event);
  // A buffer may move as it grows, so this comes last.
  aim_call(operation, event);
}

bool Memories::still_holds(const Resolved& resolved, const Event& event) {
  if (!resolved.call || resolved.computed_on != event.core) return false;
  const MemoryId* memory = event.memories.data();
  for (const isa::Access& access : resolved.operation.accesses) {
    if (resolved.call->views[access.operand].memory != buffer_of(*memory++).data()) return false;
  }
  return true;
}

void Memories::compute(Resolved& resolved, Event& event, const OnPick& on_pick) {
  const isa::Operation& operation = resolved.operation;
  if (operation.op == nullptr) return keep(operation.accesses.front(), event.memories.front());
  const bool is_set_up = still_holds(resolved, event);
  if (!is_set_up) {
    const std::size_t known = event.touches.size();
    prepare(operation, event);
    if (on_pick && event.touches.size() > known &&
        (operation.pieces || event.touches.back().memory.space == isa::Space::Gm))
      on_pick(std::span(event.touches).subspan(known));
    const bool repeats = std::exchange(resolved.computed_on, event.core) == event.core && resolved.core != nullptr;
    resolved.call = repeats ? isa::make_counted<isa::Call>(call_) : nullptr;
  }
  isa::Call& call = is_set_up ? *resolved.call : call_;
  call.output = printed_.size() <= kMaxPrintedBytes ? &output_ : nullptr;
  for (std::size_t piece = 0; piece < operation.piece_count(); ++piece) {
    if (operation.pieces) select_piece(call, operation, piece);
    for (Probe* probe : probes_) probe->before({event, operation, call});
    isa::compute(operation, call);
    for (Probe* probe : probes_) probe->after({event, operation, call});
  }
  if (!output_.empty()) print(fmt::format("{}: {}", event.origin.location().to_string(), std::exchange(output_, {})));
}

void Memories::skip(const ByteAccesses& touches) {
  for (const ByteAccess& touch : touches) {
    if (!writes(touch.role)) continue;
    if (touch.memory.number() >= skipped_.size()) skipped_.resize(touch.memory.number() + 1);
    skipped_[touch.memory.number()] = true;
  }
}

std::byte* Memories::known_bytes(const ByteAccess& touch) {
  if (touch.memory.number() < skipped_.size() && skipped_[touch.memory.number()]) throw Restart::needs_data();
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

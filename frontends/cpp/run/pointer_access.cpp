#include "frontends/cpp/run/pointer_access.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "frontends/cpp/run/execution.hpp"
#include "frontends/cpp/run/stack_trial.hpp"
#include "isa/ops/table.hpp"

namespace ptosim::cpp {
namespace {

using isa::Space;

constexpr std::size_t kWordBytes = 8;
/// A tile op of the user's pto-isa that has polled this often with no change in GM is taken to wait for one.
constexpr int64_t kPollsOfWaitingOp = 1024;
/// The offset in bytes of the rank within a communication context.
constexpr int64_t kRankOffset = 16;

std::byte* bytes_at(uint64_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <typename Visit>
void for_each_word(isa::Pointer pointer, std::size_t bytes, Visit visit) {
  for (std::size_t done = 0, size = 0; done < bytes; done += size, pointer.offset_bytes += static_cast<int64_t>(size))
    visit(pointer, done, size = std::bit_floor(std::min(bytes - done, kWordBytes)));
}

bool is_store(abi::Access access) { return access >= abi::Access::Write; }

int64_t alignment_of(abi::Access access, std::size_t bytes) {
  return access == abi::Access::CopyFrom || access == abi::Access::CopyTo ? 1 : static_cast<int64_t>(bytes);
}

}  // namespace

isa::Pointer PointerAccess::check_and_map(uint64_t address, std::size_t bytes) const {
  constexpr uint64_t kLowAddresses = 1 << 24;
  constexpr std::size_t kMaxBytes = 1 << 26;
  const isa::Pointer pointer = execution_.launch.addresses.find(address);
  if (pointer.buffer < 0) {
    throw isa::out_of_bounds(
        "the address {:#x} lies in none of the kernel's buffers{}", pointer.offset_bytes,
        address < kLowAddresses ? "; the pointer is null, or an on-chip address that was not cast with __ubuf__" : "");
  }
  if (pointer.space != Space::Gm && pointer.space != Space::Vec)
    throw isa::invalid("the scalar unit cannot reach {} through a pointer", memory_name(pointer.space));
  if (bytes > kMaxBytes) throw isa::out_of_bounds("it spans {} bytes, and may span at most {}", bytes, kMaxBytes);
  back_with_memory(address, bytes);
  return pointer;
}

isa::Instruction PointerAccess::instruction_for(const isa::Pointer& pointer, std::size_t bytes,
                                                std::optional<uint64_t> stored) {
  const isa::DType dtype = isa::unsigned_of_size(static_cast<int64_t>(bytes));
  const bool in_gm = pointer.space == Space::Gm;
  const isa::OpDef* op = isa::find_op(in_gm ? stored ? "store_scalar" : "load_scalar" : stored ? "tsetval" : "tgetval");
  isa::Operand word = isa::Window::matrix(dtype, pointer, 1, 1, 1);
  if (!in_gm) word = isa::Tile{.address = pointer.offset_bytes}.recast(dtype, 1, 1);
  isa::Instruction instruction = isa::Instruction::of(*op, execution_.core.arch(), {word, isa::Scalar{}});
  if (stored) instruction.operands[2] = isa::Scalar{dtype, *stored};
  return instruction;
}

uint64_t PointerAccess::load(const isa::Pointer& pointer, std::size_t bytes, bool polls, bool is_cached) {
  if (pointer.space == Space::Vec && execution_.scopes.is_open())
    return execution_.scopes.access(pointer.offset_bytes, bytes, std::nullopt);
  sim::Core& core = execution_.core;
  const isa::Instruction instruction = instruction_for(pointer, bytes, std::nullopt);
  if (pointer.space == Space::Gm && pointer.offset_bytes == kRankOffset)
    execution_.launch.on_buffer_use(pointer.buffer, sim::BufferUse::ReadAsRank);
  if (!polls) return core.ops().evaluate(instruction, execution_.origin, is_cached).bits;
  execution_.launch.on_buffer_use(pointer.buffer, sim::BufferUse::Notified);
  if (!is_cached) core.fences().flush_cache(pointer, execution_.origin);
  return core.ops().poll(instruction, execution_.origin).bits;
}

void PointerAccess::store(const isa::Pointer& pointer, std::size_t bytes, uint64_t bits, bool is_cached) {
  note_progress();
  if (pointer.space == Space::Vec && execution_.scopes.is_open())
    return static_cast<void>(execution_.scopes.access(pointer.offset_bytes, bytes, bits));
  execution_.core.ops().issue(instruction_for(pointer, bytes, bits), execution_.origin, is_cached);
}

void PointerAccess::issue_store() {
  const Store made = *std::exchange(store_, std::nullopt);
  const std::vector<std::byte> value(bytes_at(made.address), bytes_at(made.address) + made.before.size());
  execution_.origin = made.origin;
  StackTrial::see_store(*made.origin.site, value);
  if (const ThreadContext* context = execution_.in_thread) {
    return context->thread.store(execution_.launch.addresses.find(made.address), value,
                                 alignment_of(made.access, value.size()), made.access == abi::Access::VolatileWrite,
                                 made.origin);
  }
  for_each_word(execution_.launch.addresses.find(made.address), value.size(),
                [&](const isa::Pointer& word, std::size_t offset, std::size_t size) {
                  uint64_t bits = 0;
                  std::memcpy(&bits, &value[offset], size);
                  store(word, size, bits);
                });
  execution_.restore_statics();
}

void PointerAccess::prepare(uint64_t address, std::size_t bytes, abi::Access access) {
  const bool stores = is_store(access);
  if (!stores && (bytes_at(address) == static_cast<void*>(&stdout) || bytes_at(address) == static_cast<void*>(&stderr)))
    return;
  // For a copy of a struct, g++ names the target first and then the source, and only then copies.
  const bool may_be_source =
      !stores && access != abi::Access::VolatileRead && store_ &&
      (address >= store_->address + store_->before.size() || store_->address >= address + bytes) &&
      std::equal(store_->before.begin(), store_->before.end(), bytes_at(store_->address));
  if (!may_be_source) finish_store();

  const bool in_thread = execution_.in_thread != nullptr;
  execution_.locate_call(in_thread ? stores ? "thread store" : "thread load" : stores ? "scalar store" : "scalar load");
  const isa::Pointer pointer = check_and_map(address, bytes);
  std::vector<std::byte> value(bytes);
  if (in_thread) {
    prepare_in_thread(pointer, value, access);
  } else {
    execution_.core.overruns().check_scalar(pointer, std::ssize(value), stores, execution_.origin,
                                            execution_.library_op());
  }
  if (stores) {
    // A store to a bit-field keeps the bits around it.
    execution_.core.ops().peek(pointer, value);
    store_ = {address, value, execution_.origin, access};
  } else if (!in_thread) {
    const abi::Link& link = execution_.image.link();
    const bool in_gm = pointer.space == Space::Gm;
    const bool polls =
        in_gm && (link.flushing_loops > 0 || (link.polling_loops > 0 && access == abi::Access::VolatileRead));
    if (in_gm) before_gm_read(address, polls);
    for_each_word(pointer, bytes, [&](const isa::Pointer& word, std::size_t offset, std::size_t size) {
      const uint64_t bits = load(word, size, polls);
      std::memcpy(&value[offset], &bits, size);
    });
  }
  // Other cores or threads may have used the same host memory meanwhile.
  if (!stores && store_) std::ranges::copy(store_->before, bytes_at(store_->address));
  std::ranges::copy(value, bytes_at(address));
}

void PointerAccess::prepare_in_thread(const isa::Pointer& pointer, std::span<std::byte> value, abi::Access access) {
  const ThreadContext& context = *execution_.in_thread;
  execution_.count_call();
  if (std::vector<sim::SourceOp::Operand>& operands = execution_.call_site->site.operands; operands.empty())
    operands = {{"the element", execution_.origin.location()}};
  context.count(*execution_.origin.site,
                pointer.space == Space::Gm ? isa::simt::Unit::GmAccess : isa::simt::Unit::UbAccess);
  // The compiler keeps volatile accesses in order, and the lanes of a warp make each of them together.
  if (access == abi::Access::VolatileRead || access == abi::Access::VolatileWrite)
    context.thread.converge(execution_.origin);
  if (!is_store(access)) {
    context.thread.load(pointer, value, alignment_of(access, value.size()), access == abi::Access::VolatileRead,
                        execution_.origin);
  }
}

void PointerAccess::before_gm_read(uint64_t address, bool polls) {
  sim::Core& core = execution_.core;
  if (spin_.version != core.memory_version()) spin_ = {core.memory_version()};
  const bool is_back = spin_.site == execution_.origin.site && spin_.address == address;
  const auto [stack, statics] = execution_.state();
  const bool is_in_same_state = is_back && spin_.state.size() == stack.size() + statics.size() &&
                                std::equal(stack.begin(), stack.end(), spin_.state.begin()) &&
                                std::equal(statics.begin(), statics.end(), spin_.state.end() - std::ssize(statics));
  // The library's waits count their polls, so their state never repeats.
  const int64_t tile_op = core.library_step.op_issued;
  const bool is_waiting_op =
      is_back && polls && tile_op != 0 && tile_op == spin_.tile_op && spin_.reads > kPollsOfWaitingOp;
  if (is_in_same_state || is_waiting_op) {
    if (!core.await_change(spin_.version, execution_.origin)) execution_.end_block();
    return;
  }
  if (std::has_single_bit(static_cast<uint64_t>(++spin_.reads))) {
    spin_.site = execution_.origin.site;
    spin_.address = address;
    spin_.tile_op = tile_op;
    // The state is saved only for repeated reads: most reads are single, and unoptimised code has large frames.
    if (spin_.reads > 2) {
      spin_.state.assign(stack.begin(), stack.end());
      spin_.state.insert(spin_.state.end(), statics.begin(), statics.end());
    }
  }
  if (polls || (is_back && spin_.reads > 4)) core.yield();
}

}  // namespace ptosim::cpp

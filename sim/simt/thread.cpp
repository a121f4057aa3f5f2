#include "sim/simt/thread.hpp"

#include <utility>

#include "sim/engine/core_context.hpp"
#include "sim/simt/thread_block.hpp"

namespace ptosim::sim::simt {

int64_t Thread::query(const isa::simt::Op& op) {
  isa::simt::Place place = block_.place();
  place.thread = id_;
  place.clock = ++steps_;
  return op.query(place);
}

void Thread::load(isa::Pointer address, std::span<std::byte> value, int64_t alignment, bool is_coherent,
                  const OpInstance& origin, std::optional<isa::DType> dtype) {
  is_coherent ? note_poll(address, origin) : yield();
  std::byte* bytes = block_.memory().access(
      *this, {address, std::ssize(value), alignment, is_coherent ? Touch::Poll : Touch::Read}, origin);
  bytes != nullptr ? std::copy_n(bytes, value.size(), value.data())
                   : std::fill_n(value.data(), value.size(), std::byte{});
  block_.memory().show(bytes, dtype);
}

void Thread::store(isa::Pointer address, std::span<const std::byte> value, int64_t alignment, bool is_coherent,
                   const OpInstance& origin, std::optional<isa::DType> dtype) {
  const Touch touch = is_coherent && released_ ? Touch::Signal : Touch::Write;
  std::byte* bytes =
      block_.memory().access(*this, {address, std::ssize(value), alignment, touch, value.data()}, origin);
  if (bytes != nullptr) block_.memory().overwrite(bytes, value);
  block_.memory().show(bytes, dtype);
}

uint64_t Thread::atomic(const isa::simt::Op& op, isa::simt::Type type, isa::Pointer address, uint64_t first,
                        uint64_t second, const OpInstance& origin) {
  note_poll(address, origin);
  std::byte* bytes = block_.memory().access(*this, {address, type.bytes(), type.bytes(), Touch::Atomic}, origin);
  if (bytes == nullptr) return 0;
  const uint64_t old = isa::Scalar::load(isa::unsigned_of_size(type.bytes()), bytes).bits;
  const uint64_t updated = update(op, type, old, first, second);
  block_.memory().overwrite(bytes, std::as_bytes(std::span(&updated, 1)).first(type.bytes()));
  block_.memory().show(bytes, type.dtype);
  if (updated != old) polled_.reset();
  return old;
}

uint64_t Thread::collective(const Collective& operands, const OpInstance& origin) {
  collective_ = operands;
  origin_ = origin;
  park(State::InWarp);
  return collective_.value;
}

void Thread::converge(const OpInstance& origin) { collective({}, origin); }

void Thread::fence(const OpInstance& origin) {
  converge(origin);
  released_ = clock_;
  clock_.tick();
}

void Thread::barrier(const OpInstance& origin) {
  origin_ = origin;
  park(State::AtBarrier);
}

isa::Fault Thread::naming_itself(const isa::Fault& fault) const {
  return {fault.kind(), fmt::format("{}, in thread {}", fault.what(), id_), fault.lies_in_form()};
}

void Thread::report(const isa::Fault& fault, const OpInstance& origin) {
  block_.core().report(naming_itself(fault), origin);
}

void Thread::enter(int block, int64_t times) {
  steps_ += times;
  block_.count_visits(*this, block, times);
}

void Thread::count_trip(uint64_t trips_to_come, const OpInstance& origin) {
  // The core takes an outermost loop for a measure of its progress, which a thread's is not.
  block_.core().count_trip(trips_to_come, {origin.site});
}

int64_t Thread::memory_version() const { return block_.memory().version(); }

bool Thread::await_change(int64_t /*version*/, const OpInstance& origin) {
  origin_ = origin;
  is_spinning_ = true;
  lose_patience(kWeightOfPoll);
  return true;
}

void Thread::trap(Finding finding) {
  finding.message += fmt::format(", in thread {}", id_);
  block_.core().trap(std::move(finding));
}

void Thread::park(State state) {
  state_ = state;
  position_.clear();
  if (state != State::AtBarrier) locate(position_);
  ThreadBlock::suspend(*this);
}

void Thread::lose_patience(int64_t steps) {
  if ((patience_ -= steps) > 0) return;
  park(State::Yielded);
  patience_ = kPatience;
  is_spinning_ = false;
}

void Thread::note_poll(isa::Pointer address, const OpInstance& origin) {
  const std::optional<isa::Pointer> last = std::exchange(polled_, address);
  if (!last || last->offset_bytes != address.offset_bytes || last->buffer != address.buffer) return yield();
  await_change(0, origin);
}

}  // namespace ptosim::sim::simt

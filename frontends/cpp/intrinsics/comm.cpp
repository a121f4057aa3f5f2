// The intrinsics for transfers and signals between devices.
#include "frontends/cpp/intrinsics/intrinsic.hpp"
#include "frontends/cpp/intrinsics/signals.hpp"

namespace ptosim::cpp {
namespace {

using isa::Window;

/// Returns the staging tiles, from operand `first` on. There is one, or there are two that take turns.
sim::Staging staging_from(const Invocation& call, std::size_t first, isa::DType dtype) {
  call.require_size(first + 1, first + 2);
  sim::Staging tiles;
  for (std::size_t i = first; i < call.size(); ++i) {
    const isa::Tile& tile = tiles.emplace_back(call.tile(i));
    if (tile.space != isa::Space::Vec || !tile.plain(isa::Order::RowMajor) || !same_storage(tile.dtype, dtype))
      throw isa::invalid("a staging tile must be a row-major TileType::Vec of the tensor's type");
  }
  return tiles;
}

void copy(Invocation& call) {
  const Window dst = call.window(0);
  call.core.comm().copy(dst, call.window(1), staging_from(call, 2, dst.dtype),
                        call.option("AtomicType").value_or(0) != 0, call.origin);
}

/// The position of the root's own tensor in a collective. The four operands before it give the group: its first member,
/// the bytes from one member to the next, the number of members, and the root.
constexpr std::size_t kRootTensor = 4;

std::vector<Window> group_of(const Invocation& call) {
  constexpr int64_t kMaxMembers = 4096;
  const int64_t count = call.integer(2);
  if (count < 1 || count > kMaxMembers || call.integer(3) < 0 || call.integer(3) >= count)
    throw isa::invalid("the group has {} members and the root {}", count, call.integer(3));
  const auto* first = reinterpret_cast<const std::byte*>(&call.tensor_state(0));
  std::vector<Window> group(count);
  for (int64_t i = 0; i < count; ++i)
    group[i] = window_of(*reinterpret_cast<const abi::TensorState*>(first + i * call.integer(1)), call.addresses());
  return group;
}

template <void (sim::Comm::*Move)(const Window&, const std::vector<Window>&, const sim::Staging&,
                                  const sim::OpInstance&)>
void collective(Invocation& call) {
  const Window whole = call.window(kRootTensor);
  (call.core.comm().*Move)(whole, group_of(call), staging_from(call, kRootTensor + 1, whole.dtype), call.origin);
}

void reduce(Invocation& call) {
  const Window dst = call.window(kRootTensor);
  const isa::OpDef& combine = sim::reduction(call.option("ReduceOp").value_or(0), call.core.arch(), dst.dtype);
  call.core.comm().reduce(dst, group_of(call), call.integer(3), combine, call.tile(kRootTensor + 1),
                          staging_from(call, kRootTensor + 2, dst.dtype), call.origin);
}

void notify(Invocation& call) {
  call.core.signals().notify(signal_at(call, 0, sim::BufferUse::Notified), static_cast<int32_t>(call.integer(1)),
                             call.option("NotifyOp") == 0, call.origin);
}

sim::SignalTest test_of(Invocation& call) { return static_cast<sim::SignalTest>(call.option("WaitCmp").value_or(0)); }

void wait(Invocation& call) {
  call.core.signals().wait(signal_at(call, 0, sim::BufferUse::Awaited), test_of(call),
                           static_cast<int32_t>(call.integer(1)), call.origin);
}

uint64_t test(Invocation& call) {
  const Window signal = signal_at(call, 0, sim::BufferUse::Awaited);
  call.execution.pointers.before_gm_read(call.addresses().address_of(signal.base), false);
  return call.core.signals().test(signal, test_of(call), static_cast<int32_t>(call.integer(1)), true, call.origin) ? 1
                                                                                                                   : 0;
}

uint64_t copy_async(Invocation& call) {
  const Window dst = call.window(0);
  const Window src = call.window(1);
  if (src.count() != src.dims.back().size || dst.count() < src.count() || dst.dtype != src.dtype)
    throw isa::invalid("both tensors must be one row of one type, and dst as long as src");
  return uint64_t{call.core.comm().copy_async(dst, src, call.origin)} + 1;
}

uint64_t finish_async(Invocation& call) {
  call.core.comm().finish_async(static_cast<uint32_t>(std::max<int64_t>(call.integer(0) - 1, 0)), call.origin);
  return 1;
}

/// Counts an instruction and reports success. ptosim's DMA engine needs no setting up, and its L2 cache no warming.
uint64_t count_only(Invocation& call) {
  call.core.count_instruction(call.origin);
  return 1;
}

}  // namespace

std::vector<Intrinsic> comm_intrinsics() {
  return {
      {"comm::TPUT", action(copy)},
      {"comm::TGET", action(copy)},
      {"comm::TBROADCAST", action(collective<&sim::Comm::broadcast>)},
      {"comm::TGATHER", action(collective<&sim::Comm::gather>)},
      {"comm::TSCATTER", action(collective<&sim::Comm::scatter>)},
      {"comm::TREDUCE", action(reduce)},
      {"comm::TNOTIFY", action(notify)},
      {"comm::TWAIT", action(wait)},
      {"comm::TTEST", test, true},
      {"comm::TPUT_ASYNC", copy_async},
      {"comm::TGET_ASYNC", copy_async},
      {"AsyncEvent::Wait", finish_async},
      {"AsyncEvent::Test", finish_async},
      {"BuildAsyncSession", count_only},
      {"TPREFETCH_ASYNC", count_only},
  };
}

}  // namespace ptosim::cpp

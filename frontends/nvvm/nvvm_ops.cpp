// The nvvm dialect: a thread's ids, and the ops that synchronise.
#include <fmt/ranges.h>

#include <algorithm>

#include "frontends/nvvm/ops.hpp"

namespace ptosim::nvvm {
namespace {

using ir::Frame;
using ir::Lowering;
using ir::Type;
using ir::Value;
using Kind = Type::Kind;
using Spaces = std::initializer_list<int64_t>;

constexpr std::string_view kOldSuffix = ".shared";
constexpr std::array<std::string_view, 2> kScopes{"cta", "cluster"};

Type i32() { return Type::of(isa::DType::I32); }
Type i64() { return Type::of(isa::DType::I64); }

// ---- Operands and results

int slot_of_type(const Lowering& lowering, const Value& value, const Type& type) {
  if (value.type.matches(type)) return value.slot;
  lowering.fail(fmt::format("{} is {}; expected {}", value.name.text, value.type.to_string(), type.to_string()));
}

std::optional<int> optional_slot(const Lowering& lowering, std::string_view group, const Type& type) {
  const std::vector<Value> values = lowering.operands(group);
  if (values.size() > 1) lowering.fail(fmt::format("it takes one {}", group));
  return values.empty() ? std::nullopt : std::optional(slot_of_type(lowering, values.front(), type));
}

/// Returns the value of an optional operand, or the fallback. PTX reads its 32-bit operands as unsigned.
int64_t value_or(Frame& frame, std::optional<int> slot, int64_t fallback) {
  return slot ? static_cast<uint32_t>(frame.integer(*slot)) : fallback;
}

Value pointer_operand(const Lowering& lowering, std::string_view group, Spaces spaces) {
  Value value = lowering.operand(group, {Kind::LlvmPointer});
  const std::vector<int64_t> allowed(lowering.op().form->name.ends_with(kOldSuffix) ? Spaces{kShared} : spaces);
  if (std::ranges::count(allowed, address_space_of(value.type)) == 0) {
    lowering.fail(fmt::format("{} is {}; expected address space {}", value.name.text, value.type.to_string(),
                              fmt::join(allowed, " or ")));
  }
  return value;
}

int only_result(Lowering& lowering, const Type& type) {
  const std::vector<Type>& types = lowering.op().result_types;
  if (types.size() != 1 || !types.front().matches(type)) lowering.fail(fmt::format("it gives an {}", type.to_string()));
  return lowering.define_result(type);
}

/// Returns whether the op orders memory. Either scope takes in the whole block.
bool read_ordering(Lowering& lowering) {
  lowering.choice_attribute("scope", kScopes);
  return !lowering.flag_attribute("relaxed");
}

/// Emits an op that synchronises, and that runs only if its predicate holds. The other threads get their turns first.
template <typename Run>
void emit_sync(Lowering& lowering, Run run) {
  lowering.emit([run, predicate = optional_slot(lowering, "predicate", {Kind::Bool})](Frame& frame) {
    if (value_or(frame, predicate, 1) == 0) return;
    Thread& thread = thread_of(frame);
    thread.yield();
    thread.begin(frame.origin);
    run(thread, frame);
  });
}

// ---- Threads and warps

template <auto Read>
void special_register(Lowering& lowering) {
  lowering.optional_attribute("range");
  const std::size_t axis = std::string_view("xyz").find(lowering.site().op.back());
  lowering.emit([axis, result = only_result(lowering, i32())](Frame& frame) {
    frame.slots[result] = int64_t{Read(thread_of(frame), axis)};
  });
}

int thread_index(const Thread& thread, std::size_t axis) {
  const Shape& shape = thread.block.shape;
  return thread.id() / std::array{1, shape[0], shape[0] * shape[1]}[axis] % shape[axis];
}

template <WarpMeetings::Purpose Why>
void warp_meeting(Lowering& lowering) {
  std::optional<int> result;
  if (Why == WarpMeetings::Purpose::Elect) result = only_result(lowering, {Kind::Bool});
  emit_sync(lowering, [mask = optional_slot(lowering, "mask", i32()), result](Thread& thread, Frame& frame) {
    const bool leads = thread.block.warps.meet(thread, Why, value_or(frame, mask, UINT32_MAX));
    if (result) frame.slots[*result] = -static_cast<int64_t>(leads);
  });
}

template <bool Waits>
void cta_barrier(Lowering& lowering) {
  constexpr std::array<std::string_view, 4> kReductions{"", "popc", "and", "or"};
  const auto reduction =
      static_cast<CtaBarriers::Reduction>(Waits ? lowering.choice_attribute("reductionOp", kReductions) : 0);
  lowering.flag_attribute("aligned");
  const bool reduces = reduction != CtaBarriers::Reduction::None;
  const std::optional<int> id = optional_slot(lowering, "id", i32());
  const std::optional<int> count = optional_slot(lowering, "count", i32());
  const std::optional<int> vote = optional_slot(lowering, "vote", i32());
  if (reduces != vote.has_value()) lowering.fail("a reduction and its predicate go together");
  if (!reduces && !lowering.op().result_types.empty()) lowering.fail("it gives a result only if it reduces");
  std::optional<int> result;
  if (reduces) result = only_result(lowering, i32());
  emit_sync(lowering, [=](Thread& thread, Frame& frame) {
    CtaBarriers::Visit visit{.id = value_or(frame, id, 0),
                             .waits = Waits,
                             .reduction = reduction,
                             .predicate = value_or(frame, vote, 0) != 0};
    if (count) visit.threads = value_or(frame, count, 0);
    const int64_t value = thread.block.barriers.meet(thread, visit);
    if (result) frame.slots[*result] = value;
  });
}

/// Verifies a fence, and emits nothing. Fences order a thread's ops for other blocks and other proxies, and the model
/// has only one of each.
void fence(Lowering& lowering) {
  constexpr std::array<std::string_view, 4> kKinds{"alias", "async", "async.global", "async.shared"};
  lowering.choice_attribute("kind", kKinds);
  lowering.choice_attribute("space", kScopes);
}

// ---- Mbarriers

/// Lowers init, expect_tx or complete_tx, each of which takes an address and a count.
template <void (Mbarriers::*Apply)(Thread&, isa::Pointer, int64_t)>
void with_count(Lowering& lowering) {
  const bool is_init = Apply == &Mbarriers::init;
  if (!is_init) read_ordering(lowering);
  const Value address = is_init ? pointer_operand(lowering, "address", {kGeneric, kShared})
                                : pointer_operand(lowering, "address", {kShared, kCluster});
  emit_sync(lowering,
            [address = address.slot, count = optional_slot(lowering, "count", i32())](Thread& thread, Frame& frame) {
              (thread.block.mbarriers.*Apply)(thread, frame.get<isa::Pointer>(address), value_or(frame, count, 0));
            });
}

void invalidate(Lowering& lowering) {
  emit_sync(lowering,
            [address = pointer_operand(lowering, "address", {kGeneric, kShared}).slot](Thread& thread, Frame& frame) {
              thread.block.mbarriers.invalidate(thread, frame.get<isa::Pointer>(address));
            });
}

template <bool Drops, bool MayComplete = true>
void arrive(Lowering& lowering) {
  const Value address = MayComplete ? pointer_operand(lowering, "address", {kGeneric, kShared, kCluster})
                                    : pointer_operand(lowering, "address", {kGeneric, kShared});
  std::optional<int> token;
  if (!lowering.op().result_types.empty()) {
    if (address_space_of(address.type) == kCluster) lowering.fail("it gives no token for a cluster-shared pointer");
    if (!lowering.operands("predicate").empty()) lowering.fail("it gives no token if it has a predicate");
    token = only_result(lowering, i64());
  }
  emit_sync(lowering, [address = address.slot, token, count = optional_slot(lowering, "count", i32()),
                       bytes = optional_slot(lowering, "bytes", i32()),
                       releases = !MayComplete || read_ordering(lowering)](Thread& thread, Frame& frame) {
    const Arrival arrival{value_or(frame, count, 1), value_or(frame, bytes, 0), Drops, MayComplete, releases};
    const int64_t state = thread.block.mbarriers.arrive(thread, frame.get<isa::Pointer>(address), arrival);
    if (token) frame.slots[*token] = state;
  });
}

void wait_for_parity(Lowering& lowering) {
  optional_slot(lowering, "ticks", i32());
  emit_sync(lowering, [address = pointer_operand(lowering, "address", {kGeneric, kShared}).slot,
                       parity = optional_slot(lowering, "parity", i32())](Thread& thread, Frame& frame) {
    thread.block.mbarriers.wait(thread, frame.get<isa::Pointer>(address), value_or(frame, parity, 0));
  });
}

void test_phase(Lowering& lowering) {
  optional_slot(lowering, "ticks", i32());
  const Value phase = lowering.operand("phase", {Kind::Integer});
  const bool is_token = phase.type.bit_width() != 32;
  emit_sync(lowering,
            [address = pointer_operand(lowering, "address", {kGeneric, kShared}).slot, is_token,
             phase = slot_of_type(lowering, phase, is_token ? i64() : i32()), acquires = read_ordering(lowering),
             result = only_result(lowering, {Kind::Bool})](Thread& thread, Frame& frame) {
              const Mbarriers::Question question{frame.integer(phase), is_token, acquires};
              const bool is_complete = thread.block.mbarriers.test(thread, frame.get<isa::Pointer>(address), question);
              frame.slots[result] = -static_cast<int64_t>(is_complete);
            });
}

void bulk_copy(Lowering& lowering) {
  if (!lowering.operands("multicast").empty()) lowering.fail("a multicast needs a cluster, and ptosim runs one block");
  optional_slot(lowering, "hint", i64());
  emit_sync(lowering, [to = pointer_operand(lowering, "to", {kShared, kCluster}).slot,
                       from = pointer_operand(lowering, "from", {kGlobal}).slot,
                       address = pointer_operand(lowering, "address", {kShared}).slot,
                       bytes = optional_slot(lowering, "bytes", i32())](Thread& thread, Frame& frame) {
    thread.block.mbarriers.copy(thread, frame.get<isa::Pointer>(to), frame.get<isa::Pointer>(from),
                                value_or(frame, bytes, 0), frame.get<isa::Pointer>(address));
  });
}

// clang-format off
std::vector<ir::OpForm> mbarrier_forms() {
  constexpr std::string_view kCount = "%address , %count {} : !address , !count";
  constexpr std::string_view kArrive = "%address (? , %count ?) {} : !address (? , !count ?) (? -> ! ?)";
  constexpr std::string_view kNoComplete = "%address , %count {} : !address , !count (? -> ! ?)";
  return {
      {"init", "", "%address , %count (? , predicate = %predicate ?) {} : !address , !count (? , !predicate ?)",
       with_count<&Mbarriers::init>},
      {"inval", "", "%address {} : !address", invalidate},
      {"expect_tx", "", kCount, with_count<&Mbarriers::expect_bytes>},
      {"complete_tx", "", kCount, with_count<&Mbarriers::complete_bytes>},
      {"arrive", "", kArrive, arrive<false>},
      {"arrive_drop", "", kArrive, arrive<true>},
      {"arrive.nocomplete", "", kNoComplete, arrive<false, false>},
      {"arrive_drop.nocomplete", "", kNoComplete, arrive<true, false>},
      {"arrive.expect_tx", "",
       "%address , %bytes (? , predicate = %predicate ?) {} : !address , !bytes (? , !predicate ?) (? -> ! ?)",
       arrive<false>},
      {"arrive_drop.expect_tx", "", "%address , %bytes {} : !address , !bytes (? -> ! ?)", arrive<true>},
      {"test.wait", "", "%address , %phase {} : !address , !phase -> !", test_phase},
      {"try_wait", "", "%address , %phase (? , %ticks ?) {} : !address , !phase (? , !ticks ?) -> !", test_phase},
      {"try_wait.parity", "", "%address , %parity , %ticks {} : !address , !parity , !ticks", wait_for_parity},
  };
}

std::vector<ir::OpForm> sync_forms() {
  using enum WarpMeetings::Purpose;
  return {
      {.name = "nvvm.barrier",
       .syntax = "(? id = %id ?) (? number_of_threads = %count ?) (? #nvvm.reduction $reductionOp %vote ?) "
                 "(? < $reductionOp > %vote ?) (? -> ! ?) {}",
       .lower = cta_barrier<true>, .generic_order = "id* count* vote*"},
      {.name = "nvvm.barrier.reduction", .syntax = "$reductionOp %vote (? id = %id ?) -> ! {}",
       .lower = cta_barrier<true>, .generic_order = "id* vote"},
      {"nvvm.barrier0", "", "{}", cta_barrier<true>},
      {"nvvm.barrier.arrive", "", "(? id = %id ?) number_of_threads = %count {}", cta_barrier<false>},
      {"nvvm.bar.warp.sync", "", "%mask {} : !mask", warp_meeting<Sync>},
      {"nvvm.elect.sync", "", "(? %mask ?) {} -> !", warp_meeting<Elect>},
      {"nvvm.cp.async.bulk.shared.cluster.global", "",
       "%to , %from , %address , %bytes (? multicast_mask = %multicast ?) (? l2_cache_hint = %hint ?) {} : !to , !from",
       bulk_copy},
  };
}
// clang-format on

}  // namespace

std::vector<ir::OpForm> nvvm_forms() {
  std::vector<ir::OpForm> forms = sync_forms();
  for (const ir::OpForm& row : mbarrier_forms()) {
    for (const std::string_view suffix : {std::string_view(), kOldSuffix})
      forms.emplace_back(row).name = fmt::format("nvvm.mbarrier.{}{}", row.name, suffix);
  }
  for (ir::OpForm& form : forms) form.has_effect = true;
  forms.push_back({"nvvm.fence.proxy", "", "(? < $kind > ?) (? , space = $space ?) {}", fence});
  forms.push_back({"nvvm.fence.mbarrier.init", "", "{}", fence});

  const auto add_register = [&](const std::string& name, void (*lower)(Lowering&)) {
    forms.push_back({"nvvm.read.ptx.sreg." + name, "", "(? range $range ?) {} : !", lower});
  };
  add_register("laneid", special_register<[](const Thread& thread, std::size_t) { return thread.lane(); }>);
  add_register("warpid", special_register<[](const Thread& thread, std::size_t) { return thread.warp(); }>);
  add_register("warpsize", special_register<[](const Thread&, std::size_t) { return kWarpSize; }>);
  for (const std::string axis : {"x", "y", "z"}) {
    add_register("tid." + axis, special_register<thread_index>);
    add_register("ntid." + axis, special_register<[](const Thread& t, std::size_t i) { return t.block.shape[i]; }>);
    add_register("ctaid." + axis, special_register<[](const Thread&, std::size_t) { return 0; }>);
    add_register("nctaid." + axis, special_register<[](const Thread&, std::size_t) { return 1; }>);
  }
  return forms;
}

}  // namespace ptosim::nvvm

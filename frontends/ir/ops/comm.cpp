// The ops for communication between ranks, and for asynchronous prefetch.
#include <algorithm>

#include "frontends/ir/lowering/lowering.hpp"
#include "frontends/ir/ops/table.hpp"

namespace ptosim::ir {
namespace {

using isa::Tile;
using isa::Window;
using Kind = Type::Kind;

template <typename T>
std::vector<T> values_at(Frame& frame, const std::vector<int>& slots) {
  std::vector<T> values(slots.size());
  std::ranges::transform(slots, values.begin(), [&](int slot) { return frame.get<T>(slot); });
  return values;
}

/// Returns all the operands in order, and requires at least `least`. The custom syntax of these ops lists all the types
/// together, so the operands form one group.
std::vector<Value> operands_of(Lowering& lowering, std::size_t least) {
  std::vector<Value> values = lowering.operands("all");
  if (values.size() < least)
    lowering.fail(fmt::format("it needs at least {} operands, found {}", least, values.size()));
  return values;
}

void require_kind(Lowering& lowering, const Value& value, Lowering::Kinds kinds) {
  if (!kinds.contains(value.type.kind))
    lowering.fail(fmt::format("{} is {}; expected {}", value.name.text, value.type.to_string(), kinds.names().back()));
}

void require_view(Lowering& lowering, const Value& view, bool may_be_dynamic) {
  require_kind(lowering, view, Lowering::kViews);
  for (const int64_t size : view.type.shape) {
    if (size != isa::kDynamic && size < 1)
      lowering.fail(fmt::format("each size of {} must be positive", view.name.text));
    if (size == isa::kDynamic && !may_be_dynamic)
      lowering.fail(fmt::format("{} must have a static shape", view.name.text));
    if (size == isa::kDynamic && view.type.kind != Kind::Window)
      lowering.fail(fmt::format("{} has a dynamic size, so it must be a partition view", view.name.text));
  }
}

void require_same_dtype(Lowering& lowering, const Value& a, const Value& b) {
  if (a.type.dtype != b.type.dtype)
    lowering.fail(fmt::format("{} and {} must have the same element type", a.name.text, b.name.text));
}

void require_same_shape(Lowering& lowering, const Value& a, const Value& b) {
  require_same_dtype(lowering, a, b);
  if (a.type.shape != b.type.shape)
    lowering.fail(
        fmt::format("{} and {} must have the same shape, with ? in the same places", a.name.text, b.name.text));
}

/// Checks the UB tiles at the start of `values`, through which `data` is staged, and returns their slots.
std::vector<int> staging_tiles(Lowering& lowering, std::span<const Value> values, const Value& data,
                               std::size_t least) {
  std::vector<int> slots;
  for (const Value& tile : values) {
    if (tile.type.kind != Kind::Tile) break;
    if (tile.type.tile.space != isa::Space::Vec) lowering.fail(fmt::format("{} must be in vec", tile.name.text));
    if (!tile.type.matches(values.front().type)) lowering.fail("its tiles must have one type");
    require_same_dtype(lowering, tile, data);
    slots.push_back(tile.slot);
  }
  if (slots.size() < least || slots.size() > least + 1)
    lowering.fail(fmt::format("it needs {} or {} tiles, found {}", least, least + 1, slots.size()));
  return slots;
}

// ---- Through UB

template <bool MayAdd>
void copy(Lowering& lowering) {
  constexpr std::array<std::string_view, 2> kAtomicTypes{"atomic_none", "atomic_add"};
  const std::vector<Value> values = operands_of(lowering, 3);
  for (const std::size_t i : {0, 1}) require_view(lowering, values[i], true);
  require_same_shape(lowering, values[1], values[0]);
  for (const Value& tile : std::span(values).subspan(2)) require_kind(lowering, tile, {Kind::Tile});
  lowering.emit([dst = values[0].slot, src = values[1].slot,
                 tiles = staging_tiles(lowering, std::span(values).subspan(2), values[0], 1),
                 adds = MayAdd && lowering.choice_attribute("atomicType", kAtomicTypes) == 1](Frame& frame) {
    frame.core().comm().copy(frame.get<Window>(dst), frame.get<Window>(src), values_at<Tile>(frame, tiles), adds,
                             frame.origin);
  });
}

/// The slots of a collective op's operands. `whole` is the root's own view, and `group` has a view for each member.
struct Collective {
  int whole;
  std::vector<int> tiles;
  std::vector<int> group;
  std::size_t root;
};

Collective collective_of(Lowering& lowering, std::size_t least_tiles) {
  const std::vector<Value> values = operands_of(lowering, least_tiles + 2);
  require_view(lowering, values[0], false);
  Collective result{values[0].slot, staging_tiles(lowering, std::span(values).subspan(1), values[0], least_tiles)};
  const std::span<const Value> group = std::span(values).subspan(1 + result.tiles.size());
  if (group.empty()) lowering.fail("its group is empty");
  for (const Value& member : group) {
    require_view(lowering, member, false);
    require_same_shape(lowering, member, group.front());
    require_same_dtype(lowering, member, values[0]);
    result.group.push_back(member.slot);
  }
  result.root = lowering.integer_attribute("root", 0, std::ssize(group) - 1);
  return result;
}

/// Lowers a broadcast, a gather or a scatter. Only the root runs a collective, so `root` changes nothing here.
template <auto Call>
void collective(Lowering& lowering) {
  lowering.emit([op = collective_of(lowering, 1)](Frame& frame) {
    (frame.core().comm().*Call)(frame.get<Window>(op.whole), values_at<Window>(frame, op.group),
                                values_at<Tile>(frame, op.tiles), frame.origin);
  });
}

void reduce(Lowering& lowering) {
  constexpr std::array<std::string_view, 3> kReductions{"sum", "max", "min"};
  lowering.attribute("reduceOp");
  const std::size_t kind = lowering.choice_attribute("reduceOp", kReductions);
  const Collective op = collective_of(lowering, 2);
  const isa::OpDef* combine = &sim::reduction(kind, lowering.arch(), lowering.operands("all").front().type.dtype);
  lowering.emit([op, combine](Frame& frame) {
    const std::vector<Tile> tiles = values_at<Tile>(frame, op.tiles);
    frame.core().comm().reduce(frame.get<Window>(op.whole), values_at<Window>(frame, op.group), op.root, *combine,
                               tiles.front(), {tiles.begin() + 1, tiles.end()}, frame.origin);
  });
}

// ---- Signals

std::pair<int, int> signal_and_value(Lowering& lowering, bool notifies) {
  const Value signal = lowering.operand("signal", Lowering::kViews);
  const Value value = lowering.operand("value", {Kind::Integer});
  require_view(lowering, signal, false);
  if (!same_storage(signal.type.dtype, isa::DType::I32) || value.type.dtype != isa::DType::I32)
    lowering.fail("the signal and the value must be i32");
  Traits& traits = lowering.traits();
  traits.signals |= signal.buffers;
  if (notifies) traits.notified |= signal.buffers;
  // Only a communication context gives the address of a word on another rank.
  if (notifies) traits.contexts |= signal.arguments & lowering.buffers_holding(isa::DType::I64);
  // The value counts as steering the kernel, since an assumed value of zero would let a wait pass at once.
  traits.steers |= value.arguments;
  traits.picks_signal |= signal.arguments | (lowering.site().arguments & ~value.arguments);
  return {signal.slot, value.slot};
}

void notify(Lowering& lowering) {
  constexpr std::array<std::string_view, 2> kOps{"atomic_add", "set"};
  lowering.attribute("notifyOp");
  lowering.emit([slots = signal_and_value(lowering, true),
                 adds = lowering.choice_attribute("notifyOp", kOps) == 0](Frame& frame) {
    frame.core().signals().notify(frame.get<Window>(slots.first), static_cast<int32_t>(frame.integer(slots.second)),
                                  adds, frame.origin);
  });
}

/// Defines the i1 result of a test, and tracks whether it is used. A test orders nothing unless the kernel looks at its
/// answer.
Value define_answer(Lowering& lowering) {
  Value answer = lowering.new_value(lowering.result_type({Kind::Bool}));
  answer.is_used = std::make_shared<bool>();
  lowering.define_result(answer);
  return answer;
}

template <bool Waits>
void test_signal(Lowering& lowering) {
  constexpr std::array<std::string_view, 6> kTests{"eq", "ne", "gt", "ge", "lt", "le"};
  lowering.attribute("cmp");
  lowering.emit([slots = signal_and_value(lowering, false),
                 test = static_cast<sim::SignalTest>(lowering.choice_attribute("cmp", kTests)),
                 answer = Waits ? Value() : define_answer(lowering)](Frame& frame) {
    const Window& signal = frame.get<Window>(slots.first);
    const auto value = static_cast<int32_t>(frame.integer(slots.second));
    if (Waits) return frame.core().signals().wait(signal, test, value, frame.origin);
    frame.slots[answer.slot] =
        -static_cast<int64_t>(frame.core().signals().test(signal, test, value, *answer.is_used, frame.origin));
  });
}

// ---- Asynchronous transfers. An event holds the number of its copy, and sessions and contexts hold zero.

void define_handle(Lowering& lowering, Kind kind) {
  lowering.emit([result = lowering.define_result(lowering.result_type({kind}))](Frame& frame) {
    frame.core().count_instruction(frame.origin);
    frame.slots[result] = int64_t{0};
  });
}

void require_workspace(Lowering& lowering) {
  const Value workspace = lowering.operand("workspace", {Kind::Pointer});
  if (!same_storage(workspace.type.dtype, isa::DType::I8)) lowering.fail("the workspace must hold 8-bit integers");
}

Value flat_view(Lowering& lowering, std::string_view group) {
  Value view = lowering.operand(group, Lowering::kViews);
  require_view(lowering, view, false);
  if (std::ranges::any_of(std::span(view.type.shape).first(view.type.shape.size() - 1),
                          [](int64_t size) { return size != 1; })) {
    lowering.fail(fmt::format("{} must be flat: every size but the last is 1", view.name.text));
  }
  return view;
}

void build_session(Lowering& lowering) {
  const Value scratch = lowering.operand("scratch", {Kind::Tile});
  if (scratch.type.tile.space != isa::Space::Vec) lowering.fail("the scratch must be in vec");
  require_workspace(lowering);
  // These attributes tune the transfer engine, and change no result.
  lowering.integer_attribute("sync_id", 0, sim::kEventIds - 1, 0);
  for (const std::string_view name : {"block_bytes", "queue_num"}) lowering.integer_attribute(name, 1, INT64_MAX, 1);
  for (const std::string_view name : {"comm_block_offset", "channel_group_idx"})
    lowering.integer_attribute(name, 0, INT64_MAX, 0);
  define_handle(lowering, Kind::AsyncSession);
}

void copy_async(Lowering& lowering) {
  const Value dst = flat_view(lowering, "dst");
  const Value src = flat_view(lowering, "src");
  require_same_shape(lowering, src, dst);
  lowering.operand("session", {Kind::AsyncSession});
  lowering.emit([dst = dst.slot, src = src.slot,
                 event = lowering.define_result(lowering.result_type({Kind::AsyncEvent}))](Frame& frame) {
    frame.slots[event] =
        int64_t{frame.core().comm().copy_async(frame.get<Window>(dst), frame.get<Window>(src), frame.origin)};
  });
}

template <bool Waits>
void finish_async(Lowering& lowering) {
  const int event = lowering.operand("event", {Kind::AsyncEvent}).slot;
  lowering.operand("session", {Kind::AsyncSession});
  lowering.emit([event, answer = define_answer(lowering)](Frame& frame) {
    frame.core().comm().finish_async(Waits || *answer.is_used ? static_cast<uint32_t>(frame.integer(event)) : 0,
                                     frame.origin);
    frame.slots[answer.slot] = int64_t{-1};
  });
}

void make_prefetch_context(Lowering& lowering) {
  require_workspace(lowering);
  define_handle(lowering, Kind::PrefetchContext);
}

void session_of_context(Lowering& lowering) {
  lowering.operand("context", {Kind::PrefetchContext});
  define_handle(lowering, Kind::AsyncSession);
}

void prefetch_async(Lowering& lowering) {
  flat_view(lowering, "src");
  lowering.operand("context", {Kind::PrefetchContext});
  define_handle(lowering, Kind::AsyncEvent);
}

}  // namespace

std::vector<OpForm> comm_forms() {
  using enum isa::Pipe;
  using isa::kEveryArch;
  using sim::Comm;
  constexpr std::string_view kCopy = "( %all , %all , buf ( %all* ) : !all* ) {}";
  constexpr std::string_view kCollective = "( %all , (? %all , ?) recv ( %all* ) , group ( %all* ) : !all* ) {}";
  constexpr std::string_view kSignal = "( %signal , %value : !signal , !value ) {} (? -> ! ?)";
  constexpr std::string_view kAsyncCopy = "( %dst , %src , %session : !dst , !src , !session ) {} -> !";
  constexpr std::string_view kEvent = "( %event , %session : !event , !session ) {} -> !";
  constexpr isa::EnumSet<isa::Pipe> kThroughUb{MTE2, MTE3};
  // clang-format off
  return {
      {"pto.comm.tput", "copies or adds a view to another rank's, through UB", kCopy, copy<true>, kEveryArch,
       kThroughUb, "all*"},
      {"pto.comm.tget", "copies another rank's view, through UB", kCopy, copy<false>, kEveryArch, kThroughUb, "all*"},
      {"pto.comm.tbroadcast", "copies a view to each member of a group", kCollective, collective<&Comm::broadcast>,
       kEveryArch, kThroughUb, "all*"},
      {"pto.comm.tgather", "stacks the rows of a group's members", kCollective, collective<&Comm::gather>, kEveryArch,
       kThroughUb, "all*"},
      {"pto.comm.tscatter", "deals a view's rows to a group's members", kCollective, collective<&Comm::scatter>,
       kEveryArch, kThroughUb, "all*"},
      {"pto.comm.treduce", "the sum, maximum or minimum of a group's members", kCollective, reduce, kEveryArch,
       {MTE2, V, MTE3}, "all*"},
      {"pto.comm.tnotify", "sets or adds to a signal word, and then finishes every pipe", kSignal, notify},
      {"pto.comm.twait", "stops the scalar unit until every word of a signal passes a test", kSignal, test_signal<true>},
      {"pto.comm.ttest", "whether every word of a signal passes a test", kSignal, test_signal<false>},
      {"pto.comm.build_async_session", "a session for asynchronous copies",
       "( %scratch , %workspace : !scratch , !workspace ) {} -> !", build_session},
      {"pto.comm.tput_async", "starts a copy to another rank", kAsyncCopy, copy_async},
      {"pto.comm.tget_async", "starts a copy from another rank", kAsyncCopy, copy_async},
      {"pto.comm.wait_async_event", "orders an asynchronous copy, and those before it, before what follows", kEvent,
       finish_async<true>},
      {"pto.comm.test_async_event", "as wait_async_event if its answer is used: in ptosim a copy is always complete",
       kEvent, finish_async<false>},
      {"pto.make_prefetch_async_context", "a context for asynchronous prefetch", "( %workspace : !workspace ) {} -> !",
       make_prefetch_context},
      {"pto.get_prefetch_async_session", "the session of a prefetch context", "%context {} : !context -> !",
       session_of_context},
      {"pto.tprefetch_async", "starts to warm the L2 cache, which changes no data",
       "( %src , %context : !src , !context ) {} -> !", prefetch_async},
  };
  // clang-format on
}

}  // namespace ptosim::ir

// Ops that ask which core the code runs on, and those that synchronise cores.
#include "frontends/ir/ops/pipes.hpp"
#include "frontends/ir/ops/table.hpp"

namespace ptosim::ir {
namespace {

using Kind = Type::Kind;
using sim::SyncScope;

template <int (sim::CoreContext::*Ask)() const, bool KernelTraits::*Asked>
void ask_core(Lowering& lowering) {
  lowering.traits().*Asked = true;
  lowering.emit([result = lowering.define_result(Type::of(isa::DType::I64))](Frame& frame) {
    frame.slots[result] = int64_t{(frame.core().*Ask)()};
  });
}

/// Returns a function that gives the op's event id at run time. The id is an attribute below `count`, or an operand.
std::function<int64_t(Frame&)> event_id(Lowering& lowering, int64_t count) {
  const std::optional<Value> dynamic = lowering.optional_operand("event", {Kind::Index});
  if (dynamic.has_value() == lowering.op().attributes.contains("event_id"))
    lowering.fail("it needs one event id: a number or a value");
  if (dynamic) return [slot = dynamic->slot](Frame& frame) { return frame.integer(slot); };
  return [id = lowering.integer_attribute("event_id", 0, count - 1)](Frame&) { return id; };
}

/// Returns the pipe that a cross-core op names. Only A3's sync.set and sync.wait may name the scalar or the matrix
/// pipe.
isa::Pipe signalling_pipe(Lowering& lowering) {
  const isa::Pipe pipe = named_pipe(lowering, "pipe");
  const bool takes_any = lowering.arch() == isa::Arch::A3 && lowering.site().op.starts_with("sync.");
  if (takes_any) lowering.traits().needs_ffts = true;
  if (!takes_any && (pipe == isa::Pipe::S || pipe == isa::Pipe::M)) {
    lowering.fail(
        fmt::format("PIPE_{} cannot signal another core; expected V, MTE1, MTE2, MTE3 or FIX", name_of(pipe)));
  }
  return pipe;
}

template <SyncScope Usual, SyncScope Last>
void set_cross_core_flag(Lowering& lowering) {
  const auto scope =
      static_cast<SyncScope>(lowering.integer_attribute("ffts_mode", 0, isa::index_of(Last), isa::index_of(Usual)));
  lowering.emit([pipe = signalling_pipe(lowering), scope, id = event_id(lowering, sim::kCrossCoreIds)](Frame& frame) {
    frame.core().cross_core().set(pipe, scope, id(frame), frame.origin);
  });
}

/// Lowers a wait for a cross-core flag. Its pipe and mode are only verified: the hardware's wait has neither, and ptoas
/// drops both.
void wait(Lowering& lowering) {
  signalling_pipe(lowering);
  lowering.integer_attribute("ffts_mode", 0, isa::index_of(SyncScope::CubeAndPair), 0);
  lowering.emit([id = event_id(lowering, sim::kCrossCoreIds)](Frame& frame) {
    frame.core().cross_core().wait(id(frame), frame.origin);
  });
}

template <void (sim::CrossCore::*Call)(isa::Pipe, int64_t, const sim::OpInstance&)>
void intra_block(Lowering& lowering) {
  const int64_t count = sim::kCrossCoreIds * (lowering.arch() == isa::Arch::A5 ? 2 : 1);
  lowering.emit([pipe = signalling_pipe(lowering), id = event_id(lowering, count)](Frame& frame) {
    (frame.core().cross_core().*Call)(pipe, id(frame), frame.origin);
  });
}

/// Returns the address that a pointer holds, or that of a view's first element.
isa::Pointer address_in(const Slot& slot) {
  const auto* view = std::get_if<isa::Window>(&slot);
  return view != nullptr ? view->corner() : std::get<isa::Pointer>(slot);
}

void sync_all(Lowering& lowering) {
  constexpr std::array<std::string_view, 2> kModes{"hard", "soft"};
  constexpr std::array<std::string_view, 3> kCores{"aiv_only", "aic_only", "mix"};
  const std::optional<Value> workspace =
      lowering.optional_operand("workspace", Lowering::kViews | Lowering::Kinds{Kind::Pointer});
  const std::optional<Value> used = lowering.optional_operand("used_cores", {Kind::Integer});
  if (workspace.has_value() != (lowering.choice_attribute("mode", kModes) == 1) || (used && !workspace)) {
    lowering.fail("the soft mode needs a workspace, and the hard mode takes no operand");
  }
  if (workspace && !same_storage(workspace->type.dtype, isa::DType::I32)) lowering.fail("the workspace must hold i32");
  if (workspace) {
    lowering.traits().signals |= workspace->buffers;
    lowering.traits().notified |= workspace->buffers;
  }
  lowering.emit([kinds = sim::kMeetingKinds[lowering.choice_attribute("core_type", kCores)],
                 counter = workspace ? workspace->slot : -1, used = used ? used->slot : -1](Frame& frame) {
    if (counter < 0) return frame.core().cross_core().sync_all(kinds, frame.origin);
    frame.core().cross_core().sync_all(kinds, address_in(frame.slots[counter]), used >= 0 ? frame.integer(used) : 0,
                                       frame.origin);
  });
}

void set_ffts(Lowering& lowering) {
  lowering.operand("base", {Kind::Pointer});
  lowering.traits().sets_ffts = true;
  lowering.emit([](Frame& frame) { frame.core().count_instruction(frame.origin); });
}

void invalidate_cache(Lowering& lowering) {
  constexpr std::array<std::string_view, 1> kSpaces{"gm"};
  lowering.choice_attribute("space", kSpaces);
  const std::optional<Value> line = lowering.optional_operand("line", Lowering::Kinds::all());
  if (line.has_value() == lowering.op().attributes.contains("space") && !lowering.op().is_generic)
    lowering.fail("it needs 'all' and a memory, or else an address");
  if (line && !Lowering::kViews.contains(line->type.kind) &&
      (line->type.kind != Kind::Pointer || line->type.space != isa::Space::Gm)) {
    lowering.fail(
        fmt::format("{} is {}; expected a pointer into GM or a view", line->name.text, line->type.to_string()));
  }
  lowering.emit([slot = line ? line->slot : -1](Frame& frame) {
    frame.core().fences().flush_cache(slot >= 0 ? std::optional(address_in(frame.slots[slot])) : std::nullopt,
                                      frame.origin);
  });
}

/// Lowers dcci. ptosim has no cache in front of UB, so a line of UB needs no flush.
void clean_and_invalidate(Lowering& lowering) {
  constexpr std::array<std::string_view, 2> kLines{"SINGLE_CACHE_LINE", "ENTIRE_DATA_CACHE"};
  constexpr std::array<std::string_view, 4> kLevels{"CACHELINE_OUT", "CACHELINE_ALL", "CACHELINE_UB",
                                                    "CACHELINE_ATOMIC"};
  const Value line = lowering.operand("line", {Kind::Pointer, Kind::MemRef});
  if (line.type.space != isa::Space::Gm && line.type.space != isa::Space::Vec)
    lowering.fail(fmt::format("{} must point into GM or UB", line.name.text));
  lowering.emit([slot = line.slot, is_all = lowering.choice_attribute("cache", kLines) == 1,
                 level = kLevels[lowering.choice_attribute("dst", kLevels)]](Frame& frame) {
    const isa::Pointer pointer = frame.get<isa::Pointer>(slot);
    if (level == "CACHELINE_ATOMIC") throw isa::lacks("its level CACHELINE_ATOMIC");
    if (level == "CACHELINE_UB" || (!is_all && (pointer.space != isa::Space::Gm || pointer.buffer < 0)))
      return frame.core().count_instruction(frame.origin);
    frame.core().fences().flush_cache(is_all ? std::nullopt : std::optional(pointer), frame.origin);
  });
}

void data_barrier(Lowering& lowering) {
  using enum isa::Space;
  constexpr std::array<std::string_view, 4> kDomains{"ALL", "DDR", "UB", "SEQ"};
  constexpr std::array<isa::EnumSet<isa::Space>, 4> kMemories{{{Gm, Vec}, {Gm}, {Vec}, {}}};
  lowering.emit([memories = kMemories[lowering.choice_attribute("mem", kDomains)]](Frame& frame) {
    frame.core().fences().dsb(memories, frame.origin);
  });
}

void fence(Lowering& lowering) {
  constexpr std::array<std::string_view, 3> kScopes{"local_memory", "gm", "all"};
  const bool covers_gm = lowering.choice_attribute("scope", kScopes) != 0;
  lowering.emit([covers_gm](Frame& frame) { frame.core().fences().fence(covers_gm, frame.origin); });
}

}  // namespace

std::vector<OpForm> core_query_forms() {
  using sim::Core;
  // clang-format off
  return {
      {"pto.get_block_idx", "the number of this block", "{}", ask_core<&Core::block_index, &Traits::asks_for_block>},
      {"pto.get_block_num", "the number of blocks", "{}", ask_core<&Core::block_count, &Traits::asks_for_block>},
      {"pto.get_subblock_idx", "which of a mixed block's vector cores this is", "{}",
       ask_core<&Core::subblock_index, &Traits::asks_for_subblock>},
      {"pto.get_subblock_num", "how many cores of this kind the block has", "{}",
       ask_core<&Core::subblock_count, &Traits::asks_for_subblock>},
  };
  // clang-format on
}

std::vector<OpForm> cross_core_forms() {
  using enum SyncScope;
  using isa::kEveryArch;
  constexpr std::string_view kEvent = "$pipe , (? %event ?) (? $event_id ?) {}";
  constexpr auto kNamed = pipes_of(isa::CoreKind::Fused);
  // clang-format off
  return {
      {"pto.sync.set", "counts towards a flag of other cores once its pipe's earlier work has finished", kEvent,
       set_cross_core_flag<CubeAndPair, CubeAndPair>, kEveryArch, kNamed},
      {"pto.sync.wait", "stops the scalar unit until other cores have set a flag", kEvent, wait},
      {"pto.set_cross_block", "sync.set among all cores of this kind", kEvent, set_cross_core_flag<SameKind, SameKind>, kEveryArch,
       kNamed},
      {"pto.wait_cross_block", "sync.wait for a set_cross_block", kEvent, wait},
      {"pto.set_intra_block", "raises a flag between a block's cube core and its vector cores", kEvent,
       intra_block<&sim::CrossCore::set_intra_block>, kEveryArch, kNamed},
      {"pto.wait_intra_block", "waits for a set_intra_block: on A5 with one pipe, on A3 with the scalar unit", kEvent,
       intra_block<&sim::CrossCore::wait_intra_block>, kEveryArch, kNamed},
      {"pto.syncall", "finishes every pipe, and waits for all vector cores, all cube cores or both",
       "( (? %workspace (? , %used_cores ?) : !workspace (? , !used_cores ?) ?) ) mode = $mode , "
       "core_type = $core_type {}", sync_all},
      {"pto.set_ffts", "names the hardware's area for cross-core flags, which ptosim does not need", "%base {} : !base",
       set_ffts},
      {"pto.cmo.cacheinvalid", "writes back and drops one line of the scalar unit's data cache, or all",
       "(? %line single_cache_line : !line ?) (? all $space ?) {}", invalidate_cache},
      {"pto.dcci", "writes back and drops one line of the scalar unit's data cache, or all",
       "%line $cache (? , $dst ?) {} : !line", clean_and_invalidate},
      {"pto.dsb", "finishes the scalar unit's accesses to GM, to UB or to both", "$mem {}", data_barrier},
      {"pto.fence.barrier_all", "finishes the pipes that move data, and lets other devices see what they wrote", "$scope {}", fence},
  };
  // clang-format on
}

}  // namespace ptosim::ir

// The ops that push, pop and free the entries of a FIFO. An entry is a tile, or a view of a slot in GM.
#include <fmt/ranges.h>

#include "frontends/ir/ops/fifo.hpp"
#include "frontends/ir/ops/table.hpp"
#include "frontends/ir/ops/tiles.hpp"

namespace ptosim::ir {
namespace {

using isa::CoreKind;
using isa::Space;
using isa::Tile;
using isa::Window;
using sim::Split;
using Kind = Type::Kind;
using Scale = sim::PushEpilogue::Scale;

constexpr Lowering::Kinds kEntries{Kind::Tile, Kind::TensorView};

/// The FIFO that an op uses, and how the op splits an entry between the two vector cores.
struct Link {
  int slot;
  std::shared_ptr<FifoEnd> end;
  Split split = Split::None;
  int half = -1;

  sim::Fifo& fifo(Frame& frame) const { return *frame.get<sim::Fifo*>(slot); }
  sim::Transfer transfer(Frame& frame) const {
    return {split, half >= 0 ? std::optional(frame.integer(half)) : std::nullopt};
  }
};

Link fifo_of(Lowering& lowering) {
  // tfree lists its entry, if it has one, in the same group.
  const std::vector<Value> listed = lowering.operands("fifo");
  const std::optional<Value> given = listed.empty() ? std::nullopt : std::optional(listed.back());
  const Value* fifo = given ? &*given : lowering.find_hidden(fifo_name(lowering));
  if (fifo == nullptr) lowering.fail(fmt::format("{} is not initialised before this", fifo_name(lowering)));
  if (!fifo->fifo) lowering.fail(fmt::format("{} must come straight from the op that opens the FIFO", fifo->name.text));
  return {fifo->slot, fifo->fifo};
}

/// Finds the op's FIFO, and verifies the op's direction and split. `core` is given for an op whose name implies a kind
/// of core, such as tpush_to_aiv.
Link link_of(Lowering& lowering, std::optional<CoreKind> core, bool produces) {
  if (core) require_core(lowering, *core);
  Link link = fifo_of(lowering);
  FifoEnd& end = *link.end;
  if (core && !((core == CoreKind::Cube) == produces ? end.spec.cube_to_vector : end.spec.vector_to_cube)) {
    lowering.fail("the FIFO's dir_mask does not have this direction");
  }
  link.split = static_cast<Split>(lowering.integer_attribute("split", 0, isa::index_of(Split::OddCols)));
  const bool unsplit = link.split == Split::None;
  if (const std::optional<Value> half = lowering.optional_operand("half", {Kind::Integer})) {
    if (unsplit) lowering.fail("aiv_subblockid needs a split other than 0");
    link.half = half->slot;
  }
  if (end.quantisation != nullptr && !unsplit) lowering.fail("a FIFO with acc_push_epilogue needs split = 0");
  if (link.split >= Split::OddRows && (end.spec.vector_to_cube || !end.has_gm || !end.carries_tiles)) {
    lowering.fail("an odd split needs a FIFO of tiles from the cube core, through GM");
  }
  if (end.is_unsplit.value_or(unsplit) != unsplit) {
    lowering.fail(
        fmt::format("split must {}be 0, to agree with the FIFO's nosplit or its earlier ops", unsplit ? "not " : ""));
  }
  end.is_unsplit = unsplit;
  if (unsplit) lowering.traits().has_unsplit_fifo = true;
  return link;
}

/// Checks that an entry has the type of the FIFO's gm_slot_tensor, and returns the frame slot of that tensor.
int require_view_entry(Lowering& lowering, const Link& link, const Type& entry) {
  if (!link.end->slot_view) lowering.fail("an entry that is a view needs a FIFO with a gm_slot_tensor");
  if (!entry.matches(link.end->slot_view->type)) {
    lowering.fail(fmt::format("the entry is {}, but the FIFO's slots are {}", entry.to_string(),
                              link.end->slot_view->type.to_string()));
  }
  return link.end->slot_view->slot;
}

void require_tile_entry(Lowering& lowering, const Link& link, const Tile& tile, isa::EnumSet<Space> spaces) {
  if (!spaces.contains(tile.space)) {
    lowering.fail(
        fmt::format("the tile is in {}; expected {}", name_of(tile.space), fmt::join(spaces.names(), " or ")));
  }
  if (!link.end->carries_tiles)
    lowering.fail("an entry that is a tile needs a FIFO with the address of its consumer's slots");
}

void require_parity(Lowering& lowering, Split split, const Tile& tile) {
  const bool by_rows = split == Split::Rows || split == Split::OddRows;
  const int64_t side = by_rows ? tile.valid_rows : tile.valid_cols;
  if (split == Split::None || side == isa::kDynamic || (side % 2 != 0) == (split >= Split::OddRows)) return;
  lowering.fail(fmt::format("split = {} needs an {} number of valid {}, found {}", isa::index_of(split),
                            side % 2 != 0 ? "even" : "odd", by_rows ? "rows" : "columns", side));
}

constexpr std::optional<CoreKind> core_of(std::initializer_list<Space> spaces) {
  if (spaces.size() > 1) return std::nullopt;
  return *spaces.begin() == Space::Vec ? CoreKind::Vector : CoreKind::Cube;
}

using ViewCall = void (sim::Fifo::*)(Window&, const sim::Transfer&, const sim::OpInstance&);

void emit_view(Lowering& lowering, const Link& link, const Type& type, int entry, ViewCall call) {
  lowering.emit([link, like = require_view_entry(lowering, link, type), entry, call](Frame& frame) {
    (link.fifo(frame).*call)(frame.slots[entry].emplace<Window>(frame.get<Window>(like)), {link.split}, frame.origin);
  });
}

/// Returns the entry that the op fills in, which is its operand or else a new result.
Value entry_of(Lowering& lowering, Lowering::Kinds kinds) {
  if (std::optional<Value> given = lowering.optional_operand("entry", kinds)) return *given;
  Value entry = lowering.new_value(lowering.result_type(kinds));
  if (!lowering.op().results.empty()) entry.name = lowering.op().results.front();
  lowering.define_result(entry);
  return entry;
}

template <Space... Spaces>
void allocate(Lowering& lowering) {
  const Value entry = entry_of(lowering, {Kind::TensorView});
  emit_view(lowering, link_of(lowering, core_of({Spaces...}), true), entry.type, entry.slot, &sim::Fifo::allocate_view);
}

template <Space... Spaces>
void push(Lowering& lowering) {
  const Value entry = lowering.operand("entry", kEntries);
  const Link link = link_of(lowering, core_of({Spaces...}), true);
  if (entry.type.kind == Kind::TensorView) {
    require_view_entry(lowering, link, entry.type);
    return lowering.emit([link](Frame& frame) { link.fifo(frame).push_view(link.split, frame.origin); });
  }
  require_tile_entry(lowering, link, entry.type.tile, {Spaces...});
  if (entry.type.tile.space == Space::Acc) require_parity(lowering, link.split, entry.type.tile);
  link.end->pushed = entry.type.dtype;
  if (const Quantisation* quantisation = link.end->quantisation) {
    if (!quantisation->from.contains(entry.type.dtype))
      lowering.fail(fmt::format("quant = {} takes no {}", quantisation->name, name_of(entry.type.dtype)));
    if (quantisation->scale != Scale::None && !link.end->scaled_in.contains(lowering.site().parent)) {
      lowering.fail(fmt::format("quant = {} needs a set_quant_{} for this FIFO earlier in the same block",
                                quantisation->name, quantisation->scale == Scale::Scalar ? "scalar" : "vector"));
    }
  }
  // The FIFO's slot is the destination, and has no name.
  lowering.site().operands = {{}, {entry.name.text, lowering.file().locate(entry.name.position)}};
  lowering.emit([tile = entry.slot, link](Frame& frame) {
    link.fifo(frame).push(frame.get<Tile>(tile), link.transfer(frame), frame.origin);
  });
}

void emit_new_tile(Lowering& lowering, const Value& entry) {
  const std::vector<Value> valid = lowering.operands("valid", {Kind::Index});
  if (!valid.empty() && (valid.size() != 2 || entry.type.tile.valid_rows != isa::kDynamic ||
                         entry.type.tile.valid_cols != isa::kDynamic)) {
    lowering.fail("with valid rows and columns as operands, the tile's type must have valid=?x?");
  }
  for (const Value& extent : valid) lowering.traits().sizes |= extent.arguments;
  lowering.emit([tile = blank_tile(lowering, entry.type), valid = slots_of(valid), result = entry.slot](Frame& frame) {
    auto& popped = frame.slots[result].emplace<Tile>(tile);
    if (valid.empty()) return;
    popped.valid_rows = frame.integer(valid[0]);
    popped.valid_cols = frame.integer(valid[1]);
  });
}

template <Space... Spaces>
void pop(Lowering& lowering) {
  const Value entry = entry_of(lowering, kEntries);
  const Link link = link_of(lowering, core_of({Spaces...}), false);
  if (entry.type.kind == Kind::TensorView) {
    if (!lowering.operands("valid").empty()) lowering.fail("an entry that is a view takes no valid rows and columns");
    return emit_view(lowering, link, entry.type, entry.slot, &sim::Fifo::pop_view);
  }
  require_tile_entry(lowering, link, entry.type.tile, {Spaces...});
  if (lowering.operands("entry").empty()) emit_new_tile(lowering, entry);
  link.end->popped = entry.type.tile;
  lowering.site().operands = {{entry.name.text, lowering.site().location}};
  lowering.emit([tile = entry.slot, link](Frame& frame) {
    link.fifo(frame).pop(frame.get<Tile>(tile), link.transfer(frame), frame.origin);
  });
}

template <Space... Spaces>
void free_slot(Lowering& lowering) {
  const Link link = link_of(lowering, core_of({Spaces...}), false);
  std::vector<Value> entries =
      lowering.operands(sizeof...(Spaces) == 1 ? "entry" : "fifo", kEntries | Lowering::Kinds{Kind::Fifo});
  if (entries.size() > 2) lowering.fail("it takes one entry and one FIFO");
  const bool of_view = !entries.empty() && entries.front().type.kind == Kind::TensorView;
  if (of_view) require_view_entry(lowering, link, entries.front().type);
  lowering.emit([link, call = of_view ? &sim::Fifo::free_view : &sim::Fifo::free](Frame& frame) {
    (link.fifo(frame).*call)(link.split, frame.origin);
  });
}

void declare_global(Lowering& lowering) {
  const Type& type = lowering.result_type({Kind::TensorView});
  // The view lies in no buffer until a talloc or a tpop points it at a slot.
  Window nowhere{.dtype = type.dtype, .base = {.buffer = -1}, .rank = type.shape.size()};
  for (std::size_t dim = 0; dim < nowhere.rank; ++dim)
    nowhere.dims[dim] = {.size = std::max<int64_t>(type.shape[dim], 1), .view_size = INT32_MAX};
  lowering.emit([nowhere, result = lowering.define_result(type)](Frame& frame) { frame.slots[result] = nowhere; });
}

template <Scale Mode>
void set_scale(Lowering& lowering) {
  require_core(lowering, CoreKind::Cube);
  const Value scale = lowering.operand("scale", {Mode == Scale::Scalar ? Kind::Float : Kind::Tile});
  const Link link = fifo_of(lowering);
  if (link.end->quantisation == nullptr || link.end->quantisation->scale != Mode)
    lowering.fail("the FIFO's acc_push_epilogue takes no such scale");
  using enum isa::DType;
  isa::DTypes dtypes{F32};
  if (Mode == Scale::Vector) {
    if (scale.type.tile.space != Space::Scaling) lowering.fail("the tile must be in scaling");
    dtypes = lowering.arch() == isa::Arch::A3 ? isa::DTypes{I64, U64} : isa::DTypes{F16, BF16, F32};
  }
  if (!dtypes.contains(scale.type.dtype)) {
    lowering.fail(fmt::format("the scale is {}; on {} it must be {}", name_of(scale.type.dtype),
                              name_of(lowering.arch()), fmt::join(dtypes.names(), " or ")));
  }
  link.end->scaled_in.insert(lowering.site().parent);
  lowering.emit([link, slot = scale.slot](Frame& frame) {
    frame.core().count_instruction(frame.origin);
    link.fifo(frame).set_scale(Mode == Scale::Scalar ? isa::Operand(scalar_of(frame.slots[slot], isa::DType::F32))
                                                     : frame.get<Tile>(slot));
  });
}

}  // namespace

std::vector<OpForm> fifo_transfer_forms() {
  using enum isa::Pipe;
  using enum Space;
  using isa::kEveryArch;
  constexpr std::string_view kPush = "( %entry : !entry ) {} (? aiv_subblockid ( %half ) ?) {}";
  constexpr std::string_view kPop = "(? ( %valid , %valid ) ?) {} (? aiv_subblockid ( %half ) ?) {} -> !";
  constexpr std::string_view kFree = "(? ( %entry : !entry ) ?) {} {}";
  constexpr std::string_view kTransfer = "( %entry , %fifo : !entry , !fifo ) {} (? aiv_subblockid ( %half ) ?) {}";
  constexpr std::string_view kScale = "( %scale : !scale ) {} {}";
  // clang-format off
  return {
      {"pto.tpush", "sends a tile through a FIFO, or says that a slot is filled", kTransfer, push<Acc, Vec>, kEveryArch,
       {FIX, MTE3}},
      {"pto.tpush_to_aiv", "tpush from the cube core", kPush, push<Acc>, kEveryArch, {FIX}},
      {"pto.tpush_to_aic", "tpush from a vector core", kPush, push<Vec>, kEveryArch, {MTE3}},
      {"pto.tpop", "receives a FIFO's next tile, or a view of its slot", kTransfer, pop<Vec, Mat>, kEveryArch,
       {MTE2, V, MTE1}},
      {"pto.tpop_from_aic", "tpop on a vector core", kPop, pop<Vec>, kEveryArch, {MTE2, V}},
      {"pto.tpop_from_aiv", "tpop on the cube core", kPop, pop<Mat>, kEveryArch, {MTE2, MTE1}, "valid* valid*"},
      {"pto.tfree", "gives a slot back to a FIFO", "( %fifo* : !fifo* ) {} {}", free_slot<Vec, Mat>, kEveryArch,
       {V, MTE1, MTE2}},
      {"pto.tfree_from_aic", "tfree on a vector core", kFree, free_slot<Vec>, kEveryArch, {V, MTE2}},
      {"pto.tfree_from_aiv", "tfree on the cube core", kFree, free_slot<Mat>, kEveryArch, {MTE1, MTE2}},
      {"pto.declare_global", "describes a view whose slot a talloc or a tpop will give", "{} -> !", declare_global},
      {"pto.talloc", "waits for a free slot of a FIFO in GM, and points a view at it", kTransfer, allocate<Acc, Vec>},
      {"pto.talloc_to_aiv", "talloc on the cube core", "{} {} -> !", allocate<Acc>},
      {"pto.talloc_to_aic", "talloc on a vector core", "{} {} -> !", allocate<Vec>},
      {"pto.set_quant_scalar", "the scale of a FIFO's later pushes", kScale, set_scale<Scale::Scalar>},
      {"pto.set_quant_vector", "the scales, one a column, of a FIFO's later pushes", kScale, set_scale<Scale::Vector>},
  };
  // clang-format on
}

}  // namespace ptosim::ir

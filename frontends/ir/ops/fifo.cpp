// FIFOs between the cube core and the vector cores, in both spellings: PyPTO names a FIFO by an id attribute, and
// ptoas rewrites that into a !pto.pipe value.
#include <fmt/ranges.h>

#include "frontends/ir/ops/descriptors.hpp"

namespace ptosim::ir {
namespace {

using isa::Space;
using isa::Tile;
using Kind = Type::Kind;

constexpr int64_t kMaxNumber = std::numeric_limits<int32_t>::max();
constexpr int64_t kMaxSlots = 1 << 16;

// ---- Reserved buffers

void define_address(Lowering& lowering, int64_t address) {
  lowering.emit([address, result = lowering.define_result(lowering.result_type({Kind::Integer}))](Frame& frame) {
    frame.slots[result] = address;
  });
}

void reserve_buffer(Lowering& lowering) {
  constexpr std::array<std::string_view, 2> kMemories{"vec", "mat"};
  constexpr std::array<std::string_view, 1> kPlacedByHand{"false"};
  lowering.attribute("name");
  lowering.choice_attribute("auto", kPlacedByHand);
  const Tile bytes{.space = lowering.choice_attribute("location", kMemories) == 0 ? Space::Vec : Space::Mat,
                   .dtype = isa::DType::U8,
                   .rows = 1,
                   .cols = lowering.integer_attribute("size", 1, kMaxNumber),
                   .address = lowering.integer_attribute("base", 0, kMaxNumber)};
  lowering.traits().tiles_at_constant_addresses.emplace_back(bytes, &lowering.site());
  lowering.emit([bytes](Frame& frame) { frame.core.place(bytes, frame.origin); });
  define_address(lowering, bytes.address);
}

const Op* find_reservation(const Region& region, const std::string& name) {
  for (const Op& op : region.ops) {
    const auto found = op.attributes.find("name");
    if (op.form->name == "pto.reserve_buffer" && found != op.attributes.end() && found->second.text == name) return &op;
    for (const Region& inner : op.regions) {
      if (const Op* reservation = find_reservation(inner, name)) return reservation;
    }
  }
  return nullptr;
}

void import_reserved_buffer(Lowering& lowering) {
  const std::string& name = lowering.attribute("name").text;
  const std::string& peer_name = lowering.attribute("peer_func").text;
  const FunctionSyntax* peer = lowering.file().find(peer_name);
  const Op* reservation = peer != nullptr && peer->body ? find_reservation(*peer->body, name) : nullptr;
  std::optional<int64_t> base;
  if (reservation != nullptr && reservation->attributes.contains("base")) {
    base = parse_integer(reservation->attributes.at("base").text, 32);
  }
  if (!base) lowering.fail(fmt::format("@{} reserves no buffer \"{}\" with a base address", peer_name, name));
  define_address(lowering, *base);
}

// ---- Opening a FIFO

sim::FifoSpec spec_of(Lowering& lowering, int64_t id) {
  const int64_t directions = lowering.integer_attribute("dir_mask", 1, 3);
  sim::FifoSpec spec{.id = static_cast<int>(id), .cube_to_vector = directions != 2, .vector_to_cube = directions != 1};
  spec.slot_bytes = lowering.integer_attribute("slot_size", 1, kMaxNumber);
  spec.slots = lowering.integer_attribute("slot_num", 1, kMaxSlots, directions == 3 ? 4 : 8);
  spec.local_slots = spec.slots;
  if (lowering.arch() == isa::Arch::A3)
    spec.local_slots = lowering.integer_attribute("local_slot_num", 1, spec.slots, spec.slots);
  return spec;
}

void emit_open(Lowering& lowering, const sim::FifoSpec& spec, const std::optional<Value>& in_ub,
               const std::optional<Value>& in_l1, int result) {
  if ((spec.cube_to_vector && !in_ub) || (spec.vector_to_cube && !in_l1)) {
    lowering.fail("each direction of the FIFO needs the address of its consumer's slots");
  }
  if (lowering.optional_attribute("nosplit") != nullptr) {
    constexpr std::array<std::string_view, 2> kBooleans{"false", "true"};
    lowering.traits().fifo_is_unsplit[result] = lowering.choice_attribute("nosplit", kBooleans) == 1;
  }
  const auto slot_if = [](bool wanted, const std::optional<Value>& value) { return wanted ? value->slot : -1; };
  // Like ptoas, A5 drops a GM buffer and keeps the ring on chip.
  const int gm = lowering.arch() == isa::Arch::A3 ? lowering.operand("gm_slot_buffer", {Kind::Pointer}).slot : -1;
  lowering.emit([spec, gm, ub = slot_if(spec.cube_to_vector, in_ub), l1 = slot_if(spec.vector_to_cube, in_l1),
                 result](Frame& frame) {
    // An address is 32 bits wide, which keeps the sums of the slots' offsets from overflowing.
    sim::FifoSpec placed = spec;
    if (gm >= 0) placed.gm = frame.get<isa::Pointer>(gm);
    if (ub >= 0) placed.ub_address = wrap(frame.integer(ub), 32);
    if (l1 >= 0) placed.l1_address = wrap(frame.integer(l1), 32);
    frame.slots[result] = &frame.core.open_fifo(placed, frame.origin);
  });
}

int64_t fifo_id(Lowering& lowering) { return lowering.integer_attribute("id", 0, kMaxNumber, 0); }
std::string fifo_name(Lowering& lowering) { return fmt::format("the pipe with id {}", fifo_id(lowering)); }

void open_by_id(Lowering& lowering) {
  const Value fifo = lowering.new_value({Kind::Fifo});
  lowering.define_hidden(fifo_name(lowering), fifo);
  emit_open(lowering, spec_of(lowering, fifo_id(lowering)), lowering.optional_operand("ub", {Kind::Integer}),
            lowering.optional_operand("l1", {Kind::Integer}), fifo.slot);
}

void open_as_value(Lowering& lowering) {
  const sim::FifoSpec spec = spec_of(lowering, lowering.integer_attribute("flag_base", 0, 15));
  const std::optional<Value> first = lowering.optional_operand("local", {Kind::Integer});
  const std::optional<Value> second = lowering.optional_operand("peer", {Kind::Integer});
  emit_open(lowering, spec, first, spec.cube_to_vector ? second : first,
            lowering.define_result(lowering.result_type({Kind::Fifo})));
}

// ---- Transfers

int fifo_of(Lowering& lowering) {
  if (const std::optional<Value> fifo = lowering.optional_operand("fifo", {Kind::Fifo})) return fifo->slot;
  const Value* fifo = lowering.find_hidden(fifo_name(lowering));
  if (fifo == nullptr) lowering.fail(fmt::format("{} is not initialised before this", fifo_name(lowering)));
  return fifo->slot;
}

sim::Split split_of(Lowering& lowering) {
  const auto split = static_cast<sim::Split>(lowering.integer_attribute("split", 0, 2));
  const bool unsplit = split == sim::Split::None;
  if (lowering.traits().fifo_is_unsplit.try_emplace(fifo_of(lowering), unsplit).first->second != unsplit) {
    lowering.fail(
        fmt::format("split must {}be 0, to agree with the FIFO's nosplit or its earlier ops", unsplit ? "not " : ""));
  }
  return split;
}

void require_space(Lowering& lowering, const Tile& tile, isa::EnumSet<Space> spaces) {
  if (!spaces.contains(tile.space)) {
    lowering.fail(
        fmt::format("the tile is in {}; expected {}", name_of(tile.space), fmt::join(spaces.names(), " or ")));
  }
}

template <Space... Spaces>
void push(Lowering& lowering) {
  const Value tile = lowering.operand("tile", {Kind::Tile});
  require_space(lowering, tile.type.tile, {Spaces...});
  // The FIFO's slot is the destination, and has no name.
  lowering.site().operands = {{}, {tile.name.text, lowering.file().locate(tile.name.position)}};
  lowering.emit([tile = tile.slot, fifo = fifo_of(lowering), split = split_of(lowering)](Frame& frame) {
    frame.get<sim::Fifo*>(fifo)->push(frame.get<Tile>(tile), split, frame.origin);
  });
}

void emit_pop(Lowering& lowering, const std::string& name, int tile) {
  lowering.site().operands = {{name, lowering.site().location}};
  lowering.emit([tile, fifo = fifo_of(lowering), split = split_of(lowering)](Frame& frame) {
    frame.get<sim::Fifo*>(fifo)->pop(frame.get<Tile>(tile), split, frame.origin);
  });
}

void pop_into(Lowering& lowering) {
  const Value tile = lowering.operand("tile", {Kind::Tile});
  require_space(lowering, tile.type.tile, {Space::Vec, Space::Mat});
  emit_pop(lowering, tile.name.text, tile.slot);
}

template <Space Into>
void pop_new(Lowering& lowering) {
  const Type& type = lowering.result_type({Kind::Tile});
  require_space(lowering, type.tile, {Into});
  std::vector<int> valid;
  for (const Value& extent : lowering.operands("valid", {Kind::Index})) {
    valid.push_back(extent.slot);
    lowering.traits().sizes |= extent.arguments;
  }
  const int result = lowering.define_result(type);
  lowering.emit([tile = blank_tile(lowering, type), valid, result](Frame& frame) {
    auto& popped = frame.slots[result].emplace<Tile>(tile);
    if (valid.empty()) return;
    popped.valid_rows = frame.integer(valid[0]);
    popped.valid_cols = frame.integer(valid[1]);
  });
  emit_pop(lowering, lowering.op().results.empty() ? "" : lowering.op().results.front().text, result);
}

void free_slot(Lowering& lowering) {
  lowering.emit([fifo = fifo_of(lowering), split = split_of(lowering)](Frame& frame) {
    frame.get<sim::Fifo*>(fifo)->free(split, frame.origin);
  });
}

}  // namespace

std::vector<OpForm> fifo_forms() {
  using enum isa::Pipe;
  using isa::Arch;
  using isa::kEveryArch;
  constexpr std::string_view kOpen =
      "{} ( (? gm_slot_buffer = %gm_slot_buffer : !gm_slot_buffer (? , ?) ?) "
      "(? c2v_consumer_buf = %ub : !ub (? , ?) ?) (? v2c_consumer_buf = %l1 : !l1 ?) )";
  constexpr std::string_view kPush = "( %tile : !tile ) {}";
  constexpr std::string_view kPop = "(? ( %valid , %valid ) ?) {} -> !";
  constexpr std::string_view kTransfer = "( %tile , %fifo : !tile , !fifo ) {} {}";
  // clang-format off
  return {
      {"pto.reserve_buffer", "names the on-chip slots of a FIFO", "{} -> !", reserve_buffer},
      {"pto.import_reserved_buffer", "the address that another function reserved", "{} -> !", import_reserved_buffer},
      {"pto.aic_initialize_pipe", "opens the cube core's end of a FIFO", kOpen, open_by_id},
      {"pto.aiv_initialize_pipe", "opens a vector core's end of a FIFO", kOpen, open_by_id},
      {"pto.initialize_l2g2l_pipe", "opens a FIFO that passes through GM",
       "{} ( %gm_slot_buffer : !gm_slot_buffer (? , %local : !local ?) (? , %peer : !peer ?) ) {} -> !",
       open_as_value, {Arch::A3}},
      {"pto.initialize_l2l_pipe", "opens a FIFO that stays on chip",
       "{} ( %local : !local (? , %peer : !peer ?) ) {} -> !", open_as_value, {Arch::A5}},
      {"pto.tpush", "sends a tile through a FIFO", kTransfer, push<Space::Acc, Space::Vec>, kEveryArch, {FIX, MTE3}},
      {"pto.tpush_to_aiv", "sends an accumulator to the vector cores", kPush, push<Space::Acc>, kEveryArch, {FIX}},
      {"pto.tpush_to_aic", "sends a tile to the cube core", kPush, push<Space::Vec>, kEveryArch, {MTE3}},
      {"pto.tpop", "receives a FIFO's next tile", kTransfer, pop_into, kEveryArch, {MTE2, V, MTE1}},
      {"pto.tpop_from_aic", "receives the cube core's next tile", kPop, pop_new<Space::Vec>, kEveryArch, {MTE2, V}},
      {"pto.tpop_from_aiv", "receives the vector cores' next tile", kPop, pop_new<Space::Mat>, kEveryArch, {MTE2, MTE1}},
      {"pto.tfree", "gives a slot back to a FIFO", "( %fifo : !fifo ) {} {}", free_slot, kEveryArch, {V, MTE1}},
      {"pto.tfree_from_aic", "gives a slot back to the cube core", "{}", free_slot, kEveryArch, {V}},
      {"pto.tfree_from_aiv", "gives a slot back to the vector cores", "{}", free_slot, kEveryArch, {MTE1}},
  };
  // clang-format on
}

}  // namespace ptosim::ir

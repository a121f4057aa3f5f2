// The ub.* ops, each of which is one of A2/A3's machine instructions with its arguments in the same order.
#include <fmt/ranges.h>

#include "frontends/ir/lowering/lowering.hpp"
#include "frontends/ir/ops/table.hpp"
#include "isa/machine/table.hpp"

namespace ptosim::ir {
namespace {

namespace machine = isa::machine;

constexpr std::string_view kUbPrefix = "pto.ub.";

const machine::Row& row_of_ub_op(std::string_view op) {
  const std::string_view name = op.substr(kUbPrefix.size());
  return machine::forms_of(name == "vdup" ? "vector_dup" : name == "set_mask" ? "set_vector_mask" : name).front();
}

/// Returns the pair of types that an op works on. ptoas shifts every integer as an unsigned one.
machine::Types types_of_ub_op(Lowering& lowering, const machine::Row& row, isa::DType given) {
  const bool is_shift = row.name == "vshl" || row.name == "vshr";
  const isa::DType dtype = is_shift && !is_float(given) ? isa::unsigned_of_size(size_of(given)) : given;
  std::vector<std::string> names;
  for (const machine::Types& types : row.types) {
    if (types == machine::Types{dtype, dtype}) return types;
    names.push_back(machine::name_of(types));
  }
  lowering.fail(fmt::format("it has no form for {}; expected {}", name_of(given), fmt::join(names, ", ")));
}

void check_ub_operand(Lowering& lowering, const machine::Parameter& parameter, const Value& value, const Value& dst) {
  const Type& type = value.type;
  if (parameter.kind != machine::Parameter::Kind::Pointer) {
    if (type.kind != Type::Kind::Integer || type.bit_width() != 64)
      lowering.fail(fmt::format("{} is {}, but {} must be i64", value.name.text, type.to_string(), parameter.name));
  } else if (type.kind != Type::Kind::Pointer || type.space != parameter.space || type.dtype != dst.type.dtype) {
    lowering.fail(fmt::format("{} is {}, but {} must be a pointer into UB, to the elements that dst has",
                              value.name.text, type.to_string(), parameter.name));
  }
}

void lower_ub_op(Lowering& lowering) {
  const machine::Row& row = row_of_ub_op(lowering.op().form->name);
  std::vector<Value> values = lowering.operands("arguments");
  if (values.size() != row.required_arity())
    lowering.fail(fmt::format("it takes {} operands, and has {}", row.required_arity(), values.size()));
  // The op gives the low half of the mask first, and the builtin the high half.
  if (row.name == "set_vector_mask") std::swap(values[0], values[1]);
  lowering.traits().uses_vector = true;
  lowering.site().operands.resize(row.op.operands.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const machine::Parameter& parameter = row.parameters[i];
    check_ub_operand(lowering, parameter, values[i], values.front());
    if (parameter.is_operand())
      lowering.site().operands[parameter.operand] = {values[i].name.text,
                                                     lowering.file().locate(values[i].name.position)};
  }
  machine::Instruction prototype{.row = &row, .arch = lowering.arch()};
  if (!row.types.empty()) prototype.types = types_of_ub_op(lowering, row, values.front().type.dtype);
  lowering.emit([prototype, slots = slots_of(values)](Frame& frame) {
    machine::Instruction instruction = prototype;
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const auto* pointer = std::get_if<isa::Pointer>(&frame.slots[slots[i]]);
      instruction.arguments[i] = pointer != nullptr ? pointer->offset_bytes : frame.integer(slots[i]);
    }
    frame.core().machine().issue(instruction, frame.origin);
  });
}

void lower_tile_address(Lowering& lowering) {
  const Value tile = lowering.operand("tile", {Type::Kind::Tile, Type::Kind::MemRef});
  const Type& type = lowering.result_type({Type::Kind::Pointer, Type::Kind::MemRef});
  const bool is_memref = tile.type.kind == Type::Kind::MemRef;
  if (type.space != (is_memref ? tile.type.space : tile.type.tile.space) || type.dtype != tile.type.dtype)
    lowering.fail(
        fmt::format("{} is {}, so the result cannot be {}", tile.name.text, tile.type.to_string(), type.to_string()));
  lowering.emit([slot = tile.slot, is_memref, result = lowering.define_result(type)](Frame& frame) {
    if (is_memref) return static_cast<void>(frame.slots[result] = frame.slots[slot]);
    const isa::Tile& own = frame.get<isa::Tile>(slot);
    if (own.auto_placed || own.address < 0) throw isa::invalid("the tile has no address; give its alloc_tile one");
    frame.slots[result] = isa::Pointer{0, own.address, own.space};
  });
}

}  // namespace

std::vector<OpForm> machine_forms() {
  std::vector<OpForm> forms{{.name = "pto.tile_buf_addr",
                             .summary = "a pointer to the start of a tile",
                             .syntax = "%tile {} : !tile -> !",
                             .lower = lower_tile_address,
                             .is_uncovered = true}};
  for (const std::string_view name :
       words_of("vadd vsub vmul vdiv vmax vmin vand vor vaddrelu vnot vabs vrelu vexp vln vsqrt vrsqrt vshl vshr vmuls "
                "vadds vmaxs vmins vdup set_mask set_mask_count set_mask_norm")) {
    std::string op = fmt::format("{}{}", kUbPrefix, name);
    const machine::Row& row = row_of_ub_op(op);
    forms.push_back(
        {.name = std::move(op),
         .summary = row.name == "vshr" ? "src >> distance, with zeros shifted in" : std::string_view(row.summary),
         .syntax = row.arity() == 0 ? "{}" : "%arguments* {} : !arguments*",
         .lower = lower_ub_op,
         .archs = {isa::Arch::A3},
         .pipes = {row.pipe},
         .has_effect = row.decode != nullptr,
         .is_uncovered = true});
  }
  return forms;
}

}  // namespace ptosim::ir

// The tile instructions. All of them share one syntax and one lowering; isa's table has the rest.
#include "frontends/ir/lowering.hpp"
#include "isa/operation.hpp"

namespace ptosim::ir {
namespace {

using Kind = Type::Kind;

/// The operand as far as its type tells, for the verifier.
isa::Operand described_by(const Type& type) {
  if (type.kind == Kind::Tile) return type.tile;
  if (type.kind == Kind::Window) return isa::Window{.dtype = type.dtype, .rank = type.shape.size()};
  return isa::Scalar{type.dtype};
}

/// Replaces what the type told with the value itself.
void fill_in(isa::Operand& operand, const Slot& slot) {
  if (const auto* tile = std::get_if<isa::Tile>(&slot)) {
    operand = *tile;
  } else if (const auto* window = std::get_if<isa::Window>(&slot)) {
    operand = *window;
  } else {
    auto& scalar = std::get<isa::Scalar>(operand);
    scalar = is_float(scalar.dtype) ? isa::Scalar::from_real(scalar.dtype, std::get<double>(slot))
                                    : isa::Scalar::from_integer(scalar.dtype, std::get<int64_t>(slot));
  }
}

void lower_instruction(Lowering& lowering) {
  const isa::OpDef& op = *lowering.op().form->instruction;
  std::vector<Value> values = lowering.operands("outs", {Kind::Tile, Kind::Window});
  if (values.size() != 1) lowering.fail(fmt::format("expected 1 operand in outs, found {}", values.size()));
  std::ranges::move(lowering.operands("ins", {Kind::Tile, Kind::Window, Kind::Index, Kind::Integer, Kind::Float}),
                    std::back_inserter(values));
  if (values.size() > op.operands.size()) {
    lowering.fail(
        fmt::format("at most {} operands in ins are supported, found {}", op.operands.size() - 1, values.size() - 1));
  }

  isa::Instruction prototype{.op = &op, .arch = lowering.arch()};
  std::vector<int> slots;
  for (const Value& value : values) {
    prototype.operands[slots.size()] = described_by(value.type);
    slots.push_back(value.slot);
    lowering.site().operands.push_back({value.name.text, lowering.file().locate(value.name.position)});
  }
  for (std::size_t i = 0; i < op.attributes.size(); ++i) {
    prototype.attributes[i] =
        static_cast<uint8_t>(lowering.choice_attribute(op.attributes[i].name, op.attributes[i].choices));
  }
  isa::verify(prototype);

  lowering.emit([prototype, slots](Frame& frame) {
    isa::Instruction instruction = prototype;
    for (std::size_t i = 0; i < slots.size(); ++i) fill_in(instruction.operands[i], frame.slots[slots[i]]);
    frame.core.issue(instruction, frame.origin);
  });
}

}  // namespace

std::vector<OpForm> instruction_forms() {
  std::vector<OpForm> forms;
  for (const isa::OpDef& op : isa::all_ops()) {
    OpForm& form = forms.emplace_back(OpForm{.name = fmt::format("pto.{}", op.name),
                                             .summary = op.summary,
                                             .syntax = "ins ( %ins* {} : !ins* ) outs ( %outs* : !outs* ) {}",
                                             .lower = lower_instruction,
                                             .archs = {},
                                             .pipes = {},
                                             .instruction = &op});
    for (const isa::Route& route : op.routes) {
      form.archs = form.archs | route.archs;
      form.pipes = form.pipes | isa::EnumSet{route.pipe};
    }
  }
  return forms;
}

}  // namespace ptosim::ir

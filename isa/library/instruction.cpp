#include "isa/library/instruction.hpp"

#include <algorithm>

#include "isa/operation.hpp"
#include "isa/ops/table.hpp"

namespace ptosim::isa::library {

Instruction make_instruction(const CoreState& core, const OpDef& op, std::initializer_list<Operand> operands) {
  Instruction instruction = Instruction::of(op, core.arch, operands);
  instruction.dialect = Dialect::Library;
  instruction.control = core.registers.control & (kCtrlShortensFactors | kCtrlTiesAway);
  return instruction;
}

Instruction make_instruction(const CoreState& core, std::string_view op, std::initializer_list<Operand> operands) {
  return make_instruction(core, library_forms_of(op).front(), operands);
}

Tile* tile_named(Instruction& instruction, std::string_view name) {
  const auto& operands = instruction.op->operands;
  const auto found = std::ranges::find(operands, name, &OperandDef::name);
  return found != operands.end() ? std::get_if<Tile>(&instruction.operands[found - operands.begin()]) : nullptr;
}

void verify_types(const Instruction& instruction) {
  Instruction types_only = instruction;
  types_only.unknown_scalars = UINT8_MAX;
  for (Operand& operand : types_only.operands) {
    auto* tile = std::get_if<Tile>(&operand);
    if (tile == nullptr) continue;
    tile->valid_rows = tile->valid_cols = kDynamic;
    verify_shape(*tile);
  }
  verify(types_only);
}

}  // namespace ptosim::isa::library

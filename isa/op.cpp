#include "isa/op.hpp"

#include <algorithm>

namespace ptosim::isa {

std::size_t OpDef::leading_source() const {
  const auto leads = [](const OperandDef& operand) { return operand.role == Role::Read && !operand.has_own_type; };
  const auto found = std::ranges::find_if(operands, leads);
  return found == operands.end() ? kDst : found - operands.begin();
}

Instruction Instruction::of(const OpDef& op, Arch arch, std::initializer_list<Operand> operands) {
  Instruction instruction{.op = &op, .arch = arch};
  std::ranges::copy(operands, instruction.operands.begin());
  std::ranges::transform(op.attributes, instruction.attributes.begin(), &AttributeDef::fallback);
  return instruction;
}

void Instruction::choose(std::string_view attribute, std::string_view choice) {
  const auto found = std::ranges::find(op->attributes, attribute, &AttributeDef::name);
  attributes.at(found - op->attributes.begin()) =
      static_cast<int32_t>(std::ranges::find(found->choices, choice) - found->choices.begin());
}

std::string_view Instruction::name(std::size_t i) const {
  return op->operands[i < op->operands.size() ? i : kDst].name;
}

Space Instruction::space(std::size_t i) const {
  return std::holds_alternative<Tile>(operands[i]) ? tile(i).space : Space::Gm;
}

DType Instruction::dtype(std::size_t i) const {
  if (std::holds_alternative<Tile>(operands[i])) return tile(i).dtype;
  return std::holds_alternative<Window>(operands[i]) ? window(i).dtype : scalar(i).dtype;
}

}  // namespace ptosim::isa

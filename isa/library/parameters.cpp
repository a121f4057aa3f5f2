#include "isa/library/parameters.hpp"

#include <algorithm>

#include "isa/support/fault.hpp"

namespace ptosim::isa::library {

void convert_scalars(Instruction& instruction) {
  const OpDef& op = *instruction.op;
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    auto* value = std::get_if<Scalar>(&instruction.operands[i]);
    if (value == nullptr) continue;
    const std::string_view name = op.operands[i].name;
    if (name == "row" || name == "col") {
      *value = value->as(DType::U16);
    } else if (name == "preQuantScalar") {
      *value = value->as(DType::U64);
    } else if (name == "scalar" || name == "start" || name == "k") {
      *value = value->as(instruction.dtype(op.leading_source()));
    }
  }
}

void clamp_ignored_valid_shapes(Instruction& instruction) {
  const OpDef& op = *instruction.op;
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    auto* tile = std::get_if<Tile>(&instruction.operands[i]);
    if (tile == nullptr) continue;
    const bool is_tmp = op.operands[i].role == Role::Scratch && op.operands[i].name == "tmp";
    if (!is_tmp && tile->valid_rows != 0 && tile->valid_cols != 0) continue;
    tile->valid_rows = std::min(tile->valid_rows, tile->rows);
    tile->valid_cols = std::min(tile->valid_cols, tile->cols);
  }
}

void accumulate_into_dst(Instruction& instruction) {
  if (!instruction.has(1)) instruction.operands[1] = instruction.operands[kDst];
}

void set_random_rounds(Instruction& instruction, std::optional<uint64_t> given) {
  const uint64_t rounds = given.value_or(10);
  if (rounds != 10 && rounds != 7) throw invalid("Rounds is {}; expected 7 or 10", rounds);
  instruction.choose("rounds", std::to_string(rounds));
}

}  // namespace ptosim::isa::library

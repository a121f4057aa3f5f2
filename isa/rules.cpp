#include "isa/rules.hpp"

#include "isa/fault.hpp"

namespace ptosim::isa {
namespace {

/// Calls visit(tile, definition) for each tile that the instruction gives.
template <typename Visit>
void for_each_tile(const Instruction& instruction, Visit visit) {
  for (std::size_t i = 0; i < instruction.op->operands.size(); ++i) {
    if (const auto* tile = std::get_if<Tile>(&instruction.operands[i])) visit(*tile, instruction.op->operands[i]);
  }
}

}  // namespace

void same_dtype(const Instruction& instruction) {
  const auto& operands = instruction.op->operands;
  const DType wanted = instruction.dtype(kDst);
  for (std::size_t i = 1; i < operands.size(); ++i) {
    if (!instruction.has(i) || operands[i].is_scalar || operands[i].role == Role::Scratch) continue;
    if (instruction.dtype(i) != wanted) {
      throw invalid("{} is {}, but dst is {}", operands[i].name, name_of(instruction.dtype(i)), name_of(wanted));
    }
  }
}

void same_space(const Instruction& instruction) {
  const Space wanted = instruction.space(kDst);
  for_each_tile(instruction, [&](const Tile& tile, const OperandDef& operand) {
    if (tile.space != wanted) {
      throw invalid("{} must be in {}, found {}", operand.name, name_of(wanted), name_of(tile.space));
    }
  });
}

void row_major(const Instruction& instruction) {
  for_each_tile(instruction, [](const Tile& tile, const OperandDef& operand) {
    if (operand.role != Role::Scratch && !tile.plain(Order::RowMajor)) {
      throw invalid("{} must have blayout=row_major and slayout=none_box", operand.name);
    }
  });
}

void same_valid_shape(const Instruction& instruction) {
  const Tile& dst = instruction.tile(kDst);
  for_each_tile(instruction, [&](const Tile& tile, const OperandDef& operand) {
    if (operand.role != Role::Read) return;
    if (known_to_differ(tile.valid_rows, dst.valid_rows)) {
      throw invalid("{} has {} valid rows, but dst has {}", operand.name, tile.valid_rows, dst.valid_rows);
    }
    if (known_to_differ(tile.valid_cols, dst.valid_cols)) {
      throw invalid("{} has {} valid columns, but dst has {}", operand.name, tile.valid_cols, dst.valid_cols);
    }
  });
}

void over_dst_region(const Instruction& /*instruction*/, Plan& plan) {
  for (Plan::Use& use : plan.uses) {
    if (use.role == Role::Read) use.rect = plan.uses[kDst].rect;
  }
}

}  // namespace ptosim::isa

#include "isa/library/rows/table.hpp"

#include <fmt/ranges.h>
#include <algorithm>

#include "isa/library/rows/footprints.hpp"
#include "isa/library/rows/forms.hpp"
#include "isa/library/rows/overlap.hpp"
#include "isa/library/rows/stages.hpp"
#include "isa/ops/table.hpp"

namespace ptosim::isa::library {
namespace {

std::vector<Row> rows_of(std::initializer_list<std::vector<Row> (*)()> families) {
  std::vector<Row> rows;
  for (const auto family : families) std::ranges::move(family(), std::back_inserter(rows));
  return rows;
}

/// Returns the row of each op, in the order of all_ops().
std::vector<const Row*> index_by_op(const std::vector<Row>& rows) {
  std::vector<const Row*> index;
  for (const OpDef& op : all_ops()) {
    const auto found = std::ranges::find_if(rows, [&](const Row& row) {
      return std::ranges::count(row.ops, op.name) > 0 &&
             (row.with.empty() || std::ranges::count(op.operands, row.with, &OperandDef::name) > 0 ||
              std::ranges::count(op.attributes, row.with, &AttributeDef::name) > 0);
    });
    index.push_back(found != rows.end() ? &*found : nullptr);
  }
  return index;
}

/// Has the op compute from copies of the sources that its results may overwrite.
void keep_sources(const Instruction& instruction, Operation& operation) {
  for (Access& access : operation.accesses) {
    const auto* tile = std::get_if<Tile>(&instruction.operands[access.operand]);
    if (access.role != Role::Read || tile == nullptr || access.ranges.empty()) continue;
    // A division in place is another computation, which its address tells.
    if (instruction.op->name != "tdivs" || tile->address != instruction.tile(kDst).address)
      access.kept = std::make_shared<std::vector<std::byte>>();
  }
}

}  // namespace

const Row* row_of(const OpDef& op, Arch arch) {
  static const std::array kRows{
      rows_of({a3_broadcasts::rows, a3_conversions::rows, a3_cube::rows, a3_elementwise::rows, a3_gathers::rows,
               a3_moves::rows, a3_rearrangements::rows, a3_reductions::rows, a3_selections::rows, a3_transfers::rows}),
      rows_of({a5_elementwise::rows, a5_gathers::rows, a5_moves::rows, a5_rearrangements::rows,
               a5_rows_and_columns::rows, a5_selections::rows, a5_transfers::rows})};
  static const std::array kByOp{index_by_op(kRows[0]), index_by_op(kRows[1])};
  // Some ops are the simulator's own, and are not in the table.
  const bool is_listed = !std::less()(&op, all_ops().data()) && std::less()(&op, all_ops().data() + all_ops().size());
  return is_listed ? kByOp[index_of(arch)][&op - all_ops().data()] : nullptr;
}

void verify_form(const CallForm& call) {
  verify_signature(call);
  const Row* row = row_of(*call.op, call.arch);
  if (row == nullptr) return;
  const std::size_t source = call.op->leading_source();
  if (!row->dtypes.empty() && !row->dtypes.contains(call.dtype(source))) {
    throw invalid("{} has the element type {}; on {} it must be one of {}", call.name(source),
                  name_of(call.dtype(source)), name_of(call.arch), fmt::join(row->dtypes.names(), ", "));
  }
  if (call.on_a3() && row->expand != nullptr) verify_valid_shapes(call);
  for (const FormRule rule : row->forms) rule(call);
}

Operation resolve(const Instruction& instruction) {
  Operation operation = isa::resolve(instruction);
  const Row* row = row_of(*instruction.op, instruction.arch);
  if (row == nullptr || row->expand == nullptr) return operation;
  Expansion expansion(instruction, *row, false);
  row->expand(expansion);
  LibraryEffects& effects = expansion.effects;
  const bool is_shared = shares_bytes(expansion, *row);

  if (effects.breaches.empty() && is_shared) {
    Expansion full(instruction, *row, true);
    row->expand(full);
    if (std::optional<Breach> breach = find_harmful_overlap(full)) effects.breaches.push_back(std::move(*breach));
  }
  take_footprints(expansion, operation);
  if (is_shared) keep_sources(instruction, operation);
  effects.mask = expansion.mask;
  effects.stages = stages_of(expansion, operation.pipe);
  if (effects.stages.empty()) effects.repeats = repeats_of(expansion, expansion.steps);
  operation.library = make_counted<LibraryEffects>(std::move(effects));
  return operation;
}

}  // namespace ptosim::isa::library

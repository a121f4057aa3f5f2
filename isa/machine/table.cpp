#include "isa/machine/table.hpp"

#include <algorithm>

#include "isa/machine/families.hpp"

namespace ptosim::isa::machine {
namespace {

void name_operands(Row& row) {
  row.op.name = row.name;
  row.op.summary = row.summary;
  for (const Parameter& parameter : row.parameters) {
    if (!parameter.is_operand()) continue;
    if (parameter.operand >= row.op.operands.size()) row.op.operands.resize(parameter.operand + 1);
    row.op.operands[parameter.operand] =
        parameter.kind == Parameter::Kind::Value ? scalar(parameter.name) : OperandDef{parameter.name, parameter.role};
  }
}

std::string_view name_of_row(const Row& row) { return row.name; }

}  // namespace

std::string name_of(const Types& types) {
  if (types[kDstType] == types[kSrcType]) return std::string(name_of(types[kDstType]));
  return fmt::format("{} into {}", name_of(types[kSrcType]), name_of(types[kDstType]));
}

std::size_t Row::arity() const {
  return std::ranges::find(parameters, Parameter::Kind::Implicit, &Parameter::kind) - parameters.begin();
}

std::size_t Row::required_arity() const {
  return std::min<std::size_t>(arity(),
                               std::ranges::find(parameters, true, &Parameter::is_optional) - parameters.begin());
}

std::span<const Row> all_rows() {
  static const std::vector<Row> table = [] {
    std::vector<Row> rows;
    for (const auto family :
         {comparisons::rows, conversions::rows, copies::rows, fixpipe::rows, fractal_loads::rows, gathers::rows,
          img2col::rows, lanewise::rows, matmul::rows, reductions::rows, sorts::rows, special_registers::rows,
          move_registers::rows, accumulator_stores::rows, cube_loads::rows, strided_copies::rows, transposes::rows}) {
      std::ranges::move(family(), std::back_inserter(rows));
    }
    std::ranges::stable_sort(rows, {}, name_of_row);
    // The op refers to the row's strings, so the rows must not move after this.
    std::ranges::for_each(rows, name_operands);
    return rows;
  }();
  return table;
}

std::span<const Row> forms_of(std::string_view name) {
  const std::span<const Row> rows = all_rows();
  return {std::ranges::lower_bound(rows, name, {}, name_of_row), std::ranges::upper_bound(rows, name, {}, name_of_row)};
}

const Row* find_row(std::string_view name, Arch arch, std::size_t arguments) {
  for (const Row& row : forms_of(name)) {
    if (row.archs.contains(arch) && arguments >= row.required_arity() && arguments <= row.arity()) return &row;
  }
  return nullptr;
}

}  // namespace ptosim::isa::machine

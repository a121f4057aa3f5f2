#include "isa/scope/vpto/table.hpp"

#include <algorithm>

#include "isa/ops/table.hpp"
#include "isa/scope/vpto/families.hpp"

namespace ptosim::isa::scope {
namespace {

std::vector<std::string_view> register_names(const std::vector<Parameter>& parameters) {
  std::vector<std::string_view> names;
  for (const Parameter& parameter : parameters) {
    if (parameter.shape <= Shape::Align || parameter.shape == Shape::Any) names.push_back(parameter.name);
  }
  return names;
}

std::string_view name_of_row(const Row& row) { return row.name; }

}  // namespace

OpDef like_tile_op(std::string_view name, std::size_t operand) {
  const OpDef& tile_op = *std::ranges::find(all_ops(), name, &OpDef::name);
  return {.tolerance = tile_op.tolerance, .domain = {tile_op.domain.kind, {operand}}};
}

std::span<const Row> all_rows() {
  static const std::vector<Row> table = [] {
    std::vector<Row> rows;
    for (const auto family : {aligned::rows, conversions::rows, indexed::rows, lanewise::rows, library_only::rows,
                              predicates::rows, rearrangements::rows, reductions::rows, unaligned::rows})
      std::ranges::move(family(), std::back_inserter(rows));
    std::ranges::sort(rows, {}, name_of_row);
    // The op refers to the row's strings, so the rows must not move after this.
    for (Row& row : rows) {
      row.op.name = row.name;
      row.op.summary = row.summary;
      describe_for_probes(row.op, register_names(row.results), register_names(row.operands), row.cost);
    }
    return rows;
  }();
  return table;
}

const Row* find_row(std::string_view name) {
  const std::span<const Row> rows = all_rows();
  const auto found = std::ranges::lower_bound(rows, name, {}, name_of_row);
  return found != rows.end() && found->name == name ? &*found : nullptr;
}

}  // namespace ptosim::isa::scope

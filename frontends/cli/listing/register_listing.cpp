#include "frontends/cli/listing/register_listing.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include "isa/scope/vpto/table.hpp"

namespace ptosim::cli {
namespace {

std::string register_parameters_text(const std::vector<isa::scope::Parameter>& parameters) {
  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const isa::scope::Parameter& parameter : parameters)
    names.push_back(parameter.is_optional ? fmt::format("[{}]", parameter.name) : std::string(parameter.name));
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

void print_register_manual(std::ostream& out) {
  out << "\n## Register ops\n\n"
         "These run inside a vector scope on A5. [Micro-ops](micro-ops.md) has the rules that they share. An op that "
         "gives an updated pointer touches UB at the old one.\n";
  for (const isa::scope::Row& row : isa::scope::all_rows()) {
    if (row.name == isa::scope::kScalarLoadRow || row.name == isa::scope::kScalarStoreRow) continue;
    fmt::print(out, "\n- `{}{}{}({})`{}\n\n  `{}`", register_parameters_text(row.results),
               row.results.empty() ? "" : " = ", row.name, register_parameters_text(row.operands),
               row.is_uncovered ? " †" : "", row.summary);
    if (row.dtypes.names().size() < isa::kNames<isa::DType>.size())
      fmt::print(out, ", for {}", fmt::join(row.dtypes.names(), " "));
    if (row.op.tolerance != 0) fmt::print(out, ", with the tolerance {}", row.op.tolerance);
    out << (row.is_library_only ? ". Only C++ has it." : ".");
    for (const isa::scope::Mode& mode : row.modes)
      fmt::print(out, " `{}` is one of {}.", mode.name, fmt::join(mode.choices, ", "));
    fmt::print(out, "{}{}\n", row.note.empty() ? "" : " ", row.note);
  }
}

}  // namespace ptosim::cli

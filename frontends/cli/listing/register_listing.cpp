#include "frontends/cli/listing/register_listing.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include "isa/scope/vpto/builtins.hpp"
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

/// Returns the builtins of a row, as a line of the manual.
std::string builtins_text(const isa::scope::Row& row) {
  using Kind = isa::scope::Builtin::Argument::Kind;
  std::vector<std::string> calls;
  for (const isa::scope::Builtin& builtin : isa::scope::all_builtins()) {
    if (builtin.row != &row) continue;
    std::vector<std::string_view> names;
    for (const auto& argument : std::span(builtin.arguments).subspan(builtin.returns_first ? 1 : 0)) {
      names.push_back(argument.kind == Kind::Mode      ? row.modes.front().name
                      : argument.kind == Kind::Post    ? "POST_UPDATE"
                      : argument.kind == Kind::Address ? "address"
                      : argument.kind == Kind::Strides ? "block_stride << 16 | repeat_stride"
                                                       : argument.name);
    }
    calls.push_back(fmt::format("`{}({})`", builtin.name, fmt::join(names, ", ")));
  }
  return calls.empty() ? "" : fmt::format("\n  In C++: {}.\n", fmt::join(calls, ", "));
}

}  // namespace

void print_register_manual(std::ostream& out) {
  out << "\n## Register ops\n\n"
         "These run inside a vector scope on A5. [Micro-ops](micro-ops.md) has the rules that they share. An op that "
         "gives an updated pointer touches UB at the old one. In C++, a call gives its other modes last.\n";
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
    fmt::print(out, "{}{}\n{}", row.note.empty() ? "" : " ", row.note, builtins_text(row));
  }
}

}  // namespace ptosim::cli

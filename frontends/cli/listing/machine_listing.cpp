#include "frontends/cli/listing/machine_listing.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "isa/machine/table.hpp"

namespace ptosim::cli {
namespace {

using isa::machine::Parameter;
using isa::machine::Row;

std::span<const Parameter> parameters_of(const Row& row) { return std::span(row.parameters).first(row.arity()); }

traces::Json parameter_json(const Parameter& parameter) {
  constexpr std::array kKinds{"pointer", "value", "field", "list"};
  traces::Json json{
      {"name", parameter.name}, {"kind", kKinds[isa::index_of(parameter.kind)]}, {"optional", parameter.is_optional}};
  if (parameter.kind == Parameter::Kind::Pointer) json["memory"] = memory_name(parameter.space);
  if (parameter.kind == Parameter::Kind::Field) json["bits"] = parameter.bits;
  return json;
}

std::string parameter_text(const Parameter& parameter) {
  std::string text(parameter.name);
  if (parameter.kind == Parameter::Kind::Pointer) text += fmt::format(":{}", memory_name(parameter.space));
  if (parameter.kind == Parameter::Kind::Field) text += fmt::format(":{}", parameter.bits);
  return parameter.is_optional ? fmt::format("[{}]", text) : text;
}

}  // namespace

traces::Json machine_instructions_json() {
  traces::Json rows = traces::Json::array();
  for (const Row& row : isa::machine::all_rows()) {
    traces::Json& json = rows.emplace_back(traces::Json{{"name", row.name},
                                                        {"summary", row.summary},
                                                        {"pipe", name_of(row.pipe)},
                                                        {"archs", row.archs.names()},
                                                        {"parameters", traces::Json::array()},
                                                        {"types", traces::Json::array()},
                                                        {"tolerance", row.op.tolerance}});
    for (const Parameter& parameter : parameters_of(row)) json["parameters"].push_back(parameter_json(parameter));
    for (const auto& [dst, src] : row.types) json["types"].push_back({{"dst", name_of(dst)}, {"src", name_of(src)}});
  }
  return rows;
}

void print_machine_table(std::ostream& out) {
  constexpr std::string_view kColumns = "{:<34} {:<7} {:<6} {}\n";
  out << '\n';
  fmt::print(out, kColumns, "MACHINE INSTRUCTION", "PIPE", "ARCHS", "MEANING");
  for (const Row& row : isa::machine::all_rows())
    fmt::print(out, kColumns, row.name, name_of(row.pipe), fmt::join(row.archs.names(), ","), row.summary);
}

void print_machine_manual(std::ostream& out) {
  out << "\n## Machine instructions\n\n"
         "These are the device compiler's builtins. [The machine level](machine-level.md) has the rules that they "
         "share. "
         "In a signature, a pointer is followed by its memory and a field by its width in bits. A call may leave out "
         "what stands in brackets.\n";
  for (const Row& row : isa::machine::all_rows()) {
    std::vector<std::string> parameters;
    std::ranges::transform(parameters_of(row), std::back_inserter(parameters), parameter_text);
    std::vector<std::string> types;
    for (const isa::machine::Types& pair : row.types) types.push_back(isa::machine::name_of(pair));
    fmt::print(out, "\n- `{}({})`\n\n  `{}`. On {}, pipe {}", row.name, fmt::join(parameters, ", "), row.summary,
               fmt::join(row.archs.names(), " and "), name_of(row.pipe));
    if (!types.empty()) fmt::print(out, ", for {}", fmt::join(types, ", "));
    if (row.op.tolerance != 0) fmt::print(out, ", with the tolerance {}", row.op.tolerance);
    fmt::print(out, ".{}{}\n", row.note.empty() ? "" : " ", row.note);
  }
}

}  // namespace ptosim::cli

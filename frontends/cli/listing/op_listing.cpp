#include "frontends/cli/listing/op_listing.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <utility>

#include "frontends/cli/listing/machine_listing.hpp"
#include "frontends/cli/listing/precondition_listing.hpp"
#include "frontends/cli/listing/register_listing.hpp"
#include "frontends/ir/ops/table.hpp"
#include "frontends/ir/syntax/op_forms.hpp"
#include "isa/ops/table.hpp"
#include "isa/scope/vpto/table.hpp"
#include "traces/json.hpp"

namespace ptosim::cli {
namespace {

using isa::Arch;
using isa::OpDef;
using isa::OperandDef;
using traces::Json;

constexpr std::string_view kDialect = "pto.";

std::string_view short_name(const ir::OpForm& form) { return std::string_view(form.name).substr(kDialect.size()); }

template <typename Range>
std::string joined(const Range& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::vector<std::string_view> types_of(std::span<const OpDef> rows, Arch arch) {
  isa::DTypes dtypes;
  for (const OpDef& row : rows) dtypes = dtypes | row.dtypes[index_of(arch)];
  return dtypes.names();
}

std::string pipes_of(const ir::OpForm& form, std::string_view separator) {
  const std::vector<std::string_view> pipes = form.pipes.names();
  return pipes.size() == isa::kPipeCount ? "as named" : joined(pipes, separator);
}

std::string_view role_of(const OperandDef& operand) {
  return operand.kind == OperandDef::Kind::Scalar ? "scalar" : name_of(operand.role);
}

// ---- JSON

/// Adds an op's types, operands and tolerance to its JSON. The types are the union over `rows`, and the rest comes from
/// the first row.
void describe(Json& json, std::span<const OpDef> rows, isa::EnumSet<Arch> archs) {
  for (const Arch arch : archs.members()) json["types"][std::string(name_of(arch))] = types_of(rows, arch);
  json["operands"] = Json::array();
  for (const OperandDef& operand : rows.front().operands) {
    json["operands"].push_back({{"name", operand.name}, {"role", role_of(operand)}, {"optional", operand.is_optional}});
  }
  json["tolerance"] = rows.front().tolerance;
}

Json json_of(const ir::OpForm& form) {
  Json op{{"name", short_name(form)},
          {"summary", form.summary},
          {"pipes", form.pipes.names()},
          {"archs", form.archs.names()},
          {"types", Json::object()},
          {"operands", Json::array()},
          {"tolerance", 0},
          {"note", form.note},
          {"from_definition_only", form.is_uncovered},
          {"forms", Json::array()}};
  if (!form.instructions.empty()) describe(op, form.instructions, form.archs);
  for (const OpDef& row : form.instructions)
    describe(op["forms"].emplace_back(Json{{"summary", row.summary}, {"preconditions", preconditions_json(row)}}),
             {&row, 1}, form.archs);
  return op;
}

// ---- Text

void print_row(std::ostream& out, const ir::OpForm& form) {
  fmt::print(out, "{:<27} {:<14} {:<6} {}\n", short_name(form), pipes_of(form, ","), joined(form.archs.names(), ","),
             fmt::format("{}{}", form.summary, form.is_uncovered ? " (from its definition only)" : ""));
  if (form.instructions.empty()) return;
  std::vector<std::string> types;
  for (const Arch arch : form.archs.members())
    types.push_back(fmt::format("{}: {}", name_of(arch), joined(types_of(form.instructions, arch), " ")));
  fmt::print(out, "{:<49} {}\n", "", joined(types, "; "));
}

// ---- Markdown

std::string operand_text(const OperandDef& operand) {
  std::vector<std::string_view> remarks;
  if (operand.is_optional) remarks.emplace_back("optional");
  if (operand.role == isa::Role::Update) remarks.emplace_back("read too");
  if (operand.role == isa::Role::Scratch)
    remarks.emplace_back(operand.touched_on.contains(Arch::A5) ? "scratch" : "scratch on a3");
  return remarks.empty() ? fmt::format("`{}`", operand.name)
                         : fmt::format("`{}` ({})", operand.name, joined(remarks, ", "));
}

std::string attribute_text(const isa::AttributeDef& attribute) {
  std::vector<std::string> values;
  for (int32_t i = 0; i < std::ssize(attribute.choices); ++i) {
    const std::string_view choice = attribute.choices[i];
    if (!choice.empty())
      values.push_back(fmt::format("{0}{1}{0}", i == attribute.fallback && !attribute.is_required ? "**" : "", choice));
  }
  if (values.empty())
    values.push_back(fmt::format("{} to {}, default **{}**", attribute.least, attribute.most, attribute.fallback));
  return fmt::format("`{}` ({}{})", attribute.name, attribute.is_required ? "required: " : "", joined(values, ", "));
}

std::string types_text(const OpDef& row, Arch arch) {
  const std::string types = joined(types_of({&row, 1}, arch), " ");
  const std::string more = joined(row.library_dtypes[index_of(arch)].names(), " ");
  return more.empty() ? types : fmt::format("{}; in C++ also {}", types, more);
}

void print_form(std::ostream& out, const OpDef& row) {
  fmt::print(out, "\n`{}`\n\n", row.summary);
  for (const bool outs : {false, true}) {
    std::vector<std::string> operands;
    for (const OperandDef& operand : row.operands) {
      if (operand.is_out == outs) operands.push_back(operand_text(operand));
    }
    if (!operands.empty()) fmt::print(out, "- {}: {}\n", outs ? "Outs" : "Ins", joined(operands, ", "));
  }
  std::vector<std::string> attributes;
  for (const isa::AttributeDef& attribute : row.attributes) attributes.push_back(attribute_text(attribute));
  if (!attributes.empty()) fmt::print(out, "- Attributes: {}\n", joined(attributes, ", "));
  for (const Arch arch : isa::kEveryArch.members()) {
    std::vector<std::string> routes;
    for (const isa::Route& route : row.routes) {
      const std::string to = route.from == route.to ? "" : fmt::format(" to {}", name_of(route.to));
      if (route.archs.contains(arch))
        routes.push_back(fmt::format("{}{} on {}", name_of(route.from), to, name_of(route.pipe)));
    }
    if (!routes.empty()) fmt::print(out, "- {}: {}; {}\n", name_of(arch), joined(routes, ", "), types_text(row, arch));
  }
  print_preconditions(out, row);
  if (row.tolerance != 0) fmt::print(out, "- Tolerance: {}\n", row.tolerance);
  if (!row.note.empty()) fmt::print(out, "\n{}\n", row.note);
}

void print_library_forms(std::ostream& out) {
  out << "\n## Instructions of C++ only\n\n"
         "The IR has none of these forms. A [C++ kernel](cpp.md) calls one by its name in capitals, or an intrinsic "
         "issues it as a step.\n";
  std::string_view name;
  for (const OpDef& row : isa::all_ops()) {
    if (!is_library_only(row)) continue;
    if (std::exchange(name, row.name) != row.name) fmt::print(out, "\n### {} in C++\n", name);
    print_form(out, row);
  }
}

void print_manual(std::ostream& out, const std::vector<const ir::OpForm*>& forms) {
  out << "# Ops\n\n"
         "`ptosim ops --markdown` writes this page from the op table. [Types and arithmetic](types.md) has the rules "
         "that all ops share.\n\n"
         "Where upstream's manuals and pto-isa's NPU code (\"the library\") differ, ptosim follows the library, and "
         "the entry says so.\n\n"
         "A dagger (†) marks an op that no case with one of upstream's goldens runs. It is written from its definition "
         "and its lowering alone.\n\n"
         "## Ops of the scalar program, and micro-ops\n\n| Op | Archs | Pipes | Meaning |\n|---|---|---|---|\n";
  for (const ir::OpForm* form : forms) {
    if (!form->instructions.empty() || isa::scope::find_row(short_name(*form)) != nullptr) continue;
    std::string meaning = fmt::format("{}{}{}", form->summary, form->note.empty() ? "" : ". ", form->note);
    boost::replace_all(meaning, "|", "\\|");
    fmt::print(out, "| `{}`{} | {} | {} | {} |\n", short_name(*form), form->is_uncovered ? " †" : "",
               joined(form->archs.names(), ", "), pipes_of(*form, ", "), meaning);
  }
  out << "\n## Instructions\n\n"
         "Each form lists its memories and pipes on each architecture, and the element types of its first source. "
         "A default is in bold.\n"
         "A tolerance is relative. ptosim gives the accurate value, and a board may be that far from it.\n";
  print_shared_preconditions(out);
  for (const ir::OpForm* form : forms) {
    if (!form->instructions.empty()) fmt::print(out, "\n### {}\n", short_name(*form));
    for (const OpDef& row : form->instructions) print_form(out, row);
  }
  print_library_forms(out);
  print_register_manual(out);
  print_machine_manual(out);
}

}  // namespace

void list_ops(std::ostream& out, Listing listing) {
  std::vector<const ir::OpForm*> forms;
  for (const ir::OpForm& form : ir::all_forms()) {
    if (form.name.starts_with(kDialect)) forms.push_back(&form);
  }
  if (listing == Listing::Markdown) return print_manual(out, forms);
  if (listing == Listing::Text) {
    fmt::print(out, "{:<27} {:<14} {:<6} {}\n", "OP", "PIPES", "ARCHS", "MEANING AND TYPES");
    for (const ir::OpForm* form : forms) print_row(out, *form);
    return print_machine_table(out);
  }
  Json ops = Json::array();
  for (const ir::OpForm* form : forms) ops.push_back(json_of(*form));
  out << traces::to_text(
             {{"schema", 1}, {"ops", std::move(ops)}, {"machine_instructions", machine_instructions_json()}}, 2)
      << '\n';
}

}  // namespace ptosim::cli

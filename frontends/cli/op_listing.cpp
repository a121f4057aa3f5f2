#include "frontends/cli/op_listing.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include "frontends/ir/op_forms.hpp"
#include "traces/json.hpp"

namespace ptosim::cli {
namespace {

using isa::Arch;
using traces::Json;

constexpr std::string_view kDialect = "pto.";

std::string_view short_name(const ir::OpForm& form) { return std::string_view(form.name).substr(kDialect.size()); }

Json json_of(const ir::OpForm& form) {
  Json op{{"name", short_name(form)},    {"summary", form.summary}, {"pipes", form.pipes.names()},
          {"archs", form.archs.names()}, {"types", Json::object()}, {"operands", Json::array()}};
  if (form.instruction == nullptr) return op;
  for (const Arch arch : form.archs.members()) {
    op["types"][std::string(name_of(arch))] = form.instruction->dtypes[index_of(arch)].names();
  }
  for (const isa::OperandDef& operand : form.instruction->operands) {
    op["operands"].push_back({{"name", operand.name},
                              {"role", operand.is_scalar ? "scalar" : name_of(operand.role)},
                              {"optional", operand.is_optional}});
  }
  return op;
}

void print_row(std::ostream& out, const ir::OpForm& form) {
  const std::vector<std::string_view> pipes = form.pipes.names();
  fmt::print(out, "{:<23} {:<12} {:<6} {}\n", short_name(form),
             pipes.size() == isa::kPipeCount ? "as named" : fmt::to_string(fmt::join(pipes, ",")),
             fmt::to_string(fmt::join(form.archs.names(), ",")), form.summary);
  if (form.instruction == nullptr) return;
  std::vector<std::string> types;
  for (const Arch arch : form.archs.members()) {
    types.push_back(
        fmt::format("{}: {}", name_of(arch), fmt::join(form.instruction->dtypes[index_of(arch)].names(), " ")));
  }
  fmt::print(out, "{:<43} {}\n", "", fmt::join(types, "; "));
}

}  // namespace

void list_ops(std::ostream& out, bool as_json) {
  Json ops = Json::array();
  if (!as_json) fmt::print(out, "{:<23} {:<12} {:<6} {}\n", "OP", "PIPES", "ARCHS", "MEANING AND TYPES");
  for (const ir::OpForm& form : ir::all_forms()) {
    if (!form.name.starts_with(kDialect)) continue;
    if (as_json) {
      ops.push_back(json_of(form));
    } else {
      print_row(out, form);
    }
  }
  if (as_json) out << traces::to_text({{"schema", 1}, {"ops", std::move(ops)}}, 2) << '\n';
}

}  // namespace ptosim::cli

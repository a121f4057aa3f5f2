// Vector scopes, and the VPTO ops inside them, whose syntax and checks follow from the rows in isa/scope/vpto.
#include <fmt/ranges.h>

#include <deque>

#include "frontends/ir/lowering/vector_scope.hpp"
#include "frontends/ir/ops/table.hpp"
#include "frontends/ir/scope/register_op.hpp"
#include "isa/scope/vpto/table.hpp"

namespace ptosim::ir {
namespace {

namespace scope = isa::scope;

constexpr std::string_view kDialectPrefix = "pto.";

/// Returns the word of a mode. ptoas also takes the names that C++ has for the modes of conversions.
std::string mode_word(Lowering& lowering, const scope::Mode& mode) {
  const Attribute* given = lowering.optional_attribute(mode.name);
  if (given == nullptr && mode.name == "rnd") given = lowering.optional_attribute("round_mode");
  if (given == nullptr) return "";
  const std::string& word = given->text;
  if (word == "RS_ENABLE" || word == "RS_DISABLE") return word == "RS_ENABLE" ? "SAT" : "NOSAT";
  const bool has_prefix = word.starts_with("ROUND_") || word.starts_with("PART_");
  if (word.empty()) lowering.fail(given->position, fmt::format("{} is empty", mode.name));
  return has_prefix ? word.substr(word.find('_') + 1) : word;
}

void lower_register_op(Lowering& lowering) {
  const Op& op = lowering.op();
  const scope::Row& row = *scope::find_row(std::string_view(op.form->name).substr(kDialectPrefix.size()));
  scope::Signature signature;
  std::vector<Value> operands;
  const auto physical = [&](const Type& type) {
    const scope::Type converted = scope_type_of(lowering, type);
    if (converted.is_logical) lowering.fail(fmt::format("only VMI's ops take {}", type.to_string()));
    return converted;
  };
  for (const scope::Parameter& parameter : row.operands) {
    std::ranges::move(lowering.operands(parameter.name), std::back_inserter(operands));
  }
  for (const Value& operand : operands) {
    const bool is_offsets = row.operands[signature.operands.size()].name == "offsets";
    scope::Type& type = signature.operands.emplace_back(physical(operand.type));
    if (is_offsets && operand.type.is_signless) type.dtype = isa::unsigned_of_size(type.element_bytes());
    signature.constants.push_back(operand.constant);
  }
  for (const Type& type : op.result_types) signature.results.push_back(physical(type));
  for (const scope::Mode& mode : row.modes) signature.modes.push_back(mode_word(lowering, mode));
  if (row.name == "vstur") {
    // ptoas gives a vsqz its storing mode if a vstur takes its result.
    const RegisterOrigin* origin = operands[1].register_origin;
    if (origin != nullptr && origin->op->form.op->name == "vsqz") origin->op->form.modes[0] = 1;
  }
  for (Value& result : emit_register_op(lowering, bind(row, signature), operands, op.result_types))
    lowering.define_result(std::move(result));
}

/// Returns the syntax of a row: its operands, its modes, the types of the operands, and those of the results. An offset
/// that follows a pointer stands in brackets.
std::string syntax_of(const scope::Row& row) {
  std::vector<std::string> values;
  std::vector<std::string> types;
  std::string optional_value;
  std::string optional_type;
  for (const scope::Parameter& operand : row.operands) {
    if (operand.is_optional) {
      optional_value = fmt::format(" (? , %{} ?)", operand.name);
      optional_type = fmt::format(" (? , !{} ?)", operand.name);
      continue;
    }
    const bool is_in_brackets = operand.name == "offset" && row.name != "vstas" && row.name != "vstus";
    if (is_in_brackets) values.back() += " [ %offset ]";
    if (!is_in_brackets) values.push_back(fmt::format("%{}", operand.name));
    const bool omits_type =
        is_in_brackets ? row.name == "vlds" || row.name == "vsts" || row.name == "uvld" : operand.name == "part";
    if (!omits_type) types.push_back(fmt::format("!{}", operand.name));
  }
  for (const scope::Mode& mode : row.modes) {
    const auto place = mode.name == "spr" ? values.begin() : values.end() - (row.name == "vstsx2" ? 1 : 0);
    if (!mode.is_optional) values.insert(place, fmt::format("${}", mode.name));
  }
  const std::string_view results = row.results.empty()               ? ""
                                   : types.empty()                   ? " : !"
                                   : row.results.front().is_optional ? " (? -> ! ?)"
                                                                     : " -> !,";
  return fmt::format("{}{}{}{{}}{}{}{}{}", fmt::join(values, " , "), optional_value, values.empty() ? "" : " ",
                     types.empty() ? "" : " : ", fmt::join(types, " , "), optional_type, results);
}

void lower_vecscope(Lowering& lowering) { lowering.lower_vector_scope(lowering.op().regions.front(), {}, false); }

void lower_strict_vecscope(Lowering& lowering) {
  lowering.lower_vector_scope(lowering.op().regions.front(), lowering.operands("captures"), true);
}

}  // namespace

std::vector<OpForm> register_forms() {
  static std::deque<std::string> syntaxes;
  std::vector<OpForm> forms{
      {"pto.vecscope", "runs the register ops of its region as one job on pipe V", "^{} {}", lower_vecscope},
      {.name = "pto.strict_vecscope",
       .summary = "a vecscope whose region sees only the values that it is given",
       .syntax = "( %captures* ) ^{} {} : ( !captures* ) -> ( )",
       .lower = lower_strict_vecscope,
       .is_uncovered = true}};
  for (OpForm& form : forms) form.has_effect = true;
  for (const scope::Row& row : scope::all_rows()) {
    if (row.is_library_only) continue;
    forms.push_back({.name = fmt::format("{}{}", kDialectPrefix, row.name),
                     .summary = row.summary,
                     .syntax = syntaxes.emplace_back(syntax_of(row)),
                     .lower = lower_register_op,
                     .needs_scope = true,
                     .note = row.note,
                     .is_uncovered = row.is_uncovered});
  }
  for (OpForm& form : forms) {
    form.archs = {isa::Arch::A5};
    form.pipes = {isa::Pipe::V};
  }
  return forms;
}

}  // namespace ptosim::ir

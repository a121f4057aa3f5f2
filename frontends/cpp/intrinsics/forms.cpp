#include "frontends/cpp/intrinsics/forms.hpp"

#include <algorithm>

#include "frontends/cpp/intrinsics/options.hpp"
#include "isa/ops/table.hpp"

namespace ptosim::cpp {
namespace {

using isa::OpDef;
using isa::OperandDef;

/// Parses the names of a Form. Returns nothing if the op's row lacks one of them.
std::optional<std::vector<Slot>> slots_of(const OpDef& op, std::string_view names) {
  std::vector<Slot> slots;
  for (std::size_t i = 0; names.empty() && i < op.operands.size(); ++i)
    slots.push_back({.position = i, .is_optional = op.operands[i].is_optional});
  while (!names.empty()) {
    std::string_view name = names.substr(0, names.find(' '));
    names.remove_prefix(std::min(name.size() + 1, names.size()));
    Slot& slot =
        slots.emplace_back(Slot{.is_template_argument = name.starts_with('#'), .is_optional = name.ends_with('?')});
    name = name.substr(slot.is_template_argument ? 1 : 0,
                       name.size() - (slot.is_template_argument ? 1 : 0) - (slot.is_optional ? 1 : 0));
    slot.position = std::ranges::find(op.operands, name, &OperandDef::name) - op.operands.begin();
    if (slot.position < op.operands.size()) continue;
    const std::optional<std::size_t> attribute = attribute_of(op, name);
    if (!attribute) return std::nullopt;
    slot.position = *attribute;
    slot.is_attribute = true;
  }
  return slots;
}

bool suits(const OperandKind& operand, const OpDef& op, const Slot& slot) {
  using Kind = abi::Arg::Kind;
  if (slot.is_attribute || op.operands[slot.position].kind == OperandDef::Kind::Scalar)
    return operand.kind == Kind::Number;
  if (op.operands[slot.position].kind == OperandDef::Kind::Opaque) return operand.kind == Kind::Object;
  if (operand.kind != Kind::Tile && operand.kind != Kind::Tensor) return false;
  // The verifier checks the memories of dst and of the leading source, against the op's routes.
  const bool is_routed = slot.position == isa::kDst || slot.position == op.leading_source();
  return is_routed || op.operands[slot.position].spaces.contains(operand.space);
}

/// Gives each slot its operand, and returns whether the call fits the slots.
bool fill_slots(std::span<const OperandKind> operands, const OpDef& op, std::vector<Slot>& slots) {
  std::size_t next = 0;
  for (Slot& slot : slots) {
    if (slot.is_template_argument) continue;
    if (next < operands.size() && suits(operands[next], op, slot)) {
      slot.given = next++;
    } else if (!slot.is_optional) {
      return false;
    }
  }
  return next == operands.size();
}

}  // namespace

std::optional<Match> match_form(std::span<const OperandKind> operands, std::span<const Form> forms) {
  for (const Form& form : forms) {
    for (const OpDef& op : isa::library_forms_of(form.op)) {
      std::optional<std::vector<Slot>> slots = slots_of(op, form.operands);
      if (slots && fill_slots(operands, op, *slots)) return Match{&op, std::move(*slots)};
    }
  }
  return std::nullopt;
}

}  // namespace ptosim::cpp

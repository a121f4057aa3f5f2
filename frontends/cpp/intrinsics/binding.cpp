#include "frontends/cpp/intrinsics/binding.hpp"

#include <algorithm>

#include "isa/library/parameters.hpp"
#include "isa/ops/table.hpp"

namespace ptosim::cpp {
namespace {

using isa::OpDef;
using isa::OperandDef;
using Kind = Invocation::Kind;

/// An enumeration of the library, and the choice of an attribute that each of its values stands for.
struct OptionDef {
  std::string_view type;
  std::string_view attribute;
  std::vector<std::string_view> choices;
};

const std::vector<OptionDef>& option_defs() {
  // clang-format off
  static const std::vector<OptionDef> defs{
      {"AccPhase", "accPhase", {"unspecified", "", "partial", "final"}},
      {"AccToVecMode", "accToVecMode", {"single_mode_vec0", "single_mode_vec1", "dual_mode_split_m", "dual_mode_split_n"}},
      {"AtomicType", "atomicType", {"atomic_none", "atomic_add"}},
      {"CmpMode", "cmpMode", {"eq", "ne", "lt", "le", "gt", "ge"}},
      {"Coalesce", "coalesce", {"row", "elem"}},
      {"GatherAxis", "axis", {"row", "col"}},
      {"GatherOOB", "gatherOob", {"undefined", "clamp", "wrap", "zero"}},
      {"HistByte", "byte", {}},
      {"MaskPattern", "maskPattern", {"", "P0101", "P1010", "P0001", "P0010", "P0100", "P1000", "P1111"}},
      {"PadValue", "padValue", {"null", "zero", "max", "min"}},
      {"PrintFormat", "printFormat", {"width8_precision4", "width8_precision2", "width10_precision6"}},
      {"QuantScaleAlg", "quantScaleAlg", {"ocp", "nv"}},
      {"QuantType", "quant_type", {"MXFP8", "MXFP4_E2M1", "INT8_SYM", "INT8_ASYM"}},
      {"ReluPreMode", "reluPreMode", {"no_relu", "normal_relu"}},
      {"RoundMode", "rmode", {"NONE", "RINT", "ROUND", "FLOOR", "CEIL", "TRUNC", "ODD"}},
      {"SaturationMode", "satmode", {"ON", "OFF"}},
      {"ScatterAtomicOp", "scatterAtomicOp", {"none", "add", "max", "min"}},
      {"ScatterAxis", "axis", {"row", "col"}},
      {"ScatterConflict", "scatterConflict", {"last", "default"}},
      {"ScatterOOB", "scatterOob", {"undefined", "skip", "clamp", "wrap"}},
      {"STPhase", "stPhase", {"unspecified", "", "partial", "final"}},
      {"TInsertMode", "tinsertMode", {"", "", "split2", "split4"}},
      {"VecStoreMode", "storeMode", {"", "nz"}},
  };
  // clang-format on
  return defs;
}

std::optional<std::size_t> attribute_of(const OpDef& op, std::string_view name) {
  const auto found = std::ranges::find(op.attributes, name, &isa::AttributeDef::name);
  return found != op.attributes.end() ? std::optional(found - op.attributes.begin()) : std::nullopt;
}

/// Sets an attribute from a number in the call. If the attribute's choices are numbers, such as 7 rounds, it takes the
/// choice with that name. Otherwise the number is the choice's position, or the value itself.
void set_number(isa::Instruction& instruction, std::size_t position, int64_t number) {
  const isa::AttributeDef& attribute = instruction.op->attributes[position];
  const auto& choices = attribute.choices;
  const bool is_named = !choices.empty() && std::isdigit(static_cast<unsigned char>(choices.front().front())) != 0;
  const int64_t value = is_named ? std::ranges::find(choices, std::to_string(number)) - choices.begin() : number;
  if (value < attribute.least || value > (choices.empty() ? attribute.most : std::ssize(choices) - 1))
    throw isa::invalid("{} cannot be {}", attribute.name, number);
  instruction.attributes[position] = static_cast<int32_t>(value);
}

/// Takes each option of the call that the op has an attribute for, and sets that attribute.
void take_options(Invocation& call, isa::Instruction& instruction) {
  const OpDef& op = *instruction.op;
  for (const abi::Arg& option : isa::RecycledVector<abi::Arg>(call.unused_options())) {
    const std::string_view type = option.type;
    const bool is_precision = type.ends_with("Algorithm");
    const auto def = std::ranges::find(option_defs(), type, &OptionDef::type);
    if (!is_precision && def == option_defs().end()) continue;
    const std::optional<std::size_t> position = attribute_of(op, is_precision ? "precisionType" : def->attribute);
    if (!position) continue;
    call.option(type);
    if (is_precision || def->choices.empty()) {
      set_number(instruction, *position, static_cast<int64_t>(option.bits));
      continue;
    }
    const std::string_view choice = option.bits < def->choices.size() ? def->choices[option.bits] : "?";
    if (std::ranges::count(op.attributes[*position].choices, choice) == 0)
      throw isa::invalid("this form cannot take the {} {}", type,
                         option.bits < def->choices.size() ? std::string(choice) : std::to_string(option.bits));
    instruction.choose(def->attribute, choice);
  }
}

/// One name in a Form: an operand of the op, or else one of its attributes.
struct Slot {
  std::size_t position;
  bool is_attribute = false;
  bool is_template_argument = false;
  bool is_optional = false;
};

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

/// Whether operand `i` of the call can fill the slot.
bool suits(const Invocation& call, std::size_t i, const OpDef& op, const Slot& slot) {
  if (slot.is_attribute || op.operands[slot.position].kind == OperandDef::Kind::Scalar)
    return call.kind(i) == Kind::Number;
  if (op.operands[slot.position].kind == OperandDef::Kind::Opaque) return call.kind(i) == Kind::Object;
  if (call.kind(i) != Kind::Tile && call.kind(i) != Kind::Tensor) return false;
  // The verifier checks the memories of dst and of the leading source, against the op's routes.
  const bool is_routed = slot.position == isa::kDst || slot.position == op.leading_source();
  return is_routed || op.operands[slot.position].spaces.contains(call.kind(i) == Kind::Tile
                                                                     ? space_of(call.tile_state(i).traits_->tile_type)
                                                                     : isa::Space::Gm);
}

/// Returns, for each slot, the operand of the call that fills it. Returns nothing if the call does not fit the slots.
std::optional<std::vector<std::optional<std::size_t>>> match_operands(const Invocation& call, const OpDef& op,
                                                                      const std::vector<Slot>& slots) {
  std::vector<std::optional<std::size_t>> taken(slots.size());
  std::size_t next = 0;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].is_template_argument) continue;
    if (suits(call, next, op, slots[i])) {
      taken[i] = next++;
    } else if (!slots[i].is_optional) {
      return std::nullopt;
    }
  }
  return next == call.size() ? std::optional(taken) : std::nullopt;
}

isa::Instruction build_instruction(Invocation& call, const OpDef& op, const std::vector<Slot>& slots,
                                   const std::vector<std::optional<std::size_t>>& taken) {
  isa::Instruction instruction = library::make_instruction(call.core_state(), op);
  std::vector<sim::SourceOp::Operand>& names = call.execution.call_site->site.operands;
  const bool is_first_visit = names.empty();
  names.resize(op.operands.size());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const std::size_t position = slots[i].position;
    const std::optional<uint64_t> number = slots[i].is_template_argument ? call.option("") : std::nullopt;
    if (number) set_number(instruction, position, static_cast<int32_t>(*number));
    const std::optional<std::size_t> given = taken[i];
    if (!given) continue;
    if (slots[i].is_attribute) {
      set_number(instruction, position, call.integer(*given));
      continue;
    }
    if (is_first_visit) names[position] = call.describe(*given);
    isa::Operand& operand = instruction.operands[position];
    if (call.kind(*given) == Kind::Tile) operand = call.tile(*given);
    if (call.kind(*given) == Kind::Tensor) operand = call.window(*given);
    if (call.kind(*given) == Kind::Number) operand = call.scalar(*given);
  }
  library::clamp_ignored_valid_shapes(instruction);
  library::convert_scalars(instruction);
  take_options(call, instruction);
  return instruction;
}

}  // namespace

isa::Instruction bind_form(Invocation& call, std::span<const Form> forms) {
  for (const Form& form : forms) {
    for (const OpDef& op : isa::library_forms_of(form.op)) {
      const std::optional<std::vector<Slot>> slots = slots_of(op, form.operands);
      if (!slots) continue;
      if (const auto taken = match_operands(call, op, *slots)) return build_instruction(call, op, *slots, *taken);
    }
  }
  throw isa::invalid("ptosim has no form of it for these {} operands", call.size());
}

Intrinsic row(std::string_view name, std::vector<Form> forms, Amend amend) {
  return {name, action([forms = std::move(forms), amend](Invocation& call) {
            isa::Instruction instruction = bind_form(call, forms);
            if (amend != nullptr) amend(call, instruction);
            issue(call, instruction);
          })};
}

void issue(Invocation& call, const isa::Instruction& instruction) {
  call.require_all_used();
  std::optional<isa::Attributes>& verified = call.execution.call_site->verified;
  if (verified != instruction.attributes) {
    library::verify_types(instruction);
    verified = instruction.attributes;
  }
  call.core.ops().issue(instruction, call.origin);
}

}  // namespace ptosim::cpp

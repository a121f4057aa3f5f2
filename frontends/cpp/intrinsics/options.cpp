#include "frontends/cpp/intrinsics/options.hpp"

#include <algorithm>
#include <cctype>

#include "isa/support/fault.hpp"

namespace ptosim::cpp {
namespace {

using isa::OpDef;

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
      {"AccToVecMode", "accToVecMode",
       {"single_mode_vec0", "single_mode_vec1", "dual_mode_split_m", "dual_mode_split_n"}},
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

}  // namespace

std::optional<uint64_t> take_option(Options& options, std::string_view type) {
  const auto found = std::ranges::find(options, type, &abi::Arg::type);
  if (found == options.end()) return std::nullopt;
  const uint64_t value = found->bits;
  options.erase(found);
  return value;
}

std::optional<std::size_t> attribute_of(const OpDef& op, std::string_view name) {
  const auto found = std::ranges::find(op.attributes, name, &isa::AttributeDef::name);
  return found != op.attributes.end() ? std::optional(found - op.attributes.begin()) : std::nullopt;
}

void set_number(isa::Instruction& instruction, std::size_t position, int64_t number) {
  const isa::AttributeDef& attribute = instruction.op->attributes[position];
  const auto& choices = attribute.choices;
  const bool is_named = !choices.empty() && std::isdigit(static_cast<unsigned char>(choices.front().front())) != 0;
  const int64_t value = is_named ? std::ranges::find(choices, std::to_string(number)) - choices.begin() : number;
  if (value < attribute.least || value > (choices.empty() ? attribute.most : std::ssize(choices) - 1))
    throw isa::invalid("{} cannot be {}", attribute.name, number);
  instruction.attributes[position] = static_cast<int32_t>(value);
}

void take_options(Options& options, isa::Instruction& instruction) {
  const OpDef& op = *instruction.op;
  for (const abi::Arg& option : isa::RecycledVector<abi::Arg>(options)) {
    const std::string_view type = option.type;
    const bool is_precision = type.ends_with("Algorithm");
    const auto def = std::ranges::find(option_defs(), type, &OptionDef::type);
    if (!is_precision && def == option_defs().end()) continue;
    const std::optional<std::size_t> position = attribute_of(op, is_precision ? "precisionType" : def->attribute);
    if (!position) continue;
    take_option(options, type);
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

}  // namespace ptosim::cpp

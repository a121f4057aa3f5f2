#include "frontends/ir/vmi/forms.hpp"

#include <fmt/ranges.h>

#include <deque>

#include "frontends/ir/scope/register_op.hpp"
#include "frontends/ir/vmi/dense.hpp"
#include "isa/scope/vmi/row.hpp"

namespace ptosim::ir::vmi {
namespace {

namespace rows = isa::scope::vmi;
using rows::Parameter;
using rows::Setting;

constexpr std::string_view kPrefix = "pto.vmi.";

// ---- Lowering

rows::Value value_of(Lowering& lowering, const Type& type) {
  rows::Value value{scope_type_of(lowering, type)};
  value.is_signless = type.is_signless;
  value.is_pair = !type.fields.empty();
  if (value.is_signless) value.dtype = isa::unsigned_of_size(size_of(type.dtype));
  if (type.kind == Type::Kind::Pointer && !type.shape.empty()) {
    if (type.shape.front() != 2 || (type.dtype != isa::DType::BF16 && type.dtype != isa::DType::HiF8))
      lowering.fail(fmt::format("no VMI vector has the elements of {}", type.to_string()));
    value.is_pair = true;
    value.dtype = isa::unsigned_of_size(2 * size_of(type.dtype));
  }
  if (type.kind == Type::Kind::VmiMask) value.granularity = static_cast<int32_t>(type.shape[1]);
  if (type.layout.empty()) return value;
  if (type.is_register()) {
    value.layout = rows::LaneLayout::parse(type.layout);
  } else {
    // ptoas lets a memref with strides through its verifier, and cannot lower the access.
    lowering.emit([name = type.to_string()](Frame& /*frame*/) {
      throw isa::invalid("it cannot reach {}, which has strides", name);
    });
  }
  return value;
}

void read_setting(Lowering& lowering, const Setting& setting, rows::Signature& signature) {
  const Attribute* given =
      setting.is_required ? &lowering.attribute(setting.name) : lowering.optional_attribute(setting.name);
  if (given == nullptr) return;
  switch (setting.kind) {
    case Setting::Kind::Number:
      signature.numbers[setting.name] =
          static_cast<int32_t>(lowering.integer_attribute(setting.name, 1, isa::scope::kMaxLanes));
      return;
    case Setting::Kind::Indices: signature.list = lowering.integer_list(setting.name); return;
    case Setting::Kind::Dense:
      signature.list = dense_lanes(lowering, *given, lowering.result_type({Type::Kind::VmiVReg, Type::Kind::VmiMask}));
      return;
    default:
      if (!setting.choices.empty()) lowering.choice_attribute(setting.name, setting.choices);
      signature.words[setting.name] = given->text;
  }
}

/// Returns the operands in the order of the text, which is that of the row.
std::vector<Value> operands_in_order(const Lowering& lowering) {
  const std::vector<Use>& uses = lowering.op().uses;
  std::vector<Value> operands;
  while (operands.size() < uses.size())
    std::ranges::move(lowering.operands(uses[operands.size()].group), std::back_inserter(operands));
  return operands;
}

/// The custom syntax of vstore gives the type of its last operand just if that is a mask.
void check_type_of_mask(Lowering& lowering, const Value& last) {
  const Attribute* given = lowering.optional_attribute("mask_type");
  if (given == nullptr ? last.type.kind == Type::Kind::VmiMask
                       : last.type.kind != Type::Kind::VmiMask || given->signature.size() != 1 ||
                             !given->signature.front().front().matches(last.type))
    lowering.fail("its types must end with that of its mask, if it has one, and otherwise with that of its pointer");
}

void find_broadcast_sources(const Region& region, std::set<std::string>& names) {
  for (const Block& block : region) {
    for (const Op& op : block.ops) {
      if (op.form->name == "pto.vmi.vbrc" || op.form->name == "pto.vmi.group_broadcast")
        names.insert(op.uses.front().name.text);
      for (const Region& inner : op.regions) find_broadcast_sources(inner, names);
    }
  }
}

const std::set<std::string>& broadcast_sources(Lowering& lowering) {
  const FunctionSyntax& function = lowering.function();
  const auto [entry, is_new] = lowering.context().broadcast_sources.try_emplace(&function);
  if (is_new && function.body) find_broadcast_sources(*function.body, entry->second);
  return entry->second;
}

void lower(Lowering& lowering) {
  const Op& op = lowering.op();
  const rows::Row& row =
      *std::ranges::find(rows::all_rows(), std::string_view(op.form->name).substr(kPrefix.size()), &rows::Row::name);
  const std::vector<Value> operands = operands_in_order(lowering);
  if (row.name == "vstore" && !op.is_generic) check_type_of_mask(lowering, operands.back());
  rows::Signature signature;
  for (std::size_t i = 0; const Value& operand : operands) {
    // Only the text tells a signless scalar or pointer from a signed one. A stride goes without a type, and is
    // signless.
    Type type = operand.type;
    const std::optional<Type>& stated = op.uses[i++].type;
    type.is_signless = stated ? stated->is_signless : type.is_signless || type.dtype == isa::DType::I16;
    signature.operands.emplace_back(value_of(lowering, type)).constant = operand.constant;
  }
  signature.feeds_broadcast = !op.results.empty() && broadcast_sources(lowering).contains(op.results.front().text);
  for (const Type& type : op.result_types) signature.results.push_back(value_of(lowering, type));
  for (const Setting& setting : row.settings) read_setting(lowering, setting, signature);
  rows::Binding binding(row, std::move(signature));
  std::vector<Value> taken;
  taken.reserve(binding.taken.size());
  for (const std::size_t position : binding.taken) taken.push_back(operands[position]);
  for (Value& result : emit_register_op(lowering, std::move(binding.form), taken, op.result_types))
    lowering.define_result(std::move(result));
}

// ---- Syntax

/// An op whose syntax does not follow from its row.
struct IrregularSyntax {
  std::string_view name;
  std::string_view syntax;
  std::string_view generic_order;
};

// The types of the operands of vload and vstore tell which of the optional ones are given.
constexpr auto kIrregular = std::to_array<IrregularSyntax>({
    {"vload", "%source [ %offset ] (* , %more *) {} : !source -> !,", "source offset more* more* more*"},
    {"vstore", "%values* [ %offset ] (* , %more *) {} : !values* (? , =mask_type ?)",
     "values* values offset more* more* more* more*"},
    {"vsstb", "%value , %destination [ %offset ] , %block_stride , %mask {} : !value , !destination , !mask"},
    {"shuffle", "%source [ $indices ] {} : !source -> !"},
});

/// Returns the syntax of a row: a leading word, its operands, their types, and those of the results. What indexes a
/// pointer stands in brackets, and the offsets and strides of type index go without a type.
std::string syntax_of(const rows::Row& row) {
  std::vector<std::string> values;
  std::vector<std::string> types;
  for (const Setting& setting : row.settings) {
    if (setting.kind == Setting::Kind::LeadingWord) values.push_back(fmt::format("${}", setting.name));
  }
  bool follows_pointer = false;
  for (const Parameter& operand : row.operands) {
    const std::string label = fmt::format("{}{}", operand.name, operand.count == Parameter::Count::Many ? "*" : "");
    if (operand.count == Parameter::Count::Optional) {
      values.back() += fmt::format(" (? , %{} ?)", label);
      types.back() += fmt::format(" (? , !{} ?)", label);
      continue;
    }
    const bool is_in_brackets = operand.name == "offset" || operand.name == "indices";
    if (is_in_brackets) values.back() += fmt::format(" [ %{} ]", label);
    if (!is_in_brackets) values.push_back("%" + label);
    if (!follows_pointer || operand.shape != Parameter::Shape::Index) types.push_back("!" + label);
    follows_pointer = follows_pointer || operand.shape == Parameter::Shape::Pointer;
  }
  const bool has_one_result = row.results.size() == 1 && row.results.front().count == Parameter::Count::One;
  return fmt::format("{}{}{{}} : {}{}{}", fmt::join(values, " , "), values.empty() ? "" : " ", fmt::join(types, " , "),
                     types.empty() || row.results.empty() ? "" : " -> ",
                     row.results.empty() ? ""
                     : has_one_result    ? "!"
                                         : "!,");
}

}  // namespace

std::vector<OpForm> forms() {
  static std::deque<std::string> syntaxes;
  std::vector<OpForm> result;
  for (const rows::Row& row : rows::all_rows()) {
    const auto* irregular = std::ranges::find(kIrregular, row.name, &IrregularSyntax::name);
    const bool is_regular = irregular == kIrregular.end();
    result.push_back(
        {.name = fmt::format("{}{}", kPrefix, row.name),
         .summary = row.summary,
         .syntax = is_regular ? std::string_view(syntaxes.emplace_back(syntax_of(row))) : irregular->syntax,
         .lower = lower,
         .archs = {isa::Arch::A5},
         .pipes = {isa::Pipe::V},
         .generic_order = is_regular ? "" : irregular->generic_order,
         .needs_scope = true,
         .note = row.note,
         .is_uncovered = !row.is_covered});
  }
  return result;
}

}  // namespace ptosim::ir::vmi

// Lowers the tile instructions. They all share one lowering, and most share one syntax. Everything else about them
// comes from isa's table.
#include <algorithm>
#include <utility>

#include "frontends/ir/lowering/lowering.hpp"
#include "frontends/ir/ops/table.hpp"
#include "isa/operation.hpp"
#include "isa/ops/table.hpp"

namespace ptosim::ir {
namespace {

using isa::OpDef;
using isa::OperandDef;
using Kind = Type::Kind;

/// How an instruction is written in custom syntax and in generic form. See OpForm.
struct Spelling {
  std::string_view name;
  std::string_view syntax;
  std::string_view generic_order;  // The groups tmp and spare follow the ins and the outs.
};

constexpr Spelling kUsual{"", "ins ( %ins* {} : !ins* ) outs ( %outs* : !outs* ) {}", "ins* outs"};
constexpr std::string_view kByPattern =
    "ins ( %ins* {} : !ins* (? , $axis ?) ) outs ( %outs* : !outs* ) (? maskPattern = $maskPattern ?) {}";

// clang-format off
constexpr auto kSpellings = std::to_array<Spelling>({
    {"tload", "ins ( %ins : !ins ) outs ( %outs : !outs ) {} (? pad_mode = $pad_mode ?) "
              "(? pad_value = %dropped : !dropped ?) (? left_padding_num = %dropped : !dropped ?) "
              "(? init_out_buffer = $init_out_buffer ?) (? right_padding_num = %dropped : !dropped ?) "
              "(? init_condition = %dropped : !dropped ?)", "ins outs dropped*"},
    {"tstore", "ins ( %ins : !ins (? fp %ins : !ins ?) (? , %ins : !ins ?) ) outs ( %outs : !outs ) {}",
     "ins outs ins*"},
    {"tmov", "ins ( %ins : !ins (* , %ins : !ins *) ) outs ( %outs : !outs ) {}", "ins outs ins*"},
    {"textract", "ins ( %ins* : !ins* (? fp %ins : !ins ?) ) outs ( %outs : !outs ) {}", "ins ins ins outs ins*"},
    {"tinsert", "ins ( %ins* : !ins* (? fp %ins : !ins ?) (? pre_quant %ins : !ins ?) ) outs ( %outs : !outs ) {}",
     "ins ins ins outs ins*"},
    {"tgather", kByPattern, "ins outs outs* ins* tmp* ins*"},
    {"tscatter", kByPattern, "ins outs ins*"},
    {"tmrgsort", "ins ( %ins* (? @no_tmp ?) {} : !ins* ) outs ( %outs* : !outs* ) {}", "ins* ins* outs* tmp* outs*"},
    {"tgetval", "ins ( %ins* : !ins* ) outs : ! {}", "ins*"},
    {"tprint", "ins ( %ins* : !ins* ) {}", "ins*"},
    {"tsetval", kUsual.syntax, "outs ins*"},
    {"trsqrt", kUsual.syntax, "ins outs ins*"},
    {"tpow", kUsual.syntax, "ins ins outs ins*"},
    {"tpows", kUsual.syntax, "ins ins outs ins*"},
    {"mgather", kUsual.syntax, "ins ins outs ins*"},
    {"tpartargmax", kUsual.syntax, "ins* outs outs"},
    {"tpartargmin", kUsual.syntax, "ins* outs outs"},
    {"tquant", kUsual.syntax, "ins ins ins* spare* outs"},
    {"tquant.mx", kUsual.syntax, "ins outs*"},
});
// clang-format on

/// The IR value for each operand of an isa::OpDef, or null where the operand is absent.
using Binding = std::array<const Value*, isa::kMaxOperands>;

bool suits(const OperandDef& operand, const Value& value) {
  switch (value.type.kind) {
    case Kind::Tile:
    case Kind::Window: return operand.kind == OperandDef::Kind::Memory;
    case Kind::Vector: return operand.kind == OperandDef::Kind::Opaque;
    default: return operand.kind == OperandDef::Kind::Scalar;
  }
}

/// Binds values to the op's ins or to its outs in order, skipping optional operands that they do not suit. Returns the
/// reason if that fails.
std::optional<std::string> deal(const OpDef& op, bool outs, std::span<const Value> values, bool ends_in_tmp,
                                Binding& binding) {
  const std::size_t count = values.size();
  if (ends_in_tmp && !values.empty() && op.operands.back().role == isa::Role::Scratch) {
    binding[op.operands.size() - 1] = &values.back();
    values = values.first(count - 1);
  }
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    const OperandDef& operand = op.operands[i];
    if (operand.is_out != outs || binding[i] != nullptr) continue;
    if (!values.empty() && suits(operand, values.front())) {
      binding[i] = &values.front();
      values = values.subspan(1);
    } else if (!operand.is_optional) {
      if (values.empty()) return fmt::format("the operand {} is missing", operand.name);
      return fmt::format("{} must {}be a scalar", operand.name, operand.kind == OperandDef::Kind::Scalar ? "" : "not ");
    }
  }
  if (values.empty()) return std::nullopt;
  return fmt::format("only {} of the {} operands in {} fit", count - values.size(), count, outs ? "outs" : "ins");
}

/// Returns whether a tile lies in a memory that its operand does not allow. The first operand and the leading source
/// are skipped, since the op's routes govern them.
bool is_misplaced(const OpDef& op, const Binding& binding) {
  for (std::size_t i = 1; i < op.operands.size(); ++i) {
    const Value* value = binding[i];
    if (value != nullptr && value->type.kind == Kind::Tile && i != op.leading_source() &&
        !op.operands[i].spaces.contains(value->type.tile.space))
      return true;
  }
  return false;
}

std::pair<const OpDef*, Binding> choose_form(Lowering& lowering, std::span<const Value> outs,
                                             std::span<const Value> ins) {
  // Only tmrgsort has optional sources in front of its tmp, so only it must say whether that is there.
  const bool ends_in_tmp = lowering.site().op == "tmrgsort" && lowering.optional_attribute("no_tmp") == nullptr &&
                           (!lowering.op().is_generic || !lowering.operands("tmp").empty());
  std::optional<std::pair<const OpDef*, Binding>> chosen;
  std::optional<std::string> first_cause;
  for (const OpDef& op : lowering.op().form->instructions) {
    Binding binding{};
    std::optional<std::string> cause = deal(op, true, outs, false, binding);
    if (!cause) cause = deal(op, false, ins, ends_in_tmp, binding);
    if (!cause && !is_misplaced(op, binding)) return {&op, binding};
    if (!cause && !chosen) chosen = {&op, binding};
    if (!first_cause) first_cause = cause;
  }
  if (!chosen) lowering.fail(first_cause.value_or(""));
  return *chosen;
}

int32_t value_of(Lowering& lowering, const isa::AttributeDef& attribute) {
  if (attribute.is_required) lowering.attribute(attribute.name);
  if (lowering.optional_attribute(attribute.name) == nullptr) return attribute.fallback;
  return static_cast<int32_t>(attribute.choices.empty()
                                  ? lowering.integer_attribute(attribute.name, attribute.least, attribute.most)
                                  : lowering.choice_attribute(attribute.name, attribute.choices));
}

void read_attributes(Lowering& lowering, isa::Instruction& instruction) {
  const OpDef& op = *instruction.op;
  for (const OpDef& other : lowering.op().form->instructions) {
    for (const isa::AttributeDef& attribute : other.attributes) {
      if (std::ranges::count(op.attributes, attribute.name, &isa::AttributeDef::name) > 0) continue;
      // The generic form spells out the defaults of every form.
      if (lowering.op().attributes.contains(attribute.name) &&
          (attribute.is_required || value_of(lowering, attribute) != attribute.fallback)) {
        lowering.fail(fmt::format("{} belongs to a form with other operands", attribute.name));
      }
    }
  }
  for (std::size_t i = 0; i < op.attributes.size(); ++i)
    instruction.attributes[i] = value_of(lowering, op.attributes[i]);
  // `candidates` is ptoas's own note of the templates that could expand the op.
  lowering.optional_attribute("candidates");
  if (op.name == "tload") {
    for (const std::string_view dropped : {"pad_mode", "init_out_buffer"}) lowering.optional_attribute(dropped);
  }
  if (op.name == "thistogram" && lowering.optional_attribute("isMSB") != nullptr) {
    const int32_t byte = lowering.flag_attribute("isMSB") ? 1 : 0;
    if (std::exchange(instruction.attributes[0], byte) != byte && lowering.op().attributes.contains("byte"))
      lowering.fail("byte and isMSB contradict each other");
  }
}

/// Returns the operand as far as it is known before the run, for the verifier.
isa::Operand described_by(const Value& value) {
  const Type& type = value.type;
  if (type.kind == Kind::Tile) {
    isa::Tile tile = type.tile;
    if (value.is_subview) tile.parent_rows = static_cast<int32_t>(tile.rows);
    return tile;
  }
  if (type.kind != Kind::Window) return isa::Scalar::from_integer(type.dtype, value.constant.value_or(0));
  isa::Window window{.dtype = type.dtype, .rank = type.shape.size()};
  for (std::size_t dim = 0; dim < window.rank; ++dim) window.dims[dim].size = type.shape[dim];
  return window;
}

/// Sets an operand to the run-time value in a slot. `described` supplies the type of a scalar.
void fill_in(isa::Operand& operand, const isa::Operand& described, const Slot& slot) {
  if (const auto* tile = std::get_if<isa::Tile>(&slot)) {
    operand = *tile;
  } else if (const auto* window = std::get_if<isa::Window>(&slot)) {
    operand = *window;
  } else {
    operand = scalar_of(slot, std::get<isa::Scalar>(described).dtype);
  }
}

std::vector<Value> values_of(Lowering& lowering, std::string_view group, std::string_view later_group) {
  constexpr Lowering::Kinds kKinds{Kind::Tile, Kind::Window, Kind::Index, Kind::Integer, Kind::Float, Kind::Vector};
  std::vector<Value> values = lowering.operands(group, kKinds);
  std::ranges::move(lowering.operands(later_group, kKinds), std::back_inserter(values));
  return values;
}

void lower_instruction(Lowering& lowering) {
  const std::vector<Value> outs = values_of(lowering, "outs", "spare");
  const std::vector<Value> ins = values_of(lowering, "ins", "tmp");
  const auto [op, binding] = choose_form(lowering, outs, ins);
  isa::Instruction prototype = isa::Instruction::of(*op, lowering.arch());
  std::vector<std::pair<std::size_t, int>> slots;
  lowering.site().operands.resize(op->operands.size());
  for (std::size_t i = 0; i < op->operands.size(); ++i) {
    const Value* value = binding[i];
    if (value == nullptr || value->type.kind == Kind::Vector) continue;
    prototype.operands[i] = described_by(*value);
    if (!value->constant) prototype.unknown_scalars |= 1 << i;
    if (value->type.kind == Kind::Tile) {
      const isa::Tile& type = value->type.tile;
      (type.space == isa::Space::Vec ? lowering.traits().uses_vector : lowering.traits().uses_cube) = true;
      prototype.note_type(i, type.valid_rows != isa::kDynamic, type.valid_cols != isa::kDynamic);
    }
    if (writes(op->operands[i].role) && !leaves_garbage(op->operands[i].role))
      lowering.traits().stores |= value->buffers;
    slots.emplace_back(i, value->slot);
    lowering.site().operands[i] = {value->name.text, lowering.file().locate(value->name.position)};
  }
  read_attributes(lowering, prototype);
  isa::verify(prototype);
  prototype.unknown_scalars = 0;

  int result = -1;
  if (op->traits.contains(isa::Trait::GivesElement)) {
    const Type& type = lowering.result_type({Kind::Integer, Kind::Float});
    if (type.dtype != prototype.dtype(0))
      lowering.fail(
          fmt::format("src holds {}, so the result cannot be {}", name_of(prototype.dtype(0)), type.to_string()));
    Value element = lowering.new_value(type);
    element.arguments |= lowering.integer_buffers();
    result = lowering.define_result(element);
  }
  lowering.emit([prototype, slots, result](Frame& frame) {
    isa::Instruction& instruction = frame.start(prototype);
    for (const auto& [i, slot] : slots) fill_in(instruction.operands[i], prototype.operands[i], frame.slots[slot]);
    if (result < 0) return frame.core().ops().issue(instruction, frame.origin);
    frame.receive(result, frame.core().ops().evaluate(instruction, frame.origin));
  });
}

}  // namespace

std::vector<OpForm> instruction_forms() {
  std::vector<OpForm> forms;
  for (const OpDef& op : isa::all_ops()) {
    // The instructions that take a pointer get their forms in pointers.cpp.
    if (op.operands.front().name == "ptr" || is_library_only(op)) continue;
    if (&op == isa::find_op(op.name)) {
      const auto* special = std::ranges::find(kSpellings, op.name, &Spelling::name);
      const Spelling& spelling = special != kSpellings.end() ? *special : kUsual;
      forms.push_back({.name = fmt::format("pto.{}", op.name),
                       .summary = op.summary,
                       .syntax = spelling.syntax,
                       .lower = lower_instruction,
                       .archs = {},
                       .pipes = {},
                       .generic_order = spelling.generic_order,
                       .instructions = isa::forms_of(op.name)});
    }
    for (const isa::Route& route : op.routes) {
      forms.back().archs = forms.back().archs | route.archs;
      forms.back().pipes = forms.back().pipes | isa::EnumSet{route.pipe};
    }
  }
  return forms;
}

}  // namespace ptosim::ir

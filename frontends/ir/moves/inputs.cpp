#include "frontends/ir/moves/inputs.hpp"

namespace ptosim::ir::moves {

Demand Demand::or_else(int64_t value) const {
  Demand result = *this;
  result.fallback = value;
  return result;
}

Demand Demand::within(int64_t lowest, int64_t highest) const {
  Demand result = *this;
  result.least = lowest;
  result.most = highest;
  return result;
}

Input::Input(Lowering& lowering, const Demand& demand) : fallback_(demand.fallback.value_or(0)) {
  const std::size_t count = lowering.operands(demand.group).size();
  if (count > 1) lowering.fail(fmt::format("the operand {} is given twice", demand.group));
  if (count == 1 || !demand.fallback)
    *this = Input(lowering, demand, lowering.operand(demand.group, Lowering::Kinds::all()));
}

Input::Input(Lowering& lowering, const Demand& demand, const Value& value)
    : slot_(value.slot), dtype_(value.type.dtype), is_flag_(value.type.kind == Type::Kind::Bool) {
  if (demand.kind == Demand::Kind::Any) {
    constexpr Lowering::Kinds kWords = kPointers | Lowering::kIntegers | Lowering::Kinds{Type::Kind::Float};
    lowering.operands(demand.group, kWords);
    return;
  }
  const Type wanted = std::array{Type::of(isa::DType::I64), Type::of(isa::DType::I32), Type{Type::Kind::Bool},
                                 Type{Type::Kind::Index}}[static_cast<std::size_t>(demand.kind)];
  if (!wanted.matches(value.type)) {
    lowering.fail(fmt::format("{} is {}, but {} must be {}", value.name.text, value.type.to_string(), demand.group,
                              wanted.to_string()));
  }
  lowering.traits().sizes |= value.arguments;
  if (value.constant && (*value.constant < demand.least || *value.constant > demand.most)) {
    lowering.fail(fmt::format("{} is {}; expected {} {}", demand.group, *value.constant, demand.least,
                              demand.most == INT64_MAX ? "or more" : fmt::format("to {}", demand.most)));
  }
}

int64_t Input::operator()(const Frame& frame) const {
  if (slot_ < 0) return fallback_;
  const Slot& slot = frame.slots[slot_];
  if (const auto* number = std::get_if<int64_t>(&slot)) return is_flag_ ? *number & 1 : *number;
  if (const auto* pointer = std::get_if<isa::Pointer>(&slot)) return pointer->offset_bytes;
  return static_cast<int64_t>(scalar_of(slot, dtype_).bits);
}

void require_equal_widths(Lowering& lowering) {
  const isa::DType from = elements_of(lowering, "src");
  const isa::DType to = elements_of(lowering, "dst");
  if (size_of(from) != size_of(to))
    lowering.fail(
        fmt::format("src holds {} and dst holds {}; expected elements of one size", name_of(from), name_of(to)));
}

Input pad_value(Lowering& lowering, std::string_view group) {
  using enum isa::DType;
  const Value value = lowering.operand(group, {Type::Kind::Integer, Type::Kind::Float});
  if (!isa::DTypes{I8, I16, I32, F16, BF16, F32}.contains(value.type.dtype)) {
    lowering.fail(fmt::format("{} is {}, but a value to pad with is i8, i16, i32, f16, bf16 or f32", value.name.text,
                              value.type.to_string()));
  }
  return {lowering, any(group)};
}

void check_field(Frame& frame, std::string_view name, int64_t value, int bits) {
  if (static_cast<uint64_t>(value) >> bits == 0) return;
  const std::string message = fmt::format("{} is {}, but its field in the register has {} bits", name, value, bits);
  frame.core().report(isa::Fault(isa::Fault::Kind::FieldOverflow, message), frame.origin);
}

int64_t pack(std::initializer_list<std::pair<int64_t, int>> fields) {
  uint64_t word = 0;
  for (const auto& [value, first_bit] : fields) word |= static_cast<uint64_t>(value) << first_bit;
  return static_cast<int64_t>(word);
}

}  // namespace ptosim::ir::moves

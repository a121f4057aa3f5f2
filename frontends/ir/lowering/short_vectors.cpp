#include "frontends/ir/lowering/short_vectors.hpp"

namespace ptosim::ir {

int64_t size_of_value(const Type& type) {
  if (type.kind == Type::Kind::Integer || type.kind == Type::Kind::Float) return size_of(type.dtype);
  if (type.kind != Type::Kind::Vector || type.shape.size() != 1 || is_packed(type.dtype) || type.shape[0] < 1 ||
      type.shape[0] > kMaxValueBytes / size_of(type.dtype)) {
    throw isa::invalid("expected a number, or a vector of one dimension and at most {} bytes, but found {}",
                       kMaxValueBytes, type.to_string());
  }
  return type.shape[0] * size_of(type.dtype);
}

Type pointee_of(const Type& pointer) {
  if (pointer.kind == Type::Kind::MemRef || pointer.shape.empty()) return Type::of(pointer.dtype);
  return {Type::Kind::Vector, pointer.dtype, pointer.shape};
}

Value base_holding(Lowering& lowering, const Type& value) {
  Value pointer = lowering.operand("base", {Type::Kind::Pointer, Type::Kind::MemRef});
  if (!value.matches(pointee_of(pointer.type))) {
    lowering.fail(fmt::format("{} is {}, so the value cannot be {}", pointer.name.text, pointer.type.to_string(),
                              value.to_string()));
  }
  lowering.site().operands = {{pointer.name.text, lowering.site().location}};
  return pointer;
}

void store_value(const Slot& slot, const Type& type, std::byte* bytes) {
  if (type.kind != Type::Kind::Vector) return scalar_of(slot, type.dtype).store(bytes);
  for (const uint64_t lane : *std::get<Cells>(slot)) {
    isa::Scalar{type.dtype, lane}.store(bytes);
    bytes += size_of(type.dtype);
  }
}

Slot load_value(const Type& type, const std::byte* bytes) {
  if (type.kind != Type::Kind::Vector) return slot_of(isa::Scalar::load(type.dtype, bytes));
  auto lanes = std::make_shared<std::vector<uint64_t>>(type.shape[0]);
  for (uint64_t& lane : *lanes) {
    lane = isa::Scalar::load(type.dtype, bytes).bits;
    bytes += size_of(type.dtype);
  }
  return lanes;
}

uint64_t bits_of(const Slot& slot, const Type& type) {
  if (type.kind == Type::Kind::Bool) return std::get<int64_t>(slot) & 1;
  uint64_t bits = 0;
  store_value(slot, type, reinterpret_cast<std::byte*>(&bits));
  return bits;
}

Slot slot_with_bits(const Type& type, uint64_t bits) {
  if (type.kind == Type::Kind::Bool) return wrap(bits, 1);
  return load_value(type, reinterpret_cast<const std::byte*>(&bits));
}

void lower_lanewise(Lowering& lowering, const std::vector<Value>& operands, bool takes_floats,
                    std::function<Slot(const Slot&, const Slot&)> apply) {
  const Type& type = operands.front().type;
  size_of_value(type);
  if (is_float(type.dtype) != takes_floats || !type.matches(operands.back().type)) {
    lowering.fail(fmt::format("expected one type of vector of {}, but found {}", takes_floats ? "floats" : "integers",
                              operands.back().type.to_string()));
  }
  lowering.emit([apply = std::move(apply), a = operands.front().slot, b = operands.back().slot, dtype = type.dtype,
                 result = lowering.define_result(type)](Frame& frame) {
    auto lanes = std::make_shared<std::vector<uint64_t>>(*frame.get<Cells>(a));
    for (std::size_t i = 0; uint64_t & lane : *lanes)
      lane = scalar_of(apply(slot_of({dtype, lane}), slot_of({dtype, (*frame.get<Cells>(b))[i++]})), dtype).bits;
    frame.slots[result] = std::move(lanes);
  });
}

}  // namespace ptosim::ir

// Values of MLIR's own vector type, such as vector<2xf16>, and the bytes of any value that memory can hold.
#pragma once

#include "frontends/ir/lowering/lowering.hpp"

namespace ptosim::ir {

inline constexpr int64_t kMaxValueBytes = 256;
using ValueBytes = std::array<std::byte, kMaxValueBytes>;

/// Returns the size of a number or a short vector. Throws a Fault for any other type.
int64_t size_of_value(const Type& type);
/// Returns the type of the elements that a pointer or a memref points to.
Type pointee_of(const Type& pointer);

/// Returns the op's operand `base`, a pointer or a memref, after checking that its elements have the value's type.
Value base_holding(Lowering& lowering, const Type& value);

/// These take a type that has passed size_of_value(). A slot holds a vector as Cells, with the bits of one lane in
/// each.
void store_value(const Slot& slot, const Type& type, std::byte* bytes);
Slot load_value(const Type& type, const std::byte* bytes);
/// These are for a value of at most 8 bytes, or for a condition.
uint64_t bits_of(const Slot& slot, const Type& type);
Slot slot_with_bits(const Type& type, uint64_t bits);

/// Lowers an op on one or two vectors, which applies a function of scalars to each lane.
void lower_lanewise(Lowering& lowering, const std::vector<Value>& operands, bool takes_floats,
                    std::function<Slot(const Slot&, const Slot&)> apply);

}  // namespace ptosim::ir

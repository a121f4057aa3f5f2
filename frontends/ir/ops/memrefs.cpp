// The views of a memref. At run time a memref is a pointer to its first element, and its type has its strides.
#include <algorithm>

#include "frontends/ir/lowering/lowering.hpp"
#include "frontends/ir/ops/table.hpp"
#include "isa/scope/unit.hpp"

namespace ptosim::ir {
namespace {

/// One entry of a list of offsets, sizes or strides: a number, or else the slot of a value.
struct ViewEntry {
  int64_t number = 0;
  std::optional<int> slot;
};

std::vector<ViewEntry> view_entries(Lowering& lowering, std::string_view name, std::size_t count) {
  const std::vector<Value> values = lowering.operands(name, {Type::Kind::Index});
  std::vector<ViewEntry> entries;
  auto next = values.begin();
  for (const int64_t number : lowering.integer_list(name)) {
    const bool is_value = (number == kDynamicIndex || number == INT64_MIN) && next != values.end();
    entries.push_back({number, is_value ? std::optional((next++)->slot) : std::nullopt});
  }
  if (entries.size() != count)
    lowering.fail(fmt::format("{} has {} entries; expected {}", name, entries.size(), count));
  return entries;
}

/// Returns the distance in elements between neighbours in each dimension.
std::vector<int64_t> strides_of_memref(const Lowering& lowering, const Type& type) {
  std::optional<std::vector<int64_t>> strides = parse_integer_list(type.layout.substr(0, type.layout.find(']')));
  const auto inner = std::span(type.shape).subspan(type.shape.empty() ? 0 : 1);
  if (type.layout.empty() && std::ranges::count(inner, isa::kDynamic) == 0) {
    strides.emplace(type.shape.size(), 1);
    for (std::size_t i = type.shape.size(); i-- > 1;)
      (*strides)[i - 1] = isa::scope::offset_by(0, (*strides)[i], type.shape[i]);
  }
  if (!strides || strides->size() != type.shape.size())
    lowering.fail(fmt::format("ptosim lacks views of {}, whose strides are not constants", type.to_string()));
  return *strides;
}

/// Lowers a view that starts at the sum of its offsets, each times a number of elements.
void view_memref(Lowering& lowering, const Value& source, const std::vector<int64_t>& steps, std::size_t rank) {
  const Type& type = lowering.result_type({Type::Kind::MemRef});
  if (type.dtype != source.type.dtype || type.space != source.type.space)
    lowering.fail(fmt::format("the result must have the elements and the memory of {}", source.name.text));
  for (const std::string_view name : {"static_sizes", "static_strides"}) view_entries(lowering, name, rank);
  lowering.emit([source = source.slot, offsets = view_entries(lowering, "static_offsets", steps.size()), steps,
                 size = size_of(type.dtype), result = lowering.define_result(type)](Frame& frame) {
    isa::Pointer pointer = frame.get<isa::Pointer>(source);
    for (std::size_t i = 0; const auto& [number, slot] : offsets) {
      const int64_t elements = isa::scope::offset_by(0, slot ? frame.integer(*slot) : number, steps[i++]);
      pointer.offset_bytes = isa::scope::offset_by(pointer.offset_bytes, elements, size);
    }
    frame.slots[result] = pointer;
  });
}

void subview_of_memref(Lowering& lowering) {
  const Value source = lowering.operand("source", {Type::Kind::MemRef});
  view_memref(lowering, source, strides_of_memref(lowering, source.type), source.type.shape.size());
}

void reinterpret_memref(Lowering& lowering) {
  const Value source = lowering.operand("source", {Type::Kind::MemRef});
  // The new offset counts from the start of the allocation, which a pointer has forgotten.
  if (source.type.layout.find("offset") != std::string::npos)
    lowering.fail(fmt::format("ptosim lacks casts of {}, which has an offset", source.type.to_string()));
  view_memref(lowering, source, {1}, lowering.result_type({Type::Kind::MemRef}).shape.size());
}

}  // namespace

std::vector<OpForm> memref_forms() {
  constexpr std::string_view kOrder = "source static_offsets* static_sizes* static_strides*";
  return {{.name = "memref.subview",
           .syntax = "%source [ &static_offsets (* , &static_offsets *) ] [ &static_sizes (* , &static_sizes *) ] "
                     "[ &static_strides (* , &static_strides *) ] {} : !source to !",
           .lower = subview_of_memref,
           .generic_order = kOrder},
          {.name = "memref.reinterpret_cast",
           .syntax = "%source to offset : [ &static_offsets ] , sizes : [ &static_sizes (* , &static_sizes *) ] , "
                     "strides : [ &static_strides (* , &static_strides *) ] {} : !source to !",
           .lower = reinterpret_memref,
           .generic_order = kOrder}};
}

}  // namespace ptosim::ir

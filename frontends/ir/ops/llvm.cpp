// The ops of the llvm dialect with which SIMT code reaches its arrays and vectors, and those that NVVM has too.
#include "frontends/ir/ops/llvm.hpp"

#include <algorithm>

#include "frontends/ir/lowering/short_vectors.hpp"
#include "frontends/ir/lowering/thread_body.hpp"
#include "frontends/ir/ops/table.hpp"
#include "frontends/ir/simt/forms.hpp"

namespace ptosim::ir {
namespace {

using Kind = Type::Kind;

constexpr Lowering::Kinds kLlvmPointers{Kind::LlvmPointer};
constexpr Lowering::Kinds kLlvmNumbers{Kind::Integer, Kind::Float};

const Type& element_type_of(Lowering& lowering) {
  const Attribute& given = lowering.attribute("elem_type");
  if (given.signature.size() != 1) lowering.fail(given.position, "elem_type must be a type");
  return given.signature[0][0];
}

/// Lowers llvm.mlir.constant. Its literal may have a type of its own, from which an integer is sign-extended.
void llvm_constant(Lowering& lowering) {
  const Attribute* own = lowering.optional_attribute("value_type");
  const Attribute& value = lowering.attribute("value");
  const int bits = lowering.result_type(kLlvmNumbers | Lowering::kIntegers).bit_width();
  if (own != nullptr && own->signature.size() == 1 && own->signature[0][0].is_integer()) {
    const Type& type = own->signature[0][0];
    if (type.bit_width() < bits && parse_integer(value.text, type.bit_width()) != parse_integer(value.text, bits))
      lowering.fail(value.position,
                    fmt::format("{} is another number as {}; give it the result's type", value.text, type.to_string()));
  }
  find_form("arith.constant")->lower(lowering);
}

/// Lowers llvm.mlir.zero, and also undef and poison, for which zero is as good a value as any.
void zero(Lowering& lowering) {
  const Type& type = lowering.result_type(kLlvmNumbers | Lowering::kIntegers | Lowering::Kinds{Kind::Vector});
  if (type.kind == Kind::Vector) size_of_value(type);
  lowering.emit([value = load_value(type, ValueBytes().data()), result = lowering.define_result(type)](Frame& frame) {
    frame.slots[result] = value;
  });
}

void element_address(Lowering& lowering) {
  ignore_llvm_hints(lowering);
  const Value base = lowering.operand("base", kLlvmPointers);
  if (!lowering.result_type(kLlvmPointers).matches(base.type))
    lowering.fail("the result must have the type of the base");
  const std::vector<Value> values = lowering.operands("rawConstantIndices", Lowering::kIntegers);
  const std::vector<int64_t> indices = lowering.integer_list("rawConstantIndices");
  Type element = element_type_of(lowering);
  if (std::ranges::count(indices, kDynamicIndex) != std::ssize(values) || indices.size() > element.shape.size() + 1)
    lowering.fail(fmt::format("the indices do not fit {}", element.to_string()));
  uint64_t fixed = 0;
  std::vector<std::pair<int, uint64_t>> terms;
  for (const int64_t index : indices) {
    const uint64_t stride = size_in_memory(element);
    if (index == kDynamicIndex) terms.emplace_back(values[terms.size()].slot, stride);
    if (index != kDynamicIndex) fixed += index * stride;
    if (!element.shape.empty()) element.shape.erase(element.shape.begin());
  }
  lowering.emit([base = base.slot, fixed, terms, result = lowering.define_result(base.type)](Frame& frame) {
    isa::Pointer pointer = frame.get<isa::Pointer>(base);
    uint64_t offset = pointer.offset_bytes + fixed;
    for (const auto& [slot, stride] : terms) offset += frame.integer(slot) * stride;
    pointer.offset_bytes = static_cast<int64_t>(offset);
    frame.slots[result] = pointer;
  });
}

void allocate(Lowering& lowering) {
  ignore_llvm_hints(lowering);
  const std::optional<int64_t> count = lowering.operand("count", {Kind::Integer}).constant;
  if (!count || *count < 0 || *count > sim::simt::ThreadLocals::kMaxBytes)
    lowering.fail(fmt::format("the count must be a constant from 0 to {}", sim::simt::ThreadLocals::kMaxBytes));
  const Type& type = lowering.result_type(kLlvmPointers);
  if (space_of_pointer(type)) lowering.fail("the result must be an !llvm.ptr without an address space");
  lowering.emit([id = lowering.site().number, bytes = *count * size_in_memory(element_type_of(lowering)),
                 in_thread = lowering.thread_body() != nullptr, result = lowering.define_result(type)](Frame& frame) {
    frame.core().simt().locals().declare(id, bytes);
    if (in_thread) frame.core().simt().locals().clear(thread_of(frame), id);
    frame.slots[result] = isa::Pointer{id};
  });
}

/// A load or a store of a SIMT thread, through a pointer into GM, UB or an array of its own.
struct LlvmAccess {
  LlvmAccess(Lowering& lowering, const Type& value)
      : type(value), bytes(size_of_value(value)), alignment(verify_llvm_access(lowering, value)) {
    const Value pointer = lowering.operand("base", kLlvmPointers);
    base = pointer.slot;
    is_private = !space_of_pointer(pointer.type);
    is_volatile = lowering.op().attributes.contains("volatile") || lowering.op().attributes.contains("volatile_");
    lowering.site().operands = {{pointer.name.text, lowering.site().location}};
  }

  void run(Frame& frame, ValueBytes& buffer, bool stores) const {
    sim::simt::Thread& thread = thread_of(frame);
    sim::simt::ThreadLocals& locals = frame.core().simt().locals();
    const isa::Pointer address = frame.get<isa::Pointer>(base);
    const std::span<std::byte> value = std::span(buffer).first(bytes);
    if (is_private) {
      return stores ? locals.store(thread, address.buffer, address.offset_bytes, value, frame.origin)
                    : locals.load(thread, address.buffer, address.offset_bytes, value, frame.origin);
    }
    if (is_volatile) thread.converge(frame.origin);
    stores ? thread.store(address, value, alignment, is_volatile, frame.origin, type.dtype)
           : thread.load(address, value, alignment, is_volatile, frame.origin, type.dtype);
  }

  Type type;
  int64_t bytes;
  int64_t alignment;
  int base = 0;
  bool is_private = false;
  bool is_volatile = false;
};

void llvm_load(Lowering& lowering) {
  const LlvmAccess access(lowering, lowering.result_type(Lowering::Kinds::all()));
  const Value value = value_read_through(lowering, lowering.operand("base", kLlvmPointers), access.type);
  emit_in_thread(lowering, [access, result = lowering.define_result(value)](Frame& frame) {
    ValueBytes bytes;
    access.run(frame, bytes, false);
    frame.slots[result] = load_value(access.type, bytes.data());
  });
}

void llvm_store(Lowering& lowering) {
  const Value value = lowering.operand("value", Lowering::Kinds::all());
  lowering.traits().stores |= lowering.operand("base", kLlvmPointers).buffers;
  emit_in_thread(lowering, [access = LlvmAccess(lowering, value.type), slot = value.slot](Frame& frame) {
    ValueBytes bytes;
    store_value(frame.slots[slot], access.type, bytes.data());
    access.run(frame, bytes, true);
  });
}

/// Returns a function that gives the lane which an extractelement or an insertelement names.
auto lane_of(Lowering& lowering, const Value& vector) {
  size_of_value(vector.type);
  return [index = lowering.operand("index", {Kind::Integer}).slot, lanes = vector.type.shape.front()](Frame& frame) {
    const int64_t lane = frame.integer(index);
    if (lane < 0 || lane >= lanes) throw isa::out_of_bounds("the vector has no lane {}; it has {}", lane, lanes);
    return lane;
  };
}

void extract_element(Lowering& lowering) {
  const Value vector = lowering.operand("vector", {Kind::Vector});
  lowering.emit([lane = lane_of(lowering, vector), slot = vector.slot, dtype = vector.type.dtype,
                 result = lowering.define_result(Type::of(vector.type.dtype))](Frame& frame) {
    frame.slots[result] = slot_of({dtype, (*frame.get<Cells>(slot))[lane(frame)]});
  });
}

void insert_element(Lowering& lowering) {
  const Value vector = lowering.operand("vector", {Kind::Vector});
  const Value value = lowering.operand("value", kLlvmNumbers);
  if (value.type.dtype != vector.type.dtype)
    lowering.fail(fmt::format("{} is no element of {}", value.type.to_string(), vector.type.to_string()));
  lowering.emit([lane = lane_of(lowering, vector), slot = vector.slot, value = value.slot, dtype = vector.type.dtype,
                 result = lowering.define_result(vector.type)](Frame& frame) {
    auto lanes = std::make_shared<std::vector<uint64_t>>(*frame.get<Cells>(slot));
    (*lanes)[lane(frame)] = scalar_of(frame.slots[value], dtype).bits;
    frame.slots[result] = std::move(lanes);
  });
}

}  // namespace

void ignore_llvm_hints(Lowering& lowering) {
  static const std::vector<std::string_view> hints = words_of(
      "flags fastmathFlags isExact isDisjoint nonNeg inbounds noWrapFlags CConv TailCallKind op_bundle_sizes "
      "convergent no_unwind will_return memory_effects arg_attrs res_attrs loop_annotation branch_weights alignment "
      "volatile volatile_ nontemporal invariant invariantGroup tbaa alias_scopes noalias_scopes access_groups");
  for (const std::string_view name : hints) lowering.optional_attribute(name);
}

int64_t size_in_memory(const Type& type) {
  if (type.kind == Kind::Vector) return size_of_value(type);
  if ((!kLlvmNumbers.contains(type.kind) && type.kind != Kind::LlvmArray) || is_packed(type.dtype))
    throw isa::invalid("memory holds integers of 8 to 64 bits, floats and arrays of them, not {}", type.to_string());
  int64_t bytes = size_of(type.dtype);
  for (const int64_t side : type.shape) {
    if (__builtin_mul_overflow(bytes, side, &bytes) || bytes > sim::Buffer::kMaxBytes)
      throw isa::invalid("{} is larger than {}", type.to_string(), sim::size_text(sim::Buffer::kMaxBytes));
  }
  return bytes;
}

int64_t verify_llvm_access(Lowering& lowering, const Type& type) {
  ignore_llvm_hints(lowering);
  if (lowering.integer_attribute("ordering", 0, INT32_MAX, 0) != 0) lowering.fail("an atomic access is not supported");
  const int64_t bytes = size_in_memory(type);
  return std::min(bytes & -bytes, lowering.integer_attribute("alignment", 1, INT64_MAX, bytes));
}

std::vector<OpForm> common_llvm_forms() {
  // clang-format off
  return {
      {"llvm.mlir.constant", "", "( $value (? : =value_type ?) ) {} : !", llvm_constant},
      {"llvm.mlir.zero", "", "{} : !", zero},
      {"llvm.mlir.undef", "", "{} : !", zero},
      {"llvm.mlir.poison", "", "{} : !", zero},
      {.name = "llvm.getelementptr",
       .syntax = "(? inbounds ?) (? nusw ?) (? | ?) (? nuw ?) %base [ &rawConstantIndices (* , &rawConstantIndices *) ] "
                 "{} : ( !base (? , !rawConstantIndices* ?) ) -> ! , =elem_type",
       .lower = element_address, .generic_order = "base rawConstantIndices*"},
  };
  // clang-format on
}

std::vector<OpForm> llvm_forms() {
  constexpr std::string_view kCast = "%in {} : !in to !";
  const auto as_bitcast = [](Lowering& lowering) { find_form("arith.bitcast")->lower(lowering); };
  // clang-format off
  std::vector<OpForm> forms{
      {"llvm.alloca", "", "%count x =elem_type {} : ( !count ) -> !", allocate},
      {"llvm.bitcast", "", kCast, as_bitcast},
      {"llvm.extractelement", "", "%vector [ %index : !index ] {} : !vector", extract_element},
      {.name = "llvm.insertelement", .syntax = "%value , %vector [ %index : !index ] {} : !vector",
       .lower = insert_element, .generic_order = "vector value index"},
      {.name = "llvm.load", .syntax = kLlvmLoadSyntax, .lower = llvm_load, .has_effect = true},
      {.name = "llvm.store", .syntax = kLlvmStoreSyntax, .lower = llvm_store, .has_effect = true},
  };
  // clang-format on
  std::ranges::move(common_llvm_forms(), std::back_inserter(forms));
  return forms;
}

}  // namespace ptosim::ir

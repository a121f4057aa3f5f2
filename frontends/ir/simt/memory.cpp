// The loads and stores of SIMT threads.
#include "frontends/ir/lowering/short_vectors.hpp"
#include "frontends/ir/lowering/thread_body.hpp"
#include "frontends/ir/simt/forms.hpp"

namespace ptosim::ir {
namespace {

constexpr Lowering::Kinds kBuffers{Type::Kind::Pointer, Type::Kind::MemRef};

/// The element that an op reaches at `%base[%offset]`.
struct Element {
  Element(Lowering& lowering, const Type& value)
      : base(base_holding(lowering, value).slot),
        offset(lowering.operand("offset", {Type::Kind::Index}).slot),
        bytes(size_of_value(value)) {}

  isa::Pointer address(Frame& frame) const {
    isa::Pointer pointer = frame.get<isa::Pointer>(base);
    pointer.offset_bytes =
        static_cast<int64_t>(pointer.offset_bytes + static_cast<uint64_t>(frame.integer(offset)) * bytes);
    return pointer;
  }
  /// A vector whose size is no power of two is split into parts.
  int64_t alignment() const { return bytes & -bytes; }

  int base;
  int offset;
  int64_t bytes;
};

/// Verifies an ldg or an stg, and returns whether it bypasses the cache.
bool verify_gm_access(Lowering& lowering, const Type& value, bool is_load) {
  using enum isa::DType;
  constexpr isa::DTypes kByteFloats{F8E4M3FN, F8E4M3, F8E5M2};
  const Value pointer = lowering.operand("base", {Type::Kind::Pointer});
  if (pointer.type.space != isa::Space::Gm) lowering.fail(fmt::format("{} does not point into GM", pointer.name.text));
  const int64_t bytes = size_of_value(value);
  const int64_t lanes = bytes / size_of(value.dtype);
  const bool is_known = value.kind != Type::Kind::Vector || (lanes == 2 && bytes <= 8) ||
                        (kByteFloats.contains(value.dtype) && (lanes == 4 || lanes == 8));
  if (!is_known || is_packed(value.dtype) || value.dtype == F8E8M0) {
    lowering.fail(
        fmt::format("the type {} is not supported; expected a number, a pair of at most 8 bytes, or 4 or 8 fp8",
                    value.to_string()));
  }
  require_thread(lowering);
  verify_l2_hint(lowering, is_load);
  constexpr std::array<std::string_view, 2> kL1Hints{"cache", "uncache"};
  return lowering.choice_attribute("l1cache", kL1Hints) == 1;
}

void load_from_gm(Lowering& lowering) {
  lower_thread_load(lowering, verify_gm_access(lowering, lowering.result_type(Lowering::Kinds::all()), true));
}

void store_to_gm(Lowering& lowering) {
  lower_thread_store(lowering,
                     verify_gm_access(lowering, lowering.operand("value", Lowering::Kinds::all()).type, false));
}

}  // namespace

void verify_l2_hint(Lowering& lowering, bool is_load) {
  static const auto of_loads =
      words_of("nmfv nmlv nmprs nmpref nakeep naclean nadrop idsfv idslv idsprs idspref exfv exlv exprs expref");
  static const auto of_stores =
      words_of("nmfv nmlv nmprs nmred naci napw napi nared wbhfv wbhlv wbhprs wbhred wtsfv wtslv wtsprs wtsred");
  lowering.choice_attribute("l2cache", is_load ? of_loads : of_stores);
}

Value value_read_through(Lowering& lowering, const Value& pointer, const Type& type) {
  Value value = lowering.new_value(type);
  value.arguments |= std::exchange(value.buffers, 0);
  if (space_of_pointer(pointer.type) != isa::Space::Gm) value.arguments |= lowering.integer_buffers();
  return value;
}

void lower_thread_load(Lowering& lowering, bool is_coherent) {
  const Type& type = lowering.result_type(Lowering::Kinds::all());
  const Element element(lowering, type);
  const int result = lowering.define_result(value_read_through(lowering, lowering.operand("base", kBuffers), type));
  emit_in_thread(lowering, [element, type, is_coherent, result](Frame& frame) {
    ValueBytes bytes;
    thread_of(frame).load(element.address(frame), std::span(bytes).first(element.bytes), element.alignment(),
                          is_coherent, frame.origin, type.dtype);
    frame.slots[result] = load_value(type, bytes.data());
  });
}

void lower_thread_store(Lowering& lowering, bool is_coherent) {
  const Value value = lowering.operand("value", Lowering::Kinds::all());
  lowering.traits().stores |= lowering.operand("base", kBuffers).buffers;
  emit_in_thread(lowering, [element = Element(lowering, value.type), slot = value.slot, type = value.type,
                            is_coherent](Frame& frame) {
    ValueBytes bytes;
    store_value(frame.slots[slot], type, bytes.data());
    thread_of(frame).store(element.address(frame), std::span(bytes).first(element.bytes), element.alignment(),
                           is_coherent, frame.origin, type.dtype);
  });
}

std::vector<OpForm> simt_memory_forms() {
  // clang-format off
  std::vector<OpForm> forms{
      simt_form("ldg", "a thread's load from GM, with hints for the caches",
                "%base [ %offset ] (? l1cache ( $l1cache ) ?) (? l2cache ( $l2cache ) ?) {} : !base -> !", load_from_gm,
                true),
      simt_form("stg", "a thread's store to GM, with hints for the caches",
                "%value , %base [ %offset ] (? l1cache ( $l1cache ) ?) (? l2cache ( $l2cache ) ?) {} : !base , !value",
                store_to_gm, true),
  };
  // clang-format on
  forms.back().generic_order = "base offset value";
  return forms;
}

}  // namespace ptosim::ir

// The SIMT ops that give a value by a row of isa/simt: queries, arithmetic, conversions, atomics and collectives.
#include <fmt/ranges.h>

#include "frontends/ir/lowering/short_vectors.hpp"
#include "frontends/ir/lowering/thread_body.hpp"
#include "frontends/ir/simt/forms.hpp"
#include "isa/simt/conversion.hpp"

namespace ptosim::ir {
namespace {

using isa::DType;
using isa::simt::Form;
using isa::simt::Signedness;

constexpr Lowering::Kinds kAnyKind = Lowering::Kinds::all();

const isa::simt::Op& row_of(Lowering& lowering) { return *isa::simt::find_op(lowering.site().op); }

isa::simt::Type thread_type_of(const Type& type) {
  const bool is_pair =
      type.kind == Type::Kind::Vector && type.shape == std::vector<int64_t>{2} && !is_packed(type.dtype);
  const bool is_signless = type.kind == Type::Kind::Integer && isa::info_of(type.dtype).is_signed;
  if (!is_pair && !is_signless && type.kind != Type::Kind::Float)
    throw isa::invalid("the type {} is not supported", type.to_string());
  return {type.dtype, is_pair || is_packed(type.dtype)};
}

/// Returns which of two words the op has. The generic form gives it as the value of an attribute.
std::optional<std::size_t> word_of(Lowering& lowering, std::string_view attribute,
                                   const std::array<std::string_view, 2>& words) {
  std::vector<std::size_t> given;
  if (lowering.optional_attribute(attribute) != nullptr) given.push_back(lowering.choice_attribute(attribute, words));
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (lowering.optional_attribute(words[i]) != nullptr) given.push_back(i);
  }
  if (given.size() > 1) lowering.fail(fmt::format("it can have only one of {}", fmt::join(words, " and ")));
  return given.empty() ? std::nullopt : std::optional(given.front());
}

/// Makes an integer type unsigned if the op says so.
void apply_signedness(Lowering& lowering, Signedness rule, isa::simt::Type& type) {
  if (rule == Signedness::None) return;
  const std::optional<std::size_t> word = word_of(lowering, "signedness", {"signed", "unsigned"});
  if (is_float(type.dtype) && word) lowering.fail("only integers are signed or unsigned");
  if (!is_float(type.dtype) && !word && rule == Signedness::Required)
    lowering.fail("it must say whether its integers are signed or unsigned");
  if (word == 1) type.dtype = isa::unsigned_of_size(size_of(type.dtype));
}

void require_result(Lowering& lowering, const Type& expected) {
  if (const Type& type = lowering.result_type(kAnyKind); !type.matches(expected))
    lowering.fail(fmt::format("the result is {}; expected {}", type.to_string(), expected.to_string()));
}

/// The operands of an op, which all have one type.
struct ThreadOperands {
  ThreadOperands(Lowering& lowering, const isa::simt::Op& row) {
    const std::vector<Value> values = lowering.operands("in");
    slots = slots_of(values);
    type = values.front().type;
    for (const Value& value : values) {
      if (!value.type.matches(type)) lowering.fail("its operands must have one type");
    }
    in_thread = thread_type_of(type);
    verify_type(row, in_thread);
    apply_signedness(lowering, row.signedness, in_thread);
    require_result(lowering, row.widens ? Type::of(DType::I64) : type);
  }

  std::array<uint64_t, 3> bits(const Frame& frame) const {
    std::array<uint64_t, 3> result{};
    for (std::size_t i = 0; i < slots.size(); ++i) result[i] = bits_of(frame.slots[slots[i]], type);
    return result;
  }

  std::vector<int> slots;
  Type type;
  isa::simt::Type in_thread;
};

/// Returns the type of the result of a query or a vote.
Type fixed_result(Lowering& lowering, const isa::simt::Op& row) {
  Type type = row.types.single.empty() ? Type{Type::Kind::Bool} : Type::of(row.types.single.members().front());
  require_result(lowering, type);
  return type;
}

void query(Lowering& lowering) {
  const isa::simt::Op& row = row_of(lowering);
  const Type type = fixed_result(lowering, row);
  if (row.name == "get_block_idx_x") lowering.traits().asks_for_block = true;
  emit_in_thread(lowering, [&row, width = type.bit_width(), result = lowering.define_result(type)](Frame& frame) {
    frame.slots[result] = wrap(thread_of(frame).query(row), width);
  });
}

void arithmetic(Lowering& lowering) {
  const isa::simt::Op& row = row_of(lowering);
  const Type& type = lowering.result_type(kAnyKind);
  lowering.emit([&row, in = ThreadOperands(lowering, row), type, result = lowering.define_result(type)](Frame& frame) {
    frame.slots[result] = slot_with_bits(type, compute(row, in.in_thread, in.bits(frame)));
  });
}

void convert(Lowering& lowering) {
  const Value source = lowering.operand("in", kAnyKind);
  const Type& type = lowering.result_type(kAnyKind);
  isa::simt::Conversion conversion{thread_type_of(source.type), thread_type_of(type)};
  lowering.attribute("rounding");
  conversion.rounding = lowering.choice_attribute("rounding", isa::simt::kRoundingLetters);
  const std::optional<std::size_t> saturation = word_of(lowering, "saturation", {"nosat", "sat"});
  if (!saturation) lowering.fail("it needs sat or nosat");
  conversion.saturates = saturation == 1;
  conversion.verify();
  apply_signedness(lowering, Signedness::Required, is_float(type.dtype) ? conversion.from : conversion.to);
  lowering.emit(
      [conversion, slot = source.slot, from = source.type, type, result = lowering.define_result(type)](Frame& frame) {
        frame.slots[result] = slot_with_bits(type, conversion.apply(bits_of(frame.slots[slot], from)));
      });
}

void atomic(Lowering& lowering) {
  const isa::simt::Op& row = row_of(lowering);
  const ThreadOperands in(lowering, row);
  const Value pointer = base_holding(lowering, in.type);
  verify_atomic_space(in.in_thread, pointer.type.space);
  if (in.in_thread.is_pair) require_thread(lowering);
  verify_l2_hint(lowering, false);
  lowering.traits().stores |= pointer.buffers;
  lowering.emit([&row, in, base = pointer.slot, in_thread = lowering.thread_body() != nullptr,
                 result = lowering.define_result(value_read_through(lowering, pointer, in.type))](Frame& frame) {
    const auto [first, second, unused] = in.bits(frame);
    const isa::Pointer address = frame.get<isa::Pointer>(base);
    const uint64_t old = in_thread
                             ? thread_of(frame).atomic(row, in.in_thread, address, first, second, frame.origin)
                             : frame.core().simt().atomic(row, in.in_thread, address, first, second, frame.origin);
    in_thread ? static_cast<void>(frame.slots[result] = slot_with_bits(in.type, old))
              : frame.receive(result, {in.type.dtype, old});
  });
}

void vote(Lowering& lowering) {
  const isa::simt::Op& row = row_of(lowering);
  const Type type = fixed_result(lowering, row);
  emit_in_thread(lowering, [&row, slot = lowering.operand("in", {Type::Kind::Bool}).slot, width = type.bit_width(),
                            result = lowering.define_result(type)](Frame& frame) {
    const uint64_t holds = frame.integer(slot) != 0 ? 1 : 0;
    frame.slots[result] = wrap(thread_of(frame).collective({.op = &row, .value = holds}, frame.origin), width);
  });
}

/// Lowers a shuffle or a redux.
void exchange(Lowering& lowering) {
  const isa::simt::Op& row = row_of(lowering);
  const ThreadOperands in(lowering, row);
  sim::simt::Collective prototype{&row, in.in_thread.dtype};
  int control = -1;
  if (row.form == Form::Shuffle) {
    const Value lane = lowering.operand("control", {Type::Kind::Integer});
    if (lane.type.dtype != DType::I32) lowering.fail(fmt::format("{} must be i32", lane.name.text));
    control = lane.slot;
    constexpr std::array<std::string_view, 2> kWidths{"32", "16"};
    prototype.width >>= lowering.choice_attribute("width", kWidths);
  }
  emit_in_thread(lowering, [prototype, in, control, result = lowering.define_result(in.type)](Frame& frame) {
    sim::simt::Collective own = prototype;
    own.value = in.bits(frame).front();
    if (control >= 0) own.control = frame.integer(control);
    frame.slots[result] = slot_with_bits(in.type, thread_of(frame).collective(own, frame.origin));
  });
}

OpForm form_of(const isa::simt::Op& row) {
  constexpr std::array<std::string_view, 3> kArithmetic{"%in (? @signed ?) (? @unsigned ?) {} : !in -> !",
                                                        "%in , %in (? @signed ?) (? @unsigned ?) {} : !in* -> !",
                                                        "%in , %in , %in {} : !in* -> !"};
  constexpr std::array<std::string_view, 2> kAtomic{
      "%base , %in (? l2cache ( $l2cache ) ?) (? @signed ?) (? @unsigned ?) {} : !base , !in -> !",
      "%base , %in , %in (? l2cache ( $l2cache ) ?) (? @signed ?) (? @unsigned ?) {} : !base , !in -> !"};
  const auto with = [&](std::string_view syntax, void (*lower)(Lowering&)) {
    OpForm form = simt_form(row.name, row.summary, syntax, lower, row.form == Form::Atomic);
    if (row.form == Form::Atomic) form.pipes = {isa::Pipe::V, isa::Pipe::S};
    form.note = row.note;
    form.is_uncovered = row.is_uncovered;
    return form;
  };
  switch (row.form) {
    case Form::Query: return with("{} : !", query);
    case Form::Arithmetic: return with(kArithmetic[row.operands - 1], arithmetic);
    case Form::Atomic: return with(kAtomic[row.operands - 1], atomic);
    case Form::Vote: return with("%in {} : !in -> !", vote);
    case Form::Shuffle: return with("%in , %control {} : !in , !control -> !", exchange);
    case Form::Redux: break;
  }
  return with(kArithmetic.front(), exchange);
}

}  // namespace

std::vector<OpForm> simt_value_forms() {
  std::vector<OpForm> forms{simt_form(
      "convert", "converts a thread's number, or its pair, to another type",
      "%in round ( $rounding ) (? @sat ?) (? @nosat ?) (? @signed ?) (? @unsigned ?) {} : !in -> !", convert)};
  forms.front().note =
      "As in the vendor's manual, a conversion to the same type rounds to a whole number, and sat turns NaN into 0. "
      "sat is assumed to hold whatever CTRL says.";
  for (const isa::simt::Op& row : isa::simt::all_ops()) {
    if (!row.is_library_only) forms.push_back(form_of(row));
  }
  return forms;
}

}  // namespace ptosim::ir

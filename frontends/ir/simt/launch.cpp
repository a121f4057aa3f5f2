// The ops that start SIMT threads, make them meet, and carry their values from one launch to the next.
#include "frontends/ir/lowering/short_vectors.hpp"
#include "frontends/ir/lowering/thread_body.hpp"
#include "frontends/ir/simt/forms.hpp"
#include "sim/simt/thread_block.hpp"

namespace ptosim::ir {
namespace {

using sim::simt::ThreadLocals;

/// Emits the setting of a launch's sizes. `is_reversed` means that the operands are in the order z, y, x.
void configure(Lowering& lowering, bool is_reversed) {
  std::vector<Value> dims = lowering.operands("dims", {Type::Kind::Integer});
  for (const Value& size : dims) {
    if (size.type.dtype != isa::DType::I32)
      lowering.fail(fmt::format("{} is {}; expected i32", size.name.text, size.type.to_string()));
    lowering.traits().steers |= size.arguments;
  }
  if (is_reversed) std::ranges::reverse(dims);
  lowering.emit([slots = slots_of(dims)](Frame& frame) {
    frame.core().simt().configure({frame.integer(slots[0]), frame.integer(slots[1]), frame.integer(slots[2])});
  });
}

void launch(Lowering& lowering) {
  const Attribute& name = lowering.attribute("callee");
  const FunctionSyntax* callee = lowering.file().find(name.text, lowering.function());
  if (callee == nullptr)
    lowering.fail(name.position, fmt::format("@{} is not a function of this module that has a body", name.text));
  if (!is_simt_entry(*callee)) lowering.fail(name.position, fmt::format("@{} is not marked pto.simt_entry", name.text));
  const std::vector<Value> arguments = lowering.operands("arguments");
  if (!std::ranges::equal(arguments, callee->parameter_types, &Type::matches, &Value::type))
    lowering.fail(fmt::format("the arguments do not match the parameters of @{}", name.text));
  configure(lowering, false);
  lower_simt_call(lowering, *callee, arguments);
}

void simt_section(Lowering& lowering) {
  isa::simt::Dim3 dims{};
  for (std::size_t i = 0; const std::string_view dimension : {"dimX", "dimY", "dimZ"})
    dims[i++] = lowering.integer_attribute(dimension, 0, INT32_MAX);
  isa::simt::count_threads(dims);  // Refuses a launch of too many threads.
  lowering.emit([dims](Frame& frame) { frame.core().simt().configure(dims); });
  emit_launch(lowering, lowering.lower_threads(nullptr, {}), isa::simt::kMaxThreads);
}

template <void (sim::simt::Thread::*Meet)(const sim::OpInstance&)>
void meet(Lowering& lowering) {
  require_thread(lowering);
  lowering.emit([](Frame& frame) { (thread_of(frame).*Meet)(frame.origin); });
}

/// Verifies a keep or a resume, and returns its slot and the size of its value.
std::pair<int64_t, std::size_t> slot_for(Lowering& lowering, const Type& type) {
  require_thread(lowering);
  const bool is_float = type.kind == Type::Kind::Float;
  if (is_float ? !isa::DTypes{isa::DType::F16, isa::DType::BF16, isa::DType::F32}.contains(type.dtype)
               : type.kind != Type::Kind::Integer && type.kind != Type::Kind::Bool)
    lowering.fail(fmt::format("a slot holds an integer, f16, bf16 or f32, and not {}", type.to_string()));
  const int64_t bytes = (type.bit_width() + 7) / 8;
  const bool is_wide = bytes > ThreadLocals::kSlotBytes;
  const int64_t slot = lowering.integer_attribute("slot", 0, ThreadLocals::kSlots - (is_wide ? 2 : 1));
  if (is_wide && slot % 2 != 0) lowering.fail(fmt::format("a value of 64 bits needs an even slot, but has {}", slot));
  return {slot, bytes};
}

void keep(Lowering& lowering) {
  const Value value = lowering.operand("value", Lowering::Kinds::all());
  lowering.emit([place = slot_for(lowering, value.type), value = value.slot, type = value.type](Frame& frame) {
    const uint64_t bits = bits_of(frame.slots[value], type);
    frame.core().simt().locals().keep(thread_of(frame), place.first,
                                      std::as_bytes(std::span(&bits, 1)).first(place.second));
  });
}

void resume(Lowering& lowering) {
  const Type& type = lowering.result_type(Lowering::Kinds::all());
  lowering.emit([place = slot_for(lowering, type), type, result = lowering.define_result(type)](Frame& frame) {
    uint64_t bits = 0;
    frame.core().simt().locals().resume(thread_of(frame), place.first,
                                        std::as_writable_bytes(std::span(&bits, 1)).first(place.second), frame.origin);
    frame.slots[result] = slot_with_bits(type, bits);
  });
}

}  // namespace

void lower_simt_call(Lowering& lowering, const FunctionSyntax& callee, const std::vector<Value>& arguments) {
  if (lowering.arch() != isa::Arch::A5)
    lowering.fail(fmt::format("{} has no SIMT functions", name_of(lowering.arch())));
  emit_launch(lowering, lowering.lower_threads(&callee, arguments), max_threads_of(lowering.file(), callee));
}

std::vector<OpForm> simt_launch_forms() {
  using sim::simt::Thread;
  const auto fence = [](std::string_view name, std::string_view summary) {
    OpForm form = simt_form(name, summary, "{}", meet<&Thread::fence>, true);
    form.note = "It also orders the accesses of the lanes of a warp that reach it together.";
    form.is_uncovered = true;
    return form;
  };
  OpForm section = simt_form("section.simt", "starts SIMT threads, which run its region",
                             "< < < $dimX , $dimY , $dimZ > > > ^{} {}", simt_section, true);
  section.archs = isa::kEveryArch;
  // clang-format off
  return {
      section,
      simt_form("simt_launch", "starts SIMT threads, which run a function",
                "$callee < < < %dims , %dims , %dims > > > ( %arguments* ) {} : ( !arguments* ) -> ( )", launch, true),
      simt_form("store_vfsimt_info", "sets the threads along z, y and x for the calls of SIMT functions that follow",
                "%dims , %dims , %dims {} : !dims*", [](Lowering& lowering) { configure(lowering, true); }, true),
      simt_form("syncthreads", "waits for all the threads of the launch, and orders their accesses", "{}",
                meet<&Thread::barrier>, true),
      fence("threadfence", "orders a thread's earlier accesses before its later ones, for all cores"),
      fence("threadfence_block", "orders a thread's earlier accesses before its later ones, for its launch"),
      simt_form("keep", "leaves a thread's value in a slot, for the next launch", "%value {} : !value", keep),
      simt_form("resume", "the value that this thread kept in the launch before", "{} : !", resume),
  };
  // clang-format on
}

}  // namespace ptosim::ir

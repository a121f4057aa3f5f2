#include "frontends/ir/scope/register_op.hpp"

#include "frontends/ir/lowering/vector_scope.hpp"

namespace ptosim::ir {
namespace {

namespace scope = isa::scope;

/// Where an operand or a result that is no register lies in the frame, and how it is held there.
struct ScalarSlot {
  int slot = 0;
  scope::Type::Kind kind = scope::Type::Kind::Index;
  isa::DType dtype = isa::DType::I64;
};

int64_t number_in(Frame& frame, const ScalarSlot& scalar) {
  const Slot& slot = frame.slots[scalar.slot];
  if (const auto* integer = std::get_if<int64_t>(&slot)) return *integer;
  if (const auto* pointer = std::get_if<isa::Pointer>(&slot)) return pointer->offset_bytes;
  const double real = std::get<double>(slot);
  if (scalar.dtype == isa::DType::F32 && !std::isnan(real)) return std::bit_cast<uint32_t>(static_cast<float>(real));
  return static_cast<int64_t>(scalar_of(slot, scalar.dtype).bits);
}

/// The statement of a register op, which appends it to the stream of the open scope.
struct Recorder {
  void operator()(Frame& frame) const {
    sim::VectorScopes& scopes = frame.core().scopes();
    sim::Stream& stream = scopes.stream();
    scope::Scalars numbers{};
    for (std::size_t i = 0; i < scalars.size(); ++i) numbers[i] = number_in(frame, scalars[i]);
    const int64_t advanced = op->form.advance != nullptr ? op->form.advance(op->form, numbers) : 0;
    for (const int slot : sources) stream.add_source(scopes.value_of(frame.integer(slot)));
    sim::VectorScopes::Handle handle = scopes.handle_of(stream.append(*op, numbers));
    for (const int slot : results) frame.slots[slot] = handle++;
    if (!scalar_result) return;
    Slot& result = frame.slots[scalar_result->slot];
    if (scalar_result->kind == scope::Type::Kind::Pointer) {
      result = isa::Pointer{0, advanced, isa::Space::Vec};
    } else {
      result = slot_of(isa::Scalar::from_integer(scalar_result->dtype, advanced));
    }
  }

  std::shared_ptr<sim::RegisterOp> op;
  std::vector<int> sources;
  std::vector<ScalarSlot> scalars;
  std::vector<int> results;
  std::optional<ScalarSlot> scalar_result;
};

ScalarSlot scalar_slot_of(Lowering& lowering, const Value& value) {
  return {value.slot, scope_type_of(lowering, value.type).kind, value.type.dtype};
}

}  // namespace

scope::Type scope_type_of(Lowering& lowering, const Type& type) {
  using Kind = scope::Type::Kind;
  switch (type.kind) {
    case Type::Kind::VReg: return scope::Type::vector(type.dtype);
    case Type::Kind::Mask: return scope::Type::mask(size_of(type.dtype));
    case Type::Kind::Align: return {Kind::Align};
    case Type::Kind::VmiVReg: return {Kind::Vector, type.dtype, static_cast<int32_t>(type.shape.front()), true};
    case Type::Kind::VmiMask: return {Kind::Mask, isa::DType::U8, static_cast<int32_t>(type.shape.front()), true};
    case Type::Kind::Index: return {Kind::Index, isa::DType::I64};
    case Type::Kind::Integer:
    case Type::Kind::Float: return {Kind::Scalar, type.dtype};
    case Type::Kind::Pointer:
    case Type::Kind::MemRef:
      if (type.space == isa::Space::Vec) return {Kind::Pointer, type.dtype};
      lowering.fail(fmt::format("{} points into {}, but a register op reaches only UB", type.to_string(),
                                memory_name(type.space)));
    default: lowering.fail(fmt::format("a register op cannot take or give {}", type.to_string()));
  }
}

std::vector<Value> emit_register_op(Lowering& lowering, scope::Form form, const std::vector<Value>& operands,
                                    const std::vector<Type>& result_types) {
  VectorScope& scope = *lowering.vector_scope();
  lowering.traits().uses_vector = true;
  scope.site.arguments |= lowering.site().arguments;
  Recorder recorder{std::make_shared<sim::RegisterOp>(sim::RegisterOp{std::move(form), &lowering.site()})};
  sim::RegisterOp& op = *recorder.op;
  RegisterOrigin* origin =
      lowering.context()
          .register_origins.emplace_back(std::make_shared<RegisterOrigin>(RegisterOrigin{&scope.site, recorder.op}))
          .get();
  // Probes see the operands in the order of Form::op.
  std::vector<sim::SourceOp::Operand>& names = lowering.site().operands;
  names.resize(std::max(op.form.op->operands.size(), op.form.results.size() + op.form.sources.size()));
  std::optional<sim::SourceOp::Operand> pointer;
  for (const Value& operand : operands) {
    const sim::SourceOp::Operand name{operand.name.text, lowering.file().locate(operand.name.position)};
    if (!operand.type.is_register()) {
      recorder.scalars.push_back(scalar_slot_of(lowering, operand));
      if (recorder.scalars.back().kind == scope::Type::Kind::Pointer) pointer = name;
      continue;
    }
    if (operand.register_origin != nullptr && !scope.bring_in(*operand.register_origin)) {
      lowering.fail(fmt::format("{} comes from the vector scope at line {}, and registers do not outlive their scope",
                                operand.name.text, operand.register_origin->scope->location.line));
    }
    names[op.form.results.size() + recorder.sources.size()] = name;
    recorder.sources.push_back(operand.slot);
    origin->sources.push_back(operand.register_origin);
  }
  if (op.form.touches_ub()) {
    op.join(scope.site, pointer.value_or(sim::SourceOp::Operand{"UB"}));
    if (pointer && !names.empty()) names.back() = *pointer;
  }
  std::vector<Value> results;
  for (const Type& type : result_types) {
    Value& result = results.emplace_back(lowering.new_value(type));
    result.may_hold_read = false;
    if (!type.is_register()) {
      recorder.scalar_result = scalar_slot_of(lowering, result);
      continue;
    }
    if (const std::vector<Name>& given = lowering.op().results; results.size() <= given.size())
      names[recorder.results.size()] = {given[results.size() - 1].text, lowering.site().location};
    result.register_origin = origin;
    recorder.results.push_back(result.slot);
  }
  if (!op.form.touches_ub()) origin->remake = {&lowering.site(), recorder};
  lowering.emit(std::move(recorder));
  return results;
}

}  // namespace ptosim::ir

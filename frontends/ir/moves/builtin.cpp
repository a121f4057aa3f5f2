#include "frontends/ir/moves/builtin.hpp"

#include <fmt/ranges.h>

#include "isa/machine/table.hpp"

namespace ptosim::ir::moves {

namespace machine = isa::machine;
using machine::Parameter;

Builtin::Builtin(Lowering& lowering, std::string_view name, std::size_t arity,
                 std::span<const std::string_view> pointers, std::optional<isa::DType> dst_type)
    : prototype_{.row = machine::find_row(name, lowering.arch(), arity), .arch = lowering.arch()} {
  if (prototype_.row == nullptr)
    lowering.fail(fmt::format("it needs {}, which {} lacks", name, name_of(lowering.arch())));
  const machine::Row& row = *prototype_.row;
  if (row.decode == nullptr) return;
  lowering.site().operands.resize(row.op.operands.size());
  auto group = pointers.begin();
  for (const Parameter& parameter : row.parameters) {
    if (parameter.kind == Parameter::Kind::Pointer) {
      take_pointer(lowering, parameter, lowering.operand(*group++, kPointers));
    } else if (parameter.is_operand()) {
      lowering.site().operands[parameter.operand] = {std::string(parameter.name), lowering.site().location};
    }
  }
  if (dst_type) prototype_.types[machine::kDstType] = *dst_type;
  check_types(lowering);
}

void Builtin::take_pointer(Lowering& lowering, const Parameter& parameter, const Value& value) {
  using enum isa::Space;
  // The IR names the memories of MX scales after those of their matrices.
  const isa::Space space = parameter.space == LeftScale    ? Left
                           : parameter.space == RightScale ? Right
                                                           : parameter.space;
  if (value.type.space != space) {
    lowering.fail(fmt::format("{} points into {}, but {} must point into {}", value.name.text,
                              memory_name(value.type.space), parameter.name, memory_name(space)));
  }
  lowering.site().operands[parameter.operand] = {value.name.text, lowering.file().locate(value.name.position)};
  // The two types have the same bits, and the rows know only one.
  const isa::DType dtype = value.type.dtype == isa::DType::F8E4M3 ? isa::DType::F8E4M3FN : value.type.dtype;
  // An instruction with no pointer to a source has one type.
  if (parameter.typing == Parameter::Typing::Dst) prototype_.types = {dtype, dtype};
  if (parameter.typing == Parameter::Typing::Src) prototype_.types[machine::kSrcType] = dtype;
  if (parameter.typing == Parameter::Typing::Partner) prototype_.partner_type = dtype;
  if (space != Gm) {
    (space == Vec ? lowering.traits().uses_vector : lowering.traits().uses_cube) = true;
    return;
  }
  gm_slot_ = value.slot;
  if (writes(parameter.role)) lowering.traits().stores |= value.buffers;
}

void Builtin::check_types(Lowering& lowering) {
  const std::vector<machine::Types>& taken = prototype_.row->types;
  if (taken.empty() || std::ranges::count(taken, prototype_.types) > 0) return;
  std::vector<std::string> names;
  for (const machine::Types& types : taken) {
    if (std::ranges::equal(types, prototype_.types, isa::same_storage)) {
      prototype_.types = types;
      return;
    }
    names.push_back(machine::name_of(types));
  }
  lowering.fail(
      fmt::format("it has no form for {}; expected {}", machine::name_of(prototype_.types), fmt::join(names, ", ")));
}

int64_t Builtin::operator()(Frame& frame, std::span<const int64_t> arguments) const {
  machine::Instruction instruction = prototype_;
  std::ranges::copy(arguments, instruction.arguments.begin());
  if (gm_slot_ >= 0) instruction.buffer = frame.get<isa::Pointer>(gm_slot_).buffer;
  return static_cast<int64_t>(frame.core().machine().issue(instruction, frame.origin));
}

int64_t Builtin::operator()(Frame& frame, const std::vector<Input>& arguments) const {
  std::array<int64_t, machine::kMaxArguments> words{};
  std::ranges::transform(arguments, words.begin(), [&](const Input& input) { return input(frame); });
  return (*this)(frame, words);
}

}  // namespace ptosim::ir::moves

#include "frontends/cpp/intrinsics/binding.hpp"

#include <algorithm>

#include "isa/library/parameters.hpp"
#include "isa/library/rows/table.hpp"
#include "isa/ops/table.hpp"
#include "pto/common/type.hpp"

namespace ptosim::cpp {
namespace {

using isa::OpDef;

using Kind = Invocation::Kind;

/// Throws a Fault if the library uses a tmp that has no address. Kernels often pass one that it ignores.
void require_unused(Invocation& call, const isa::Instruction& instruction, const Slot& tmp) {
  for (const isa::Access& access : library::resolve(instruction).accesses) {
    if (access.operand == tmp.position && !access.ranges.empty()) call.tile(*tmp.given);
  }
}

isa::Instruction build_instruction(Invocation& call, const OpDef& op, const std::vector<Slot>& slots) {
  isa::Instruction instruction = library::make_instruction(call.core_state(), op);
  std::vector<sim::SourceOp::Operand>& names = call.execution.call_site->site.operands;
  const bool is_first_visit = names.empty();
  names.resize(op.operands.size());
  const Slot* unassigned_tmp = nullptr;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const std::size_t position = slots[i].position;
    const std::optional<uint64_t> number = slots[i].is_template_argument ? call.option("") : std::nullopt;
    if (number) set_number(instruction, position, static_cast<int32_t>(*number));
    const std::optional<std::size_t> given = slots[i].given;
    if (!given) continue;
    if (slots[i].is_attribute) {
      set_number(instruction, position, call.integer(*given));
      continue;
    }
    if (is_first_visit) names[position] = call.describe(*given);
    isa::Operand& operand = instruction.operands[position];
    if (call.kind(*given) == Kind::Tile) {
      const abi::TileState& state = call.tile_state(*given);
      if (op.operands[position].role == isa::Role::Scratch && state.pointer_ == 0 && !call.core.places_tiles())
        unassigned_tmp = &slots[i];
      operand = unassigned_tmp == &slots[i] ? call.tile_at_start(*given) : call.tile(*given);
      instruction.note_type(position, state.traits_->valid_rows != pto::DYNAMIC,
                            state.traits_->valid_cols != pto::DYNAMIC);
      instruction.k_aligned |= static_cast<unsigned>(state.k_aligned_) << position;
    }
    if (call.kind(*given) == Kind::Tensor) operand = call.window(*given);
    if (call.kind(*given) == Kind::Number) operand = call.scalar(*given);
  }
  library::clamp_ignored_valid_shapes(instruction);
  library::convert_scalars(instruction);
  take_options(call.unused_options(), instruction);
  if (unassigned_tmp != nullptr) require_unused(call, instruction, *unassigned_tmp);
  return instruction;
}

}  // namespace

isa::Instruction bind_form(Invocation& call, std::span<const Form> forms) {
  isa::RecycledVector<OperandKind> operands;
  for (std::size_t i = 0; i < call.size(); ++i)
    operands.push_back(
        {call.kind(i), call.kind(i) == Kind::Tile ? space_of(call.tile_state(i).traits_->tile_type) : isa::Space::Gm});
  if (const std::optional<Match> match = match_form(operands, forms))
    return build_instruction(call, *match->op, match->slots);
  throw isa::invalid("ptosim has no form of it for these {} operands", call.size());
}

Intrinsic row(std::string_view name, std::vector<Form> forms, Amend amend) {
  const auto run = [forms, amend](Invocation& call) {
    isa::Instruction instruction = bind_form(call, forms);
    if (amend != nullptr) amend(call, instruction);
    issue(call, instruction);
  };
  return {.name = name, .run = action(run), .forms = std::move(forms), .has_other_forms = false};
}

void issue(Invocation& call, const isa::Instruction& instruction) {
  call.require_all_used();
  std::optional<isa::Attributes>& verified = call.execution.call_site->verified;
  if (verified != instruction.attributes) {
    library::verify_types(instruction);
    verified = instruction.attributes;
  }
  call.core.ops().issue(instruction, call.origin);
}

}  // namespace ptosim::cpp

#include "frontends/cpp/run/machine_call.hpp"

#include <algorithm>

#include "frontends/cpp/run/execution.hpp"
#include "frontends/cpp/run/stack_trial.hpp"
#include "isa/machine/table.hpp"

namespace ptosim::cpp {
namespace {

namespace machine = isa::machine;
using isa::Space;
using machine::Parameter;
using machine::Row;

static_assert(abi::kMaxWords == machine::kMaxArguments);

/// Returns the instruction of a call, with its row and its types. The compiler has checked that the row takes those
/// types.
machine::Instruction instruction_of(const MachineCall& call, isa::Arch arch) {
  const auto has_more_words = [](const Parameter& each) {
    return each.kind == Parameter::Kind::List || each.typing == Parameter::Typing::Partner;
  };
  const std::span<const Row> forms = machine::forms_of(call.name);
  const Row& row = *std::ranges::find_if(forms, [&](const Row& form) {
    return form.archs.contains(arch) &&
           (form.arity() == call.words.size() || std::ranges::any_of(form.parameters, has_more_words));
  });
  machine::Instruction instruction{.row = &row, .arch = arch};
  const auto is_given = [&](std::size_t side) { return call.elements[side] < abi::Element::Bool; };
  for (const std::size_t side : {machine::kDstType, machine::kSrcType})
    instruction.types[side] = is_given(side) ? static_cast<isa::DType>(call.elements[side]) : isa::DType::U8;
  const auto fits = [&](const machine::Types& types) {
    return (!is_given(0) || types[0] == instruction.types[0]) && (!is_given(1) || types[1] == instruction.types[1]);
  };
  if (const auto found = std::ranges::find_if(row.types, fits); found != row.types.end()) instruction.types = *found;
  return instruction;
}

void take_pointer_into_gm(Execution& execution, std::size_t i, machine::Instruction& instruction) {
  const isa::Pointer pointer = execution.launch.addresses.find(instruction.arguments[i]);
  if (pointer.space != Space::Gm) throw isa::invalid("{} must point into GM", instruction.row->parameters[i].name);
  instruction.buffer = pointer.buffer;
  instruction.arguments[i] = pointer.offset_bytes;
  if (pointer.buffer >= 0 && instruction.row->op.traits.contains(isa::Trait::SetsElement))
    execution.launch.on_buffer_use(pointer.buffer, sim::BufferUse::Notified);
}

/// Returns the offset of a pointer in its memory. A bare offset, which no cast has moved to a memory, stands for
/// itself.
int64_t on_chip_address(const Execution& execution, const Parameter& parameter, uint64_t word) {
  const bool may_have_bias = parameter.space == Space::Acc && parameter.operand == isa::kDst;
  const uint64_t bias = may_have_bias ? word >> abi::kBiasShift << abi::kBiasShift : 0;
  word -= bias;
  if (word > UINT32_MAX && execution.launch.addresses.find(word).space != parameter.space)
    throw isa::invalid("{} must point into {}", parameter.name, memory_name(parameter.space));
  if (parameter.space == Space::LeftScale || parameter.space == Space::RightScale) return abi::scale_address(word);
  return bias != 0 ? static_cast<int64_t>(bias | static_cast<uint32_t>(word)) : static_cast<int32_t>(word);
}

/// Returns how the user's call of a tile op spells the argument that a pointer of an instruction lies in.
std::string name_in_tile_op(const Execution& execution, const sim::LibraryOp& within, Space space, int64_t address) {
  if (const sim::LibraryOp::Tile* tile = within.tile_at(space, static_cast<int32_t>(address)))
    return std::string(tile->name);
  const abi::TileOp& op = *execution.image.link().tile_op;
  const std::vector<std::string>& spelled = execution.call_site->arguments;
  for (std::size_t i = 0; space == Space::Gm && i < std::min(op.count, spelled.size()); ++i) {
    if (op.arguments[i].kind == abi::HeldArgument::Kind::Tensor) return spelled[i];
  }
  return within.is_scratch(space, address, execution.core.hardware().capacities) ? "the library's scratch"
                                                                                 : std::string(memory_name(space));
}

void name_operands(const Execution& execution, const machine::Instruction& instruction, const sim::LibraryOp* within) {
  CallSite& site = *execution.call_site;
  site.site.operands.resize(instruction.row->op.operands.size());
  for (std::size_t i = 0; i < instruction.row->parameters.size(); ++i) {
    const Parameter& each = instruction.row->parameters[i];
    if (!each.is_operand()) continue;
    std::string name(each.name);
    if (each.kind == Parameter::Kind::Pointer && within != nullptr) {
      name = name_in_tile_op(execution, *within, each.space, instruction.arguments[i]);
    } else if (each.kind == Parameter::Kind::Pointer && i < site.arguments.size()) {
      name = site.arguments[i];
    }
    site.site.operands[each.operand] = {std::move(name), site.site.location};
  }
}

}  // namespace

uint64_t issue_machine_call(Execution& execution, const MachineCall& call) {
  execution.pointers.finish_store();
  execution.locate_call(call.name);
  execution.count_call();
  CallSite& site = *execution.call_site;
  const bool is_first_visit = !site.instruction;
  if (is_first_visit)
    site.instruction = std::make_unique<machine::Instruction>(instruction_of(call, execution.core.arch()));
  // Another core may overwrite it, but only once this one has decoded it.
  machine::Instruction& instruction = *site.instruction;
  const Row& row = *instruction.row;
  const sim::LibraryOp* within = execution.library_op();

  instruction.hidden = 0;
  const int64_t* word = call.words.data();
  for (std::size_t i = 0; word != std::to_address(call.words.end()); ++i) {
    const Parameter& parameter = row.parameters[i];
    if (parameter.kind == Parameter::Kind::List) {
      for (int32_t& address : std::span(instruction.listed).first(parameter.bits))
        address = static_cast<int32_t>(*word++);
      continue;
    }
    instruction.arguments[i] = *word++;
    if (parameter.kind != Parameter::Kind::Pointer) continue;
    if (parameter.typing == Parameter::Typing::Partner) instruction.partner_type = static_cast<isa::DType>(*word++);
    if (parameter.space == Space::Gm) {
      take_pointer_into_gm(execution, i, instruction);
      continue;
    }
    instruction.arguments[i] = on_chip_address(execution, parameter, instruction.arguments[i]);
    if (within != nullptr &&
        within->is_scratch(parameter.space, instruction.arguments[i], execution.core.hardware().capacities))
      instruction.hidden |= 1U << parameter.operand;
  }
  // A list may be shorter than the words that are read of it, so its garbage says nothing.
  StackTrial::see_words(site.site, instruction.arguments);
  if (is_first_visit) name_operands(execution, instruction, within);
  if (row.decode != nullptr) {
    execution.pointers.note_progress();
    execution.scopes.require_closed();
  }
  return execution.core.machine().issue(instruction, execution.origin, within);
}

}  // namespace ptosim::cpp

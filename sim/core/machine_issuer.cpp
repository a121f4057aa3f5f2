#include "sim/core/machine_issuer.hpp"

#include <algorithm>

#include "sim/api/path_tracer.hpp"
#include "sim/engine/launch_state.hpp"

namespace ptosim::sim {
namespace {

namespace machine = isa::machine;

/// Returns the operands of an operation as tiles and windows, which is how a PathTracer sees them.
isa::Instruction outline_of(const isa::Operation& operation) {
  isa::Instruction outline{.op = operation.op, .arch = operation.arch};
  for (const isa::Access& access : operation.accesses) {
    const isa::Region& region = access.region;
    isa::Operand& operand = outline.operands[access.operand];
    if (access.space == isa::Space::Gm) {
      operand = isa::Window::matrix(region.dtype, {access.buffer, region.base_bytes}, 1, 1, 1);
    } else {
      operand = isa::Tile{.space = access.space}.recast(region.dtype, region.rect.rows, region.rect.cols);
    }
  }
  return outline;
}

}  // namespace

uint64_t MachineIssuer::issue(const machine::Instruction& instruction, const OpInstance& origin,
                              const LibraryOp* within) {
  const machine::Row& row = *instruction.row;
  if (row.get != nullptr) return row.get(registers_);
  if (row.set != nullptr) return set_register(instruction, origin, within), 0;
  core_.count_instruction(origin);
  try {
    return run(instruction, origin, within);
  } catch (const isa::Fault& fault) {
    if (fault.kind() == isa::Fault::Kind::Invalid) throw;
    core_.report(fault, origin);
    return 0;
  }
}

void MachineIssuer::set_register(const machine::Instruction& instruction, const OpInstance& origin,
                                 const LibraryOp* within) {
  using enum machine::Mode;
  const uint64_t before = registers_.control;
  machine::Arguments arguments(instruction);
  instruction.row->set(arguments, registers_);
  for (const isa::Fault& fault : arguments.faults) core_.report(fault, origin);
  isa::EnumSet<machine::Mode> modes = instruction.row->sets;
  const uint64_t changed = before ^ registers_.control;
  if ((changed & isa::kCtrlMaskCounts) != 0) modes = modes | isa::EnumSet{MaskMode};
  if ((changed & (isa::kCtrlAtomicType | isa::kCtrlAtomicOp)) != 0) modes = modes | isa::EnumSet{Atomic};
  modes_.note_setter(modes, origin, within != nullptr ? within->number : 0);
}

void MachineIssuer::check_overruns(const isa::Operation& operation, const OpInstance& origin, const LibraryOp& within) {
  for (const isa::Access& access : operation.accesses) {
    if (!writes(access.role) || access.is_hidden || access.indexed) continue;
    if (std::optional<Finding> finding = find_overrun(within, access.space, access.ranges, origin))
      core_.report(std::move(*finding));
  }
}

void MachineIssuer::check_scalar_store(const isa::Pointer& pointer, int64_t bytes, const OpInstance& origin,
                                       const LibraryOp& within) {
  if (within.is_scratch(pointer.space, pointer.offset_bytes, core_.hardware().capacities)) return;
  const std::array<isa::StridedRange, 1> written{{{pointer.offset_bytes, bytes}}};
  if (std::optional<Finding> finding = find_overrun(within, pointer.space, written, origin)) core_.report(std::move(*finding));
}

uint64_t MachineIssuer::run(const machine::Instruction& instruction, const OpInstance& origin, const LibraryOp* within) {
  LaunchState& state = core_.state();
  const DecodeCache::Entry& entry =
      state.decode_cache.decode(instruction, registers_, core_.hardware().capacities, *origin.site);
  const isa::Operation& operation = entry.resolved->operation;
  for (const isa::Fault& fault : entry.decoded.faults) core_.report(fault, origin);
  if (within != nullptr) {
    if (modes_.is_any_changed())
      modes_.check_instruction(entry.decoded, instruction.types[machine::kDstType], origin, within->number);
    check_overruns(operation, origin, *within);
  }
  if (operation.accesses.empty()) return 0;
  if (!state.launch.computes && std::ranges::any_of(operation.accesses, &isa::Access::indexed))
    throw Restart::needs_data();
  if (core_.tracer != nullptr) core_.tracer->on_operands(*origin.site, outline_of(operation));
  const bool is_scalar_store = operation.op->traits.contains(isa::Trait::SetsElement);
  const EventPtr event = ops_.execute(entry.resolved, origin, is_scalar_store ? GmPath::Notify : GmPath::Direct);
  if (!event || !instruction.row->has_result()) return 0;
  ops_.take_value_of(ops_.latest_read());
  return isa::Scalar::load(isa::DType::U64, state.memories.known_bytes(event->touches.front())).bits;
}

}  // namespace ptosim::sim

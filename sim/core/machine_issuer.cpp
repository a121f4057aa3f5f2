#include "sim/core/machine_issuer.hpp"

#include <algorithm>
#include <utility>

#include "sim/api/path_tracer.hpp"
#include "sim/check/vector_chains.hpp"
#include "sim/engine/launch_state.hpp"

namespace ptosim::sim {
namespace {

namespace machine = isa::machine;

/// Returns whether the tile that an instruction writes in UB overlaps another argument of its op.
bool writes_shared_tile(const machine::Instruction& instruction, const LibraryOp& op) {
  const LibraryOp::Tile* dst = op.tile_at(isa::Space::Vec, instruction.arguments.front());
  return dst != nullptr && std::ranges::any_of(op.tiles, [&](const LibraryOp::Tile& other) {
           return &other != dst && other.space == dst->space && other.bytes.begin < dst->bytes.end &&
                  dst->bytes.begin < other.bytes.end;
         });
}

bool has_long_tile(const LibraryOp& op) {
  return std::ranges::any_of(op.tiles, [](const LibraryOp::Tile& tile) {
    return is_long_tile({tile.bytes.begin, tile.bytes.end - tile.bytes.begin});
  });
}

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
    // A leaked counter mode takes the bits of a mask for a vast count.
    if (within != nullptr && row.pipe == isa::Pipe::V)
      modes_.check_instruction({.modes = {machine::Mode::MaskMode}}, instruction.types[machine::kDstType], origin,
                               within->number);
    skip(instruction, origin, within);
    return 0;
  }
}

void MachineIssuer::report(const isa::Fault& fault, const machine::Instruction& instruction, const OpInstance& origin,
                           const LibraryOp* within) {
  Finding finding = Finding::at(origin, fault);
  if (finding.kind == FindingKind::Precondition) finding.severity = Severity::Warning;
  if (within != nullptr && finding.kind == FindingKind::OperandOverlap) {
    // The library's own ops have near overlaps, and others whose results they do not use. They pass on boards.
    const bool is_near = fault.kind() == isa::Fault::Kind::NearOverlap;
    const bool is_own = !writes_shared_tile(instruction, *within);
    if (is_near && is_own && !core_.state().launch.strict) return;
    if (is_near || is_own) finding.severity = Severity::Warning;
  }
  core_.report(std::move(finding));
}

void MachineIssuer::skip(const machine::Instruction& instruction, const OpInstance& origin, const LibraryOp* within) {
  const isa::Shared<Event> event = core_.new_event(isa::Pipe::S, origin);
  const auto add = [&](isa::Space space, int64_t begin, int64_t end) {
    event->touches.push_back({{space, event->core->index}, {begin, end - begin}, isa::Role::Write});
  };
  const machine::Parameter& dst = instruction.row->parameters.front();
  const int64_t address = static_cast<int32_t>(instruction.arguments.front());
  const int64_t capacity = core_.hardware().capacities[index_of(dst.space)];
  if (within != nullptr) {
    for (const LibraryOp::Tile& tile : within->tiles) add(tile.space, tile.bytes.begin, tile.bytes.end);
  } else if (dst.kind == machine::Parameter::Kind::Pointer && dst.space != isa::Space::Gm && address < capacity) {
    add(dst.space, address, capacity);
  }
  for (Observer* observer : core_.state().observers) observer->on_skip(event);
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

uint64_t MachineIssuer::run(const machine::Instruction& instruction, const OpInstance& origin,
                            const LibraryOp* within) {
  LaunchState& state = core_.state();
  const DecodeCache::Entry& entry =
      state.decode_cache.decode(instruction, registers_, core_.hardware().capacities, *origin.site);
  const isa::Operation& operation = entry.resolved->operation;
  for (const isa::Fault& fault : entry.decoded.faults) report(fault, instruction, origin, within);
  overruns_.check(operation, origin, within);
  if (within != nullptr && modes_.is_any_changed() && (!operation.accesses.empty() || registers_.counts_lanes()))
    modes_.check_instruction(entry.decoded, instruction.types[machine::kDstType], origin, within->number);
  if (operation.accesses.empty()) return 0;
  if (!state.launch.computes && std::ranges::any_of(operation.accesses, &isa::Access::indexed))
    throw Restart::needs_data();
  if (core_.tracer != nullptr) core_.tracer->on_operands(*origin.site, outline_of(operation));
  const bool is_scalar_store = operation.op->traits.contains(isa::Trait::SetsElement);
  LibraryStep& step = core_.library_step;
  step.repeats = within != nullptr && operation.pipe == isa::Pipe::V && has_long_tile(*within)
                     ? operation.pieces->effort.repeats
                     : 0;
  const EventPtr event = ops_.execute(entry.resolved, origin, is_scalar_store ? GmPath::Notify : GmPath::Direct);
  step.repeats_before += std::exchange(step.repeats, 0);
  if (!event || !instruction.row->has_result()) return 0;
  ops_.take_value_of(ops_.latest_read());
  return isa::Scalar::load(isa::DType::U64, state.memories.known_bytes(event->touches.front())).bits;
}

}  // namespace ptosim::sim

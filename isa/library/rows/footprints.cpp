#include "isa/library/rows/footprints.hpp"

#include <algorithm>

#include "isa/library/rows/stages.hpp"

namespace ptosim::isa::library {
namespace {

using Writes = std::array<StridedRanges, kMaxOperands>;

/// Returns the bytes of a tile, or those of a longer operand in which it starts.
ByteRange longest_tile_at(const Instruction& op, const Tile& tile) {
  ByteRange own{tile.address, tile.address + tile.span_bytes()};
  for (const Operand& operand : op.operands) {
    const auto* other = std::get_if<Tile>(&operand);
    if (other != nullptr && other->address <= tile.address)
      own.end = std::max(own.end, other->address + other->span_bytes());
  }
  return own;
}

void find_overruns(Expansion& expansion, Writes& writes) {
  for (uint8_t i = 0; i < kMaxOperands; ++i) {
    if (writes[i].empty() || expansion.is_hidden(i)) continue;
    const Tile& tile = expansion.op.tile(i);
    // A subview's neighbours are parts of the same tile, whose end is not known here.
    if (tile.is_subview() && expansion.op.op->operands[i].role != Role::Scratch) continue;
    const ByteRange own = longest_tile_at(expansion.op, tile);
    if (hull_of(writes[i]).end <= own.end) continue;
    expansion.effects.overruns.push_back({i, own, writes[i]});
    // Nothing is known of what follows a tile that has no address.
    if (tile.auto_placed) writes[i] = {{own.begin, own.end - own.begin}};
  }
}

/// Replaces the whole tiles that the plan takes for scratch with the bytes that are written.
void set_scratch(const Expansion& expansion, const Writes& writes, Operation& operation) {
  for (Access& access : operation.accesses) {
    if (access.role == Role::Scratch) access.ranges = writes[access.operand];
    for (const StridedRange& range : access.role == Role::Clobber ? writes[access.operand] : StridedRanges()) {
      if (hull_of(access.ranges).end < range.end() || range.stride != access.ranges.front().stride)
        join(access.ranges, range);
    }
  }
  for (uint8_t i = 0; i < kMaxOperands; ++i) {
    const Role role = expansion.role_of(i);
    if (writes[i].empty() || std::ranges::count(operation.accesses, i, &Access::operand) > 0) continue;
    if (role != Role::Hidden && role != Role::Scratch) continue;
    operation.accesses.push_back({.operand = i, .role = role, .space = Space::Vec, .ranges = writes[i]});
    operation.has_scratch = true;
  }
}

void set_reads(const Expansion& expansion, Operation& operation) {
  for (Access& access : operation.accesses) {
    if (access.role != Role::Read) continue;
    access.ranges.clear();
    for (const Step& step : expansion.steps) {
      for (const Step::Span& source : step.sources) {
        if (source.operand == access.operand) join(access.ranges, source.range(step.rows));
      }
    }
  }
}

}  // namespace

void take_footprints(Expansion& expansion, Operation& operation) {
  if (operation.accesses.empty() && expansion.steps.empty()) expansion.effects.excess.clear();
  if (expansion.steps.empty()) return;
  operation.built_in_sync = nullptr;
  const auto runs_on = [&](Pipe pipe) {
    return std::ranges::any_of(expansion.steps, [&](const Step& step) { return step.pipe == pipe && !step.waits_for; });
  };
  if (runs_on(Pipe::S) && !runs_on(Pipe::V)) {
    operation.pipe = Pipe::S;
    operation.unit.cost = CostClass::Scalar;
    operation.barrier_facts = {};
  }
  Writes writes;
  for (const Step& step : expansion.steps) {
    if (step.dst) join(writes[step.dst->operand], step.dst->range(step.rows));
  }
  find_overruns(expansion, writes);
  LibraryEffects& effects = expansion.effects;
  effects.has_result = !operation.accesses.empty();
  for (uint8_t i = 0; i < kMaxOperands && !effects.has_result && effects.breaches.empty(); ++i) {
    if (writes[i].empty() || leaves_garbage(expansion.role_of(i))) continue;
    effects.breaches.push_back(
        {&kEmptyOpWritesNothing, fmt::format("the op is empty, but the library writes bytes of {} from {:#06x} on",
                                             expansion.op.name(i), writes[i].front().begin)});
  }
  set_scratch(expansion, writes, operation);
  if (expansion.reads_less) set_reads(expansion, operation);
  if (!effects.has_result) effects.excess.clear();
}

}  // namespace ptosim::isa::library

#include "isa/library/rows/footprints.hpp"

#include <algorithm>

#include "isa/library/rows/stages.hpp"

namespace ptosim::isa::library {
namespace {

using Writes = std::array<StridedRanges, kMaxOperands>;

void find_overruns(Expansion& expansion, Writes& writes) {
  for (uint8_t i = 0; i < kHiddenScratch; ++i) {
    if (writes[i].empty() || expansion.open_ended == i) continue;
    const Tile& tile = expansion.op.tile(i);
    // A subview's neighbours are parts of the same tile, whose end is not known here.
    if (tile.is_subview() && expansion.op.op->operands[i].role != Role::Scratch) continue;
    const ByteRange own{tile.address, tile.address + tile.span_bytes()};
    if (hull_of(writes[i]).end <= own.end) continue;
    expansion.effects.overruns.push_back({i, own, writes[i]});
    // Nothing is known of what follows a tile that has no address.
    if (tile.auto_placed) writes[i] = {{own.begin, own.end - own.begin}};
  }
}

/// Replaces the whole tiles that the plan takes for scratch with the bytes that are written.
void set_scratch(const Instruction& instruction, const Writes& writes, Operation& operation) {
  for (Access& access : operation.accesses) {
    if (access.role == Role::Scratch) access.ranges = writes[access.operand];
  }
  for (uint8_t i = 0; i < kMaxOperands; ++i) {
    if (writes[i].empty() || std::ranges::count(operation.accesses, i, &Access::operand) > 0) continue;
    if (i != kHiddenScratch && instruction.op->operands[i].role != Role::Scratch) continue;
    operation.accesses.push_back({.operand = i,
                                  .role = i == kHiddenScratch ? Role::Hidden : Role::Scratch,
                                  .space = Space::Vec,
                                  .ranges = writes[i]});
    operation.has_scratch = true;
  }
}

/// Adds bytes to the access of this role that starts last before them.
void add_to_nearest(Operation& operation, Role role, const StridedRange& bytes) {
  Access* nearest = nullptr;
  for (Access& access : operation.accesses) {
    const bool is_candidate =
        (role == Role::Read ? access.role == role : writes(access.role) && !leaves_garbage(access.role)) &&
        access.region.base_bytes <= bytes.begin;
    if (is_candidate && (nearest == nullptr || access.region.base_bytes > nearest->region.base_bytes))
      nearest = &access;
  }
  if (nearest != nullptr) join(nearest->ranges, bytes);
}

}  // namespace

void take_footprints(Expansion& expansion, Operation& operation) {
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
  if (operation.accesses.empty()) return expansion.effects.excess.clear();
  set_scratch(expansion.op, writes, operation);
  for (const Excess& excess : expansion.effects.excess) {
    add_to_nearest(operation, Role::Write, excess.bytes);
    if (excess.copied_from) add_to_nearest(operation, Role::Read, *excess.copied_from);
  }
}

}  // namespace ptosim::isa::library

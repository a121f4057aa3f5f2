#include "sim/check/whole_tile_checker.hpp"

#include <algorithm>

#include "sim/api/buffer.hpp"

namespace ptosim::sim {
namespace {

constexpr isa::StridedRange kWholeBuffer{0, Buffer::kMaxBytes};
// A summary keeps at most this many touches. A loop over the elements of a tile adds one for each element, but they all
// lie in the first touch, which is the whole tile.
constexpr std::size_t kMaxSummaryTouches = 64;

}  // namespace

ByteAccesses whole_tiles(const isa::Instruction& instruction, const CoreInfo& core) {
  ByteAccesses touches;
  for (std::size_t i = 0; i < instruction.op->operands.size(); ++i) {
    const isa::OperandDef& operand = instruction.op->operands[i];
    const auto* tile = std::get_if<isa::Tile>(&instruction.operands[i]);
    if (tile == nullptr || operand.role == isa::Role::None || !operand.touched_on.contains(instruction.arch)) continue;
    if (!has_memory(core.kind, tile->space) || tile->address < 0 || tile->address > Buffer::kMaxBytes) continue;
    const int64_t bytes = std::max<int64_t>(tile->span_bytes(), 1);
    touches.push_back({{tile->space, core.index}, {tile->address, bytes}, operand.role, static_cast<uint8_t>(i)});
  }
  return touches;
}

void WholeTileChecker::on_event(const EventPtr& event, const Clock& /*before*/) {
  if (event->path == GmPath::Notify) return;
  const auto widened = isa::make_counted<Event>(*event);
  widened->facet = Facet::Whole;
  const SourceOp& site = *event->origin.site;
  for (ByteAccess& touch : widened->touches) {
    // The slots of a FIFO are not operands in the source, and their place does not depend on the arguments.
    if (touch.memory.space == isa::Space::Gm && site.arguments != 0 && !site.operands.empty())
      touch.bytes = kWholeBuffer;
  }
  // Other arguments may make a matmul small.
  if (site.arguments != 0) widened->barrier_facts = {};
  widened->touches.insert(widened->touches.begin(), event->whole_tiles.begin(), event->whole_tiles.end());
  checkers_.try_emplace(event->core->index, arch_, Strictness::AnyShape).first->second.on_event(widened, Clock());
  summarise(*widened);
}

void WholeTileChecker::on_sync_event(const SyncEvent& sync_event) {
  if (sync_event.kind != SyncEvent::Kind::Exit) return;
  if (const auto ended = checkers_.extract(sync_event.core->index)) collect(ended.mapped());
}

void WholeTileChecker::collect(const RaceChecker& checker) {
  for (const Race& race : checker.races()) {
    const Event& first = *race.first.event;
    const Event& second = *race.second.event;
    // An op orders its own steps.
    const bool is_one_op = first.origin.site == second.origin.site &&
                           first.origin.iteration == second.origin.iteration && first.block == second.block;
    if (race.missing && !is_one_op)
      missing_syncs_.try_emplace({first.origin.site->number, second.origin.site->number, first.pipe, second.pipe},
                                 *race.missing);
  }
}

void WholeTileChecker::summarise(const Event& widened) {
  const CoreInfo* core = cores_.try_emplace(widened.core->kind, widened.core).first->second;
  Event& summary = summaries_
                       .try_emplace({core->kind, widened.origin.site->number, widened.pipe},
                                    Event{.origin = widened.origin,
                                          .core = core,
                                          .pipe = widened.pipe,
                                          .epoch = {core->index, widened.epoch.track, 1},
                                          .barrier_facts = widened.barrier_facts})
                       .first->second;
  for (ByteAccess touch : widened.touches) {
    const bool is_gm = touch.memory.space == isa::Space::Gm;
    if (is_gm ? widened.origin.site->operands.empty() : touch.memory.index != widened.core->index) continue;
    if (!is_gm) touch.memory.index = core->index;
    if (summary.touches.size() < kMaxSummaryTouches && std::ranges::count(summary.touches, touch) == 0)
      summary.touches.push_back(touch);
  }
}

std::vector<MissingSync> WholeTileChecker::missing_syncs() {
  for (const auto& entry : checkers_) collect(entry.second);
  std::map<std::pair<isa::CoreKind, int>, std::vector<const Event*>> loops;
  for (const auto& entry : summaries_) {
    if (jumps_) loops[{entry.second.core->kind, -1}].push_back(&entry.second);
    for (const SourceOp* outer = entry.second.origin.site->parent; outer != nullptr; outer = outer->parent) {
      if (!outer->loop_variable.empty()) loops[{entry.second.core->kind, outer->number}].push_back(&entry.second);
    }
  }
  for (const auto& loop : loops) {
    RaceChecker two_trips(arch_, Strictness::AnyShape);
    for (std::size_t i = 0; i < 2 * loop.second.size(); ++i) {
      const auto event = isa::make_counted<Event>(*loop.second[i % loop.second.size()]);
      event->issued = static_cast<int64_t>(i);
      event->block = i < loop.second.size() ? 0 : 1;  // Tells the trips apart.
      two_trips.on_event(event, Clock());
    }
    collect(two_trips);
  }
  std::vector<MissingSync> missing_syncs;
  missing_syncs.reserve(missing_syncs_.size());
  for (const auto& entry : missing_syncs_) missing_syncs.push_back(entry.second);
  return missing_syncs;
}

}  // namespace ptosim::sim

#include "sim/outline.hpp"

#include <algorithm>

#include "sim/buffer.hpp"

namespace ptosim::sim {
namespace {

constexpr isa::Stripe kWholeBuffer{0, Buffer::kMaxBytes};
// A loop over the elements of a tile has a touch for each, but they all lie in its first.
constexpr std::size_t kMaxSummaryTouches = 64;

void add_gaps_inside_cores(const RaceChecker& checker, std::vector<Gap>& gaps) {
  for (const Race& race : checker.races()) {
    if (race.gap && race.first.event->core == race.second.event->core) gaps.push_back(*race.gap);
  }
}

}  // namespace

std::vector<Touch> whole_tiles(const isa::Instruction& instruction, const CoreInfo& core) {
  std::vector<Touch> touches;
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

void OutlineChecker::on_event(const EventPtr& event, const Clock& before) {
  const auto outline = std::make_shared<Event>(*event);
  const Site& site = *event->origin.site;
  for (Touch& touch : outline->touches) {
    // The slots of a FIFO are no operand of the source, and lie where they do for any arguments.
    if (touch.memory.space == isa::Space::Gm && site.arguments != 0 && !site.operands.empty())
      touch.bytes = kWholeBuffer;
  }
  outline->touches.insert(outline->touches.begin(), event->whole_tiles.begin(), event->whole_tiles.end());
  checker_.on_event(outline, before);
  summarise(*outline);
}

void OutlineChecker::summarise(const Event& outline) {
  const CoreInfo* core = cores_.try_emplace(outline.core->kind, outline.core).first->second;
  Event& summary = summaries_
                       .try_emplace({core->kind, outline.origin.site->number, outline.pipe},
                                    Event{.origin = outline.origin,
                                          .core = core,
                                          .pipe = outline.pipe,
                                          .mark = {core->index, outline.mark.track, 1}})
                       .first->second;
  for (Touch touch : outline.touches) {
    const bool is_gm = touch.memory.space == isa::Space::Gm;
    if (is_gm ? touch.bytes != kWholeBuffer : touch.memory.index != outline.core->index) continue;
    if (!is_gm) touch.memory.index = core->index;
    if (summary.touches.size() < kMaxSummaryTouches && std::ranges::count(summary.touches, touch) == 0)
      summary.touches.push_back(touch);
  }
}

std::vector<Gap> OutlineChecker::gaps() const {
  std::vector<Gap> gaps;
  add_gaps_inside_cores(checker_, gaps);
  std::map<std::pair<isa::CoreKind, int>, std::vector<const Event*>> loops;
  for (const auto& entry : summaries_) {
    for (const Site* outer = entry.second.origin.site->parent; outer != nullptr; outer = outer->parent) {
      if (!outer->loop_variable.empty()) loops[{entry.second.core->kind, outer->number}].push_back(&entry.second);
    }
  }
  for (const auto& loop : loops) {
    RaceChecker two_trips(arch_, Trust::ForAnyShape);
    for (std::size_t i = 0; i < 2 * loop.second.size(); ++i) {
      const auto event = std::make_shared<Event>(*loop.second[i % loop.second.size()]);
      event->issued = static_cast<int64_t>(i);
      two_trips.on_event(event, Clock());
    }
    add_gaps_inside_cores(two_trips, gaps);
  }
  return gaps;
}

}  // namespace ptosim::sim

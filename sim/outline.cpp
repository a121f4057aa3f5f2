#include "sim/outline.hpp"

#include "sim/buffer.hpp"

namespace ptosim::sim {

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
      touch.bytes = {0, Buffer::kMaxBytes};
  }
  outline->touches.insert(outline->touches.begin(), event->whole_tiles.begin(), event->whole_tiles.end());
  checker_.on_event(outline, before);
}

std::vector<Gap> OutlineChecker::gaps() const {
  std::vector<Gap> gaps;
  for (const Race& race : checker_.races()) {
    if (race.gap && race.first.event->core == race.second.event->core) gaps.push_back(*race.gap);
  }
  return gaps;
}

}  // namespace ptosim::sim

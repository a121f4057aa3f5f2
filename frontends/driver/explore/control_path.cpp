#include "frontends/driver/explore/control_path.hpp"

#include <algorithm>
#include <utility>

#include "isa/support/split_mix.hpp"

namespace ptosim::driver {
namespace {

/// With this many steps back to a loop's start, both halves of a double buffer have been used again.
constexpr uint32_t kLongStreak = 3;
constexpr int kComparisonsApart = 4;

using Operands = PathRecorder::Operands;

enum Extent : uint8_t { kFull, kShort, kUnaligned, kExtentCount };
constexpr int kEmptyShape = kExtentCount * kExtentCount;

Extent extent_of(int64_t valid, int64_t all, int64_t element_bytes) {
  if (valid >= all) return kFull;
  return valid * element_bytes % isa::kBlockBytes == 0 ? kShort : kUnaligned;
}

int shape_of(const isa::Tile& tile) {
  if (tile.valid_rows <= 0 || tile.valid_cols <= 0) return kEmptyShape;
  return extent_of(tile.valid_rows, tile.rows, isa::kBlockBytes) * kExtentCount +
         extent_of(tile.valid_cols, tile.cols, size_of(tile.dtype));
}

uint64_t mixed(uint64_t digest, uint64_t value) { return isa::split_mix(digest + isa::kSplitMixStep) ^ value; }

const Operands& push(Operands& operands, int64_t latest) { return operands = {operands[1], operands[2], latest}; }

bool doubles_past(const Operands& counter, const Operands& bound) {
  const auto is_twice = [](int64_t whole, int64_t half) { return whole % 2 == 0 && whole / 2 == half; };
  return counter[0] > 0 && is_twice(counter[1], counter[0]) && is_twice(counter[2], counter[1]) &&
         bound[1] == bound[2] && counter[1] < bound[2] && bound[2] < counter[2];
}

template <typename Item>
void make_set(std::vector<Item>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace

bool ControlPath::runs(OpId op) const { return op == 0 || std::ranges::binary_search(ops, op); }

void PathRecorder::start() {
  path_ = {};
  cores_.clear();
  shapes_.clear();
  tallies_.clear();
  tile_bytes_ = 0;
}

void PathRecorder::end_streak(OpId op, const Streak& streak, OpId next_after) {
  path_.repeats.push_back(mixed(mixed(ControlPath::step(streak.after, op), streak.length), next_after));
}

void PathRecorder::on_issue(int core, const sim::SourceOp& site) {
  const OpId op = site.number + 1;
  if (core >= std::ssize(cores_)) cores_.resize(core + 1);
  CoreState& state = cores_[core];
  if (op >= state.streaks.size()) state.streaks.resize(2 * op);
  const OpId after = std::exchange(state.latest, op);
  path_.digest = mixed(path_.digest, op);
  Streak& streak = state.streaks[op];
  if (streak.length == 0) {
    path_.ops.push_back(op);
    path_.places.push_back(mixed(site.location.line, site.location.column));
    streak.first_after = after;
    streak.rank = ++state.ops;
  } else if (streak.after == after) {
    streak.length = std::min(streak.length + 1, kLongStreak);
    return;
  } else {
    end_streak(op, streak, after);
    if (state.streaks[after].rank >= streak.rank) path_.loops.push_back({streak.first_after, op, after});
  }
  path_.steps.push_back(ControlPath::step(after, op));
  streak.after = after;
  streak.length = 1;
}

void PathRecorder::on_operands(const sim::SourceOp& site, const isa::Instruction& instruction) {
  const OpId op = site.number + 1;
  if (op >= shapes_.size()) shapes_.resize(2 * op);
  for (const isa::Operand& operand : instruction.operands) {
    const auto* tile = std::get_if<isa::Tile>(&operand);
    if (tile == nullptr) continue;
    shapes_[op] |= 1 << shape_of(*tile);
    path_.digest += tile->valid_rows + (static_cast<uint64_t>(tile->valid_cols) << 32);
    if (instruction.op->cost != isa::CostClass::Scalar) tile_bytes_ += tile->size_bytes();
  }
}

void PathRecorder::on_comparison(uint64_t place, int64_t left, int64_t right) {
  Tally& tally = tallies_[place];
  if (tally.times <= kComparisonsApart) {
    tally.latest = path_.comparisons.size();
    path_.comparisons.push_back({mixed(mixed(0, place), tally.times++)});
  }
  const auto [lefts, rights] = std::pair(push(tally.lefts, left), push(tally.rights, right));
  if (doubles_past(lefts, rights) || doubles_past(rights, lefts)) path_.doubles_past_bound = true;
  ControlPath::Comparison& comparison = path_.comparisons[tally.latest];
  comparison.difference = static_cast<int64_t>(static_cast<uint64_t>(left) - right);
  comparison.outcomes |= left < right ? 1 : left == right ? 2 : 4;
}

ControlPath PathRecorder::take_path() {
  for (const CoreState& core : cores_) {
    path_.steps.push_back(ControlPath::step(core.latest, 0));
    for (OpId op = 0; op < core.streaks.size(); ++op) {
      if (core.streaks[op].length > 0) end_streak(op, core.streaks[op], 0);
    }
  }
  for (OpId op = 0; op < shapes_.size(); ++op) {
    for (int shape = 0; shapes_[op] >> shape != 0; ++shape) {
      if ((shapes_[op] >> shape & 1) != 0) path_.shapes.push_back(ControlPath::step(op, shape));
    }
    if (shapes_[op] >> kEmptyShape != 0) path_.empty_ops.push_back(op);
  }
  for (Features* features : {&path_.ops, &path_.places, &path_.steps, &path_.repeats}) {
    make_set(*features);
    features->shrink_to_fit();
  }
  make_set(path_.loops);
  return std::move(path_);
}

}  // namespace ptosim::driver

#include "isa/vector_steps.hpp"

#include <algorithm>
#include <bit>

namespace ptosim::isa {
namespace {

using enum CostClass;
using Part = Profile::Part;

/// The distance after which addresses fall into the same banks again. A3's UB has 16 groups of banks, each a block
/// wide, and a repeat reads 8 of them.
constexpr int64_t kBankCycleBytes = 16 * kBlockBytes;

bool on_a3(const Profile& profile) { return profile.arch == Arch::A3; }

bool covers(const Part& part, const Part& largest) {
  return part.sizes_work && part.rows == largest.rows && part.cols == largest.cols;
}

std::vector<const Part*> full_sources(const Profile& profile) {
  std::vector<const Part*> sources;
  const Part& largest = largest_part(profile);
  for (const Part& part : profile.parts) {
    if (covers(part, largest) && part.role != Role::Write) sources.push_back(&part);
  }
  return sources;
}

VectorStep flat(CostClass cost, const Part& part, int64_t bytes) {
  return {.cost = cost,
          .is_wide = size_of(part.dtype) >= 4,
          .repeats = ceil_div(bytes, kRepeatBytes),
          .is_masked = bytes % kRepeatBytes != 0};
}

/// Returns a step that goes through a tile line by line. A3 strides either along the lines or across them, whichever
/// takes fewer instructions.
VectorStep by_lines(const Profile& profile, CostClass cost, const Part& part) {
  VectorStep step = flat(cost, part, part.line_bytes());
  if (on_a3(profile)) {
    step.instructions = std::min(part.lines(), step.repeats * ceil_div(part.lines(), kMaxRepeats));
  } else {
    step.loop_rows = part.lines();
  }
  step.repeats *= part.lines();
  return step;
}

VectorStep after(VectorStep step) {
  step.waits = std::max<int64_t>(step.waits, 1);
  return step;
}

/// Returns the op's cost class, allowing for precisionType. Only A5 has precise forms, and of those only the division
/// has published figures.
CostClass own_class(const Profile& profile) {
  const bool is_precise = !on_a3(profile) && profile.chooses("precisionType", "high_precision");
  return is_precise && profile.unit.cost == VectorDivide ? VectorPreciseDivide : profile.unit.cost;
}

VectorStep over_tile(const Profile& profile, CostClass cost) {
  const Part& largest = largest_part(profile);
  const std::vector<const Part*> sources = full_sources(profile);
  const bool is_dense = std::ranges::all_of(
      profile.parts, [&](const Part& part) { return !covers(part, largest) || part.is_dense || part.is_fractal; });
  // A3's library gives each row of a narrow tile a repeat of its own if the op has two sources.
  const bool is_narrow =
      on_a3(profile) && sources.size() > 1 && largest.pitch_bytes < kRepeatBytes && largest.lines() <= kMaxRepeats;
  VectorStep step = is_dense && !is_narrow ? flat(cost, largest, largest.bytes()) : by_lines(profile, cost, largest);
  step.is_staggered = on_a3(profile) && sources.size() == 2 && sources[0]->pitch_bytes == sources[1]->pitch_bytes &&
                      std::abs(sources[0]->on_chip.begin - sources[1]->on_chip.begin) % kBankCycleBytes == kRepeatBytes;
  return step;
}

/// Adds the steps of a broadcast op. Only the exponential of a difference takes two instructions.
void add_broadcast(const Profile& profile, VectorStep step, VectorSteps& steps) {
  if (step.cost == VectorExp) step.cost = VectorBinary;
  steps.push_back(step);
  if (profile.unit.cost == VectorExp) steps.push_back(after(over_tile(profile, VectorExp)));
}

/// Whether A3 reduces the rows block by block, with halvings in between. It does so for four dense shapes of f32.
bool folds_by_blocks(const Part& dst, const Part& src) {
  constexpr int64_t kElements = 8192;
  return src.dtype == DType::F32 && src.is_dense && dst.is_dense && src.rows * src.cols == kElements && src.rows >= 8 &&
         src.rows <= 64;
}

VectorSteps fold_by_blocks(const Part& src) {
  constexpr int64_t kPerBlock = kBlockBytes / 4;
  VectorSteps steps;
  for (int64_t cols = src.cols; cols > 1;) {
    const bool halves = cols > kPerBlock && cols < kPerBlock * kPerBlock;
    const VectorStep step =
        flat(halves ? VectorBinary : VectorBlockReduce, src, src.rows * (halves ? cols / 2 : cols) * 4);
    steps.push_back(steps.empty() ? step : after(step));
    cols /= halves ? 2 : kPerBlock;
  }
  return steps;
}

}  // namespace

const Part& largest_part(const Profile& profile) {
  return *std::ranges::max_element(profile.parts, {},
                                   [](const Part& part) { return part.sizes_work ? part.bytes() : -1; });
}

VectorSteps one_step(const Profile& profile) { return {over_tile(profile, own_class(profile))}; }

VectorSteps chain_of(const Profile& profile, std::initializer_list<CostClass> classes) {
  VectorSteps steps;
  for (const CostClass cost : classes) {
    const VectorStep step = over_tile(profile, cost == profile.unit.cost ? own_class(profile) : cost);
    steps.push_back(steps.empty() ? step : after(step));
  }
  return steps;
}

VectorSteps conversion_steps(const Profile& profile) {
  const int64_t dst_bytes = profile.parts[0].bytes();
  const int64_t src_bytes = profile.parts[1].bytes();
  if (4 * dst_bytes <= src_bytes) return {over_tile(profile, VectorPack)};
  return {over_tile(profile, 4 * src_bytes <= dst_bytes ? VectorUnpack : VectorConvert)};
}

VectorSteps inverse_root_steps(const Profile& profile) {
  const bool has_tmp = std::ranges::count(profile.parts, Role::Scratch, &Part::role) > 0;
  return on_a3(profile) && !has_tmp ? chain<VectorUnary>(profile) : chain<VectorExp, VectorDivide>(profile);
}

VectorSteps scalar_division_steps(const Profile& profile) {
  const bool scalar_divides = profile.op->operands.back().kind == OperandDef::Kind::Scalar;
  if (on_a3(profile) && scalar_divides && profile.parts[0].on_chip == profile.parts[1].on_chip)
    return chain<VectorUnary>(profile);
  return chain_on_a3<VectorUnary, VectorDivide>(profile);
}

VectorSteps row_fill_steps(const Profile& profile) {
  const Part& dst = profile.parts.front();
  if (on_a3(profile) && dst.pitch_bytes == kBlockBytes) return one_step(profile);
  VectorStep step = by_lines(profile, VectorUnary, dst);
  // A3's scalar unit fetches each row's value, and waits for the pipe first.
  if (on_a3(profile)) {
    step.instructions = dst.rows;
    step.waits = dst.rows - 1;
  }
  return {step};
}

VectorSteps row_broadcast_steps(const Profile& profile) {
  const Part& dst = profile.parts.front();
  VectorSteps steps;
  VectorStep step = by_lines(profile, own_class(profile), dst);
  // A repeat reads only one block of the rows' values, so the sources are assumed to have no bank conflict.
  step.is_staggered = on_a3(profile);
  const bool spreads_first = on_a3(profile) && std::ranges::any_of(profile.parts, [](const Part& part) {
                               return part.role == Role::Read && part.cols == 1;
                             });
  if (spreads_first) steps.push_back(flat(VectorUnary, dst, round_up(dst.rows * kBlockBytes, kRepeatBytes)));
  add_broadcast(profile, spreads_first ? after(step) : step, steps);
  return steps;
}

VectorSteps column_broadcast_steps(const Profile& profile) {
  VectorSteps steps;
  add_broadcast(profile, by_lines(profile, own_class(profile), profile.parts.front()), steps);
  return steps;
}

VectorSteps row_fold_steps(const Profile& profile) {
  const Part& src = profile.parts[1];
  VectorStep last = flat(profile.unit.cost, src, src.rows * kRepeatBytes);
  if (!on_a3(profile)) return {by_lines(profile, VectorUnary, src), after(last)};
  if (profile.parts[0].dtype == src.dtype && folds_by_blocks(profile.parts[0], src)) return fold_by_blocks(src);
  // Each further repeat of a row is folded into the first, all rows at once.
  VectorStep pairs = flat(VectorBinary, src, src.line_bytes());
  pairs.instructions = pairs.repeats - 1;
  pairs.waits = pairs.instructions - 1;
  pairs.repeats = pairs.instructions * src.rows;
  last.is_masked = pairs.is_masked;
  return pairs.instructions <= 0 ? VectorSteps{last} : VectorSteps{pairs, after(last)};
}

VectorSteps column_fold_steps(const Profile& profile) {
  const Part& src = profile.parts[1];
  // To find a position, each row takes three instructions: a comparison, and selects of the value and the index.
  const int64_t per_row = profile.unit.cost == VectorBinary ? 1 : 3;
  VectorStep step = by_lines(profile, VectorBinary, src);
  step.repeats *= per_row;
  if (!on_a3(profile)) return {step};
  step.instructions = src.rows * per_row;
  step.waits =
      profile.chooses("isBinary", "true") ? std::bit_width(static_cast<uint64_t>(src.rows)) - 1 : step.instructions - 1;
  return {step};
}

}  // namespace ptosim::isa

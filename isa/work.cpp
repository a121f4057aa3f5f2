#include "isa/work.hpp"

#include <algorithm>

#include "isa/vector_steps.hpp"

namespace ptosim::isa {
namespace {

using Part = Profile::Part;

MoveWork move_of(const Profile& profile, const Part& first) {
  MoveWork move{profile.unit.from, profile.unit.to, first.bytes()};
  const Part& dst = profile.parts.front();
  const Part& src = profile.parts.size() > 1 ? profile.parts[1] : dst;
  if (move.from != Space::Gm && move.to != Space::Gm) {
    move.converts = src.is_fractal && dst.is_fractal && src.by_columns != dst.by_columns;
    move.bursts =
        std::ranges::any_of(profile.parts, [](const Part& part) { return !part.is_dense && !part.is_fractal; })
            ? first.lines()
            : 1;
    return move;
  }
  const Part& in_gm = move.from == Space::Gm ? src : dst;
  move.converts = src.is_fractal != dst.is_fractal;
  if (profile.in_gm.empty()) {
    move.bursts = profile.chooses("coalesce", "elem") ? first.rows * first.cols : first.lines();
    return move;
  }
  move.bytes = move.bursts = 0;
  for (const StridedRange& range : profile.in_gm) {
    move.bytes += range.run * range.count;
    move.bursts += range.count;
  }
  // Rows that are contiguous in GM are still moved one by one if they are not contiguous on the chip.
  if (move.converts || (!src.is_fractal && !(src.is_dense && dst.is_dense)))
    move.bursts = std::max(move.bursts, in_gm.lines());
  return move;
}

bool does_arithmetic(const OpDef& op) {
  using enum CostClass;
  constexpr EnumSet<CostClass> kArithmetic{VectorUnary, VectorBinary,      VectorExp,   VectorDivide,
                                           VectorSum,   VectorMultiplyAdd, VectorReduce};
  return kArithmetic.contains(op.cost);
}

/// Returns the work of a machine instruction that runs on the vector unit or moves data.
Work stated_work(const Profile& profile, const Effort& effort) {
  Work work{profile.unit};
  if (work.unit.cost == CostClass::Move) {
    work.move = {work.unit.from, work.unit.to, effort.bytes, effort.bursts, effort.converts};
    return work;
  }
  const auto is_wide = [](const Part& part) { return size_of(part.dtype) >= 4; };
  work.steps = {{.cost = work.unit.cost,
                 .is_wide = std::ranges::any_of(profile.parts, is_wide),
                 .repeats = effort.repeats,
                 .is_masked = effort.is_masked,
                 .is_staggered = effort.is_staggered}};
  if (does_arithmetic(*profile.op)) work.flops = effort.flops;
  return work;
}

}  // namespace

int64_t Work::repeats() const {
  int64_t sum = 0;
  for (const VectorStep& step : steps) sum += step.repeats;
  return sum;
}

Work work_of(const Profile& profile) {
  if (profile.effort && profile.unit.cost != CostClass::Scalar && profile.unit.cost != CostClass::Matmul)
    return stated_work(profile, *profile.effort);
  Work work{profile.unit};
  const auto first = std::ranges::find_if(profile.parts, [](const Part& part) { return part.sizes_work; });
  if (profile.op == nullptr || first == profile.parts.end()) return work;
  if (work.unit.cost == CostClass::Scalar) {
    work.scalar_elements = first->rows * first->cols;
  } else if (work.unit.cost == CostClass::Move) {
    work.move = move_of(profile, *first);
  } else if (work.unit.cost == CostClass::Matmul) {
    const Part& left = *std::ranges::find(profile.parts, Space::Left, &Part::space);
    const int64_t packing = is_packed(left.dtype) ? 2 : 1;
    work.cube_macs = round_up(first->rows, kFractalRows) * round_up(first->cols, kFractalRows) *
                     round_up(left.cols, elements_per_block(left.dtype)) * packing;
    work.flops = 2 * first->rows * first->cols * left.cols * packing;
  } else {
    work.steps = (profile.op->steps != nullptr ? profile.op->steps : one_step)(profile);
    const Part& largest = largest_part(profile);
    if (does_arithmetic(*profile.op)) work.flops = largest.rows * largest.cols;
  }
  return work;
}

}  // namespace ptosim::isa

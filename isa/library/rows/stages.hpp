// Reduces the steps of an op to the few stages that other ops can tell apart.
#pragma once

#include <span>

#include "isa/library/rows/expansion.hpp"

namespace ptosim::isa::library {

/// Adds a range to a list of ranges, and joins it with those that it continues.
void join(StridedRanges& ranges, StridedRange range);

Repeats repeats_of(const Expansion& expansion, std::span<const Step> steps);

/// Returns the stages of an expansion whose result is computed on `pipe`, or none if it has no flag or barrier. What an
/// access is ordered with outside the op depends only on which kinds of flag and barrier come before it and after it.
/// So the steps are cut at the first and at the last of each kind, and joined in between.
RecycledVector<Stage> stages_of(const Expansion& expansion, Pipe pipe);

}  // namespace ptosim::isa::library

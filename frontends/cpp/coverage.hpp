// Tells which code of a C++ kernel a run has not reached.
#pragma once

#include "frontends/cpp/effects.hpp"
#include "frontends/cpp/run/sites.hpp"
#include "sim/api/finding.hpp"

namespace ptosim::cpp {

/// Keeps the effects that the image has code for, and the calls that lead to one. The rest are in an `if constexpr`
/// that was discarded, or in a template that was not used.
Effects live_effects(Effects effects, const Image& image);

/// Adds to `list` each stretch of consecutive effects that lie on none of the `reached` lines. A function that ran no
/// op at all is listed at its calls instead.
void add_unreached(const Effects& effects, const LinesByOp& reached, std::vector<sim::Unreached>& list);

}  // namespace ptosim::cpp

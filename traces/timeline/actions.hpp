// Actions in words, for every kind of output.
#pragma once

#include "sim/api/recording.hpp"
#include "traces/json.hpp"

namespace ptosim::traces {

/// Such as "dst 16x256 f32 in UB, src 16x256 f32 in GM".
std::string shapes_of(const sim::Action& action);
/// Its shapes, and its bytes, repeats or multiply-adds. Empty for all but an operation.
Json work_json(const sim::Action& action);

}  // namespace ptosim::traces

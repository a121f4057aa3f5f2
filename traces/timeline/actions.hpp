// Descriptions of recorded actions, for every kind of output.
#pragma once

#include "sim/api/recording.hpp"
#include "traces/json.hpp"

namespace ptosim::traces {

/// Returns the action's operands as text, such as "dst 16x256 f32 in UB, src 16x256 f32 in GM".
std::string shapes_of(const sim::Action& action);
/// Returns an operation's shapes and bytes, and its bursts, repeats or multiply-adds. For any other action the object
/// is empty.
Json work_json(const sim::Action& action);

}  // namespace ptosim::traces

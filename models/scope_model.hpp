// The time of an A5 vector scope, from its stream of register ops.
#pragma once

#include "models/chip.hpp"
#include "sim/api/vector_function.hpp"

namespace ptosim::models {

/// Returns the cycles from the start of a scope to its end. Its ops are dispatched in order, and each starts as soon as
/// its sources and a port are ready.
double cycles_of_scope(const Chip::Scope& scope, const std::vector<sim::FunctionWork::Step>& steps);

}  // namespace ptosim::models

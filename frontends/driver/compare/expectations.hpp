// Loads the goldens that a case expects, and compares a launch's buffers with them.
#pragma once

#include "frontends/driver/compare/elements.hpp"
#include "frontends/driver/compare/stores.hpp"

namespace ptosim::driver {

/// Reads the golden, and its don't-care mask. Throws a located sim::Error if either has the wrong size.
Expected load_expected(const Expectation& expectation, isa::DType dtype, std::optional<int64_t> count, int rank);

/// Gives each buffer of unknown size the size of its golden. Throws a located sim::Error if a golden suits no buffer.
void bind_expectations(const std::vector<Expectation>& expectations, Arguments& arguments);

/// Compares the buffers that a launch has left, and names the stores of wrong elements.
std::vector<traces::Comparison> compare_buffers(const std::vector<Expectation>& expectations, const sim::Launch& launch,
                                                Arguments& arguments);

}  // namespace ptosim::driver

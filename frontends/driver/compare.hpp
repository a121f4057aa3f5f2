#pragma once

#include <span>

#include "traces/report.hpp"

namespace ptosim::driver {

/// A float passes if |actual - expected| <= atol + rtol * |expected|. NaN equals NaN and an infinity equals itself.
/// Integers must be equal. Both spans have the same size.
traces::Comparison compare(isa::DType dtype, std::span<const std::byte> actual, std::span<const std::byte> expected,
                           double rtol, double atol);

}  // namespace ptosim::driver

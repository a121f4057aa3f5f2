// The ops whose arithmetic is benchmarked: one or more of each family, on tiles of 64x128.
#pragma once

#include <functional>

#include "isa/types/operand.hpp"

namespace ptosim::bench {

inline constexpr int64_t kRows = 64;
inline constexpr int64_t kCols = 128;

/// One op with its operands. `variant` is a suffix for the benchmark's name.
struct Sample {
  std::string_view family;
  std::string_view op;
  std::vector<isa::Operand> operands;
  std::string_view variant;
};

std::vector<Sample> samples();
/// Returns a function that computes the sample's op. Each operand has a memory of its own, with floats in [-1, 1] or
/// integers below 16.
std::function<void()> prepare(const Sample& sample);

}  // namespace ptosim::bench

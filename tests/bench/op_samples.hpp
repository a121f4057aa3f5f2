// One or more ops of each family, on tiles of 64x128.
#pragma once

#include <functional>

#include "isa/types/operand.hpp"

namespace ptosim::bench {

inline constexpr int64_t kRows = 64;
inline constexpr int64_t kCols = 128;

struct Sample {
  std::string_view family;
  std::string_view op;
  std::vector<isa::Operand> operands;
  std::string_view variant;
};

std::vector<Sample> samples();
/// Returns what computes it. Each operand has a memory of its own, with floats in [-1, 1] or integers below 16.
std::function<void()> prepare(const Sample& sample);

}  // namespace ptosim::bench

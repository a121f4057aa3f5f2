// The kinds of register op that a chip description prices.
#pragma once

#include "isa/support/enum.hpp"

namespace ptosim::isa::scope {

/// A class of register ops that share a latency and an issue rate.
enum class Cost : uint8_t {
  Load,
  Gather,
  BlockGather,
  Store,
  InterleavingStore,
  Scatter,
  Absolute,
  Logic,  // Also comparisons, selections, minima, maxima, shifts and broadcasts.
  Add,
  Multiply,
  Convert,
  Exp,
  Log,
  Divide,  // Also square roots.
  Sum,
  Extreme,
  GroupReduce,
  Permute,
  Predicate,
  MemBar,
  Free,  // The compiler makes no instruction of it.
};

constexpr bool is_load(Cost cost) { return cost <= Cost::BlockGather; }
constexpr bool is_store(Cost cost) { return cost >= Cost::Store && cost <= Cost::Scatter; }
constexpr bool is_arithmetic(Cost cost) { return cost >= Cost::Absolute && cost <= Cost::GroupReduce; }

}  // namespace ptosim::isa::scope

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::isa::scope::Cost> =
    std::array{"load",    "gather",       "block_gather", "store",     "interleaving_store",
               "scatter", "absolute",     "logic",        "add",       "multiply",
               "convert", "exp",          "log",          "divide",    "sum",
               "extreme", "group_reduce", "permute",      "predicate", "mem_bar",
               "free"};

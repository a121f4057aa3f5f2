// Runs a launch once, and measures how well its inputs suit each op.
#pragma once

#include "frontends/driver/golden/stored.hpp"

namespace ptosim::driver {

/// A group of operands that have the same requirement on their values, such as being positive, and that come from the
/// same arguments. An op that overflows has the kind Any.
struct Use {
  isa::Domain::Kind kind = isa::Domain::Kind::Any;
  sim::ArgumentMask arguments = 0;
  const sim::SourceOp* site = nullptr;  // The first op with a bad value, or else the first op.
  bool is_direct = false;               // Some operand held an argument's elements unchanged.
  int64_t bad = 0;                      // The number of values that are not positive, or are too large.
  double peak = 0;                      // The largest magnitude among the bad values.
  // Of the first op: possible bounds for its indices, or the length of a sorted run.
  std::vector<int64_t> extents;
};

/// What one run shows about the quality of its inputs and outputs.
struct Survey {
  /// The largest modest exponent. The exponential of a larger one soon overflows f16, and drowns its neighbours in a
  /// sum.
  static constexpr double kModest = 8;

  std::vector<Use> uses;  // In the order of the run.
  int64_t faults = 0;
  bool completed = false;
  sim::ArgumentMask read_by_scalar_unit = 0;
  sim::ArgumentMask written = 0;
  sim::ArgumentMask gives_constants = 0;  // The sources of the outputs that are constant.
  std::map<int, isa::DType> types;        // By buffer, the element type of its first tile access.
  std::vector<OutputStats> outputs;

  int64_t bad_values(const Use& like) const;
  int64_t not_finite() const;
  int64_t changes() const;
  /// Returns the number of outputs that are finite and not constant.
  int64_t useful_outputs() const;
};

Survey survey(const sim::Launch& launch, Arguments& arguments);

}  // namespace ptosim::driver

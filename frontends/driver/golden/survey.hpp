// One run with some inputs, and how well they suited each op.
#pragma once

#include "frontends/driver/golden/stored.hpp"

namespace ptosim::driver {

/// The operands of one kind that come from the same arguments. An op that overflows has the kind Any.
struct Use {
  isa::Domain::Kind kind = isa::Domain::Kind::Any;
  sim::ArgumentMask arguments = 0;
  const sim::SourceOp* site = nullptr;  // The first with a bad value, or else the first.
  bool is_direct = false;               // Some held an argument's elements as they were given.
  int64_t bad = 0;                      // Values that are not positive, or too large.
  double peak = 0;                      // The largest of those.
  std::vector<int64_t> extents;         // Of the first: the sizes that its indices may stay below, or its run's length.
};

struct Survey {
  /// An exponential of more than this overflows f16 soon after, and drowns its neighbours in a sum.
  static constexpr double kModest = 8;

  std::vector<Use> uses;  // In the order of the run.
  int64_t faults = 0;
  bool completed = false;
  sim::ArgumentMask read_by_scalar_unit = 0;
  sim::ArgumentMask written = 0;
  sim::ArgumentMask gives_constants = 0;  // The sources of the outputs that are constant.
  std::map<int, isa::DType> types;        // By buffer, as its first tile has it.
  std::vector<Health> outputs;

  int64_t bad_values(const Use& like) const;
  int64_t not_finite() const;
  int64_t changes() const;
  /// The outputs that are finite and not constant.
  int64_t useful_outputs() const;
};

Survey survey(const sim::Launch& launch, Arguments& arguments);

}  // namespace ptosim::driver

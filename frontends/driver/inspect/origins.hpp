// Tells the op that makes a NaN or an infinity from those that only pass one on.
#pragma once

#include <deque>

#include "sim/api/probe.hpp"

namespace ptosim::driver {

/// Whether an op computes new values. An op that only moves or selects values does not.
bool does_arithmetic(const isa::Operation& operation);

/// Detects the ops that make a special value, such as a NaN, from sources that have none. A probe calls before() and
/// after() around each op.
class OriginWatch {
 public:
  /// The first special element that an op made.
  struct SpecialValue {
    int64_t row = 0;
    int64_t col = 0;
    double value = 0;
    std::string sources;  // Such as " from %a = -1", where the sources have the result's shape.
    int64_t count = 0;    // How many special elements the op made in all.
  };

  explicit OriginWatch(bool (*is_special)(double)) : is_special_(is_special) {}

  void before(const sim::ProbedOp& effect);
  /// Returns the first special element of the op's results whose sources are not special.
  std::optional<SpecialValue> after(const sim::ProbedOp& effect) const;

 private:
  struct Source {
    std::size_t operand;
    isa::View view;
  };

  /// Returns, for each element of a result, whether one of its sources is special.
  std::vector<bool> inherited(const sim::ProbedOp& effect, int64_t rows, int64_t cols) const;
  std::string sources_at(const sim::ProbedOp& effect, const isa::View& result, int64_t row, int64_t col) const;

  bool (*is_special_)(double);
  std::vector<Source> sources_;
  std::deque<isa::TempMatrix> copies_;  // Copies of the sources that the op overwrites.
};

}  // namespace ptosim::driver

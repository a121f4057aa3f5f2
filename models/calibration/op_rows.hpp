// Published timings of single instructions, and how the model predicts each.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "isa/work.hpp"
#include "models/chip.hpp"

namespace ptosim::models {

/// A row of a table, by column. The `key=value` pairs of its `params` or `config` count as columns too.
using Row = std::map<std::string, std::string>;

/// The measured cycles of one instruction or op, with the work from which the model predicts them.
struct OpPoint {
  /// How it was timed. The sources do not say, so this is read from the shape of their figures.
  enum class Method : uint8_t {
    Alone,     // From its start to its end.
    Streamed,  // As the mean of many in a row.
    Repeated,  // As Streamed, but on one place in GM, so that each waits out the start-up of the one before.
    Missing,   // As Repeated, but the data misses L2 and comes from HBM.
  };

  std::string set;
  std::string chip;
  std::string label;
  isa::Work work;
  Method method = Method::Alone;
  double cycles = 0;

  double predicted(const Chip& on) const;
};

/// Returns the points of a row: usually one, but two for a fitted line. Throws std::invalid_argument for a row that it
/// cannot read.
std::vector<OpPoint> points_of(const Row& row);

/// These return one column of a row. They throw std::invalid_argument if it is missing or, for number_in, is not a
/// positive number.
const std::string& text_in(const Row& row, const std::string& column);
double number_in(const Row& row, const std::string& column);

}  // namespace ptosim::models

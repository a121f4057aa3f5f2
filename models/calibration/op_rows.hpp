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

struct OpPoint {
  /// How it was timed. The sources do not say, so this is read from the shape of their figures.
  enum class Method : uint8_t {
    Alone,     // From its start to its end.
    Streamed,  // As the mean of many in a row.
    Repeated,  // The same, on one place in GM, so that each waits out the start-up of the one before.
    Missing,   // The same, from HBM.
  };

  std::string set;
  std::string chip;
  std::string label;
  isa::Work work;
  Method method = Method::Alone;
  double cycles = 0;

  double predicted(const Chip& on) const;
};

/// Most rows are one point, and a fitted line is two. Throws std::invalid_argument for a row that it cannot read.
std::vector<OpPoint> points_of(const Row& row);

/// These throw std::invalid_argument too.
const std::string& text_in(const Row& row, const std::string& column);
double number_in(const Row& row, const std::string& column);

}  // namespace ptosim::models

// Describes in words the pattern that wrong elements form among the stores of one op.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ptosim::driver {

/// One execution of a store, with those of its elements that are wrong and that no later store replaced.
struct StoredTile {
  int block = 0;
  int core = 0;
  std::string iteration;
  int64_t kept = 0;  // The elements that no later store replaced.
  int64_t wrong = 0;
  std::vector<bool> wrong_rows;
  std::vector<bool> wrong_cols;
};

/// Returns a description such as "every second tile of 8, from tile 1; the last 8 columns of 64". The tiles must be in
/// the order of their stores, and at least one must have a wrong element.
std::string pattern_of(const std::vector<StoredTile>& tiles);

}  // namespace ptosim::driver

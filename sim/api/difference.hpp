// The comparison of the buffers that two runs of a launch leave behind.
#pragma once

#include <map>
#include <vector>

#include "sim/api/buffer.hpp"

namespace ptosim::sim {

/// How one buffer differs between two runs: the number of differing elements, and the index of the first.
struct Difference {
  int buffer = 0;
  int64_t elements = 0;
  int64_t first_element = 0;
};

/// Ranges of GM that hold no result, such as FIFO slots. It maps a buffer and a start offset to the end offset.
using GmRanges = std::map<std::pair<int, int64_t>, int64_t>;

bool lies_in(const GmRanges& ranges, int buffer, int64_t offset);

/// Returns a Difference for each written buffer whose contents differ outside the `ignored` ranges.
std::vector<Difference> compare_outputs(std::vector<Buffer>& a, std::vector<Buffer>& b, const GmRanges& ignored);

}  // namespace ptosim::sim

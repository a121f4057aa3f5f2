#pragma once

#include <map>
#include <vector>

#include "sim/api/buffer.hpp"

namespace ptosim::sim {

/// Of one buffer, between two runs.
struct Difference {
  int buffer = 0;
  int64_t elements = 0;
  int64_t first_element = 0;
};

/// Ranges of GM that hold no result: where each ends, by its buffer and its start.
using Workspaces = std::map<std::pair<int, int64_t>, int64_t>;

bool lies_in(const Workspaces& ranges, int buffer, int64_t offset);

std::vector<Difference> compare_outputs(std::vector<Buffer>& a, std::vector<Buffer>& b, const Workspaces& ignored);

}  // namespace ptosim::sim

// Joins saved JSON results, for `ptosim merge`.
#pragma once

#include <string>
#include <vector>

#include "traces/report.hpp"

namespace ptosim::driver {

/// The JSON of one saved result, and the path that it came from.
struct ResultText {
  std::string path;
  std::string text;
};

/// One kernel's entry in the merged result.
struct MergedKernel {
  traces::Status status = traces::Status::Error;
  std::string json;
};

/// Returns the kernels of all the results. Those of a sharded corpus come in the corpus's own order, at the position of
/// its first shard. Throws a located sim::Error for a bad result, or if a shard is missing.
std::vector<MergedKernel> merge_results(const std::vector<ResultText>& results);

}  // namespace ptosim::driver

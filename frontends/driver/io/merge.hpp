// Joins saved results.
#pragma once

#include <string>
#include <vector>

#include "traces/report.hpp"

namespace ptosim::driver {

struct ResultText {
  std::string path;
  std::string text;
};

struct MergedKernel {
  traces::Status status = traces::Status::Error;
  std::string json;
};

/// The shards of a corpus give its kernels in its own order, at the place of the first of them.
/// Throws a located sim::Error for a bad result, or if a shard is missing.
std::vector<MergedKernel> merge_results(const std::vector<ResultText>& results);

}  // namespace ptosim::driver

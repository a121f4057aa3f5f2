// Finds the kernels that a command's paths stand for, and divides them into shards.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "frontends/driver/io/request.hpp"
#include "traces/report.hpp"

namespace ptosim::cli {

/// One piece of work in a batch: a kernel's source or a case.
struct BatchItem {
  std::string path;
  std::filesystem::path out_folder;  // The item's folder inside --out, if the batch has several kernels.
  std::string problem;               // If not empty, why the directory at `path` gave no kernel.
  /// Set for a source whose cases name only some of its kernels. It is the request for the other kernels.
  std::shared_ptr<const driver::Request> beside_cases;
};

/// Returns the items under the paths, in the order of the paths and sorted under each path.
std::vector<BatchItem> find_items(const std::vector<std::string>& paths, const driver::Request& request);
/// Returns the items of one shard. It also gives `shard` a digest of the corpus and of the main options, so that a
/// merge cannot mistake it for a shard of another run.
std::vector<BatchItem> items_of_shard(const std::vector<BatchItem>& corpus, const driver::Request& request,
                                      traces::Shard& shard);

}  // namespace ptosim::cli

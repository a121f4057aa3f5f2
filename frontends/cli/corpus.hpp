// The kernels that a command's paths stand for.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "frontends/driver/io/request.hpp"

namespace ptosim::cli {

struct Item {
  std::string path;
  std::filesystem::path out_folder;  // Inside --out, if the corpus has several kernels.
  std::string problem;               // Why a directory gave no kernel.
  /// For a source of which cases name only some kernels.
  std::shared_ptr<const driver::Request> beside_cases;
};

/// In the order of the paths, and sorted under each.
std::vector<Item> find_items(const std::vector<std::string>& paths, const driver::Request& request);
/// The items of one shard. It gets a digest of the corpus and the main options, so that it passes for no other.
std::vector<Item> deal(const std::vector<Item>& corpus, const driver::Request& request, traces::Shard& shard);

}  // namespace ptosim::cli

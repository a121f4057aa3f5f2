// The kernels that a command's paths stand for.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "traces/report.hpp"

namespace ptosim::cli {

struct Item {
  std::string path;
  std::filesystem::path out_folder;  // Inside --out, if the corpus has several kernels.
  std::string problem;               // Why a directory gave no kernel.
};

/// In the order of the paths, and sorted under each.
std::vector<Item> find_items(const std::vector<std::string>& paths);
/// The items of one shard. It learns which corpus it is part of.
std::vector<Item> deal(const std::vector<Item>& corpus, traces::Shard& shard);

}  // namespace ptosim::cli

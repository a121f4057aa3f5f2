#include "frontends/cli/corpus.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "frontends/cpp/source/cache.hpp"
#include "frontends/driver/find_kernels.hpp"

namespace ptosim::cli {
namespace {

namespace fs = std::filesystem;

/// Returns the kernel's folder inside --out. It is named after the kernel's place under `root`, and a case.json is
/// named after its folder.
fs::path out_folder_of(const fs::path& kernel, const fs::path& root) {
  const fs::path place = kernel == root ? kernel.filename() : kernel.lexically_relative(root);
  if (place.filename() != "case.json") return fs::path(place).replace_extension();
  return place.has_parent_path() ? place.parent_path()
                                 : fs::weakly_canonical(fs::absolute(kernel).parent_path()).filename();
}

}  // namespace

std::vector<BatchItem> find_items(const std::vector<std::string>& paths, const driver::Request& request) {
  const bool is_nvvm = request.check.threads.has_value();
  const bool takes_each_kernel = request.command == driver::Command::Check && request.kernel.entries.empty();
  const std::string nothing = is_nvvm ? "no case and no .mlir file" : "no case, no .pto file and no C++ kernel";
  std::vector<BatchItem> items;
  std::set<fs::path> folders;
  std::map<fs::path, int> namesakes;
  for (const std::string& path : paths) {
    try {
      const std::vector<std::string> kernels =
          path == driver::kStandardInput ? std::vector{path} : driver::find_kernels(path, is_nvvm);
      if (kernels.empty()) items.push_back({.path = path, .problem = "the directory holds " + nothing});
      for (const std::string& kernel : kernels) {
        const fs::path plain = kernel == driver::kStandardInput ? "stdin" : out_folder_of(kernel, path);
        fs::path folder = plain;
        while (!folders.insert(folder).second) folder = fmt::format("{}-{}", plain.string(), ++namesakes[plain] + 1);
        items.push_back({kernel, folder});
      }
      if (!takes_each_kernel || kernels == std::vector{path}) continue;
      for (const driver::Request& rest : driver::kernels_without_case(path, kernels))
        items.push_back({rest.path, out_folder_of(rest.path, path), "", std::make_shared<driver::Request>(rest)});
    } catch (const fs::filesystem_error& error) {
      items.push_back({.path = path, .problem = "cannot search the directory: " + error.code().message()});
    }
  }
  return items;
}

std::vector<BatchItem> items_of_shard(const std::vector<BatchItem>& corpus, const driver::Request& request,
                                      traces::Shard& shard) {
  std::vector<BatchItem> items;
  // The digest leaves out the place of the checkout, which may differ between the machines of a CI matrix.
  const std::string settings = fmt::format("{} {} {} {} {}", isa::name_of(request.command),
                                           request.kernel.arch ? name_of(*request.kernel.arch) : "",
                                           fs::path(request.launch.chip.value_or("")).filename().string(),
                                           request.launch.strict, request.launch.warnings_fail);
  std::vector<std::string_view> names{settings};
  const std::string threads = fmt::format("{} threads", request.check.threads.value_or(0));
  if (request.check.threads) names.emplace_back(threads);
  for (int64_t i = 0; i < std::ssize(corpus); ++i) {
    names.emplace_back(corpus[i].out_folder.native());
    if (shard.index_for(i) == shard.index) items.push_back(corpus[i]);
  }
  shard.kernels = std::ssize(corpus);
  shard.corpus = cpp::digest_of(names);
  return items;
}

}  // namespace ptosim::cli

#include "frontends/driver/find_kernels.hpp"

#include <algorithm>

#include "frontends/driver/io/case_file.hpp"
#include "frontends/driver/io/cpp_files.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/ir/compile.hpp"
#include "frontends/ir/launches.hpp"

namespace ptosim::driver {
namespace {

namespace fs = std::filesystem;

/// Groups the valid cases among the paths by the kernel file that they name.
std::map<fs::path, std::vector<Case>> cases_by_kernel(const std::vector<std::string>& paths) {
  std::map<fs::path, std::vector<Case>> cases;
  for (const std::string& path : paths) {
    if (extension_of(path) != ".json") continue;
    try {
      Case launch = load_case(path);
      std::error_code error;
      cases[fs::weakly_canonical(fs::absolute(launch.kernel), error)].push_back(std::move(launch));
    } catch (const sim::Error&) {
      continue;  // The invalid case gets a result of its own, which says what is wrong.
    }
  }
  return cases;
}

bool has_other_kernel(const Case& launch, const std::set<std::string>& named) {
  const auto is_other = [&](const std::string& name) { return !named.contains(name); };
  if (is_cpp_source(launch.kernel)) return std::ranges::any_of(kernels_defined_in(launch.kernel, false), is_other);
  try {
    const auto program = ir::compile(read_text(launch.kernel, {launch.kernel}), launch.kernel, launch.arch);
    return std::ranges::any_of(launches_in(*program, {}), [&](const ir::Functions& functions) {
      return std::ranges::all_of(functions, is_other, &ir::Function::name);
    });
  } catch (const sim::Error&) {
    return true;  // The file does not compile as a whole, but one of its parts may.
  }
}

}  // namespace

std::vector<std::string> find_kernels(const std::string& path, bool wants_nvvm) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<std::string> kernels;
  std::vector<std::string> sources;
  std::vector<std::string> mlir;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (entry.is_directory(error)) continue;
    const fs::path& file = entry.path();
    if (extension_of(file) == ".json" && looks_like_case(file)) kernels.push_back(file);
    if (extension_of(file) == ".pto" || (is_cpp_source(file) && !kernels_defined_in(file, true).empty()))
      sources.push_back(file);
    if (extension_of(file) == ".mlir") mlir.push_back(file);
  }
  if (wants_nvvm || (sources.empty() && kernels.empty())) sources = std::move(mlir);
  const auto cases = cases_by_kernel(sources.empty() ? std::vector<std::string>() : kernels);
  std::ranges::copy_if(sources, std::back_inserter(kernels), [&](const std::string& source) {
    return !cases.contains(fs::weakly_canonical(fs::absolute(source), error));
  });
  std::ranges::sort(kernels);
  return kernels;
}

std::vector<Request> kernels_without_case(const std::string& folder, const std::vector<std::string>& found) {
  std::vector<Request> requests;
  for (const auto& [kernel, cases] : cases_by_kernel(found)) {
    const fs::path inside = kernel.lexically_relative(fs::weakly_canonical(fs::absolute(folder)));
    if (inside.empty() || *inside.begin() == ".." || !is_there(kernel)) continue;
    // A case with no entry stands for the file's only kernel.
    if (std::ranges::any_of(cases, [](const Case& launch) { return launch.entries.empty(); })) continue;
    std::set<std::string> named;
    for (const Case& launch : cases) {
      for (const std::string& entry : launch.entries) named.insert(entry.substr(0, entry.find('<')));
    }
    if (!has_other_kernel(cases.front(), named)) continue;
    requests.push_back({.path = folder / inside,
                        .kernel = {.arch = cases.front().arch,
                                   .skipped_entries = std::move(named),
                                   .compiler_flags = cases.front().compiler_flags},
                        .launch = {.chip = cases.front().chip}});
  }
  return requests;
}

}  // namespace ptosim::driver

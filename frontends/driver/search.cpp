// Finds the kernels under a directory.
#include <algorithm>

#include "frontends/driver/case_file.hpp"
#include "frontends/driver/cpp_program.hpp"
#include "frontends/driver/driver.hpp"
#include "frontends/driver/files.hpp"

namespace ptosim::driver {

namespace fs = std::filesystem;

std::vector<std::string> find_kernels(const std::string& path, bool wants_nvvm) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<std::string> cases;
  std::vector<std::string> sources;
  std::vector<std::string> mlir;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (entry.is_directory(error)) continue;
    const fs::path& file = entry.path();
    if (extension_of(file) == ".json" && looks_like_case(file)) cases.push_back(file);
    if (extension_of(file) == ".pto" || (is_cpp_source(file) && defines_kernel(file))) sources.push_back(file);
    if (extension_of(file) == ".mlir") mlir.push_back(file);
  }
  if (wants_nvvm || sources.empty()) sources = std::move(mlir);
  std::vector<std::string> kernels = cases.empty() ? std::move(sources) : std::move(cases);
  std::ranges::sort(kernels);
  return kernels;
}

}  // namespace ptosim::driver

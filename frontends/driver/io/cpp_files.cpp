#include "frontends/driver/io/cpp_files.hpp"

#include "frontends/cpp/kernel_names.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/support/process.hpp"

namespace ptosim::driver {

bool is_cpp_source(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  return extension == ".cpp" || extension == ".cc" || extension == ".cxx" || extension == ".cce";
}

std::vector<std::string> kernels_defined_in(const std::filesystem::path& path, bool takes_templates) {
  std::error_code error;
  if (!is_regular_file(path, error) || file_size(path, error) > kMaxTextBytes) return {};
  return cpp::kernels_defined_in(contents_of(path), takes_templates);
}

}  // namespace ptosim::driver

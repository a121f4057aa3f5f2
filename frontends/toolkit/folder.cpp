#include "frontends/toolkit/folder.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>

#include "frontends/cpp/source/cache.hpp"
#include "frontends/cpp/source/toolchain.hpp"

namespace ptosim::toolkit {
namespace {

namespace fs = std::filesystem;

constexpr std::array kCompilerNames{"bisheng", "ccec"};
/// The libraries that projects link for the runtime. One library of ptosim's stands in for all of them.
constexpr std::array kLibraries{"ptosim_host", "ascendcl",   "acl_rt",   "runtime",  "ascendc_runtime", "c_sec",
                                "ascendalog",  "tiling_api", "platform", "register", "nnopbase"};

/// Makes a symbolic link, unless it is there. Parallel commands may make the same link at once.
void link(const fs::path& path, const fs::path& target) {
  std::error_code error;
  if (fs::read_symlink(path, error) == target) return;
  fs::create_directories(path.parent_path());
  fs::create_symlink(target, path, error);
  if (error && error != std::errc::file_exists) throw fs::filesystem_error("cannot make a link", path, error);
}

/// Returns the toolkit's folder. It holds only links into the installation, which as a wheel could hold none itself.
/// Its path stays the same, since builds remember it.
fs::path make_toolkit() {
  const fs::path installation = cpp::library_dir().parent_path();
  const fs::path files = installation / "share/ptosim/toolkit";
  if (installation.string().find(':') != std::string::npos || !fs::is_directory(files))
    throw std::invalid_argument(fmt::format("{} is missing, or has a ':' in its path", files.string()));
  fs::path toolkit = cpp::folder_in_cache("toolkit-" + cpp::digest_of({installation.string()}));
  if (toolkit.string().find(':') != std::string::npos)
    throw std::invalid_argument(
        fmt::format("{} cannot stand in PATH; set PTOSIM_CACHE to a folder with no ':'", toolkit.string()));
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(files)) {
    if (!file.is_directory() && file.path().extension() != ".pyc")
      link(toolkit / file.path().lexically_relative(files), file);
  }
  const fs::path runtime = cpp::library_dir() / "libptosim_host.so";
  for (const char* name : kCompilerNames) link(toolkit / "bin" / name, fs::canonical("/proc/self/exe"));
  for (const char* name : kLibraries) link(toolkit / "lib64" / fmt::format("lib{}.so", name), runtime);
  link(toolkit / "python/torch_npu/lib/libtorch_npu.so", runtime);
  // A wheel leaves out every folder whose name ends in .dist-info.
  link(toolkit / "python/ptosim_toolkit-1.dist-info", files / "dist_info");
  link(toolkit / "include", cpp::include_dir());
  link(toolkit / "python/torch_npu/include/third_party/acl/inc", cpp::include_dir());
  link(toolkit / "bin/setenv.bash", files / "set_env.sh");
  utsname host{};
  uname(&host);
  for (const char* name : {"bin", "include", "lib64"})
    link(toolkit / fmt::format("{}-linux", host.machine) / name, fs::path("..") / name);
  for (const char* name : {"compiler/ccec_compiler/bin", "tools/ccec_compiler/bin"}) link(toolkit / name, "../../bin");
  return toolkit;
}

void prepend(const char* variable, const std::string& entry, char separator = ':') {
  const char* rest = std::getenv(variable);
  setenv(variable, (rest == nullptr || *rest == '\0' ? entry : entry + separator + rest).c_str(), 1);
}

}  // namespace

bool is_vendors_compiler(std::string_view name) { return std::ranges::count(kCompilerNames, name) > 0; }

void enter(const std::optional<fs::path>& pto_isa) {
  const fs::path toolkit = make_toolkit();
  for (const char* variable :
       {"ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_INSTALL_PATH", "ASCEND_CANN_PACKAGE_PATH"})
    setenv(variable, toolkit.c_str(), 1);
  setenv("PTO_LIB_PATH", (pto_isa ? pto_isa->parent_path() : toolkit).c_str(), pto_isa ? 1 : 0);
  setenv("ASC_DIR", (toolkit / "lib64/cmake/ASC").c_str(), 1);
  prepend("PATH", toolkit / "bin");
  prepend("LD_LIBRARY_PATH", toolkit / "lib64");
  prepend("PYTHONPATH", toolkit / "python");
  prepend("PYTEST_PLUGINS", "ptosim_pytest", ',');
}

}  // namespace ptosim::toolkit

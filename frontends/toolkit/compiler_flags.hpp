// Sorts the arguments of the vendor's compiler by the step of the build that needs each.
#pragma once

#include "frontends/cpp/host_build.hpp"
#include "frontends/driver/io/request.hpp"

namespace ptosim::toolkit {

/// A compiler's command line, sorted.
struct CommandLine {
  cpp::HostBuild build;
  std::vector<std::string> link;  // The linker's arguments in their order, with the sources among them.
  std::vector<std::string> sources;
  std::optional<std::string> output;
  std::optional<std::string> dependency_file;
  bool only_compiles = false;
  /// Set if the command is one for the host's compiler alone, such as --version or the compilation of a C file.
  std::optional<std::vector<std::string>> for_host_compiler;
};

/// `options` are those of `ptosim c++`, and `device` those of `ptosim exec` or PTOSIM_OPTIONS. Throws a
/// std::invalid_argument for a flag of the vendor's that ptosim does not know.
CommandLine sort_out(const driver::KernelOptions& options, const driver::KernelOptions& device,
                     const std::vector<std::string>& arguments);

}  // namespace ptosim::toolkit

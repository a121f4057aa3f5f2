// Builds a host program, with its kernels inside it.
#pragma once

#include "frontends/cpp/device_source.hpp"

namespace ptosim::cpp {

/// The settings for compiling one source of a host program.
struct HostBuild {
  BuildOptions options;
  /// The kinds of core for every kernel that declares none. Without it, they are guessed.
  std::optional<CoreKinds> kinds;
  std::vector<std::string> compile_flags;  // Compiler flags for the host's code alone.
};

/// Compiles a source, and returns the bytes of an object file that holds its host code and its built kernels.
std::string compile_for_host(const std::string& source, const HostBuild& build);
/// Returns the linker flags that a program with such object files needs.
std::vector<std::string> host_link_flags();

}  // namespace ptosim::cpp

// Builds a host program, with its kernels inside it.
#pragma once

#include "frontends/cpp/device_source.hpp"

namespace ptosim::cpp {

struct HostBuild {
  BuildOptions options;
  std::optional<CoreKinds> kinds;          // Of every kernel, if its source is not to decide.
  std::vector<std::string> compile_flags;  // For the host's code alone.
};

/// Gives the bytes of an object file.
std::string compile_for_host(const std::string& source, const HostBuild& build);
/// What a program that has such objects must be linked with.
std::vector<std::string> host_link_flags();

}  // namespace ptosim::cpp

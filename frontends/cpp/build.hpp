// The entry to the C++ front end: a source goes in, and its built kernels come out.
#pragma once

#include "frontends/cpp/source/toolchain.hpp"
#include "frontends/kernel/kernel.hpp"

namespace ptosim::cpp {

/// Builds and loads the chosen kernels of a source. If `choice` asks for no launch, the source is only compiled. Throws
/// a located sim::Error if it does not compile.
std::shared_ptr<const KernelFile> build(const std::string& path, const BuildOptions& options,
                                        const KernelChoice& choice = {});

}  // namespace ptosim::cpp

// The files of a golden folder: inputs, goldens, masks and the case that replays them.
#pragma once

#include "frontends/driver/golden/tolerance.hpp"
#include "frontends/driver/io/files.hpp"

namespace ptosim::driver {

/// A file that is yet to be written: its path, and the function that writes its contents.
struct FolderFile {
  std::filesystem::path path;
  Writer write;
};

/// Returns the files of a golden folder, with case.json last. `launch` is the case without its arguments and
/// expectations. The writers refer to `arguments` and `goldens`, which must outlive them.
std::vector<FolderFile> plan_folder(const Request& request, Case launch, Arguments& arguments,
                                    const std::vector<Golden>& goldens, sim::ArgumentMask inputs);

}  // namespace ptosim::driver

// The files of a golden folder: inputs, goldens, masks and the case that replays them.
#pragma once

#include "frontends/driver/golden/tolerance.hpp"
#include "frontends/driver/io/files.hpp"

namespace ptosim::driver {

struct FolderFile {
  std::filesystem::path path;
  Writer write;
};

/// `launch` is the case without its arguments and expectations. The writers refer to the arguments and the goldens.
/// case.json comes last.
std::vector<FolderFile> plan_folder(const Request& request, Case launch, Arguments& arguments,
                                    const std::vector<Golden>& goldens, sim::ArgumentMask inputs);

}  // namespace ptosim::driver

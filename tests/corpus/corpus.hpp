// Where the tests of this folder find the upstream kernels and cases.
#pragma once

#include <filesystem>

namespace ptosim::testing {

inline const std::filesystem::path kCorpus = PTOSIM_CORPUS_DIR;

}  // namespace ptosim::testing

// Where the tests of this folder find the upstream kernels and cases.
#pragma once

#include <filesystem>

#include "sim/api/finding.hpp"

namespace ptosim::testing {

inline const std::filesystem::path kCorpus = PTOSIM_CORPUS_DIR;

/// In this model kernel, a tci leaves the mask in counter mode for a tcvt. Its C++ does so on the library too.
inline bool is_known_mode_leak(const std::string& path, const sim::Finding& finding) {
  return path.ends_with("DeepseekV4DecodeA3/rope_cs.pto") && finding.kind == sim::FindingKind::ModeLeak;
}

}  // namespace ptosim::testing

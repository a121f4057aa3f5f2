#include "isa/simd/paths.hpp"

#include <fmt/ranges.h>

#include <cstdlib>
#include <stdexcept>

namespace ptosim::isa::simd {
namespace {

Path choose() {
  const std::vector<Path> paths = host_paths();
  const char* asked = std::getenv("PTOSIM_SIMD");
  if (asked == nullptr || *asked == '\0') return paths.back();
  std::vector<std::string_view> names;
  for (const Path& path : paths) {
    if (path.name == asked) return path;
    names.push_back(path.name);
  }
  throw std::invalid_argument(
      fmt::format("PTOSIM_SIMD is {}, but this processor runs only {}", asked, fmt::join(names, ", ")));
}

}  // namespace

std::vector<Path> host_paths() {
  std::vector<Path> paths{{"baseline", &kBaselineLoops}};
#ifdef __x86_64__
  // Every processor with AVX2 and FMA has F16C, which not every compiler can ask about.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return paths;
  paths.push_back({"avx2", &kAvx2Loops});
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw"))
    paths.push_back({"avx512", &kAvx512Loops});
#endif
  return paths;
}

const Path& chosen_path() {
  static const Path path = choose();
  return path;
}

}  // namespace ptosim::isa::simd

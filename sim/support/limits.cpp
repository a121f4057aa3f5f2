#include "sim/support/limits.hpp"

#include <fmt/format.h>

namespace ptosim::sim {

std::string size_text(int64_t bytes) {
  for (const auto& [shift, unit] : {std::pair{30, "GiB"}, {20, "MiB"}, {10, "KiB"}}) {
    if (bytes > 0 && bytes % (int64_t{1} << shift) == 0) return fmt::format("{} {}", bytes >> shift, unit);
  }
  return fmt::format("{} bytes", bytes);
}

std::string how_to_raise(const Limits& limits, Limit limit) {
  const LimitInfo& info = info_of(limit);
  return fmt::format(fmt::runtime(limits.*limit < info.ceiling ? "{} raises that limit" : "{} goes no higher"),
                     info.option);
}

}  // namespace ptosim::sim

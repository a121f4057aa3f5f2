#include "sim/support/text.hpp"

#include <fmt/format.h>

namespace ptosim::sim {

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace ptosim::sim

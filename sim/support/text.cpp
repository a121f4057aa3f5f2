#include "sim/support/text.hpp"

#include <fmt/ranges.h>

namespace ptosim::sim {

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string threads_text(const std::vector<int>& threads) {
  constexpr std::size_t kMaxRanges = 4;
  std::vector<std::string> ranges;
  auto first = threads.begin();
  while (first != threads.end() && ranges.size() < kMaxRanges) {
    auto last = first;
    while (last + 1 != threads.end() && last[1] == *last + 1) ++last;
    ranges.push_back(last == first ? fmt::to_string(*first) : fmt::format("{}-{}", *first, *last));
    first = last + 1;
  }
  return fmt::format("thread{} {}{}", threads.size() == 1 ? "" : "s", fmt::join(ranges, ", "),
                     first == threads.end() ? "" : fmt::format(" and {} more", threads.end() - first));
}

}  // namespace ptosim::sim

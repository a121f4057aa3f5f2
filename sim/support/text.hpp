// Small helpers for the text of sources and messages.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ptosim::sim {

constexpr std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

/// A count with its noun, such as "1 block" or "2 blocks".
std::string counted(int64_t count, std::string_view noun);

/// Formats sorted thread ids, as in "thread 3" or "threads 0-31, 64".
std::string threads_text(const std::vector<int>& threads);

}  // namespace ptosim::sim

#include "frontends/cpp/source/edits.hpp"

#include <algorithm>

namespace ptosim::cpp {

void Edits::blank(Range range) {
  for (std::size_t i = range.begin; i < range.end; ++i) {
    std::string spaces(tokens_[i].text);
    std::ranges::replace_if(
        spaces, [](char c) { return c != '\n'; }, ' ');
    edits_[i] = {.text = spaces};
  }
}

std::string Edits::text() const {
  std::string result;
  std::size_t done = 0;
  for (const auto& [i, edit] : edits_) {
    const std::size_t offset = tokens_.offset_of(i);
    result.append(tokens_.text(), done, offset - done).append(edit.before);
    result.append(edit.text ? *edit.text : tokens_[i].text).append(edit.after);
    done = offset + tokens_[i].text.size();
  }
  return result.append(tokens_.text(), done);
}

}  // namespace ptosim::cpp

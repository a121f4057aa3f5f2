#include "frontends/driver/io/located_json.hpp"

#include <algorithm>
#include <sstream>

#include "frontends/driver/io/files.hpp"
#include "sim/support/text.hpp"

namespace ptosim::driver {
namespace {

using nlohmann::json;

constexpr int kMaxDepth = 32;

}  // namespace

LocatedJson::LocatedJson(std::string text, std::string path) : text_(std::move(text)), path_(std::move(path)) {
  line_starts_.front() = text_.size() - sim::without_byte_order_mark(text_).size();
  for (std::size_t i = 0; i < text_.size(); ++i) {
    if (text_[i] == '\n') line_starts_.push_back(i + 1);
  }
  if (text_.find('\0') != std::string::npos) {
    throw bad_input(at_offset(0), "the file holds NUL bytes, so it is binary or UTF-16; expected JSON as UTF-8 text");
  }
  // nlohmann::json keeps no positions, but it calls back as it reads, and the stream knows how far it has read.
  std::istringstream stream(text_);
  const auto last_read = [&] {
    return static_cast<std::size_t>(stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in)) - 1;
  };
  struct Level {
    Pointer pointer;
    std::optional<std::size_t> next_index;  // Set if this level is an array.
  };
  std::vector<Level> levels;
  Pointer current;
  const auto track = [&](int depth, json::parse_event_t event, json& parsed) {
    using Event = json::parse_event_t;
    if (depth > kMaxDepth) throw bad_input(at_offset(last_read()), "the JSON nests more than {} deep", kMaxDepth);
    if (event == Event::key) {
      const auto& name = parsed.get_ref<const std::string&>();
      current = levels.back().pointer / name;
      const std::size_t start = last_read() - std::min(last_read(), name.size() + 1);
      if (!offsets_.emplace(current.to_string(), start).second) {
        throw bad_input(at_offset(start), "the key \"{}\" is given twice", name);
      }
    } else if (event == Event::object_end || event == Event::array_end) {
      levels.pop_back();
    } else {
      if (!levels.empty() && levels.back().next_index) current = levels.back().pointer / (*levels.back().next_index)++;
      if (event == Event::value) return true;
      offsets_.emplace(current.to_string(), last_read());
      levels.push_back({current, event == Event::array_start ? std::optional<std::size_t>(0) : std::nullopt});
    }
    return true;
  };
  try {
    root_ = json::parse(stream, track, true, true);
  } catch (const json::exception& error) {
    // The library's message starts with an id and a position of its own, which are cut off.
    const std::string_view message = error.what();
    const std::size_t cause = message.find(" - ");
    throw bad_input(at_offset(text_.empty() ? 0 : last_read()), "invalid JSON: {}",
                    message.substr(cause == std::string_view::npos ? message.find("] ") + 2 : cause + 3));
  }
}

sim::Location LocatedJson::at_offset(std::size_t offset) const {
  offset = std::max(offset, line_starts_.front());
  const auto line = std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin();
  return {path_, static_cast<int>(line), static_cast<int>(offset - line_starts_[line - 1]) + 1};
}

sim::Location LocatedJson::locate(Pointer pointer) const {
  for (;; pointer = pointer.parent_pointer()) {
    if (const auto found = offsets_.find(pointer.to_string()); found != offsets_.end()) return at_offset(found->second);
    if (pointer.empty()) return at_offset(0);
  }
}

}  // namespace ptosim::driver

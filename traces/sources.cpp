#include "traces/sources.hpp"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "sim/support/text.hpp"

namespace ptosim::traces {

void Sources::add(const std::string& file, std::string_view text) {
  text = sim::without_byte_order_mark(text);
  if (files_.use_count() > 1) files_ = std::make_shared<Files>(*files_);
  std::vector<std::string>& lines = (*files_)[file] = {};
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
}

std::string_view Sources::whole_line_at(const sim::Location& location) const {
  const auto file = files_->find(location.file);
  if (file == files_->end() || location.line < 1 || location.line > std::ssize(file->second)) return "";
  return file->second[location.line - 1];
}

std::string Sources::line_at(const sim::Location& location) const {
  // A generated file may be one long line, and many ops would each quote it.
  constexpr std::size_t kMaxQuoted = 200;
  const std::string_view line = whole_line_at(location);
  return boost::trim_right_copy(
      std::string(line.substr(std::min(line.find_first_not_of(" \t"), line.size()), kMaxQuoted)));
}

int Sources::code_point_column(const sim::Location& location) const {
  const std::string_view before = whole_line_at(location).substr(0, std::max(location.column - 1, 0));
  const auto continues_character = [](char byte) { return (byte & 0xC0) == 0x80; };
  return location.column - static_cast<int>(std::ranges::count_if(before, continues_character));
}

}  // namespace ptosim::traces

#include "traces/sources.hpp"

#include <boost/algorithm/string/trim.hpp>

namespace ptosim::traces {

void Sources::add(const std::string& file, std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<std::string>& lines = files_[file] = {};
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
}

std::string Sources::line_at(const sim::Location& location) const {
  // A generated file may be one long line, and many ops would each quote it.
  constexpr std::size_t kMaxQuoted = 200;
  const auto file = files_.find(location.file);
  if (file == files_.end() || location.line < 1 || location.line > std::ssize(file->second)) return "";
  const std::string& line = file->second[location.line - 1];
  return boost::trim_right_copy(line.substr(std::min(line.find_first_not_of(" \t"), line.size()), kMaxQuoted));
}

}  // namespace ptosim::traces

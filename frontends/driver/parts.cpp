#include "frontends/driver/parts.hpp"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "frontends/driver/io/files.hpp"
#include "frontends/ir/compile.hpp"
#include "frontends/ir/launches.hpp"
#include "frontends/nvvm/program.hpp"
#include "sim/support/text.hpp"

namespace ptosim::driver {
namespace {

/// If the line starts a part, returns the part's title, which is empty for a plain `// -----`.
std::optional<std::string> title_in(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  if (!line.starts_with("//")) return std::nullopt;
  const std::string text = boost::trim_copy(std::string(line.substr(2)));
  if (text == "-----") return "";
  // MLIR puts a dump's title between dashes, or in its older releases between stars.
  const std::string title =
      boost::trim_copy_if(text, [](char c) { return std::string_view("-/* ").find(c) != std::string::npos; });
  return title.starts_with("IR Dump ") && title != text ? std::optional(title) : std::nullopt;
}

std::optional<isa::Arch> arch_in(std::string_view line) {
  const std::size_t open = line.find('"', line.find("pto.target_arch"));
  if (open == std::string_view::npos) return std::nullopt;
  return isa::parse_arch(line.substr(open + 1, line.find('"', open + 1) - open - 1));
}

std::vector<SourcePart> split(std::string_view text) {
  text = sim::without_byte_order_mark(text);
  std::vector<SourcePart> parts;
  traces::Part open;
  std::size_t begin = 0;
  bool has_function = false;
  std::optional<isa::Arch> arch;
  const auto close = [&](std::size_t end) {
    open.number = static_cast<int>(parts.size()) + 1;
    if (std::exchange(has_function, false))
      parts.push_back({open, text.substr(begin, end - begin), open.name.empty() ? std::nullopt : arch});
    begin = end;
  };
  int number = 1;
  for (std::size_t at = 0; at < text.size(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
    const std::string_view line = text.substr(at, end - at);
    if (const std::optional<std::string> title = title_in(line)) {
      close(at);
      open = {.line = number, .name = *title};
    }
    has_function = has_function || line.substr(0, line.find("//")).find(".func") != std::string::npos;
    if (const std::optional<isa::Arch> named = arch_in(line)) arch = named;
    at = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
  }
  close(text.size());
  return parts;
}

}  // namespace

std::vector<SourcePart> parts_of(const Source& source, bool is_nvvm, std::optional<isa::Arch> arch,
                                 const sim::Limits& limits) {
  if (source.is_cpp ||
      (source.text.find("-----") == std::string::npos && source.text.find("IR Dump") == std::string::npos))
    return {};
  std::vector<SourcePart> parts = split(source.text);
  if (std::ranges::any_of(parts, [](const SourcePart& each) { return !each.part.name.empty(); })) return parts;
  if (parts.size() < 2) return {};
  // People also draw such a line between functions that share aliases, call each other or form a mixed kernel. So a
  // valid file is split only if its parts hold as many launches as the whole.
  const auto launches = [&](std::string_view text) -> std::optional<std::size_t> {
    try {
      if (is_nvvm) return choose_functions(nvvm::compile(text, "", limits)->code, {}).size();
      return launches_in(*ir::compile(text, "", arch, isa::Arch::A3, limits), {}).size();
    } catch (const sim::Error&) {
      return std::nullopt;
    }
  };
  const std::optional<std::size_t> together = launches(source.text);
  if (!together) return parts;
  std::size_t apart = 0;
  for (const SourcePart& part : parts) {
    const std::optional<std::size_t> own = launches(part.text);
    if (!own) return {};
    apart += *own;
  }
  return apart == *together ? parts : std::vector<SourcePart>();
}

std::vector<SourcePart> choose_parts(std::vector<SourcePart> parts, std::optional<int> number,
                                     const std::vector<std::string>& entries, const std::string& path) {
  const int64_t count = std::max<int64_t>(std::ssize(parts), 1);
  if (number && (*number < 1 || *number > count))
    throw bad_input({path}, "there is no part {}; the file has {}", *number, sim::counted(count, "part"));
  if (parts.empty()) return parts;
  if (number) return {parts[*number - 1]};
  const SourcePart first = parts.front();
  for (const std::string& entry : entries) {
    std::erase_if(parts, [&](const SourcePart& part) {
      const auto has = [&](const std::string& spelling) { return part.text.find(spelling) != std::string::npos; };
      return !has("@" + entry + "(") && !has("@" + entry + " ") && !has('"' + entry + '"');
    });
  }
  // If no part has the entries, the first is returned, and compiling it reports the missing function.
  return parts.empty() ? std::vector{first} : parts;
}

}  // namespace ptosim::driver

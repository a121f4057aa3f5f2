#include "frontends/cpp/source/arch_macro.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "frontends/support/process.hpp"
#include "sim/api/finding.hpp"

namespace ptosim::cpp {
namespace {

constexpr int kCurrent = 3510;
constexpr int kOlder = 3101;

/// Returns the text of the user's own files, as it is before preprocessing.
std::string users_text(const Passes& passes, std::string_view text_in_no_file) {
  std::set<std::string> files;
  for (const std::unique_ptr<Tokens>& pass : passes) {
    for (std::size_t i = 0; i < pass->files().size(); ++i) {
      std::error_code error;
      if (pass->is_users(i) && std::filesystem::is_regular_file(pass->files()[i], error))
        files.insert(pass->files()[i]);
    }
  }
  std::string text(text_in_no_file);
  for (const std::string& file : files) text.append("\n").append(contents_of(file));
  return text;
}

/// Returns whether the number appears in the text's code or directives. Comments do not count.
bool names(std::string text, int number) {
  const std::string digits = std::to_string(number);
  if (text.find(digits) == std::string::npos) return false;
  // Tokens drops comments, and would drop directives too.
  std::erase(text, '#');
  const Tokens tokens(std::move(text));
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].text.substr(0, tokens[i].text.find_first_of("uUlL")) == digits) return true;
  }
  return false;
}

using Lines = std::map<std::pair<std::string, int>, std::string>;

Lines lines_of(const Tokens& tokens) {
  Lines lines;
  for (std::size_t i = 0; i < tokens.size(); ++i)
    lines[{tokens.files()[tokens[i].file], tokens[i].line}].append(tokens[i].text).append(" ");
  return lines;
}

/// Returns the place of the first line of `older` that `current` lacks or, with `or_changes`, has in another form.
std::optional<std::string> first_lost_line(const Passes& older, const Passes& current, bool or_changes) {
  for (std::size_t pass = 0; pass < older.size(); ++pass) {
    const Lines kept = lines_of(*current[pass]);
    for (const auto& [place, text] : lines_of(*older[pass])) {
      const auto same = kept.find(place);
      if (same == kept.end() || (or_changes && same->second != text))
        return fmt::format("{}:{}", place.first, place.second);
    }
  }
  return std::nullopt;
}

}  // namespace

Preprocessed preprocess_for_a5(const std::function<Passes(int)>& preprocess, std::string_view text_in_no_file) {
  const auto take_older = [](Passes older, std::string_view what) -> Preprocessed {
    return {std::move(older),
            fmt::format("{} needs __NPU_ARCH__ to be {}, so the source was built with that; the vendor's current "
                        "compiler gives A5 {}",
                        what, kOlder, kCurrent)};
  };
  const auto try_older = [&]() -> std::optional<Passes> {
    try {
      return preprocess(kOlder);
    } catch (const sim::Error&) {
      return std::nullopt;
    }
  };
  Passes current;
  try {
    current = preprocess(kCurrent);
  } catch (const sim::Error& error) {
    // A source may answer a number that it does not know with #error.
    std::optional<Passes> older = try_older();
    if (!older || names(users_text(*older, text_in_no_file), kCurrent)) throw;
    const sim::Location& at = error.finding().locations.front();
    return take_older(std::move(*older), fmt::format("{}:{}", at.file, at.line));
  }
  const std::string text = users_text(current, text_in_no_file);
  std::optional<Passes> older = names(text, kOlder) ? try_older() : std::nullopt;
  const bool knows_current = older && names(text, kCurrent);
  const std::optional<std::string> line = older ? first_lost_line(*older, current, !knows_current) : std::nullopt;
  if (!older || !line) return {std::move(current)};
  if (!knows_current) return take_older(std::move(*older), *line);
  return {
      std::move(current),
      fmt::format("{} is left out, as __NPU_ARCH__ is {}; to build it as older compilers do, give -D__NPU_ARCH__={}",
                  *line, kCurrent, kOlder)};
}

}  // namespace ptosim::cpp

#include "frontends/ir/rewrite.hpp"

#include <map>

namespace ptosim::ir {
namespace {

constexpr std::string_view kBlanks = " \t";
constexpr std::string_view kLineEnds = "\r\n";

std::string_view newline_of(std::string_view text) {
  const std::size_t at = text.find_first_of(kLineEnds);
  if (at == std::string_view::npos) return "\n";
  return text.substr(at, text.substr(at).starts_with(kLineEnds) ? 2 : 1);
}

/// Returns the indentation of an op, or nothing if it is not the first on its line.
std::optional<std::string_view> indent_of(std::string_view text, Span op) {
  const std::size_t start = text.find_last_not_of(kBlanks, op.begin - 1) + 1;
  return kLineEnds.find(text[start - 1]) != std::string_view::npos ? std::optional(text.substr(start, op.begin - start))
                                                                   : std::nullopt;
}

/// Returns where an op's line ends, or nothing if more than a comment follows the op there.
std::optional<std::size_t> line_end_of(std::string_view text, Span op) {
  const std::string_view rest = text.substr(text.find_first_not_of(kBlanks, op.end));
  if (!rest.starts_with("//") && kLineEnds.find(rest.front()) == std::string_view::npos) return std::nullopt;
  return text.find_first_of(kLineEnds, op.end);
}

}  // namespace

std::string with_insertions(std::string_view text, const Program& program, std::span<const sim::Insertion> insertions) {
  const std::string_view newline = newline_of(text);
  // The new text, by offset. At the same offset, text that follows one op goes before text that precedes the next.
  std::map<std::pair<std::size_t, bool>, std::string> additions;
  for (const sim::Insertion& insertion : insertions) {
    const Span op = program.ops[insertion.site->number].span;
    const std::optional<std::string_view> indent = indent_of(text, op);
    const std::optional<std::size_t> line_end = indent && insertion.after ? line_end_of(text, op) : std::nullopt;
    const std::string gap = indent && (line_end || !insertion.after) ? fmt::format("{}{}", newline, *indent) : " ";
    if (insertion.after) {
      additions[{line_end.value_or(op.end), false}] += gap + insertion.to_string();
    } else {
      additions[{op.begin, true}] += insertion.to_string() + gap;
    }
  }
  std::string result;
  std::size_t copied = 0;
  for (const auto& [place, addition] : additions) {
    result.append(text.substr(copied, place.first - copied)).append(addition);
    copied = place.first;
  }
  return result.append(text.substr(copied));
}

}  // namespace ptosim::ir

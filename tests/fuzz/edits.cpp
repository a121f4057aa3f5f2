#include "tests/fuzz/edits.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <vector>

namespace ptosim::fuzz {
namespace {

using Views = std::vector<std::string_view>;

// clang-format off
const Views kNumbers{"0", "1", "2", "3", "4", "7", "8", "15", "16", "17", "31", "32", "33", "64", "128", "255", "256",
                     "4095", "4096", "65535", "65536", "16777216", "2147483647", "2147483648", "4294967295",
                     "4294967296", "68719476736", "4611686018427387904", "9223372036854775807", "-1", "-32",
                     "-2147483648", "-9223372036854775808"};
const std::vector<Views> kSynonyms{
    {"f32", "f16", "bf16", "i4", "i8", "i16", "i32", "i64", "ui8", "ui16", "ui32", "f64", "i1", "f8E4M3FN"},
    {"vec", "mat", "left", "right", "acc", "bias", "scaling", "gm"},
    {"row_major", "col_major", "none_box"},
    {"PIPE_S", "PIPE_V", "PIPE_M", "PIPE_MTE1", "PIPE_MTE2", "PIPE_MTE3", "PIPE_FIX", "PIPE_ALL"}};
// clang-format on

template <typename Range>
auto any_of(const Range& range, std::minstd_rand& random) {
  return range[random() % range.size()];
}

Views runs_of(std::string_view text, bool (*belongs)(unsigned char)) {
  Views runs;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = ++end) {
    while (end < text.size() && belongs(text[end])) ++end;
    if (end > begin) runs.push_back(text.substr(begin, end - begin));
  }
  return runs;
}

Views words_of(std::string_view text) {
  return runs_of(text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '%'; });
}

std::string with(std::string_view text, std::string_view part, std::string_view other) {
  return std::string(text).replace(part.data() - text.data(), part.size(), other);
}

/// A type stands at each use of a value, so it stays valid only if all its copies change together.
std::string with_type_changed(const std::string& text, std::string_view part, std::string_view other) {
  const std::size_t at = part.data() - text.data();
  const std::size_t begin = text.rfind('<', at);
  const std::size_t end = text.find_first_of(">\n", at);
  if (begin == std::string::npos || end == std::string::npos || text.find_first_of(">\n", begin) < at)
    return with(text, part, other);
  const std::string_view type = std::string_view(text).substr(begin, end + 1 - begin);
  return boost::replace_all_copy(text, type, with(type, part, other));
}

std::string with_number_changed(const std::string& text, std::minstd_rand& random) {
  Views numbers = runs_of(text, [](unsigned char c) { return std::isdigit(c) != 0; });
  std::erase_if(numbers, [&](std::string_view number) {
    const char before = number.data() == text.data() ? ' ' : number.data()[-1];
    return before != 'x' && (std::isalpha(static_cast<unsigned char>(before)) != 0 || before == '%' || before == '_');
  });
  if (numbers.empty()) return text;
  const std::string_view number = any_of(numbers, random);
  return with_type_changed(text, number, any_of(kNumbers, random));
}

std::string with_synonym(const std::string& text, std::minstd_rand& random) {
  const Views synonyms = any_of(kSynonyms, random);
  const std::string_view old = any_of(synonyms, random);
  const std::string_view other = any_of(synonyms, random);
  const std::size_t at = text.find(old, random() % text.size());
  if (at == std::string::npos || random() % 2 == 0) return boost::replace_all_copy(text, old, other);
  return with_type_changed(text, std::string_view(text).substr(at, old.size()), other);
}

/// Gives a tile another valid shape, or makes it a subview, which its valid shape alone places.
std::string with_tile_changed(const std::string& text, std::minstd_rand& random) {
  const std::size_t op = text.find("pto.alloc_tile", random() % text.size());
  const std::size_t colon = text.find(" : ", op);
  const std::size_t end = text.find(">\n", colon);
  if (end == std::string::npos) return text;
  if (random() % 2 == 0) return std::string(text).insert(colon, R"( {pto.view_semantics = "subview"})");
  const std::string type = text.substr(colon + 3, end - colon - 3);
  const Views sides{"0", "0", "1", "3", "8", "16"};
  const std::string valid =
      std::string(", valid=").append(any_of(sides, random)).append("x").append(any_of(sides, random));
  const std::size_t old = std::min(type.find(", valid="), type.size());
  const std::string rest = type.substr(std::min(type.find(',', old + 1), type.size()));
  return boost::replace_all_copy(text, type + ">", type.substr(0, old).append(valid).append(rest).append(">"));
}

std::string with_word_repeated(const std::string& text, std::minstd_rand& random) {
  Views words = words_of(text);
  if (words.empty()) return text;
  const std::string_view word = any_of(words, random);
  std::erase_if(words, [&](std::string_view other) { return other.front() != word.front(); });
  return with(text, word, any_of(words, random));
}

std::string with_line_changed(const std::string& text, std::minstd_rand& random) {
  const Views lines = runs_of(text, [](unsigned char c) { return c != '\n'; });
  if (lines.empty()) return text;
  const std::string_view line = any_of(lines, random);
  if (random() % 2 == 0) return with(text, line, "");
  return with(text, line, std::string(any_of(lines, random)).append("\n").append(line));
}

std::string with_mode_changed(const std::string& text, std::minstd_rand& random) {
  const std::size_t body = text.starts_with("// ") ? text.find('\n') + 1 : 0;
  // The lowest bit is the architecture, and a kernel seldom suits the other.
  const uint64_t arch = body > 0 ? std::strtoull(&text[3], nullptr, 10) % 2 : 0;
  return "// " + std::to_string(random() % 2048 * 2 + arch) + "\n" + text.substr(body);
}

}  // namespace

std::string edited(std::string text, std::minstd_rand& random) {
  constexpr std::array kEdits{with_number_changed, with_number_changed, with_number_changed,
                              with_number_changed, with_synonym,        with_tile_changed,
                              with_word_repeated,  with_line_changed,   with_mode_changed};
  for (auto count = 1 + random() % 2; count > 0 && !text.empty(); --count) text = any_of(kEdits, random)(text, random);
  return text;
}

}  // namespace ptosim::fuzz

#include "frontends/support/literal.hpp"

#include <charconv>

namespace ptosim {

std::optional<int64_t> parse_integer(std::string_view text, int bits) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const bool hex = text.starts_with("0x");
  if (hex) text.remove_prefix(2);
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), magnitude, hex ? 16 : 10);
  const uint64_t sign_bit = uint64_t{1} << (bits - 1);
  const uint64_t limit = negative ? sign_bit : sign_bit + (sign_bit - 1);
  if (error != std::errc() || end != text.end() || magnitude > limit) return std::nullopt;
  return wrap(negative ? -magnitude : magnitude, bits);
}

std::optional<std::vector<int64_t>> parse_integer_list(std::string_view text) {
  constexpr std::string_view kSeparators = " \t\r\n,:[]";
  std::vector<int64_t> values;
  for (std::size_t at = 0; (at = text.find_first_not_of(kSeparators, at)) != std::string_view::npos;) {
    const std::string_view word = text.substr(at, text.find_first_of(kSeparators, at) - at);
    at += word.size();
    if (word == "i32" || word == "i64" || word == "index") continue;
    const std::optional<int64_t> value = parse_integer(word, 64);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

std::optional<double> parse_real(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

}  // namespace ptosim

// Parses the numbers that IR, case files and command lines contain.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace ptosim {

/// Sign-extends the low `bits` of a value.
constexpr int64_t wrap(uint64_t value, int bits) { return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits); }
/// Zero-extends the low `bits` of a value.
constexpr uint64_t unsigned_of(int64_t value, int bits) {
  return static_cast<uint64_t>(value) << (64 - bits) >> (64 - bits);
}

/// Parses a decimal or hexadecimal integer that fits in `bits`, as signed or as unsigned, and sign-extends it.
std::optional<int64_t> parse_integer(std::string_view text, int bits);
/// Parses the text inside the brackets of `[1, 2]`, `[1 : i64]`, `array<i64: 1, 2>` or `dense<[1, 2]>`.
std::optional<std::vector<int64_t>> parse_integer_list(std::string_view text);
std::optional<double> parse_real(std::string_view text);

}  // namespace ptosim

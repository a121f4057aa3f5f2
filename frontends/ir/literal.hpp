// Numbers as the IR, a case or a command line writes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ptosim::ir {

/// Sign-extends the low `bits` of a value.
constexpr int64_t wrap(uint64_t value, int bits) { return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits); }

/// A decimal or hexadecimal integer that fits in `bits`, as signed or as unsigned.
std::optional<int64_t> parse_integer(std::string_view text, int bits);
std::optional<double> parse_real(std::string_view text);

}  // namespace ptosim::ir

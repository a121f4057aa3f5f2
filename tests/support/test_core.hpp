// Runs single ops on bare memories. The position of an element and the meaning of its bits are worked out here, from
// the definitions of the layouts and formats, so that neither comes from the code under test.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>

#include "isa/operation.hpp"
#include "isa/ops/table.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::testing {

/// Returns the value of a float's bits, from the definition of a binary format.
inline double float_value(isa::DType dtype, uint64_t bits) {
  const int width = 8 * static_cast<int>(size_of(dtype));
  const int mantissa_bits = dtype == isa::DType::F16 ? 10 : dtype == isa::DType::BF16 ? 7 : 23;
  const int top = (1 << (width - 1 - mantissa_bits)) - 1;
  const int exponent = static_cast<int>(bits >> mantissa_bits) & top;
  const double fraction = std::ldexp(static_cast<double>(bits & ((1U << mantissa_bits) - 1)), -mantissa_bits);
  double value = std::ldexp(exponent == 0 ? fraction : 1 + fraction, std::max(exponent, 1) - top / 2);
  if (exponent == top) value = fraction == 0 ? INFINITY : NAN;
  return (bits >> (width - 1)) != 0 ? -value : value;
}

inline double value_of(isa::DType dtype, uint64_t bits) {
  if (is_float(dtype)) return float_value(dtype, bits);
  const int unused = 64 - 8 * static_cast<int>(size_of(dtype));
  const bool is_unsigned = name_of(dtype).starts_with('u');
  return is_unsigned ? static_cast<double>(bits) : static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
}

/// Returns the bits of the nearest float, ties to even, by a search among all floats. For an integer type, it returns
/// the low bits.
inline uint64_t bits_of(isa::DType dtype, double value) {
  const int width = 8 * static_cast<int>(size_of(dtype));
  if (!is_float(dtype)) return static_cast<uint64_t>(static_cast<int64_t>(value)) << (64 - width) >> (64 - width);
  const uint64_t infinity = dtype == isa::DType::F16 ? 0x7C00 : dtype == isa::DType::BF16 ? 0x7F80 : 0x7F800000;
  if (std::isnan(value)) return infinity | (infinity >> 1);
  uint64_t below = 0;
  for (uint64_t step = infinity; step > 0; step /= 2) {
    while (below + step < infinity && float_value(dtype, below + step) <= std::abs(value)) below += step;
  }
  const double low = float_value(dtype, below);
  const double gap = below + 1 < infinity ? float_value(dtype, below + 1) - low : low - float_value(dtype, below - 1);
  const double excess = std::abs(value) - low;
  if (excess > gap / 2 || (excess == gap / 2 && below % 2 == 1)) ++below;
  return below | (std::signbit(value) ? uint64_t{1} << (width - 1) : 0);
}

/// A memory in which a test places tiles, runs one op at a time on them, and checks the elements.
class TestCore {
 public:
  /// Gives the value of a tile's element at each position.
  using Generator = std::function<double(int64_t row, int64_t col)>;
  static constexpr unsigned char kUntouched = 0xA5;

  explicit TestCore(isa::Arch arch = isa::Arch::A3) : arch_(arch) {}

  /// Gives the tile the next free address, and a full valid shape unless it has one.
  isa::Tile place(isa::Tile tile) {
    if (tile.valid_rows == isa::kDynamic) tile.valid_rows = tile.rows;
    if (tile.valid_cols == isa::kDynamic) tile.valid_cols = tile.cols;
    tile.address = next_free_;
    next_free_ += tile.size_bytes();
    return tile;
  }

  isa::Tile place(const isa::Tile& shape, const Generator& generator) {
    const isa::Tile tile = place(shape);
    for (int64_t row = 0; row < tile.rows; ++row) {
      for (int64_t col = 0; col < tile.cols; ++col) set_bits(tile, row, col, bits_of(tile.dtype, generator(row, col)));
    }
    return tile;
  }

  void run(std::string_view name, std::initializer_list<isa::Operand> operands,
           const std::map<std::string_view, std::string_view>& attributes = {}) {
    isa::Instruction instruction = isa::Instruction::of(*isa::find_op(name), arch_, operands);
    for (const auto& [key, choice] : attributes) instruction.choose(key, choice);
    isa::verify(instruction);
    const isa::Operation operation = isa::resolve(instruction);
    std::vector<std::byte*> memories(operation.accesses.size(), memory_.data());
    isa::Call call;
    set_up(call, operation, memories);
    isa::compute(operation, call);
  }

  static int64_t offset_of(const isa::Tile& tile, int64_t row, int64_t col) {
    const bool by_rows = tile.order == isa::Order::RowMajor;
    if (tile.boxing == isa::Boxing::None) return by_rows ? row * tile.cols + col : col * tile.rows + row;
    const bool inner_by_rows = tile.boxing == isa::Boxing::RowMajor;
    const int64_t c0 = tile.fractal_bytes == 1024 ? 16 : 32 / size_of(tile.dtype);
    const int64_t height = inner_by_rows ? 16 : c0;
    const int64_t width = inner_by_rows ? c0 : 16;
    const int64_t fractal =
        by_rows ? row / height * (tile.cols / width) + col / width : col / width * (tile.rows / height) + row / height;
    return fractal * height * width +
           (inner_by_rows ? row % height * width + col % width : col % width * height + row % height);
  }

  uint64_t bits(const isa::Tile& tile, int64_t row, int64_t col) const {
    uint64_t result = 0;
    std::memcpy(&result, &memory_.at(tile.address + offset_of(tile, row, col) * size_of(tile.dtype)),
                size_of(tile.dtype));
    return result;
  }
  void set_bits(const isa::Tile& tile, int64_t row, int64_t col, uint64_t value) {
    std::memcpy(&memory_.at(tile.address + offset_of(tile, row, col) * size_of(tile.dtype)), &value,
                size_of(tile.dtype));
  }
  double value(const isa::Tile& tile, int64_t row, int64_t col) const {
    return value_of(tile.dtype, bits(tile, row, col));
  }

  /// Checks that the first rows x cols elements are the generator's, rounded, and that the rest of the tile is
  /// untouched.
  ::testing::AssertionResult holds(const isa::Tile& tile, int64_t rows, int64_t cols, const Generator& expected) const {
    uint64_t untouched = 0;
    std::memset(&untouched, kUntouched, size_of(tile.dtype));
    for (int64_t row = 0; row < tile.rows; ++row) {
      for (int64_t col = 0; col < tile.cols; ++col) {
        const uint64_t want = row < rows && col < cols ? bits_of(tile.dtype, expected(row, col)) : untouched;
        if (bits(tile, row, col) == want) continue;
        return ::testing::AssertionFailure() << name_of(tile.dtype) << " (" << row << ", " << col << ") is "
                                             << value(tile, row, col) << ", not " << value_of(tile.dtype, want);
      }
    }
    return ::testing::AssertionSuccess();
  }

 private:
  isa::Arch arch_;
  // One memory stands for all of them, GM included, since no two operands are given the same address.
  std::vector<std::byte> memory_ = std::vector<std::byte>(1 << 20, std::byte{kUntouched});
  int64_t next_free_ = 0;
};

/// Returns a generator whose values differ from place to place and from salt to salt, and are never zero.
inline TestCore::Generator pattern(isa::DType dtype, int salt) {
  return [dtype, salt](int64_t row, int64_t col) {
    const auto whole = static_cast<double>((row * 37 + col * 11 + salt * 53) % 101 + 1);
    const double value = is_float(dtype) ? whole / 23 : whole;
    return isa::info_of(dtype).is_signed && (row + col * salt) % 3 == 0 ? -value : value;
  };
}

}  // namespace ptosim::testing

// Each path that this processor runs, against one element at a time. So they also all give the same bytes.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "isa/simd/paths.hpp"
#include "tests/support/test_core.hpp"

namespace ptosim::testing {
namespace {

namespace simd = isa::simd;
using isa::DType;
using isa::Rounding;
using isa::Scalar;
using Floats = std::vector<float>;

template <typename Element>
simd::Source source(const std::vector<Element>& values, int64_t cols = 0, bool is_uniform = false) {
  return {reinterpret_cast<const std::byte*>(values.data()), cols * int64_t{sizeof(Element)}, is_uniform};
}

template <typename Element>
simd::Target target(std::vector<Element>& values, int64_t rows = 1) {
  const int64_t cols = std::ssize(values) / rows;
  return {reinterpret_cast<std::byte*>(values.data()), cols * int64_t{sizeof(Element)}, rows, cols};
}

uint32_t word_of(float value) { return std::isnan(value) ? 0x7FC0'0000 : std::bit_cast<uint32_t>(value); }

/// A result far outside the floats rounds to odd as the greatest or least of them, which narrows to infinity or zero.
double exponential(double x) { return std::exp(std::clamp(x, -700.0, 700.0)); }

/// Every sign and exponent, with mantissas on and beside each place where a narrower type can have a tie.
Floats awkward_floats() {
  Floats values;
  for (uint32_t high = 0; high < 512; ++high) {
    for (uint32_t bit = 12; bit <= 23; ++bit) {
      for (const uint32_t low : {1U << bit, 3U << bit, ~0U << bit}) {
        for (const uint32_t step : {~0U, 0U, 1U})
          values.push_back(std::bit_cast<float>(high << 23 | ((low + step) & 0x7F'FFFF)));
      }
    }
  }
  values.push_back(1);  // So that no vector divides their number.
  return values;
}

/// One in ten is special.
Floats random_floats(int64_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  constexpr std::array kSpecial{0.0F, -0.0F, INFINITY, -INFINITY, NAN, -NAN, 1e-42F, 3e38F};
  Floats values(count);
  for (float& value : values)
    value = random() % 10 == 0 ? kSpecial[random() % kSpecial.size()]
                               : static_cast<float>(static_cast<int32_t>(random())) * 0x1p-25F;
  return values;
}

float combined(simd::Binary binary, float a, float b) {
  if (std::isnan(a) || std::isnan(b)) return NAN;
  return std::array{a + b, a - b, a * b, a / b, a > b ? a : b, a < b ? a : b}[isa::index_of(binary)];
}

class Simd : public ::testing::TestWithParam<simd::Path> {
 protected:
  const simd::Loops& loops() const { return *GetParam().loops; }
};

TEST_P(Simd, WidensEveryValue) {
  std::vector<uint16_t> codes(1 << 16);
  std::iota(codes.begin(), codes.end(), 0);
  std::vector<uint32_t> results(codes.size());
  for (const DType from : {DType::F16, DType::BF16}) {
    loops().widen(from, target(results), source(codes));
    for (const uint16_t code : codes)
      ASSERT_EQ(results[code], word_of(static_cast<float>(float_value(from, code)))) << code;
  }
}

TEST_P(Simd, NarrowsInEveryRounding) {
  const Floats values = awkward_floats();
  std::vector<uint16_t> results(values.size());
  for (const DType to : {DType::F16, DType::BF16}) {
    for (int mode = 0; mode < 12; ++mode) {
      const auto rounding = static_cast<Rounding>(mode / 2);
      const bool saturates = mode % 2 != 0;
      loops().narrow(to, target(results), source(values), rounding, saturates);
      for (std::size_t i = 0; i < values.size(); ++i)
        ASSERT_EQ(results[i], (saturates ? Scalar::saturated : Scalar::from_real)(to, values[i], rounding).bits)
            << values[i] << " " << mode;
    }
  }
}

TEST_P(Simd, RoundsAFunctionOnce) {
  using Function = double (*)(double);
  const auto functions =
      std::to_array<Function>({[](double x) { return std::abs(x); }, exponential, [](double x) { return std::log(x); },
                               [](double x) { return std::sqrt(x); }, [](double x) { return 1 / x; },
                               [](double x) { return 1 / std::sqrt(x); }});
  Floats values = awkward_floats();
  std::ranges::copy(random_floats(200'000, 1), std::back_inserter(values));
  std::vector<uint32_t> nearest(values.size());
  std::vector<uint32_t> odd(values.size());
  for (std::size_t unary = 0; unary < functions.size(); ++unary) {
    loops().apply(static_cast<simd::Unary>(unary), target(nearest), source(values), false);
    loops().apply(static_cast<simd::Unary>(unary), target(odd), source(values), true);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double exact = functions[unary](values[i]);
      ASSERT_EQ(nearest[i], Scalar::from_real(DType::F32, exact).bits) << unary << " " << values[i];
      ASSERT_EQ(odd[i], Scalar::from_real(DType::F32, exact, Rounding::Odd).bits) << unary << " " << values[i];
    }
  }
}

TEST_P(Simd, DrawsAnyCountOfRandomFloats) {
  // The first numbers of SplitMix64 with the seed 1234567, as its reference program gives them.
  constexpr std::array<uint64_t, 5> kNumbers{6457827717110365317U, 3203168211198807973U, 9817491932198370423U,
                                             4593380528125082431U, 16408922859458223821U};
  constexpr uint64_t kStep = 0x9E3779B97F4A7C15;
  for (int64_t skipped = 0; skipped < 40; ++skipped) {
    Floats values(skipped + kNumbers.size() + 1, 7);
    loops().draw(target(values).data, std::ssize(values) - 1, 1234567 + (1 - skipped) * kStep);
    for (std::size_t i = 0; i < kNumbers.size(); ++i)
      ASSERT_EQ(values[skipped + i], std::ldexp(kNumbers[i] >> 40, -23) - 1) << skipped;
    ASSERT_EQ(values.back(), 7);
  }
}

TEST_P(Simd, CombinesRowsOfAnyLengthWithAnyRepeat) {
  constexpr int64_t kRows = 3;
  for (int64_t cols = 1; cols < 70; ++cols) {
    const Floats a = random_floats(kRows * cols, cols);
    const Floats b = random_floats(kRows * cols, 100 + cols);
    std::vector<uint32_t> results(a.size());
    for (int form = 0; form < 6 * 8; ++form) {
      const auto binary = static_cast<simd::Binary>(form / 8);
      const bool a_uniform = (form & 1) != 0;
      const bool b_uniform = (form & 2) != 0;
      const int64_t b_pitch = (form & 4) != 0 ? 0 : cols;
      loops().combine(binary, target(results, kRows), source(a, cols, a_uniform), source(b, b_pitch, b_uniform));
      for (int64_t i = 0; i < kRows * cols; ++i) {
        const float left = a[a_uniform ? i - i % cols : i];
        const float right = b[i / cols * b_pitch + (b_uniform ? 0 : i % cols)];
        ASSERT_EQ(results[i], word_of(combined(binary, left, right))) << cols << " " << form;
      }
    }
  }
}

TEST_P(Simd, FoldsRowsAsATree) {
  for (int64_t cols = 1; cols < 140; ++cols) {
    Floats values = random_floats(cols, cols);
    if (cols % 4 != 0)
      std::ranges::replace_if(
          values, [](float x) { return !(std::abs(x) < 100); }, 0.7F);
    for (const simd::Binary binary : {simd::Binary::Add, simd::Binary::Multiply, simd::Binary::Maximum}) {
      Floats tree = values;
      for (int64_t width = cols; width > 1; width = (width + 1) / 2) {
        for (int64_t i = 0; i < width / 2; ++i) tree[i] = combined(binary, tree[i], tree[i + (width + 1) / 2]);
      }
      std::vector<uint32_t> result(1);
      Floats spare(cols);
      loops().fold(binary, target(result), source(values), cols, target(spare).data);
      ASSERT_EQ(result[0], word_of(tree[0])) << cols;
    }
  }
}

template <typename Element, typename Draw>
void expect_products_in_ascending_k(const simd::Loops& loops, simd::Product product, Draw draw) {
  for (const auto [rows, cols, depth] : {std::array{1, 1, 1}, {9, 57, 33}, {15, 64, 16}}) {
    std::vector<Element> left(rows * depth);
    std::vector<Element> right(depth * cols);
    std::vector<Element> sums(rows * cols);
    for (auto* matrix : {&left, &right, &sums}) std::ranges::generate(*matrix, draw);
    std::vector<Element> expected = sums;
    for (int i = 0; i < rows * cols; ++i) {
      for (int k = 0; k < depth; ++k) expected[i] += left[i / cols * depth + k] * right[k * cols + i % cols];
    }
    loops.accumulate(product, target(sums, rows), source(left, depth), source(right, cols), depth);
    ASSERT_EQ(sums, expected);
  }
}

TEST_P(Simd, AddsProductsInAscendingK) {
  std::mt19937 random(5);
  const auto word = [&] { return static_cast<uint32_t>(random()); };
  expect_products_in_ascending_k<uint32_t>(loops(), simd::Product::Integer, word);
  expect_products_in_ascending_k<float>(loops(), simd::Product::Rounded,
                                        [&] { return static_cast<float>(static_cast<int32_t>(word())) * 0x1p-30F; });
  expect_products_in_ascending_k<float>(loops(), simd::Product::Exact,
                                        [&] { return static_cast<float>(float_value(DType::F16, word() & 0xBFFF)); });
}

TEST_P(Simd, CopiesJustTheBytesAskedFor) {
  const isa::RecycledBytes to(2048);
  std::vector<std::byte> from(1100);
  std::ranges::generate(from, [next = 0]() mutable { return static_cast<std::byte>(1 + next++ % 251); });
  for (const bool skips_cache : {false, true}) {
    for (const auto [offset, bytes] : {std::array{0, 1024}, {64, 1088}, {3, 1024}, {0, 1099}, {0, 5}}) {
      std::vector<std::byte> expected(2048);
      std::ranges::copy(expected, to.data());
      std::copy_n(from.begin(), bytes, expected.begin() + offset);
      loops().copy(to.data() + offset, from.data(), bytes, skips_cache);
      EXPECT_TRUE(std::ranges::equal(expected, std::span(to.data(), expected.size()))) << offset << " " << bytes;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Simd, ::testing::ValuesIn(simd::host_paths()),
                         [](const auto& row) { return std::string(row.param.name); });

}  // namespace
}  // namespace ptosim::testing

#include <bit>
#include <random>

#include "tests/support/test_core.hpp"

namespace ptosim::testing {
namespace {

using isa::DType;
using isa::Rounding;
using isa::Scalar;

TEST(Scalar, DecodesEvery16BitFloat) {
  for (const DType dtype : {DType::F16, DType::BF16}) {
    for (uint64_t bits = 0; bits < 0x10000; ++bits) {
      const double want = float_value(dtype, bits);
      const double got = Scalar{dtype, bits}.real();
      ASSERT_TRUE(std::isnan(want) ? std::isnan(got) : got == want && std::signbit(got) == std::signbit(want)) << bits;
    }
  }
}

// Between two neighbouring floats, each mode is defined by which of the two it picks.
TEST(Scalar, RoundsBetweenEveryPairOfNeighbours) {
  for (const auto& [dtype, infinity] : {std::pair{DType::F16, 0x7C00U}, {DType::BF16, 0x7F80U}}) {
    for (uint64_t low = 0; low < infinity; ++low) {
      const double base = float_value(dtype, low);
      const double gap = low + 1 < infinity ? float_value(dtype, low + 1) - base : base - float_value(dtype, low - 1);
      for (const double part : {0.0, 0x1p-30, 0.5 - 0x1p-30, 0.5, 0.5 + 0x1p-30}) {
        const uint64_t up = part > 0 ? low + 1 : low;
        const uint64_t nearest = part > 0.5 ? up : low;
        const auto picks = [&, type = dtype](Rounding rounding, uint64_t if_positive, uint64_t if_negative) {
          return Scalar::from_real(type, base + part * gap, rounding).bits == if_positive &&
                 Scalar::from_real(type, -(base + part * gap), rounding).bits == (if_negative | 0x8000);
        };
        const uint64_t even = part == 0.5 ? low + low % 2 : nearest;
        const uint64_t away = part == 0.5 ? up : nearest;
        const uint64_t odd = part > 0 ? low | 1 : low;
        ASSERT_TRUE(picks(Rounding::NearestEven, even, even) && picks(Rounding::NearestAway, away, away) &&
                    picks(Rounding::Floor, low, up) && picks(Rounding::Ceil, up, low) &&
                    picks(Rounding::Trunc, low, low) && picks(Rounding::Odd, odd, odd))
            << name_of(dtype) << " " << low << " + " << part;
      }
    }
  }
}

TEST(Scalar, RoundsToFloatAsTheHostDoes) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 100'000; ++i) {
    const int64_t whole = static_cast<int64_t>(random()) >> (random() % 64);
    const double real = std::ldexp(static_cast<double>(whole), static_cast<int>(random() % 280) - 216);
    ASSERT_EQ(Scalar::from_integer(DType::F32, whole).bits, std::bit_cast<uint32_t>(static_cast<float>(whole)));
    ASSERT_EQ(Scalar::from_real(DType::F32, real).bits, std::bit_cast<uint32_t>(static_cast<float>(real)));
  }
}

TEST(Scalar, FarOutOfRangeFollowsTheDirection) {
  EXPECT_EQ(Scalar::from_real(DType::F16, 1e300).bits, 0x7C00U);
  EXPECT_EQ(Scalar::from_real(DType::F16, 1e300, Rounding::Trunc).bits, 0x7BFFU);
  EXPECT_EQ(Scalar::from_real(DType::F16, -1e300, Rounding::Ceil).bits, 0xFBFFU);
  EXPECT_EQ(Scalar::from_real(DType::F16, 1e-320, Rounding::Ceil).bits, 1U);
  EXPECT_EQ(Scalar::from_real(DType::BF16, -NAN).bits, 0x7FC0U);
}

TEST(Scalar, RealsSaturateInIntegerTypes) {
  EXPECT_EQ(Scalar::from_real(DType::I8, 300).integer(), 127);
  EXPECT_EQ(Scalar::from_real(DType::U8, -3).integer(), 0);
  EXPECT_EQ(Scalar::from_real(DType::I64, 0x1p63).integer(), std::numeric_limits<int64_t>::max());
  EXPECT_EQ(Scalar::from_real(DType::I32, -INFINITY).integer(), std::numeric_limits<int32_t>::min());
  EXPECT_EQ(Scalar::from_real(DType::I32, NAN).integer(), 0);
}

}  // namespace
}  // namespace ptosim::testing

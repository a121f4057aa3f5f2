#include "tests/support/test_core.hpp"
#include "tests/support/workspace.hpp"

namespace ptosim::testing {
namespace {

using enum isa::DType;
using isa::Arch;

struct ConvertCase {
  std::string name;
  Arch arch;
  isa::DType from;
  isa::DType to;
  std::string_view rounding;
  std::string_view saturation;
  std::vector<double> source;
  std::vector<double> want;
};

const std::vector<double> kHalves{0.5, 1.5, 2.5, -0.5, -2.5, 2.25, -2.75};
// Around 256, bf16 has steps of 2.
const std::vector<double> kBfloatTies{257, 259, -257, 256.5};

const ConvertCase kConvertCases[] = {
    {"Rint", Arch::A3, F32, I32, "RINT", "OFF", kHalves, {0, 2, 2, 0, -2, 2, -3}},
    {"NoneTruncates", Arch::A3, F32, I32, "NONE", "OFF", kHalves, {0, 1, 2, 0, -2, 2, -2}},
    {"Round", Arch::A3, F32, I32, "ROUND", "OFF", kHalves, {1, 2, 3, -1, -3, 2, -3}},
    {"Floor", Arch::A3, F16, I16, "FLOOR", "OFF", kHalves, {0, 1, 2, -1, -3, 2, -3}},
    {"Ceil", Arch::A3, BF16, I32, "CEIL", "OFF", kHalves, {1, 2, 3, 0, -2, 3, -2}},
    {"Trunc", Arch::A3, F32, I64, "TRUNC", "OFF", kHalves, {0, 1, 2, 0, -2, 2, -2}},
    {"FloatToFloatIsWhole", Arch::A3, F32, F32, "RINT", "OFF", kHalves, {0, 2, 2, -0.0, -2, 2, -3}},
    {"BfloatTiesToEven", Arch::A3, F32, BF16, "CAST_RINT", "OFF", kBfloatTies, {256, 260, -256, 256}},
    {"BfloatTiesAway", Arch::A3, F32, BF16, "ROUND", "OFF", kBfloatTies, {258, 260, -258, 256}},
    {"OddOnlyToHalf", Arch::A3, F32, BF16, "ODD", "OFF", kBfloatTies, {256, 260, -256, 256}},
    {"Odd", Arch::A3, F32, F16, "ODD", "OFF", {2048, 2048.5, 2051}, {2048, 2050, 2050}},
    {"IntegerToFloat", Arch::A3, I32, F32, "CEIL", "OFF", {16777217, -16777217}, {16777218, -16777216}},
    {"Widens", Arch::A3, BF16, F32, "ROUND", "OFF", {0x1p-133, -INFINITY, NAN}, {0x1p-133, -INFINITY, NAN}},
    {"Wraps", Arch::A3, F16, I8, "RINT", "OFF", {300, -200}, {44, 56}},
    {"Saturates", Arch::A3, F16, I8, "RINT", "ON", {300, -200, NAN}, {127, -128, 0}},
    {"A3AlwaysSaturatesToI32", Arch::A3, F32, I32, "RINT", "OFF", {3e9, -3e9}, {2147483647, -2147483648.0}},
    {"NarrowsIntegers", Arch::A5, I32, U8, "RINT", "ON", {-1, 256, 7}, {0, 255, 7}},
    {"A3FloatsOverflow", Arch::A3, F32, F16, "RINT", "ON", {1e6}, {INFINITY}},
    {"A5FloatsOverflow", Arch::A5, F32, F16, "RINT", "OFF", {1e6}, {INFINITY}},
    {"A5FloatsSaturate", Arch::A5, BF16, F16, "RINT", "ON", {1e6, -1e6}, {65504, -65504}},
};

class Tcvt : public ::testing::TestWithParam<ConvertCase> {};

TEST_P(Tcvt, MatchesItsDefinition) {
  const ConvertCase& c = GetParam();
  TestCore core(c.arch);
  const int64_t count = std::ssize(c.source);
  const isa::Tile src = core.place({.dtype = c.from, .rows = 2, .cols = 32, .valid_cols = count},
                                   [&](auto, auto col) { return c.source[col % count]; });
  const isa::Tile dst = core.place({.dtype = c.to, .rows = 2, .cols = 32, .valid_cols = count});
  core.run("tcvt", {dst, src}, {{"rmode", c.rounding}, {"satmode", c.saturation}});
  EXPECT_TRUE(core.holds(dst, 2, count, [&](auto, auto col) { return c.want.at(col); }));
}
INSTANTIATE_TEST_SUITE_P(Modes, Tcvt, ::testing::ValuesIn(kConvertCases), kByName);

TEST(TcvtInPlace, NarrowsOverItsOwnSource) {
  TestCore core;
  const isa::Tile src = core.place({.rows = 4, .cols = 32}, pattern(F32, 1));
  const isa::Tile original = core.place({.rows = 4, .cols = 32}, pattern(F32, 1));
  isa::Tile dst = src;
  dst.dtype = BF16;
  core.run("tcvt", {dst, src});
  EXPECT_TRUE(core.holds(dst, 4, 32, [&](auto row, auto col) { return core.value(original, row, col); }));
}

}  // namespace
}  // namespace ptosim::testing

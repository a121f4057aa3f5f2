// The edges of element-wise arithmetic. tests/isa/ops has each op in each of its types.
#include "tests/support/test_core.hpp"

namespace ptosim::testing {
namespace {

using isa::Arch;
using isa::DType;
using isa::Scalar;
using isa::Tile;

TEST(VectorOps, ExpIsCorrectlyRoundedForEveryHalfAndAcrossTheFloats) {
  for (const DType dtype : {DType::F16, DType::F32}) {
    TestCore core;
    const Tile src = core.place({.dtype = dtype, .rows = 256, .cols = 256});
    const Tile dst = core.place({.dtype = dtype, .rows = 256, .cols = 256});
    for (int64_t i = 0; i < 0x10000; ++i) core.set_bits(src, i / 256, i % 256, dtype == DType::F16 ? i : i * 0x10001);
    core.run("texp", {dst, src});
    EXPECT_TRUE(core.holds(dst, 256, 256, [&](auto row, auto col) { return std::exp(core.value(src, row, col)); }));
  }
}

TEST(VectorOps, EveryBfloatSurvivesArithmeticSubnormalsIncluded) {
  TestCore core(Arch::A5);
  const Tile src = core.place({.dtype = DType::BF16, .rows = 256, .cols = 256});
  const Tile dst = core.place({.dtype = DType::BF16, .rows = 256, .cols = 256});
  for (int64_t i = 0; i < 0x10000; ++i) core.set_bits(src, i / 256, i % 256, i);
  core.run("tmuls", {dst, src, Scalar{DType::BF16, bits_of(DType::BF16, 1.5)}});
  EXPECT_TRUE(core.holds(dst, 256, 256, [&](auto row, auto col) { return core.value(src, row, col) * 1.5; }));
}

TEST(VectorOps, MaxAndMinPassNanOnFromEitherSide) {
  TestCore core;
  const Tile a = core.place({.rows = 1, .cols = 16}, [](auto, auto col) { return col % 2 == 0 ? -NAN : 1; });
  const Tile b = core.place({.rows = 1, .cols = 16}, [](auto, auto col) { return col % 2 == 0 ? 1 : NAN; });
  for (const char* op : {"tmax", "tmin"}) {
    const Tile dst = core.place({.rows = 1, .cols = 16});
    core.run(op, {dst, a, b});
    EXPECT_TRUE(core.holds(dst, 1, 16, [](auto, auto) { return NAN; }));
  }
}

TEST(VectorOps, IntegersWrapAndDivideByZeroWithoutTrapping) {
  TestCore core(Arch::A5);
  const Tile most = core.place({.dtype = DType::U32, .rows = 1, .cols = 8}, [](auto, auto) { return 0xFFFFFFFF; });
  const Tile zero = core.place({.dtype = DType::U32, .rows = 1, .cols = 8}, [](auto, auto) { return 0; });
  const Tile dst = core.place({.dtype = DType::U32, .rows = 1, .cols = 8});
  core.run("tmul", {dst, most, most});
  EXPECT_EQ(core.bits(dst, 0, 0), 1U);
  core.run("tdiv", {dst, most, zero});
  EXPECT_EQ(core.bits(dst, 0, 0), 0xFFFFFFFFU);
}

}  // namespace
}  // namespace ptosim::testing

// The element-wise, broadcast and reduction families, in every type that each op allows, on partial valid shapes.
#include <set>

#include "tests/support/test_core.hpp"
#include "tests/support/workspace.hpp"

namespace ptosim::testing {
namespace {

using isa::Arch;
using isa::DType;
using isa::Order;
using isa::Scalar;
using isa::Tile;

enum class Form { Unary, Binary, WithScalar, ByRows, ByColumns, Reduce };

struct VectorCase {
  std::string name;
  Form form;
  double (*definition)(double a, double b);
};

double add(double a, double b) { return a + b; }
double subtract(double a, double b) { return a - b; }
double multiply(double a, double b) { return a * b; }
double divide(double a, double b) { return a / b; }
double greater(double a, double b) { return std::max(a, b); }
double lesser(double a, double b) { return std::min(a, b); }

const VectorCase kCases[] = {
    {"tadd", Form::Binary, add},
    {"tsub", Form::Binary, subtract},
    {"tmul", Form::Binary, multiply},
    {"tdiv", Form::Binary, divide},
    {"tmax", Form::Binary, greater},
    {"tmin", Form::Binary, lesser},
    {"tadds", Form::WithScalar, add},
    {"tmuls", Form::WithScalar, multiply},
    {"tmaxs", Form::WithScalar, greater},
    {"tmins", Form::WithScalar, lesser},
    {"tneg", Form::Unary, [](double a, double) { return -a; }},
    {"tabs", Form::Unary, [](double a, double) { return std::abs(a); }},
    {"trelu", Form::Unary, [](double a, double) { return std::max(a, 0.0); }},
    {"texp", Form::Unary, [](double a, double) { return std::exp(a); }},
    {"tsqrt", Form::Unary, [](double a, double) { return std::sqrt(a); }},
    {"trecip", Form::Unary, [](double a, double) { return 1 / a; }},
    {"trowexpandadd", Form::ByRows, add},
    {"trowexpandsub", Form::ByRows, subtract},
    {"trowexpandmul", Form::ByRows, multiply},
    {"trowexpanddiv", Form::ByRows, divide},
    {"trowexpandmax", Form::ByRows, greater},
    {"trowexpandmin", Form::ByRows, lesser},
    {"tcolexpandadd", Form::ByColumns, add},
    {"tcolexpandsub", Form::ByColumns, subtract},
    {"tcolexpandmul", Form::ByColumns, multiply},
    {"trowsum", Form::Reduce, add},
    {"trowmax", Form::Reduce, greater},
    {"trowmin", Form::Reduce, lesser},
};

constexpr int64_t kRows = 5;
constexpr int64_t kCols = 41;

void check_reduction(const VectorCase& c, TestCore& core, DType dtype) {
  // Whole numbers, so that a sum is exact in any order.
  const Tile src = core.place({.dtype = dtype, .rows = 8, .cols = 64, .valid_rows = kRows, .valid_cols = kCols},
                              pattern(isa::info_of(dtype).is_signed ? DType::I32 : DType::U32, 1));
  const auto expected = [&](int64_t row, int64_t /*col*/) {
    double result = core.value(src, row, 0);
    for (int64_t col = 1; col < kCols; ++col) result = c.definition(result, core.value(src, row, col));
    return result;
  };
  for (const Order order : {Order::ColMajor, Order::RowMajor}) {
    const Tile dst = core.place({.dtype = dtype,
                                 .rows = 32,
                                 .cols = order == Order::ColMajor ? 1 : 32,
                                 .valid_rows = kRows,
                                 .valid_cols = 1,
                                 .order = order});
    core.run(c.name, {dst, src, core.place({.dtype = dtype, .rows = 8, .cols = 64})});
    EXPECT_TRUE(core.holds(dst, kRows, 1, expected));
  }
}

void check_elementwise(const VectorCase& c, TestCore& core, DType dtype) {
  const Tile full{.dtype = dtype, .rows = 8, .cols = 64, .valid_rows = kRows, .valid_cols = kCols};
  const Tile a = core.place(full, pattern(dtype, 1));
  std::vector<Tile> shapes{full};
  if (c.form == Form::ByColumns) shapes = {{.dtype = dtype, .rows = 1, .cols = 64, .valid_cols = kCols}};
  if (c.form == Form::ByRows) {
    shapes = {{.dtype = dtype, .rows = 32, .cols = 1, .valid_rows = kRows, .order = Order::ColMajor},
              {.dtype = dtype, .rows = 8, .cols = 32 / size_of(dtype), .valid_rows = kRows}};
  }
  for (const Tile& shape : shapes) {
    const Tile b = core.place(shape, pattern(dtype, 2));
    const auto first = [&](int64_t row, int64_t col) { return core.value(a, row, col); };
    const auto second = [&](int64_t row, int64_t col) {
      return c.form == Form::WithScalar ? 3 : core.value(b, row % b.valid_rows, col % b.valid_cols);
    };
    const Tile dst = core.place(full);
    if (c.form == Form::Unary) {
      core.run(c.name, {dst, a});
    } else {
      core.run(c.name, {dst, a, c.form == Form::WithScalar ? isa::Operand(Scalar{dtype, bits_of(dtype, 3)}) : b});
    }
    EXPECT_TRUE(core.holds(dst, kRows, kCols, [&](auto r, auto k) { return c.definition(first(r, k), second(r, k)); }));
    if (c.form != Form::ByRows && c.form != Form::ByColumns) continue;
    core.run(c.name, {dst, b, a});
    EXPECT_TRUE(core.holds(dst, kRows, kCols, [&](auto r, auto k) { return c.definition(second(r, k), first(r, k)); }));
  }
}

class VectorOp : public ::testing::TestWithParam<VectorCase> {};

TEST_P(VectorOp, MatchesItsDefinition) {
  const VectorCase& c = GetParam();
  for (const Arch arch : {Arch::A3, Arch::A5}) {
    for (const DType dtype : isa::find_op(c.name)->dtypes[index_of(arch)].members()) {
      TestCore core(arch);
      (c.form == Form::Reduce ? check_reduction : check_elementwise)(c, core, dtype);
    }
  }
}
INSTANTIATE_TEST_SUITE_P(All, VectorOp, ::testing::ValuesIn(kCases), kByName);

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

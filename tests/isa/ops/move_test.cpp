#include "tests/support/test_core.hpp"

namespace ptosim::testing {
namespace {

using isa::Boxing;
using isa::DType;
using isa::Order;
using isa::Pad;
using isa::Scalar;
using isa::Space;
using isa::Tile;
using isa::Window;

/// A window at (2, 3) of a plain tile that stands in for a tensor in GM.
Window window_into(const Tile& tensor, int64_t rows, int64_t cols) {
  const bool by_rows = tensor.order == Order::RowMajor;
  return {tensor.dtype,
          {0, tensor.address},
          2,
          {{{rows, by_rows ? tensor.cols : 1, 2, tensor.rows}, {cols, by_rows ? 1 : tensor.rows, 3, tensor.cols}}}};
}

Scalar index(int64_t value) { return Scalar::from_integer(DType::I64, value); }

class Move : public ::testing::TestWithParam<DType> {
 protected:
  Tile shaped(Space space, Order order, Boxing boxing, int64_t valid_rows = 21, int64_t valid_cols = 37) const {
    return {space, GetParam(), 32, 64, valid_rows, valid_cols, 0, order, boxing};
  }
  Tile tensor(Order order) {
    return core.place({.dtype = GetParam(), .rows = 64, .cols = 96, .order = order}, pattern(GetParam(), 1));
  }
  TestCore::Generator from(const Tile& tile, int64_t first_row = 0, int64_t first_col = 0) {
    return [=, this](int64_t row, int64_t col) { return core.value(tile, first_row + row, first_col + col); };
  }

  TestCore core;
};

TEST_P(Move, LoadFillsTheValidRegionInEveryLayout) {
  for (const auto& [gm_order, shape] : {std::pair{Order::RowMajor, shaped(Space::Vec, Order::RowMajor, Boxing::None)},
                                        {Order::ColMajor, shaped(Space::Vec, Order::ColMajor, Boxing::None)},
                                        {Order::RowMajor, shaped(Space::Mat, Order::ColMajor, Boxing::RowMajor)},
                                        {Order::ColMajor, shaped(Space::Mat, Order::RowMajor, Boxing::ColMajor)}}) {
    const Tile source = tensor(gm_order);
    const Tile dst = core.place(shape);
    core.run("tload", {dst, window_into(source, 21, 37)});
    // In fractals, zeros fill each last block.
    const auto [fractal_rows, fractal_cols] = dst.fractal_shape();
    const int64_t rows = isa::round_up(21, gm_order == Order::ColMajor ? fractal_rows : 1);
    const int64_t cols = isa::round_up(37, gm_order == Order::RowMajor ? fractal_cols : 1);
    EXPECT_TRUE(core.holds(dst, rows, cols, [loaded = from(source, 2, 3)](int64_t row, int64_t col) {
      return row < 21 && col < 37 ? loaded(row, col) : 0;
    }));
  }
}

TEST_P(Move, LoadFoldsOuterDimensionsIntoRows) {
  const Tile source = tensor(Order::RowMajor);
  const Tile dst = core.place(shaped(Space::Vec, Order::RowMajor, Boxing::None, 6, 37));
  core.run("tload",
           {dst, Window{GetParam(), {0, source.address}, 3, {{{2, 960, 1, 6}, {3, 96, 4, 10}, {37, 1, 0, 96}}}}});
  EXPECT_TRUE(
      core.holds(dst, 6, 37, [&](auto row, auto col) { return core.value(source, 14 + row / 3 * 10 + row % 3, col); }));
}

TEST_P(Move, LoadPadsToTheEndOfTheBlock) {
  const Tile source = tensor(Order::RowMajor);
  Tile shape = shaped(Space::Vec, Order::RowMajor, Boxing::None);
  shape.pad = Pad::Zero;
  const Tile dst = core.place(shape);
  core.run("tload", {dst, window_into(source, 21, 37)});
  EXPECT_TRUE(core.holds(dst, 21, isa::round_up(37, 32 / size_of(GetParam())),
                         [&](auto row, auto col) { return col < 37 ? core.value(source, row + 2, col + 3) : 0; }));
}

TEST_P(Move, LoadRefusesToTranspose) {
  const Tile dst = core.place(shaped(Space::Vec, Order::RowMajor, Boxing::None));
  EXPECT_THROW(core.run("tload", {dst, window_into(tensor(Order::ColMajor), 21, 37)}), isa::Fault);
}

TEST_P(Move, StoreWritesOrAddsTheValidRegion) {
  for (const Order order : {Order::RowMajor, Order::ColMajor}) {
    const Tile src = core.place(shaped(Space::Vec, order, Boxing::None), pattern(GetParam(), 2));
    const Tile target = core.place({.dtype = GetParam(), .rows = 64, .cols = 96, .order = order});
    Window window = window_into(target, 21, 37);
    window.dims[0].start = window.dims[1].start = 0;
    core.run("tstore", {window, src});
    EXPECT_TRUE(core.holds(target, 21, 37, from(src)));
    core.run("tstore", {window, src}, {{"atomicType", "atomic_add"}});
    EXPECT_TRUE(core.holds(target, 21, 37, [&](auto row, auto col) { return 2 * core.value(src, row, col); }));
  }
}

TEST_P(Move, ExtractFillsWholeOperandTiles) {
  for (const auto& [order, boxing] :
       {std::pair{Order::ColMajor, Boxing::RowMajor}, {Order::RowMajor, Boxing::ColMajor}}) {
    const Tile src = core.place({Space::Mat, GetParam(), 64, 96, 64, 96, 0, order, boxing}, pattern(GetParam(), 1));
    for (const Tile& shape : {shaped(Space::Left, Order::RowMajor, Boxing::RowMajor),
                              shaped(Space::Right, Order::RowMajor, Boxing::ColMajor, 21, 61)}) {
      const Tile dst = core.place(shape);
      core.run("textract", {dst, src, index(32), index(32)});
      EXPECT_TRUE(core.holds(dst, 32, 64, from(src, 32, 32)));
      EXPECT_THROW(core.run("textract", {dst, src, index(48), index(0)}), isa::Fault);
    }
  }
}

TEST_P(Move, InsideUbOnlyValidElementsMove) {
  const Tile src = core.place(shaped(Space::Vec, Order::RowMajor, Boxing::None, 30, 20), pattern(GetParam(), 1));
  const Tile moved = core.place(shaped(Space::Vec, Order::RowMajor, Boxing::None));
  core.run("tmov", {moved, src});
  EXPECT_TRUE(core.holds(moved, 21, 20, from(src)));
  const Tile extracted = core.place({Space::Vec, GetParam(), 24, 32, 21, 27});
  core.run("textract", {extracted, src, index(3), index(5)});
  EXPECT_TRUE(core.holds(extracted, 21, 27, from(src, 3, 5)));
}

TEST_P(Move, OnlyA5RepacksRowsIntoFractals) {
  const Tile rows = shaped(Space::Vec, Order::RowMajor, Boxing::None);
  const Tile fractals = shaped(Space::Vec, Order::ColMajor, Boxing::RowMajor);
  EXPECT_THROW(core.run("tmov", {core.place(fractals), core.place(rows)}), isa::Fault);
  core = TestCore(isa::Arch::A5);
  const Tile src = core.place(rows, pattern(GetParam(), 1));
  const Tile dst = core.place(fractals);
  core.run("tmov", {dst, src});
  EXPECT_TRUE(core.holds(dst, 21, 37, from(src)));
}

TEST_P(Move, FillPadReachesTheLastColumnAndTheLastValidRow) {
  const double half_range = std::ldexp(1, 8 * static_cast<int>(size_of(GetParam())) - 1);
  const double most = is_float(GetParam()) ? INFINITY : half_range - 1;
  const double least = is_float(GetParam()) ? -INFINITY : -half_range;
  const Tile src = core.place(shaped(Space::Vec, Order::RowMajor, Boxing::None), pattern(GetParam(), 1));
  for (const auto& [pad, value] : {std::pair{Pad::Zero, 0.0}, {Pad::Max, most}, {Pad::Min, least}}) {
    Tile shape = shaped(Space::Vec, Order::RowMajor, Boxing::None, 25, 40);
    shape.pad = pad;
    const Tile dst = core.place(shape);
    core.run("tfillpad", {dst, src});
    EXPECT_TRUE(core.holds(dst, 25, 64, [&, padding = value](auto row, auto col) {
      return row < 21 && col < 37 ? core.value(src, row, col) : padding;
    }));
  }
}

TEST_P(Move, ExpandsFillsTheValidRegionOfUbButAllOfL1) {
  const Tile in_ub = core.place(shaped(Space::Vec, Order::RowMajor, Boxing::None));
  const Tile in_l1 = core.place(shaped(Space::Mat, Order::ColMajor, Boxing::RowMajor));
  for (const Tile& tile : {in_ub, in_l1}) core.run("texpands", {tile, Scalar{GetParam(), bits_of(GetParam(), -7)}});
  EXPECT_TRUE(core.holds(in_ub, 21, 37, [](auto, auto) { return -7; }));
  EXPECT_TRUE(core.holds(in_l1, 32, 64, [](auto, auto) { return -7; }));
}

INSTANTIATE_TEST_SUITE_P(Types, Move, ::testing::Values(DType::I8, DType::F16, DType::BF16, DType::I32, DType::F32),
                         [](const auto& row) { return std::string(name_of(row.param)); });

TEST(StoreAccumulator, RoundsToTheTensorsType) {
  for (const DType dtype : {DType::F32, DType::F16, DType::BF16}) {
    TestCore core;
    const Tile acc = core.place({Space::Acc, DType::F32, 32, 48, 21, 37, 0, Order::ColMajor, Boxing::RowMajor, 1024},
                                pattern(DType::F32, 1));
    const Tile target = core.place({.dtype = dtype, .rows = 32, .cols = 64});
    core.run("tstore", {Window::matrix(dtype, {0, target.address}, 21, 37, 64), acc});
    EXPECT_TRUE(core.holds(target, 21, 37, [&](auto row, auto col) { return core.value(acc, row, col); }));
  }
}

}  // namespace
}  // namespace ptosim::testing

#include <gtest/gtest.h>

#include <random>

#include "tests/support/test_core.hpp"

namespace ptosim::testing {
namespace {

// Blocks, and the transposes of whole squares, must give what one element at a time does.
TEST(Copy, MovesAnyRectangleBetweenAnyLayouts) {
  constexpr int64_t kSide = 64;
  std::mt19937_64 random(11);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  for (int trial = 0; trial < 400; ++trial) {
    const isa::DType dtype = isa::unsigned_of_size(1 << below(4));
    const int64_t grain = below(2) == 0 ? 1 : 16;
    const int64_t rows = grain * (1 + below(kSide / grain));
    const int64_t cols = grain * (1 + below(kSide / grain));
    std::array<isa::Tile, 2> tiles;
    std::array<isa::Rect, 2> rects;
    std::array<std::vector<std::byte>, 2> memories;
    for (int side = 0; side < 2; ++side) {
      tiles[side] = {.dtype = dtype,
                     .rows = kSide,
                     .cols = kSide,
                     .address = 0,
                     .order = static_cast<isa::Order>(below(2)),
                     .boxing = static_cast<isa::Boxing>(below(3))};
      rects[side] = {rows, cols, below(kSide - rows + 1) / grain * grain, below(kSide - cols + 1) / grain * grain};
      memories[side].resize(tiles[side].size_bytes());
      std::ranges::generate(memories[side], [&] { return static_cast<std::byte>(random()); });
    }
    const auto at = [&](int side, int64_t row, int64_t col) {
      return TestCore::offset_of(tiles[side], rects[side].first_row + row, rects[side].first_col + col) *
             size_of(dtype);
    };
    std::vector<std::byte> expected = memories[0];
    for (int64_t i = 0; i < rows * cols; ++i)
      std::copy_n(&memories[1][at(1, i / cols, i % cols)], size_of(dtype), &expected[at(0, i / cols, i % cols)]);
    isa::copy({memories[0].data(), isa::Region::of(tiles[0], rects[0], "")},
              {memories[1].data(), isa::Region::of(tiles[1], rects[1], "")});
    ASSERT_TRUE(memories[0] == expected) << trial;
  }
}

}  // namespace
}  // namespace ptosim::testing

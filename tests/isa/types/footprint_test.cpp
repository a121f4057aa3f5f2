#include <random>
#include <set>

#include "tests/support/test_core.hpp"

namespace ptosim::testing {
namespace {

using isa::StridedRange;
using isa::StridedRanges;

std::set<int64_t> bytes_in(const StridedRanges& ranges) {
  std::set<int64_t> bytes;
  for (const StridedRange& range : ranges) {
    EXPECT_TRUE(range.count == 1 ? range.stride == 0 : range.stride > range.run);
    for (int64_t i = 0; i < range.count * range.run; ++i) {
      bytes.insert(range.begin + i / range.run * range.stride + i % range.run);
    }
  }
  return bytes;
}

class Footprint : public ::testing::Test {
 protected:
  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }

 private:
  std::mt19937_64 random_{7};
};

TEST_F(Footprint, OfATileIsExactlyItsElements) {
  for (int trial = 0; trial < 300; ++trial) {
    const isa::Tile tile{.dtype = std::array{isa::DType::I8, isa::DType::F16, isa::DType::F32}[below(3)],
                         .rows = 32 * (1 + below(2)),
                         .cols = 32 * (1 + below(2)),
                         .address = 32 * below(9),
                         .order = static_cast<isa::Order>(below(2)),
                         .boxing = static_cast<isa::Boxing>(below(3)),
                         .fractal_bytes = below(4) == 0 ? 1024 : 512};
    isa::Rect rect{.first_row = below(2) * below(tile.rows), .first_col = below(2) * below(tile.cols)};
    rect.rows = tile.rows - rect.first_row - below(2) * below(tile.rows - rect.first_row);
    rect.cols = tile.cols - rect.first_col - below(2) * below(tile.cols - rect.first_col);
    StridedRanges elements;
    for (int64_t i = 0; i < rect.rows * rect.cols; ++i) {
      const int64_t offset = TestCore::offset_of(tile, rect.first_row + i / rect.cols, rect.first_col + i % rect.cols);
      elements.push_back({tile.address + offset * size_of(tile.dtype), size_of(tile.dtype)});
    }
    ASSERT_EQ(bytes_in(footprint(isa::Region::of(tile, rect, "t"))), bytes_in(elements)) << trial;
  }
}

TEST_F(Footprint, OfAWindowIsExactlyItsElements) {
  for (int trial = 0; trial < 1000; ++trial) {
    isa::Window window{
        .dtype = isa::DType::F16, .base = {0, 2 * below(50)}, .rank = static_cast<std::size_t>(1 + below(5))};
    for (isa::Window::Dim& dim : window.dims) dim = {1 + below(3), below(2) == 0 ? below(4) : below(90), below(3), 6};
    isa::Rect rect = folded_shape(window, isa::Layout::Nd);
    rect.rows -= below(rect.rows);
    StridedRanges elements;
    for (int64_t i = 0; i < rect.rows * rect.cols; ++i) {
      int64_t offset = 0;
      for (int64_t dim = static_cast<int64_t>(window.rank) - 1, rest = i; dim >= 0; rest /= window.dims[dim--].size) {
        offset += (window.dims[dim].start + rest % window.dims[dim].size) * window.dims[dim].stride;
      }
      elements.push_back({window.base.offset_bytes + 2 * offset, 2});
    }
    ASSERT_EQ(bytes_in(footprint(isa::Region::of(window, isa::Layout::Nd, rect, "w"))), bytes_in(elements)) << trial;
  }
}

TEST_F(Footprint, OfAWholeFractalTileIsOneRun) {
  const isa::Tile tile{
      .dtype = isa::DType::BF16, .rows = 128, .cols = 256, .address = 64, .boxing = isa::Boxing::ColMajor};
  EXPECT_EQ(footprint(isa::Region::of(tile, {128, 256}, "t")), (StridedRanges{{64, 65536}}));
}

TEST_F(Footprint, FirstOverlapIsTheLowestCommonByte) {
  const auto random_range = [&] {
    StridedRange range{below(60), 1 + below(7), 1 + below(8)};
    if (range.count > 1) range.stride = 8 + below(3) * below(6);
    return range;
  };
  for (int trial = 0; trial < 20'000; ++trial) {
    const StridedRange a = random_range();
    const StridedRange b = random_range();
    std::vector<int64_t> common;
    std::ranges::set_intersection(bytes_in({a}), bytes_in({b}), std::back_inserter(common));
    ASSERT_EQ(first_overlap(a, b).value_or(isa::ByteRange{-1}).begin, common.empty() ? -1 : common.front()) << trial;
  }
}

}  // namespace
}  // namespace ptosim::testing

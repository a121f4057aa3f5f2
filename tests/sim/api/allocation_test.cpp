// ByteSet, and buffers on an Allocation, against plain vectors that keep one value for each byte.
#include <gtest/gtest.h>

#include <random>

#include "sim/api/buffer.hpp"

namespace ptosim::sim {
namespace {

isa::StridedRange random_range(std::mt19937& random, int64_t size) {
  const auto below = [&](int64_t end) { return static_cast<int64_t>(random() % end); };
  const int64_t run = 1 + below(below(2) == 0 ? std::min<int64_t>(size, 70) : size);
  const int64_t begin = below(size - run + 1);
  const int64_t stride = run + 1 + below(size);
  const int64_t count = 1 + below((size - begin - run) / stride + 1);
  return {begin, run, count, count > 1 ? stride : 0};
}

template <typename Visit>
void for_each_byte(const isa::StridedRange& range, const Visit& visit) {
  for (int64_t i = 0; i < range.count * range.run; ++i)
    visit(range.begin + i / range.run * range.stride + i % range.run);
}

TEST(ByteSet, HasTheBytesThatWereAdded) {
  std::mt19937 random(1);
  for (const int64_t size : {1, 63, 64, 65, 128, 1000}) {
    ByteSet set(size);
    std::vector<bool> expected(size + 70);
    for (int step = 0; step < 40; ++step) {
      for (const bool is_member : {false, true}) {
        const isa::StridedRange asked = random_range(random, std::ssize(expected));
        std::vector<bool> visited(expected.size());
        set.for_each_run({asked.begin, asked.end()}, is_member, [&](isa::ByteRange run) {
          std::fill(visited.begin() + run.begin, visited.begin() + run.end, true);
        });
        for (int64_t i = 0; i < std::ssize(expected); ++i)
          ASSERT_EQ(visited[i], i >= asked.begin && i < asked.end() && expected[i] == is_member) << size << ' ' << i;
      }
      const isa::StridedRange range = random_range(random, std::ssize(expected));
      set.add(range);
      for_each_byte(range, [&](int64_t i) { expected[i] = i < size; });
      ASSERT_EQ(set.is_complete(), std::count(expected.begin(), expected.end(), true) == size);
    }
  }
}

/// Launches that write random ranges, on an allocation of a few pages.
class LaunchesInPlace : public testing::TestWithParam<int> {
 protected:
  static constexpr int64_t kBytes = 5 * Buffer::kPageBytes + 100;
  static constexpr std::byte kFill{0xEE};

  /// Writes a few ranges through the buffer, and the same into `contents`.
  std::vector<isa::StridedRange> launch(Buffer& buffer, std::vector<std::byte>& contents) {
    std::vector<isa::StridedRange> ranges;
    for (int i = 0; i < 3; ++i) {
      const auto value = static_cast<std::byte>(random());
      buffer.note_access(ranges.emplace_back(random_range(random, kBytes)), true);
      buffer.prepare(ranges.back(), true);
      for_each_byte(ranges.back(), [&](int64_t at) { buffer.data()[at] = contents[at] = value; });
    }
    return ranges;
  }

  static std::vector<std::byte> contents_of(Buffer& buffer) {
    return {buffer.contents().begin(), buffer.contents().begin() + kBytes};
  }

  std::mt19937 random{static_cast<unsigned>(GetParam())};
  Allocation allocation{kBytes, kBytes + 28, kFill};
};

TEST_P(LaunchesInPlace, ACopyAndARestartSeeTheBytesOfBeforeTheLaunch) {
  std::vector<std::byte> before(kBytes, kFill);
  for (int round = 0; round < 6; ++round) {
    Buffer buffer("x", allocation);
    ASSERT_EQ(buffer.data(), allocation.data());
    std::vector<std::byte> after = before;
    launch(buffer, after);
    Buffer copy = buffer.pristine();
    ASSERT_EQ(contents_of(buffer), after);
    ASSERT_EQ(contents_of(copy), before);
    // The result is that of a restart in place, or of a run on the copy as under another schedule.
    if (round % 2 == 0) buffer.rewind();
    Buffer& last = round % 2 == 0 ? buffer : copy;
    const std::vector<isa::StridedRange> written = launch(last, before);
    last.commit();
    for (const isa::StridedRange& range : written) allocation.mark_written(range);
    Buffer next("x", allocation);
    ASSERT_EQ(contents_of(next), before);
  }
}
INSTANTIATE_TEST_SUITE_P(Seeds, LaunchesInPlace, testing::Range(0, 8));

}  // namespace
}  // namespace ptosim::sim

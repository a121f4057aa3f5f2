// A loop that has run once asks the heap for nothing for each instruction. The program is linked with --wrap=malloc.
#include <gtest/gtest.h>

#include "frontends/driver/driver.hpp"
#include "tests/bench/op_samples.hpp"
#include "tests/support/workspace.hpp"
#include "traces/report.hpp"

namespace {

int64_t allocations = 0;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker chooses these names.
extern "C" void* __real_malloc(std::size_t bytes);
extern "C" void* __wrap_malloc(std::size_t bytes) {
  ++allocations;
  return __real_malloc(bytes);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

void* operator new(std::size_t bytes) { return __wrap_malloc(bytes); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }

namespace ptosim::testing {
namespace {

struct Sizes {
  std::string name;
  int small;
  int large;
};

class Allocations : public ::testing::TestWithParam<Sizes> {};

TEST_P(Allocations, DoNotFollowTheInstructions) {
  const auto run = [](int size) {
    const int64_t before = allocations;
    const traces::Report report =
        driver::process({.path = PTOSIM_SOURCE_DIR "/tests/bench/kernels/" + GetParam().name + ".pto",
                         .arguments = {.values = {{"size", std::to_string(size)}}}});
    EXPECT_EQ(report.status(), traces::Status::Ok);
    return std::pair(report.instructions.value_or(0), allocations - before);
  };
  run(GetParam().large);
  const auto [few_instructions, few] = run(GetParam().small);
  const auto [many_instructions, many] = run(GetParam().large);
  ASSERT_GT(few, 100);
  ASSERT_GT(many_instructions - few_instructions, 5000);
  // What remains grows with the bytes of GM that L2 holds, and with the recording.
  EXPECT_LT(many - few, (many_instructions - few_instructions) / 20);
}

INSTANTIATE_TEST_SUITE_P(, Allocations,
                         ::testing::Values(Sizes{"tiny", 1000, 10'000}, Sizes{"small_add", 1000, 10'000},
                                           Sizes{"softmax", 512, 4096}, Sizes{"gemm", 512, 1024}),
                         kByName);

TEST(Families, AllocateNothingTheSecondTime) {
  for (const bench::Sample& sample : bench::samples()) {
    const auto compute = bench::prepare(sample);
    compute();
    const int64_t before = allocations;
    compute();
    EXPECT_EQ(allocations, before) << sample.op << sample.variant;
  }
}

}  // namespace
}  // namespace ptosim::testing

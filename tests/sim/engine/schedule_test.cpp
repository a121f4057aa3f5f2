// Other orders of the pipes, and what a run says of its own reach.
#include <fmt/format.h>

#include "tests/support/mixed_kernel.hpp"
#include "tests/support/random_sketch.hpp"
#include "tests/support/sync_case.hpp"

namespace ptosim::testing {
namespace {

using sim::Schedule;

driver::Request under(Schedule schedule, uint64_t seed = 0) {
  return {.arguments = {.values = {{"x", "5"}}},
          .launch = {.seed = seed, .sync = sim::SyncMode::AsWritten, .schedule = schedule}};
}

struct Proof {
  std::string name;
  Strings steps;
  float eager;
  float lazy;
};

// The tiles start as 1, and x is 5.
const Proof kProofs[] = {
    {"ReadAfterWrite", {"load a", "store a"}, 5, 1},
    {"WriteAfterRead", {"store a", "load a"}, 1, 5},
    {"WriteAfterWrite", {"load a", "neg c a", "barrier ALL", "store a"}, -1, 5},
    {"OnOnePipe", {"neg a b", "neg b c", "barrier ALL", "store c"}, 1, -1},
    {"InGm", {"neg a b", "barrier ALL", "store b", "store a"}, 1, -1},
};

class Lazy : public ::testing::TestWithParam<Proof> {};

TEST_P(Lazy, ShowsTheRaceInTheOutput) {
  const Workspace workspace;
  const std::string kernel = sketch(GetParam().steps, "a3", Start::Filled);
  const Strings findings = summary(workspace.run(kernel, under(Schedule::Eager)));
  EXPECT_EQ(workspace.output<float>("v2"), std::vector<float>(512, GetParam().eager));
  const traces::Report lazy = workspace.run(kernel, under(Schedule::Lazy));
  EXPECT_EQ(workspace.output<float>("v2"), std::vector<float>(512, GetParam().lazy));
  EXPECT_EQ(summary(lazy), findings);
  EXPECT_TRUE(contains(as_text(lazy), "the lazy schedule changes 512 elements of v2, from index 0"));

  std::set<float> seen;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    workspace.run(kernel, under(Schedule::Random, seed));
    const std::vector<float> first = workspace.output<float>("v2");
    workspace.run(kernel, under(Schedule::Random, seed));
    EXPECT_EQ(workspace.output<float>("v2"), first);
    seen.insert(first.at(0));
  }
  EXPECT_EQ(seen, (std::set{GetParam().eager, GetParam().lazy}));
}
INSTANTIATE_TEST_SUITE_P(Races, Lazy, ::testing::ValuesIn(kProofs), kByName);

void expect_the_same_bytes(const std::string& kernel, driver::Request request) {
  const Workspace workspace;
  for (const Schedule schedule : {Schedule::Lazy, Schedule::Random}) {
    request.launch.schedule = schedule;
    const traces::Report report = workspace.check(kernel, request);
    ASSERT_EQ(report.status(), traces::Status::Ok) << as_text(report);
    ASSERT_TRUE(contains(as_text(report), "gives the same bytes")) << kernel;
  }
}

TEST(Schedules, AgreeOnCleanKernels) {
  std::mt19937_64 random(12);
  for (uint64_t trial = 0; trial < 300; ++trial) {
    const std::string kernel = sketch(random_steps(random), trial % 2 == 0 ? "a3" : "a5", Start::Filled);
    const auto output_under = [&](Schedule schedule) {
      const Workspace workspace;
      const traces::Report report =
          workspace.run(kernel, {.launch = {.seed = trial, .sync = sim::SyncMode::Auto, .schedule = schedule}});
      EXPECT_EQ(report.status(), traces::Status::Ok) << as_text(report);
      std::string bytes;
      for (const std::string& file : report.written_files) bytes += read_file(file);
      return bytes;
    };
    const std::string eager = output_under(Schedule::Eager);
    ASSERT_TRUE(output_under(Schedule::Lazy) == eager && output_under(Schedule::Random) == eager) << kernel;
  }
  for (const char* arch : {"a3", "a5"})
    expect_the_same_bytes(MixedKernel{arch}.text(), {.launch = {.block_dim = 40, .sync = sim::SyncMode::Auto}});
  for (const char* name : {"double_buffer", "matmul"}) expect_the_same_bytes(example(name), {});
}

TEST(Schedules, KeepTheOrderOfAtomicAdds) {
  const std::string add_own_rows =
      "%b64 = pto.get_block_idx %row = arith.index_cast %b64 : i64 to index "
      "%from = pto.partition_view %xv, offsets = [%row, %c0], sizes = [%c8, %c64] : !pto.tensor_view<?x?xf32> "
      "%to = pto.partition_view %yv, offsets = [%c0, %c0], sizes = [%c8, %c64] : !pto.tensor_view<?x?xf32> "
      "pto.comm.tput(%to, %from, buf(%a) : !pto.partition_tensor_view<8x64xf32>, !pto.partition_tensor_view<8x64xf32>, "
      "!pto.tile_buf<vec, 8x64xf32>) {atomicType = #pto<atomic_type atomic_add>}";
  expect_the_same_bytes(sketch({add_own_rows}), {.launch = {.block_dim = 30}});
}

TEST(Schedules, AgreeWhenIndicesChangeAfterTheScalarUnitHasReadThem) {
  const std::string tile = "!pto.tile_buf<vec, 1x8xi32>";
  const auto set_indices = [&](int first) {
    return fmt::format(
        "scf.for %k = %c0 to %c8 step %c1 {{ %f = arith.constant {} : index %r = arith.addi %k, %f : index "
        "%r32 = arith.index_cast %r : index to i32 pto.tsetval ins(%k, %r32 : index, i32) outs(%rows : {}) }}",
        first, tile);
  };
  const std::string table =
      "%table = pto.partition_view %yv, offsets = [%c0, %c0], sizes = [%c16, %c64] : !pto.tensor_view<?x?xf32>";
  const std::string scatter = fmt::format(
      "pto.mscatter ins(%a, %rows : !pto.tile_buf<vec, 8x64xf32>, {}) outs(%table : "
      "!pto.partition_tensor_view<16x64xf32>) {{coalesce = #pto<coalesce row>}}",
      tile);
  const std::string gather = fmt::format(
      "pto.mgather ins(%table, %rows : !pto.partition_tensor_view<16x64xf32>, {}) outs(%a : "
      "!pto.tile_buf<vec, 8x64xf32>) {{coalesce = #pto<coalesce row>}}",
      tile);
  expect_the_same_bytes(sketch({fmt::format("%rows = pto.alloc_tile addr = %at_c : {}", tile), table, set_indices(0),
                                scatter, set_indices(4), gather, set_indices(8), scatter, set_indices(0)},
                               "a3", Start::Filled),
                        {});
}

TEST(Coverage, NamesTheArgumentsAndTheCodeThatNeverRan) {
  const Workspace workspace;
  const std::string kernel = sketch({"load a", "block 1", "for 2", "load b", "barrier MTE2", "end", "end", "for 0",
                                     "set V S 0", "end", "block 2", "%k = arith.constant 1 : i32", "end"});
  const std::string text = as_text(workspace.check(kernel, {.arguments = {.values = {{"x", "2"}}}}));
  EXPECT_TRUE(contains(text, "given v1 = 2 in every element"));
  EXPECT_TRUE(contains(text, "this part of the scf.if at line 3 never ran; it has 2 sync or memory ops"));
  EXPECT_TRUE(contains(text, "the body of the scf.for at line 9 never ran; it has 1 sync or memory op"));
  const auto count_on = [&](int blocks) {
    return workspace.check(kernel, {.launch = {.block_dim = blocks}})
        .unreached.value_or(std::vector<sim::Unreached>())
        .size();
  };
  EXPECT_EQ(count_on(1), 2U);
  EXPECT_EQ(count_on(2), 1U);
  EXPECT_TRUE(
      contains(as_text(workspace.check(sketch({"load a"}))), "every op that synchronises or touches memory ran"));
}

}  // namespace
}  // namespace ptosim::testing

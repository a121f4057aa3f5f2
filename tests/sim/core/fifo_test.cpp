#include <fmt/format.h>

#include <regex>

#include "tests/support/mixed_kernel.hpp"
#include "tests/support/workspace.hpp"

namespace ptosim::testing {
namespace {

struct FifoCase {
  std::string name;
  MixedKernel kernel;
  int blocks = 1;
};

// Seven tiles lap each of these rings.
const FifoCase kFifoCases[] = {
    {"A3ByRows", {"a3", 1, 2}},    {"A3ByColumns", {"a3", 2, 4}}, {"A3OneSlot", {"a3", 1, 1}},
    {"A5ByRows", {"a5", 1, 2}},    {"A5ByColumns", {"a5", 2, 4}}, {"A5Unsplit", {"a5", 0, 3}},
    {"A3Waves", {"a3", 1, 2}, 30}, {"A5Waves", {"a5", 1, 2}, 40},
};

class Fifo : public ::testing::TestWithParam<FifoCase> {};

TEST_P(Fifo, CarriesTilesBothWays) {
  const auto& [name, kernel, blocks] = GetParam();
  const Workspace workspace;
  std::vector<float> x(blocks * kernel.tiles * 1024);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i + 1);
  // This w moves each column one to the right, and doubles it.
  std::vector<float> w(1024);
  for (int k = 0; k < 32; ++k) w[k * 32 + (k + 1) % 32] = 2;
  std::vector<float> want(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) want[i / 32 * 32 + (i + 1) % 32] = 2 * x[i];

  const traces::Report report = workspace.run(
      kernel.text(), {.arguments = {.values = {{"x", workspace.input("x", x)}, {"w", workspace.input("w", w)}}},
                      .launch = {.block_dim = blocks}});
  ASSERT_EQ(report.status(), traces::Status::Ok) << as_text(report);
  EXPECT_EQ(workspace.output<float>("v3"), want);
}
INSTANTIATE_TEST_SUITE_P(Mixed, Fifo, ::testing::ValuesIn(kFifoCases), kByName);

TEST(MixedLaunch, WarnsOfMoreBlocksThanCubeCores) {
  const auto warnings_with = [](int blocks) {
    const driver::Request request{.launch = {.block_dim = blocks, .sync = sim::SyncMode::Auto}};
    return summary(Workspace().check(MixedKernel{.tiles = 1}.text(), request), sim::Severity::Warning);
  };
  EXPECT_EQ(warnings_with(24).size(), 0U);
  ASSERT_EQ(warnings_with(25).size(), 1U);
  EXPECT_TRUE(warnings_with(25).front().starts_with("too-many-blocks"));
}

TEST(Subblocks, CanBeAskedForWithOps) {
  // The second vector core is number 1 of 2, so it starts 1 * 2 * 8 rows down.
  const std::string kernel =
      replaced(MixedKernel{.tiles = 1}.text(), "%shift = arith.muli %which, %c16 : index",
               "%idx = pto.get_subblock_idx %num = pto.get_subblock_num %eight = arith.constant 8 : i64 "
               "%both = arith.muli %idx, %num : i64 %rows = arith.muli %both, %eight : i64 %shift = arith.index_cast "
               "%rows : i64 to index");
  const Workspace workspace;
  EXPECT_EQ(workspace.run(kernel, {.arguments = {.values = {{"x", "1"}, {"w", "1"}}}}).status(), traces::Status::Ok);
  EXPECT_EQ(workspace.output<float>("v3"), std::vector<float>(1024, 32));
}

std::string findings_of(const std::string& kernel, int blocks = 1) {
  return as_text(Workspace().check(kernel, {.launch = {.block_dim = blocks, .sync = sim::SyncMode::Auto}}));
}

TEST(FifoFaults, AnExtraPopHangs) {
  for (const char* arch : {"a3", "a5"}) {
    const std::string text = findings_of(MixedKernel{.arch = arch, .tiles = 3, .vector_tiles = 2}.text());
    EXPECT_TRUE(contains(text, "a filled slot of the FIFO from vector core 0 to the cube core, in iteration %i = 2"));
    EXPECT_TRUE(contains(text, "[deadlock]"));
  }
}

TEST(FifoFaults, OnlyA5NeedsItsFrees) {
  const auto without_frees = [](const char* arch) {
    return findings_of(replaced(MixedKernel{.arch = arch}.text(), "pto.tfree_from_aic {split = 1}", ""));
  };
  EXPECT_TRUE(contains(without_frees("a3"), ": ok ("));
  EXPECT_TRUE(contains(without_frees("a5"), "waits for ever for a free slot"));
}

TEST(FifoFaults, AnUnpoppedPushLeaks) {
  const std::string kernel = replaced(MixedKernel{.slots = 4, .tiles = 1}.text(),
                                      "pto.tpop_from_aic {split = 1} -> !half", "pto.alloc_tile addr = %at0 : !half");
  EXPECT_TRUE(contains(findings_of(kernel), "[flag-leak]"));
}

TEST(FifoFaults, BlocksThatShareARingRace) {
  const std::string kernel = replaced(MixedKernel{}.text(), "addptr %ring, %ring_at", "addptr %ring, %c0");
  EXPECT_TRUE(contains(findings_of(kernel, 2), "race on GM"));
}

TEST(FifoFaults, SplitMustAgreeWithNosplitAndWithEarlierOps) {
  const std::string kernel = MixedKernel{}.text();
  EXPECT_TRUE(contains(findings_of(replaced(kernel, "dir_mask", "nosplit = false, dir_mask")), ": ok ("));
  EXPECT_TRUE(contains(findings_of(replaced(kernel, "dir_mask", "nosplit = true, dir_mask")), "split must be 0"));
  EXPECT_TRUE(contains(findings_of(replaced(kernel, "tfree_from_aic {split = 1}", "tfree_from_aic {split = 0}")),
                       "split must not be 0"));
}

TEST(FifoFaults, AReservedBufferMustFitItsMemory) {
  const auto reserving = [](const std::string& memory) {
    return findings_of(
        "func.func @k() { %at = pto.reserve_buffer {name = \"slots\", size = 196608, location = #pto.address_space<" +
        memory + ">, auto = false, base = 32} -> i32 return }");
  };
  EXPECT_TRUE(contains(reserving("vec"), "does not fit in UB"));
  EXPECT_TRUE(contains(reserving("mat"), ": ok ("));
}

TEST(FifoFaults, HalfAKernelIsRefused) {
  const traces::Report report = Workspace().check(MixedKernel{}.text(), {.kernel = {.entries = {"cube"}}});
  EXPECT_EQ(report.status(), traces::Status::Error);
  EXPECT_TRUE(contains(as_text(report), "give both entries"));
}

TEST(FifoLimits, ATileMustFitItsSlot) {
  for (const char* arch : {"a3", "a5"}) {
    const std::string kernel = replaced(MixedKernel{arch}.text(), "slot_size = 4096", "slot_size = 2048");
    EXPECT_TRUE(contains(as_text(Workspace().run(kernel)), "4096 bytes leave a slot of 2048"));
  }
}

TEST(FifoLimits, MoreSlotsThanItsFlagCanCount) {
  for (const int slots : {14, 16}) {
    const std::string kernel = MixedKernel{.slots = slots, .tiles = 40}.text();
    // The cube core pushes without waiting for anything but space.
    const std::string one_way =
        std::regex_replace(kernel, std::regex(".*(tpop_from_aiv|%in :|tfree_from_aiv|tpush_to_aic).*"), "");
    const std::string filled =
        replaced(one_way, "%n = arith.constant 40 : index\n    scf.for",
                 "pto.tmov ins(%w_mat : !mat) outs(%left : !left) %n = arith.constant 40 : index\n    scf.for");
    const traces::Report report = Workspace().run(filled);
    EXPECT_EQ(report.findings.size(), slots == 16 ? 1U : 0U) << as_text(report);
    EXPECT_EQ(as_text(report).find("[flag-overflow]") != std::string::npos, slots == 16);
  }
}

TEST(FifoLimits, AStrictCheckKeepsOtherFlagsOffItsIds) {
  const auto with_flag = [](int id) {
    const std::string set =
        fmt::format("pto.sync.set <PIPE_MTE3>, {0} {{ffts_mode = 1 : i32}} pto.sync.wait <PIPE_MTE2>, {0} ", id);
    return replaced(MixedKernel{}.text(), "%xv = ", set + "%xv = ");
  };
  const driver::Request strict{.launch = {.sync = sim::SyncMode::Auto, .strict = true}};
  EXPECT_TRUE(contains(as_text(Workspace().check(with_flag(3), strict)), "counts on the id 3 too"));
  EXPECT_EQ(summary(Workspace().check(with_flag(4), strict)), std::vector<std::string>{});
  EXPECT_EQ(summary(Workspace().check(with_flag(3), {.launch = {.sync = sim::SyncMode::Auto}})),
            std::vector<std::string>{});
}

}  // namespace
}  // namespace ptosim::testing

// Several devices, and signal words.
#include <fmt/format.h>

#include "frontends/driver/driver.hpp"
#include "tests/support/sync_case.hpp"
#include "traces/report.hpp"

namespace ptosim::testing {
namespace {

const std::string kFence = "pto.fence.barrier_all #pto.fence_scope<gm>";
const std::string kPutRow = "pto.comm.tput(%sent, %mine, buf(%a) : !row, !row, !tile)";
const std::string kNotify = "pto.comm.tnotify(%rung, %one : !word, i32) {notifyOp = #pto<notify_op atomic_add>}";

std::string ring() { return example("ring"); }

driver::Request on_ranks(int ranks) {
  return {.arguments = {.values = {{"context", "comm_context"}}}, .launch = {.ranks = ranks}};
}

TEST(Ranks, EachHasItsOwnBuffersAndReachesTheOthers) {
  const Workspace workspace;
  for (int rank = 0; rank < 3; ++rank)
    workspace.write(fmt::format("x{}.bin", rank), bytes_of(std::vector<float>(64, static_cast<float>(1 << rank))));
  for (const sim::Schedule schedule : {sim::Schedule::Eager, sim::Schedule::Lazy, sim::Schedule::Random}) {
    driver::Request request = on_ranks(3);
    request.arguments.values.emplace_back("x", fmt::format("@{}", workspace.path("x{rank}.bin")));
    request.launch.schedule = schedule;
    const traces::Report report = workspace.run(ring(), request);
    ASSERT_EQ(summary(report), Strings{}) << as_text(report);
    EXPECT_EQ(workspace.output<float>("rank0/v3"), std::vector<float>(64, 1 + 4));
    EXPECT_EQ(workspace.output<float>("rank1/v3"), std::vector<float>(64, 2 + 1));
    EXPECT_EQ(workspace.output<float>("rank2/v3"), std::vector<float>(64, 4 + 2));
    EXPECT_EQ(workspace.output<int32_t>("rank2/v4"), std::vector<int32_t>{1});
  }
}

TEST(Ranks, ACaseGivesEachItsGolden) {
  const Workspace workspace;
  workspace.write("k.pto", ring());
  workspace.write("sum0.bin", bytes_of(std::vector<float>(64, 6)));
  workspace.write("sum1.bin", bytes_of(std::vector<float>(64, 7)));
  const traces::Report report =
      driver::process({.path = workspace.write("case.json", R"({"schema": 1, "kernel": "k.pto",
      "ranks": 2, "args": [{"fill": 3}, {}, {}, {}, {"fill": "comm_context"}],
      "expect": [{"name": "v3", "file": "sum{rank}.bin"}]})")});
  ASSERT_EQ(report.comparisons.size(), 2U) << as_text(report);
  EXPECT_EQ(report.comparisons[0].mismatches, 0);
  EXPECT_EQ(report.comparisons[1].mismatches, 64);
  EXPECT_EQ(report.comparisons[1].name, "rank1/v3");
}

TEST(Ranks, ANotifyOvertakesItsData) {
  const Workspace workspace;
  const traces::Report report = workspace.check(replaced(ring(), kFence, ""), on_ranks(2));
  EXPECT_EQ(summary(report), Strings{"race 53 58"});
  EXPECT_TRUE(contains(as_text(report), ":55:5: note: this comm.tnotify signals from PIPE_S, and may overtake"));
}

TEST(Ranks, ABarrierIsEnoughOnOneDeviceOnly) {
  const Workspace workspace;
  const std::string drained = replaced(ring(), kFence, "pto.barrier <PIPE_ALL>");
  EXPECT_EQ(summary(workspace.check(drained, on_ranks(1))), Strings{});
  driver::Request request = on_ranks(2);
  const traces::Report report = workspace.check(drained, request);
  EXPECT_EQ(summary(report), Strings{"race 53 58"});
  EXPECT_TRUE(contains(as_text(report), "only after a fence"));
  request.check.fix = workspace.path("fixed.pto");
  EXPECT_EQ(summary(workspace.check(drained, request)), Strings{});
}

TEST(Ranks, AFenceOfLocalMemoryPublishesNothing) {
  const std::string local = replaced(ring(), "fence_scope<gm>", "fence_scope<local_memory>");
  EXPECT_EQ(summary(Workspace().check(local, on_ranks(2))), Strings{"race 53 58"});
}

TEST(Ranks, AnAsynchronousCopyNeedsItsEvent) {
  const Workspace workspace;
  const std::string start =
      "%space = pto.castptr %bell : !pto.ptr<i32> -> !pto.ptr<i8> "
      "%session = pto.comm.build_async_session(%a, %space : !tile, !pto.ptr<i8>) -> !pto.async_session "
      "%event = pto.comm.tput_async(%sent, %mine, %session : !row, !row, !pto.async_session) -> !pto.async_event ";
  const std::string finish =
      "%done = pto.comm.wait_async_event(%event, %session : !pto.async_event, !pto.async_session) -> i1";
  EXPECT_EQ(summary(workspace.check(replaced(ring(), kPutRow, start + finish), on_ranks(2))), Strings{});
  EXPECT_EQ(summary(workspace.check(replaced(ring(), kPutRow, start), on_ranks(2))), Strings{"race 53 58"});
}

TEST(Ranks, AWaitThatNoRankEndsHangs) {
  const Workspace workspace;
  const std::string silent = replaced(ring(), kNotify, "");
  EXPECT_EQ(summary(workspace.check(silent, on_ranks(2))), Strings{"deadlock 56"});
  // On its own, it may be waiting for another kernel, unless its signal is given.
  driver::Request alone = on_ranks(1);
  const traces::Report report = workspace.check(silent, alone);
  EXPECT_EQ(summary(report), Strings{});
  EXPECT_TRUE(contains(as_text(report), "assumed the signal at line 56 = notified from outside the launch"));
  alone.arguments.values.emplace_back("bell", "0");
  EXPECT_EQ(summary(workspace.check(silent, alone)), Strings{"deadlock 56"});
}

TEST(Ranks, TheContextIsAssumedOrItsAbsenceNoted) {
  const Workspace workspace;
  EXPECT_EQ(summary(workspace.check(replaced(ring(), kFence, ""), {.launch = {.ranks = 4}})), Strings{"race 53 58"});
  EXPECT_TRUE(contains(as_text(workspace.check(sketch({"load a"}), {.launch = {.ranks = 2}})),
                       "no rank touched another's memory"));
  EXPECT_FALSE(contains(as_text(workspace.check(ring(), {.launch = {.ranks = 2}})), "no rank touched"));
}

TEST(Ranks, APeerThatTheLaunchLacksIsOutOfBounds) {
  const traces::Report report =
      Workspace().check(replaced(ring(), "arith.addi %c4, %next :", "arith.addi %c4, %after :"), on_ranks(2));
  EXPECT_EQ(summary(report), (Strings{"deadlock 56", "out-of-bounds 53", "out-of-bounds 55"}));
}

// ---- Which notifies a wait follows

const std::string kWord =
    "%words = pto.castptr %x : !pto.ptr<f32> -> !pto.ptr<i32> "
    "%wv = pto.make_tensor_view %words, shape = [%c1], strides = [%c1] : !pto.tensor_view<1xi32> "
    "%word = pto.partition_view %wv, offsets = [%c0], sizes = [%c1] : !pto.tensor_view<1xi32>";

std::string signal_op(const std::string& op, int value, const std::string& attribute) {
  static int names = 0;
  return fmt::format(
      "%k{0} = arith.constant {1} : i32 pto.comm.{2}(%word, %k{0} : !pto.partition_tensor_view<1xi32>, i32) {{{3}}}",
      names++, value, op, attribute);
}
std::string add(int value) { return signal_op("tnotify", value, "notifyOp = #pto<notify_op atomic_add>"); }
std::string set(int value) { return signal_op("tnotify", value, "notifyOp = #pto<notify_op set>"); }
std::string at_least(int value) { return signal_op("twait", value, "cmp = #pto<wait_cmp ge>"); }

const std::string kTest =
    "%goal = arith.constant 1 : i32 %passed = pto.comm.ttest(%word, %goal : !pto.partition_tensor_view<1xi32>, i32) "
    "{cmp = #pto<wait_cmp ge>} -> i1";

// clang-format off
const SyncCase kRankCases[] = {
    {"FirstOfTwoAdds", {kWord, "block 0", add(1), "store a", "fence", add(1), "end", "block 1", at_least(1), "load a y", "end"},
     {"race 4 10"}, "a3", 2},
    {"SecondOfTwoAdds", {kWord, "block 0", add(1), "store a", "fence", add(1), "end", "block 1", at_least(2), "load a y", "end"},
     {}, "a3", 2},
    {"FirstOfTwoSets", {kWord, "block 0", set(1), "store a", "fence", set(2), "end", "block 1", at_least(1), "load a y", "end"},
     {"race 4 10"}, "a3", 2},
    {"SecondOfTwoSets", {kWord, "block 0", set(1), "store a", "fence", set(2), "end", "block 1", at_least(2), "load a y", "end"},
     {}, "a3", 2},
    {"EitherOfTwoCores", {kWord, "block 0", "store a", "fence", add(1), "end", "block 1", at_least(1), "load a y", "end",
                          "block 2", add(1), "end"}, {"race 3 9"}, "a3", 3},
    {"EitherOfTwoCoresThatBothFollowIt", {kWord, "block 0", "store a", "end", "xset MTE3 1 1", "xwait 1", "block 0", add(1), "end",
                                          "block 1", add(1), "end", "block 2", at_least(1), "load a y", "end"},
     {"wrong-core 5"}, "a3", 4},  // Mode 1 is reported outside a mixed kernel, but still joins blocks 0 and 1.
    {"ResetBesideANotify", {kWord, "store a x", add(1)}, {}},
    {"StrictResetBesideANotify", {kWord, "store a x", add(1)}, {"race 2 3"}, "a3", 1, true},
    {"StrictResetBeforeANotify", {kWord, "store a x", "fence", add(1), add(1)}, {}, "a3", 1, true},
    {"DirtyLineOfASignal", {kWord, "block 0", "write x 3", "end", "block 1", add(1), "end"}, {"stale-cache 3 6"}, "a3", 2},
    {"TestWhoseAnswerIsIgnored", {kWord, "block 0", "store a", "fence", add(1), "end", "block 1", kTest, "load a y", "end"}, {"race 3 9"}, "a3", 2},
    {"TestWhoseAnswerIsHeeded", {kWord, "block 0", "store a", "fence", add(1), "end", "block 1", kTest + " scf.if %passed {", "load a y", "} %z = arith.constant 0 : i32", "end"},
     {}, "a3", 2},
    {"BothOfTwoCores", {kWord, "block 0", "store a", "fence", add(1), "end", "block 1", at_least(2), "load a y", "end",
                        "block 2", add(1), "end"}, {}, "a3", 3},
    {"RoundsOfABarrier", {kWord, "block 3", "store a", "end", "fence", add(1), at_least(4), "load b y", "fence", add(1), at_least(8),
                          "block 0", "store a", "end"}, {}, "a3", 4},
    {"Semaphore", {kWord, "block 0", "store a", "fence", add(1), "store a 8", "fence", add(1), "end",
                   "block 1", at_least(1), add(-1), "load a y", at_least(1), add(-1), "load b y 8", "end"}, {}, "a3", 2},
    {"ValueFromAPlainStore", {kWord, "block 1", "store a", "fence", "write x 0", "flush", "end", "block 0", at_least(1), "load a y", "end"},
     {}, "a3", 2},
};
// clang-format on
INSTANTIATE_TEST_SUITE_P(Signals, Sync, ::testing::ValuesIn(kRankCases), kByName);

TEST(SignalWords, NoScheduleMovesATransferOfThem) {
  const std::string kernel = sketch({kWord, "store a x", add(1)}, "a3", Start::Filled);
  EXPECT_TRUE(contains(as_text(Workspace().check(kernel, {.launch = {.schedule = sim::Schedule::Lazy}})),
                       "gives the same bytes"));
}

}  // namespace
}  // namespace ptosim::testing

// Flags, meetings and polls between cores.
#include <fmt/format.h>

#include "tests/support/sync_case.hpp"

namespace ptosim::testing {
namespace {

const std::string kSoftSyncall =
    "%counter = pto.castptr %x : !pto.ptr<f32> -> !pto.ptr<i32> "
    "pto.syncall(%counter : !pto.ptr<i32>) mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<aiv_only>";

/// Until the first element of x is no longer zero.
std::string spin(const std::string& inside = "pto.cmo.cacheinvalid all #pto.address_space<gm>") {
  return fmt::format(
      "%zero = arith.constant 0.0 : f32 %tries = scf.while (%n = %c0) : (index) -> index {{ {} "
      "%seen = pto.load_scalar %x[%c0] : !pto.ptr<f32> -> f32 %unset = arith.cmpf oeq, %seen, %zero : f32 "
      "scf.condition(%unset) %n : index }} do {{ ^bb0(%m: index): %next = arith.addi %m, %c1 : index "
      "scf.yield %next : index }}",
      inside);
}

/// The same, with the load in the body.
const std::string kSpinInBody =
    "%zero = arith.constant 0.0 : f32 %last = scf.while (%v = %zero) : (f32) -> f32 { %unset = arith.cmpf oeq, %v, "
    "%zero : f32 "
    "scf.condition(%unset) %v : f32 } do { ^bb0(%old: f32): pto.cmo.cacheinvalid all #pto.address_space<gm> "
    "%seen = pto.load_scalar %x[%c0] : !pto.ptr<f32> -> f32 scf.yield %seen : f32 }";

// clang-format off
const SyncCase kCrossCoreCases[] = {
    {"Meeting", {"block 0", "store a", "end", "xset MTE3 1 0", "xwait 1", "block 1", "load a y", "end"}, {}, "a3", 2},
    {"SetFromAnIdlePipe", {"block 0", "store a", "end", "xset V 1 0", "xwait 1", "block 1", "load a y", "end"}, {"race 2 7"}, "a3", 2},
    {"PairsMeetOnlyEachOther", {"block 0", "store a", "end", "xset MTE3 1 1", "xwait 1", "block 2", "load a y", "end"},
     {"race 2 7", "wrong-core 4"}, "a3", 4},
    {"PairModeInAVectorKernel", {"xset MTE3 1 1", "xwait 1"}, {"wrong-core 1"}, "a3", 2},
    {"SetFromTheScalarUnit", {"xset S 1 0", "xwait 1"}, {"wrong-core 1"}, "a3", 2},
    {"EachSetThatIsLeftOver", {"xset MTE3 1 0", "xset MTE3 1 0"}, {"flag-leak 1", "flag-leak 2"}, "a3", 2},
    {"CreditLeftOver", {"xset MTE3 1 0"}, {"flag-leak 1"}, "a3", 2},
    {"SetThatMadeNoCredit", {"block 0", "xset MTE3 1 0", "end"}, {"flag-leak 2"}, "a3", 2},
    {"FifteenCredits", {"for 15", "xset MTE3 1 0", "end", "for 15", "xwait 1", "end"}, {}, "a3", 2},
    {"SixteenCredits", {"for 16", "xset MTE3 1 0", "end", "for 16", "xwait 1", "end"}, {"flag-overflow 2"}, "a3", 2},
    {"ManyCreditsInStep", {"for 100", "xset MTE3 1 0", "xwait 1", "end"}, {}, "a3", 2},

    {"LaterSetFromAnotherPipeMayArriveFirst",
     {"block 0", "store a", "end", "xset MTE3 1 0", "xset V 1 0", "xwait 1", "block 1", "load a y", "end", "xwait 1"}, {"race 2 8"}, "a3", 2},
    {"BothSetsAwaited",
     {"block 0", "store a", "end", "xset MTE3 1 0", "xset V 1 0", "xwait 1", "xwait 1", "block 1", "load a y", "end"}, {}, "a3", 2},
    {"BothSetsFollowTheStore",
     {"block 0", "store a", "end", "barrier ALL", "xset MTE3 1 0", "xset V 1 0", "xwait 1", "block 1", "load a y", "end", "xwait 1"}, {}, "a3", 2},
    {"SecondSetFollowsTheFirstWait",
     {"block 0", "store a", "end", "xset MTE3 1 0", "xwait 1", "block 1", "load a y", "end", "syncall", "xset V 1 0", "xwait 1"}, {}, "a3", 2},

    {"Syncall", {"block 0", "store a", "end", "syncall", "block 1", "load a y", "end"}, {}, "a3", 48},
    {"SyncallAcrossWaves", {"syncall"}, {"deadlock 1"}, "a3", 49},
    {"MeetingAcrossWaves", {"xset MTE3 1 0", "xwait 1"}, {"deadlock 2"}, "a3", 49},
    {"SyncallTakesTheKernelsCredit", {"xset V 14 0", "block 0", "store a", "end", "syncall", "block 1", "load a y", "end", "xwait 14"},
     {"race 3 7"}, "a3", 2},
    {"SyncallBesideAnotherId", {"xset V 9 0", "block 0", "store a", "end", "syncall", "block 1", "load a y", "end", "xwait 9"}, {}, "a3", 2},
    {"SoftSyncall", {"for 3", "block 2", "store a", "end", kSoftSyncall, "block 0", "load b y", "end", "syncall", "end"}, {}, "a3", 5},
    {"SoftSyncallThatOneSkips", {"block 0", kSoftSyncall, "end"}, {"deadlock 2"}, "a5", 2},

    {"SpinThatNobodyEnds", {spin()}, {"deadlock 1"}},
    {"SpinOnALaterCore", {"block 1", "store a", "fence", "write x 0", "flush", "end", "block 0", spin(), "load a y", "end"}, {}, "a3", 2},
    {"SpinOnAnEarlierCore", {"block 0", "store a", "fence", "write x 0", "flush", "end", "block 1", spin(), "load a y", "end"}, {}, "a3", 2},
    {"SpinInTheBody", {"block 1", "store a", "fence", "write x 0", "flush", "end", "block 0", kSpinInBody, "load a y", "end"}, {}, "a3", 2},
    {"SpinInTheBodyThatNobodyEnds", {kSpinInBody}, {"deadlock 1"}},
    {"SpinOnATransfer", {"block 1", "store a", "barrier MTE3", "store b x", "end", "block 0", spin(), "load a y", "end"}, {}, "a3", 2},
    {"FlagOvertakesItsData", {"block 1", "store a", "write x 0", "flush", "end", "block 0", spin(), "load a y", "end"}, {"race 2 8"}, "a3", 2},
    {"SpinOnItsOwnCache", {"block 1", "write x 0", "flush", "end", "block 0", spin(""), "end"}, {"stale-cache 2 6"}, "a3", 2},
};
// clang-format on
INSTANTIATE_TEST_SUITE_P(Cores, Sync, ::testing::ValuesIn(kCrossCoreCases), kByName);

TEST(DeadlockReport, SaysThatBlocksLackACore) {
  EXPECT_TRUE(contains(as_text(Workspace().check(sketch({"syncall"}), {.launch = {.block_dim = 50}})),
                       "no core until these end: 2"));
}

TEST(RaceReport, NamesTheSignalThatOvertakes) {
  const std::string text = as_text(kCrossCoreCases[1].check());
  EXPECT_TRUE(contains(text, "this sync.set signals from PIPE_V, and may overtake the tstore on PIPE_MTE3 at line 3"));
  EXPECT_TRUE(contains(text, "fix: before this sync.set, add pto.wait_flag[<PIPE_MTE3>, <PIPE_V>"));
}

TEST(SoftSyncall, CountsInItsWorkspaceAndFailsWithADirtyOne) {
  const Workspace workspace;
  const std::string kernel =
      sketch({"block 1", "store a", "end", kSoftSyncall, "block 0", "load b y", "end"}, "a3", Start::Filled);
  const auto run_from = [&](int32_t count) {
    return workspace.run(
        kernel, {.arguments = {.values = {{"x", workspace.input<int32_t>("x", {count})}}}, .launch = {.block_dim = 2}});
  };
  EXPECT_EQ(summary(run_from(4)), Strings{});
  EXPECT_EQ(workspace.output<int32_t>("v1"), std::vector<int32_t>{6});
  // The first to arrive passes alone, and the second waits for a third.
  EXPECT_EQ(summary(run_from(5), kFirstSketchLine), (Strings{"deadlock 4", "race 2 6"}));
}

}  // namespace
}  // namespace ptosim::testing

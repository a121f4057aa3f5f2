// One small kernel for each synchronisation rule. Findings are given by kind and step number.
#include <fmt/format.h>

#include <regex>

#include "tests/support/sync_case.hpp"

namespace ptosim::testing {

TEST_P(Sync, GivesExactlyTheseFindings) {
  const traces::Report report = GetParam().check();
  EXPECT_EQ(summary(report, kFirstSketchLine), GetParam().findings) << as_text(report);
}

namespace {

const std::string kTile = "!pto.tile_buf<vec, 8x64xf32>";

const std::string kPut =
    "%from = pto.partition_view %xv, offsets = [%c0, %c0], sizes = [%c8, %c64] : !pto.tensor_view<?x?xf32> "
    "%to = pto.partition_view %yv, offsets = [%c0, %c0], sizes = [%c8, %c64] : !pto.tensor_view<?x?xf32> "
    "pto.comm.tput(%to, %from, buf(%a) : !pto.partition_tensor_view<8x64xf32>, !pto.partition_tensor_view<8x64xf32>, "
    "!pto.tile_buf<vec, 8x64xf32>)";

/// Of a's elements that equal one, into b. The counts go to the start of c, and the tmp is the start of A.
const std::string kGatherPositions =
    "%at = pto.alloc_tile addr = %at_b : !pto.tile_buf<vec, 8x64xi32> "
    "%count = pto.alloc_tile addr = %at_c : !pto.tile_buf<vec, 1x8xi32> "
    "%tmp = pto.alloc_tile addr = %at_A : !pto.tile_buf<vec, 8x32xui8> "
    "pto.tgather ins(%a, %one, %tmp : !pto.tile_buf<vec, 8x64xf32>, f32, !pto.tile_buf<vec, 8x32xui8>) "
    "outs(%at, %count : !pto.tile_buf<vec, 8x64xi32>, !pto.tile_buf<vec, 1x8xi32>) {cmpMode = #pto<cmp eq>}";

std::string atomic_store() {
  return "%w = pto.partition_view %yv, offsets = [%c0, %c0], sizes = [%c8, %c64] : !pto.tensor_view<?x?xf32> "
         "pto.tstore ins(%a : " +
         kTile +
         ") outs(%w : !pto.partition_tensor_view<8x64xf32>) "
         "{atomicType = #pto<atomic_type atomic_add>}";
}

std::string tile_at(int address) {
  return fmt::format("%at = arith.constant {} : i64 %t = pto.alloc_tile addr = %at : {}", address, kTile);
}

/// A row broadcast without tmp, from c's bytes, in place on a tile.
std::string row_expand(const std::string& tile) {
  const std::string column = "!pto.tile_buf<vec, 8x1xf32, blayout=col_major>";
  return fmt::format(
      "%v{0} = pto.alloc_tile addr = %at_c : {1} pto.trowexpandmul ins(%{0}, %v{0} : {2}, {1}) outs(%{0} : {2})", tile,
      column, kTile);
}

std::string prefetch(const std::string& window) {
  return fmt::format(
      "%{0} = pto.partition_view %xv, offsets = [%c0, %c0], sizes = [%c8, %c64] : !pto.tensor_view<?x?xf32> "
      "pto.tprefetch ins(%{0} : !pto.partition_tensor_view<8x64xf32>) outs(%a : {1})",
      window, kTile);
}

/// Stores 8x16 elements at a column of y.
std::string store_columns(const std::string& name, const std::string& column) {
  return fmt::format(
      "%{0} = pto.partition_view %yv, offsets = [%c0, {1}], sizes = [%c8, %c16] : !pto.tensor_view<?x?xf32> "
      "%{0}t = pto.alloc_tile addr = %at_a : {2} pto.tstore ins(%{0}t : {2}) outs(%{0} : "
      "!pto.partition_tensor_view<8x16xf32>)",
      name, column, "!pto.tile_buf<vec, 8x16xf32>");
}

// clang-format off
const SyncCase kSyncCases[] = {
    {"NoFlag", {"load a", "neg a b"}, {"race 1 2"}},
    {"Flag", {"load a", "set MTE2 V 0", "wait MTE2 V 0", "neg a b"}, {}},
    {"SetTooEarly", {"set MTE2 V 0", "load a", "wait MTE2 V 0", "neg a b"}, {"race 2 4"}},
    {"WaitTooLate", {"load a", "set MTE2 V 0", "neg a b", "wait MTE2 V 0"}, {"race 1 3"}},
    {"WaitHoldsOnlyItsPipe", {"load a", "set MTE2 V 0", "wait MTE2 V 0", "store a"}, {"race 1 4"}},
    {"WaitBeforeItsSet", {"wait MTE2 V 0", "neg a b", "load a", "set MTE2 V 0"}, {}},
    {"OrderIsTransitive", {"load a", "set MTE2 V 0", "wait MTE2 V 0", "set V MTE3 0", "wait V MTE3 0", "store a"}, {}},
    {"WaitOnSHoldsEveryPipe", {"load a", "set MTE2 S 0", "wait MTE2 S 0", "neg a b", "store a"}, {}},
    {"WaitOnSDoesNotReachBack", {"load a", "set MTE2 S 0", "neg a b", "wait MTE2 S 0"}, {"race 1 3"}},
    {"ReadsDoNotRace", {"neg a b", "store a"}, {}},
    {"BytesNotNames", {"load a", "neg h c"}, {"race 1 2"}},
    {"BarrierAll", {"load a", "barrier ALL", "neg a b", "barrier ALL", "store b"}, {}},
    {"BarrierOrdersOnlyItsPipe", {"load a", "barrier MTE2", "neg a b"}, {"race 1 3"}},

    {"ShortVectorChain", {"neg a b", "neg b c"}, {"race 1 2"}},
    {"ShortVectorChainWithBarrier", {"neg a b", "barrier V", "neg b c"}, {}},
    {"ShortVectorChainOnA5", {"neg a b", "neg b c"}, {}, "a5"},
    {"LoneSetIsNoBarrier", {"neg a b", "set V MTE3 0", "wait V MTE3 0", "neg b c"}, {"race 1 4"}},
    {"RoundTripIsABarrier", {"neg a b", "set V MTE3 0", "wait V MTE3 0", "set MTE3 V 0", "wait MTE3 V 0", "neg b c"}, {}},
    {"LongVectorChain", {"neg A B", "neg B B"}, {}},
    {"LongChainDoesNotExcuseOverwriting", {"neg A B", "fill A"}, {"race 1 2"}},
    {"LongChainDoesNotExcuseTwoWrites", {"fill A", "fill A"}, {"race 1 2"}},
    {"LoadAfterLoad", {"load a", "load h 8"}, {"race 1 2"}},
    {"LoadAfterLoadOnA5", {"load a", "load h 8"}, {"race 1 2"}, "a5"},
    {"LoadAfterLoadWithBarrier", {"load a", "barrier MTE2", "load h 8"}, {}},
    {"PrefetchAfterPrefetch", {prefetch("p"), prefetch("q")}, {}},
    {"LoadAfterPrefetch", {prefetch("p"), "load a"}, {"race 1 2"}},
    {"StoreAfterStore", {"store a", "store b 4"}, {"race 1 2"}},
    {"StoreThenLoadInGm", {"store a", "load b y 7"}, {"race 1 2"}},
    {"ColumnBlocksAreApart", {store_columns("p", "%c0"), store_columns("q", "%c16")}, {}},
    {"ColumnBlocksThatMeet", {store_columns("p", "%c0"), store_columns("q", "%c8")}, {"race 1 2"}},

    {"TmpIsWrittenOnA3", {"store c", "rsqrt a b c"}, {"race 1 2"}},
    {"TmpIsLeftAloneOnA5", {"store c", "rsqrt a b c"}, {}, "a5"},
    {"LibraryScratchMeetsAUserTile", {tile_at(184 * 1024), "load t", row_expand("a")}, {"race 2 3"}},
    {"LibraryScratchDoesNotRaceWithItself", {row_expand("a"), row_expand("b")}, {}},

    {"StrictLibraryScratch", {row_expand("a"), row_expand("b")}, {"race 1 2"}, "a3", 1, true},
    {"StrictLeavesLongChains", {"neg A B", "neg B B"}, {}, "a3", 1, true},
    {"FlagThatAnOpUsesInside", {"set MTE2 MTE3 0", kPut, "wait MTE2 MTE3 0"}, {}},
    {"StrictFlagThatAnOpUsesInside", {"set MTE2 MTE3 0", kPut, "wait MTE2 MTE3 0"}, {"flag-overflow 1 2"}, "a3", 1, true},
    {"StrictOtherFlagAcrossThatOp", {"set MTE2 MTE3 3", kPut, "wait MTE2 MTE3 3"}, {}, "a3", 1, true},

    {"CountsOfAGatherComeFromTheScalarUnit", {kGatherPositions, "set V MTE3 0", "wait V MTE3 0", "store b", "store c 8"}, {"race 1 5", "tile-overrun 1"}},
    {"CountsOfAGatherOnA5", {kGatherPositions, "set V MTE3 0", "wait V MTE3 0", "store b", "store c 8"}, {}, "a5"},
    {"ScalarUnitReadsThoseCounts", {kGatherPositions, "peek c"}, {"tile-overrun 1"}},
    {"ScalarUnitWritesBehindThatGathersTmp", {"fill A", "barrier V", kGatherPositions}, {"race 1 3", "tile-overrun 3"}},
    {"ScalarWriteNeedsAFlag", {"poke a", "store a"}, {"race 1 2"}},
    {"ScalarWriteWithFlag", {"poke a", "set S MTE3 0", "wait S MTE3 0", "store a"}, {}},
    {"ScalarReadNeedsAFlag", {"load a", "peek a"}, {"race 1 2"}},
    {"ScalarUnitRunsInOrder", {"poke a", "peek a", "poke a"}, {}},

    {"BufferId", {"get MTE2 3", "load a", "rls MTE2 3", "get V 3", "neg a b", "rls V 3"}, {}, "a5"},
    {"OtherBufferId", {"get MTE2 3", "load a", "rls MTE2 3", "get V 4", "neg a b", "rls V 4"}, {"race 2 5"}, "a5"},
    {"BufferIdIsNoBarrier", {"get MTE3 3", "store a", "rls MTE3 3", "get MTE3 3", "store b", "rls MTE3 3"}, {"race 2 5"}, "a5"},
    {"BufferIdThatAnotherPipeHeldBetween",
     {"get MTE3 3", "store a", "rls MTE3 3", "get V 3", "rls V 3", "get MTE3 3", "store b", "rls MTE3 3"}, {}, "a5"},
    {"UnpairedGets", {"get V 3", "get V 3"}, {"flag-leak 1", "flag-overflow 1 2"}, "a5"},
    {"ReleaseWithoutAGet", {"rls V 3"}, {"flag-overflow 1"}, "a5"},
    {"ReleaseByAnotherPipe", {"get V 3", "rls MTE2 3"}, {"flag-overflow 1 2"}, "a5"},
    {"EventsByOpClass", {"load a", "pto.record_event[#pto.pipe_event_type<TLOAD>, #pto.pipe_event_type<TVEC>, <EVENT_ID1>]",
                         "wait MTE2 V 1", "neg a b", "pto.barrier_sync[<TVEC>]", "neg b c"}, {}},

    {"NeverSet", {"wait MTE2 V 0"}, {"deadlock 1"}},
    {"OtherId", {"set MTE2 V 1", "wait MTE2 V 0", "barrier ALL"}, {"deadlock 2"}},
    {"Cycle", {"wait MTE2 V 0", "wait V MTE2 0", "set V MTE2 0", "set MTE2 V 0"}, {"deadlock 1 2"}},
    {"WaitOnSBeforeItsSet", {"wait V S 0", "set V S 0"}, {"deadlock 1"}},
    {"SetBehindBarrierAll", {"wait MTE2 V 0", "barrier ALL", "set MTE2 V 0"}, {"deadlock 1"}},
    {"LoopThatNeverRuns", {"for 0", "set MTE2 V 0", "end", "wait MTE2 V 0"}, {"deadlock 4"}},
    {"Leak", {"set MTE2 V 0", "barrier ALL"}, {"flag-leak 1"}},
    {"Overflow", {"set MTE2 V 0", "set MTE2 V 0", "wait MTE2 V 0", "wait MTE2 V 0"}, {"flag-overflow 1 2"}},
    {"ForwardFlagNeedsNoReturn", {"for 5", "set MTE2 V 0", "wait MTE2 V 0", "end"}, {}},
    {"PipeOfTheOtherCore", {"barrier M", "set V FIX 0"}, {"wrong-core 1", "wrong-core 2"}},
    {"FlagToItself", {"set V V 0"}, {"wrong-core 1"}},
    {"BarrierOnS", {"barrier S"}, {"wrong-core 1"}},
    {"BarrierOnVThatPtoasDeletes", {"barrier V"}, {}, "a5"},

    {"EventIdKeepsItsLowBits", {"pto.set_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %c8]", "wait MTE2 V 0"}, {"out-of-bounds 1"}},
    {"PastTheView", {"load a 1020"}, {"out-of-bounds 1"}},
    {"PastUb", {tile_at(192 * 1024 - 1024), "fill t"}, {"out-of-bounds 1 2"}},
    {"InsideTheLargerUbOfA5", {tile_at(192 * 1024 - 1024), "fill t"}, {}, "a5"},
    {"Misaligned", {tile_at(8200), "fill t"}, {"misaligned 1 2"}},

    {"BlocksReadTheSame", {"load a"}, {}, "a3", 3},
    {"BlocksWriteTheSame", {"store a", "barrier ALL"}, {"race 1"}, "a3", 2},
    {"BlocksAddAtomically", {atomic_store()}, {}, "a3", 100},
    {"AtomicAgainstPlain", {atomic_store(), "barrier ALL", "load b y"}, {"race 1 3"}, "a3", 2},
    {"LaterWavesFollowEarlierOnes", {"load a", "set MTE2 V 0", "wait MTE2 V 0", "neg a b"}, {}, "a3", 100},
};
// clang-format on

INSTANTIATE_TEST_SUITE_P(Rules, Sync, ::testing::ValuesIn(kSyncCases), kByName);

TEST(RaceReport, NamesBothSidesOnceWithACount) {
  const traces::Report report = Workspace().check(
      sketch({"for 5", "load a", "set MTE2 V 0", "wait MTE2 V 0", "barrier V", "neg h c", "barrier MTE2", "end"}, "a3",
             Start::Filled));
  ASSERT_EQ(summary(report, kFirstSketchLine), Strings{"race 2 6"});
  EXPECT_EQ(report.findings[0].count, 4);
  for (const char* part : {"write-after-read race on UB bytes [0x0400, 0x0800) of aiv0",
                           "tload on PIPE_MTE2 writes %a, bytes [0x0000, 0x0800), in iteration %i = 1",
                           "tneg on PIPE_V reads %h, bytes [0x0400, 0x0c00), in iteration %i = 0", "races 4 times"}) {
    EXPECT_TRUE(contains(as_text(report), part));
  }
}

TEST(DeadlockReport, PutsTheCauseBeforeTheWaitsBehindIt) {
  const traces::Report report =
      Workspace().check(sketch({"wait V MTE3 0", "wait MTE2 V 0", "set V MTE3 0", "barrier ALL"}));
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings[0].locations[0].line, kFirstSketchLine + 1);
  EXPECT_TRUE(contains(as_text(report), "fix: add pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]"));
}

/// Does what a finding's "fix" notes say.
Strings with_fix(Strings steps, const sim::Finding& finding) {
  const auto end_of = [&](std::size_t step) {
    for (int depth = 0;; ++step) {
      depth += static_cast<int>(steps[step].starts_with("for") || steps[step] == "if") -
               static_cast<int>(steps[step] == "end");
      if (depth == 0) return step;
    }
  };
  std::vector<Strings> before(steps.size() + 1);
  Strings added;
  for (const sim::Note& note : finding.notes) {
    const std::size_t step = note.location.line - kFirstSketchLine;
    std::smatch match;
    if (std::regex_match(note.text, match, std::regex("fix: (before|after) this [^,]*, add (.*)"))) {
      added.push_back(match[2]);
      before[match[1] == "before" ? step : end_of(step) + 1].push_back(match[2]);
    } else if (note.text.starts_with("fix: also set the flag once before this loop")) {
      before[step].push_back(added.at(0));
      before[end_of(step) + 1].push_back(added.at(1));
    }
  }
  for (std::size_t step = before.size(); step-- > 0;)
    steps.insert(steps.begin() + step, before[step].begin(), before[step].end());
  return steps;
}

TEST(RaceReport, FollowingItsFixesGivesACleanKernel) {
  const Workspace workspace;
  for (Strings steps :
       {Strings{"load a", "neg a b", "neg b c", "store c"}, Strings{"for 3", "load a", "neg a b", "store b", "end"},
        Strings{"load a", "for 3", "for 2", "neg a b", "end", "store b", "end", "load b"},
        Strings{"for 3", "if", "load a", "end", "neg a b", "for 2", "load b", "end", "end"}}) {
    traces::Report report = workspace.check(sketch(steps, "a3", Start::Filled));
    ASSERT_FALSE(report.findings.empty());
    for (int round = 0; round < 10 && !report.findings.empty(); ++round) {
      ASSERT_EQ(report.findings[0].kind, sim::FindingKind::Race) << as_text(report);
      steps = with_fix(steps, report.findings[0]);
      report = workspace.check(sketch(steps, "a3", Start::Filled));
    }
    EXPECT_EQ(summary(report), Strings{}) << joined(steps);
  }
}

TEST(AutoSync, RunChoosesItOnlyWithoutAnySyncOpAndCheckNever) {
  const Workspace workspace;
  const std::string raw = sketch({"load a", "neg a b", "store b"});
  const traces::Report run = workspace.run(raw, {.arguments = {.values = {{"x", "2"}}}});
  EXPECT_EQ(summary(run), Strings{});
  EXPECT_TRUE(contains(as_text(run), "optimistic"));
  EXPECT_EQ(workspace.output<float>("v2"), std::vector<float>(512, -2));

  const traces::Report check = workspace.check(raw);
  EXPECT_EQ(check.findings.size(), 2U);
  EXPECT_TRUE(contains(as_text(check), "--sync auto"));
  EXPECT_EQ(workspace.run(sketch({"load a", "neg a b", "barrier V"})).findings.size(), 1U);
}

TEST(AutoSync, DoesNotOrderOtherCores) {
  const traces::Report report = Workspace().check(sketch({"store a"}, "a3", Start::Filled),
                                                  {.launch = {.block_dim = 2, .sync = sim::SyncMode::Auto}});
  EXPECT_EQ(summary(report, kFirstSketchLine), Strings{"race 1"});
}

TEST(Executor, AHeldPipeComputesOnlyOnceItIsReleased) {
  const Workspace workspace;
  const traces::Report report = workspace.run(sketch({"wait MTE2 MTE3 0", "store a", "load a", "set MTE2 MTE3 0"}),
                                              {.arguments = {.values = {{"x", "5"}}}});
  EXPECT_EQ(summary(report), Strings{});
  EXPECT_EQ(workspace.output<float>("v2"), std::vector<float>(512, 5));
}

TEST(Executor, TheScalarUnitReadsWhatAnOpOfSeveralStepsWrote) {
  const Workspace workspace;
  const std::string copy_count =
      "%n = pto.tgetval ins(%count, %c1 : !pto.tile_buf<vec, 1x8xi32>, index) outs : i32 "
      "%f = arith.sitofp %n : i32 to f32 pto.store_scalar %f, %y[%c0] : !pto.ptr<f32>, f32";
  for (const sim::Schedule schedule : {sim::Schedule::Eager, sim::Schedule::Lazy}) {
    EXPECT_EQ(summary(workspace.run(sketch({kGatherPositions, copy_count}, "a3", Start::Filled),
                                    {.launch = {.schedule = schedule}})),
              Strings{"tile-overrun 2"});
    EXPECT_EQ(workspace.output<float>("v2"), std::vector<float>{64});
  }
}

TEST(Executor, RefusesALoopPastTheLimitBeforeItsFirstInstruction) {
  const Workspace workspace;
  const traces::Report report = workspace.check(sketch({"for 9000000000000000000", "barrier V", "end"}));
  EXPECT_EQ(report.status(), traces::Status::Error);
  EXPECT_EQ(report.instructions, 0);
  EXPECT_TRUE(contains(as_text(report), "--max-instructions"));
  const std::string ten_trips = sketch({"for 10", "barrier V", "end"});
  EXPECT_EQ(workspace.check(ten_trips, {.launch = {.limits = {.instructions = 10}}}).status(), traces::Status::Ok);
  EXPECT_EQ(workspace.check(ten_trips, {.launch = {.limits = {.instructions = 9}}}).status(), traces::Status::Error);
}

}  // namespace
}  // namespace ptosim::testing

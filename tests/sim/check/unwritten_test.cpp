// Reads of on-chip memory that nothing wrote. A5 needs no barrier between vector ops.
#include <fmt/format.h>

#include "tests/support/sync_case.hpp"

namespace ptosim::testing {
namespace {

// clang-format off
const SyncCase kUnwrittenCases[] = {
    {"WholeOperand", {"neg a b"}, {"uninitialized-read 1"}, "a5"},
    {"OnlyTheFirstReader", {"neg a b", "neg b c"}, {"uninitialized-read 1"}, "a5"},
    {"WrittenInTwoParts", {"fill a", "fill b", "neg h c", "barrier ALL", "store c"}, {}, "a5"},
    {"HalfThatReachesAnOutput", {"fill a", "neg h c", "barrier ALL", "store c"}, {"uninitialized-read 2"}, "a5"},
    {"HalfThatIsNeverStored", {"fill a", "neg h c", "barrier ALL", "store a"}, {}, "a5"},
    {"HalfThatIsStoredOver", {"fill a", "barrier ALL", "store h", "barrier ALL", "store a 4"}, {}, "a5"},
    {"OnlyTheReadThatMatters", {"fill a", "neg h c", "neg h c", "barrier ALL", "store c"}, {"uninitialized-read 3"}, "a5"},
    {"ScratchIsUnwrittenAgain", {"fill a", "fill c", "barrier V", "rsqrt a b c", "barrier ALL", "store c"}, {"uninitialized-read 6"}},
    {"ScratchIsNoRead", {"fill a", "barrier V", "rsqrt a b c"}, {}},
    {"ScratchThatA5LeavesAlone", {"fill a", "fill c", "rsqrt a b c", "barrier ALL", "store c"}, {}, "a5"},
    {"ScalarRead", {"peek a"}, {"uninitialized-read 1"}},
    {"ScalarReadOfItsOwnElement", {"poke a", "peek a"}, {}},
    {"LaterInTheProgramButOrderedFirst", {"wait MTE2 V 0", "neg a b", "load a", "set MTE2 V 0"}, {}},
    {"ALaterWriteIsNoSource", {"store a", "load a"}, {"race 1 2", "uninitialized-read 1"}},
    {"AnEarlierWriteThatIsHeldUp", {"wait MTE3 MTE2 0", "load a", "neg a b", "set MTE3 MTE2 0"}, {"race 2 3"}},
    {"AnEarlierWriteThatFollowsTheRead", {"wait V MTE2 0", "load a", "neg a b", "set V MTE2 0"}, {"uninitialized-read 3"}},
    {"ARaceOnAnotherOperand", {"load b", "neg a b"}, {"race 1 2", "uninitialized-read 2"}},
    {"ASkippedLoadSaysMore", {"load a 1020", "barrier ALL", "neg a b"}, {"out-of-bounds 1"}},
    {"WhatAnEarlierWaveLeft", {"block 0", "fill a", "end", "block 48", "neg a b", "end"}, {"uninitialized-read 5"}, "a3", 49},
};
// clang-format on

class Unwritten : public ::testing::TestWithParam<SyncCase> {};

TEST_P(Unwritten, GivesTheseFindingsWithAndWithoutData) {
  const SyncCase& c = GetParam();
  const traces::Report report = c.check(Start::Blank);
  EXPECT_EQ(summary(report, kFirstSketchLine), c.findings) << as_text(report);
  const traces::Report run =
      Workspace().run(sketch(c.steps, c.arch), {.launch = {.block_dim = c.blocks, .sync = sim::SyncMode::AsWritten}});
  EXPECT_EQ(summary(run, kFirstSketchLine), c.findings) << as_text(run);
}
INSTANTIATE_TEST_SUITE_P(Rules, Unwritten, ::testing::ValuesIn(kUnwrittenCases), kByName);

TEST(UnwrittenReport, IsAnErrorOnlyForAWholeOperand) {
  const Workspace workspace;
  EXPECT_EQ(workspace.check(sketch({"neg a b"})).status(), traces::Status::Findings);
  const traces::Report part = workspace.check(sketch({"fill a", "barrier ALL", "store h 2"}));
  EXPECT_EQ(part.status(), traces::Status::Ok);
  // The last four of the eight rows of 64, two rows down.
  EXPECT_TRUE(contains(as_text(part), "warning: tstore reads 2048 bytes of %h, of which nothing has written 1024"));
  EXPECT_TRUE(contains(as_text(part), "reach v2, where they decide 256 of its elements, from index 384"));
}

TEST(UnwrittenReport, SeesGarbageThatOnlyALargeValueShows) {
  // As integers, all ones and zero both lose against the positive contents of a.
  const std::string tile = "!pto.tile_buf<vec, 8x64xi32>";
  std::string maximum;
  for (const char* name : {"a", "h", "c"})
    maximum += fmt::format("%i{0} = pto.alloc_tile addr = %at_{0} : {1} ", name, tile);
  maximum += fmt::format("pto.tmax ins(%ia, %ih : {0}, {0}) outs(%ic : {0})", tile);
  const traces::Report report = Workspace().check(sketch({"fill a", maximum, "barrier ALL", "store c"}, "a5"));
  EXPECT_EQ(summary(report, kFirstSketchLine), Strings{"uninitialized-read 2"});
}

TEST(UnwrittenReport, NamesEveryGuiltyReadOfMany) {
  Strings steps{"fill a", "barrier ALL"};
  for (int i = 0; i < 60; ++i) steps.push_back(fmt::format("store h {}", 8 * i));
  std::size_t named = 0;
  for (const sim::Finding& finding : Workspace().check(sketch(steps)).findings) named += finding.locations.size();
  EXPECT_EQ(named, 60U);
}

}  // namespace
}  // namespace ptosim::testing

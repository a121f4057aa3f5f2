// The scalar unit's data cache. A line is 16 elements.
#include "tests/support/sync_case.hpp"

namespace ptosim::testing {
namespace {

// clang-format off
const SyncCase kCacheCases[] = {
    {"InputsNeedNoFlush", {"read 0", "read 1", "write 0", "read y 0"}, {}},
    {"BlocksReadOneLine", {"read 0"}, {}, "a3", 3},
    {"StoreThenTransfer", {"write 0", "barrier ALL", "load a y"}, {"stale-cache 1 3"}},
    {"StoreFlushTransfer", {"write 0", "flush", "barrier ALL", "load a y"}, {}},
    {"FlushOfItsLine", {"write 17", "flush y 31", "barrier ALL", "load a y"}, {}},
    {"FlushOfAnotherLine", {"write 17", "flush y 32", "barrier ALL", "load a y"}, {"stale-cache 1 4"}},
    {"StoreAgainAfterTheFlush", {"write 0", "flush", "write 1", "barrier ALL", "load a y"}, {"stale-cache 3 5"}},
    {"EachStoreToTheLine", {"write 0", "write 1", "barrier ALL", "load a y"}, {"stale-cache 1 4", "stale-cache 2 4"}},
    {"EachLineOfATransfer", {"write 0", "write 16", "barrier ALL", "load a y"}, {"stale-cache 1 4", "stale-cache 2 4"}},
    {"TransferOfOtherRows", {"write 0", "barrier ALL", "load a y 1"}, {}},
    {"WithoutAnOrderItIsARace", {"write 0", "load a y"}, {"race 1 2"}},
    {"WriteBackUndoesATransfer", {"write 0", "barrier ALL", "store a"}, {"stale-cache 1 3"}},
    {"TransferThenRead", {"store a", "barrier ALL", "read y 5"}, {"stale-cache 1 3"}},
    {"TransferDropRead", {"store a", "barrier ALL", "flush", "read y 5"}, {}},
    {"DroppedEarlyAndNotReadSince", {"flush", "store a", "barrier ALL", "read y 5"}, {}},
    {"ReadBeforeAndAfter", {"flush", "read y 5", "barrier ALL", "store a", "barrier ALL", "read y 6"}, {"stale-cache 4 6"}},
    {"TransferThenStore", {"store a", "barrier ALL", "write 5"}, {"stale-cache 1 3"}},
    {"TransferDropStore", {"store a", "barrier ALL", "flush y 0", "write 5"}, {}},

    {"CoresShareALine", {"block 0", "write 0", "end", "block 1", "write 15", "end", "flush"}, {"stale-cache 2 5"}, "a3", 2},
    {"CoresHaveTheirOwnLines", {"block 0", "write 15", "end", "block 1", "write 16", "end"}, {}, "a3", 2},
    {"CoresTakeTurnsAtALine", {"block 0", "write 0", "flush", "end", "syncall", "block 1", "flush", "write 1", "end"}, {}, "a3", 2},
    {"ReaderOfOtherBytes", {"block 0", "write 0", "end", "block 1", "read y 1", "end"}, {}, "a3", 2},
    {"WriterDoesNotFlush", {"block 0", "write 0", "end", "syncall", "block 1", "flush", "read y 0", "end"}, {"stale-cache 2 7"}, "a3", 2},
    {"WriterFlushesTooLate", {"block 0", "write 0", "end", "syncall", "flush", "block 1", "read y 0", "end"}, {"stale-cache 2 7"}, "a3", 2},
    {"ReaderDoesNotDrop", {"block 0", "write 0", "flush", "end", "syncall", "block 1", "read y 0", "end"}, {"stale-cache 2 7"}, "a3", 2},
    {"BothDoTheirPart", {"block 0", "write 0", "flush", "end", "syncall", "block 1", "flush", "read y 0", "end"}, {}, "a3", 2},
    {"ALaterWaveOnTheSameCore", {"block 0", "write 0", "end", "block 48", "load a y", "end"}, {}, "a3", 49},
};
// clang-format on
INSTANTIATE_TEST_SUITE_P(Cache, Sync, ::testing::ValuesIn(kCacheCases), kByName);

// clang-format off
const SyncCase kErrors[] = {
    {"UnorderedStores", {"block 0", "write 0", "end", "block 1", "write 15", "end"}, {"stale-cache 2 5"}, "a5", 2},
    {"StoreOverADirtyLine", {"block 0", "write 0", "end", "syncall", "block 1", "flush", "write 1", "end", "syncall"}, {"stale-cache 2 7"}, "a3", 2},
    {"StoreToAnOldCopy", {"flush", "read y 2", "syncall", "block 0", "write 0", "flush", "end", "syncall", "block 1", "write 1", "end"},
     {"stale-cache 5 10"}, "a3", 2},
    {"TransferOfAnotherCore", {"block 0", "write 0", "end", "syncall", "block 1", "store a", "end", "syncall"}, {"stale-cache 2 6"}, "a3", 2},
    // These are warnings. The first depends on what the cache held at the start, and the others lose no other core's write.
    {"StoreToALineThatWasNeverDropped", {"block 0", "write 0", "flush", "end", "syncall", "block 1", "write 1", "end"}, {}, "a3", 2},
    {"ReadOfADirtyLine", {"block 0", "write 0", "end", "syncall", "block 1", "flush", "read y 0", "end"}, {}, "a3", 2},
    {"TransferOfTheSameCore", {"write 0", "barrier ALL", "store a"}, {}},
};
// clang-format on

class LostStores : public ::testing::TestWithParam<SyncCase> {};

TEST_P(LostStores, AreErrorsOnlyBetweenCores) {
  const traces::Report report = GetParam().check();
  EXPECT_EQ(summary(report, sim::Severity::Error, kFirstSketchLine), GetParam().findings) << as_text(report);
  EXPECT_FALSE(report.findings.empty());
}
INSTANTIATE_TEST_SUITE_P(Cache, LostStores, ::testing::ValuesIn(kErrors), kByName);

TEST(Warnings, FailOnlyOnRequest) {
  const Workspace workspace;
  workspace.write("k.pto", sketch({"write 0", "barrier ALL", "load a y"}));
  const Workspace::Exit plain = workspace.command({"check", "k.pto", "--json"});
  EXPECT_EQ(plain.status, 0);
  EXPECT_TRUE(contains(plain.out, R"("severity": "warning")"));
  EXPECT_TRUE(contains(plain.out, R"("status": "ok")"));
  EXPECT_EQ(workspace.command({"check", "k.pto", "--werror"}).status, 1);
}

}  // namespace
}  // namespace ptosim::testing

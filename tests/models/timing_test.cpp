// The times are worked out from round_chip.json. A and B have 16 repeats and 4096 bytes, and a has half of that.
#include <cmath>
#include <thread>

#include "isa/ops/table.hpp"
#include "models/description.hpp"
#include "models/verdict.hpp"
#include "tests/support/sketch.hpp"
#include "tests/support/workspace.hpp"

namespace ptosim::testing {
namespace {

using isa::Pipe;
using models::Cycles;
using models::Verdict;
using Steps = std::vector<std::string>;

constexpr const char* kRoundChip = PTOSIM_SOURCE_DIR "/tests/models/round_chip.json";
constexpr Cycles kNegate = 20 + 16;
constexpr Cycles kLoadFromHbm = 200 + 100 + 4096 / 64;
constexpr Cycles kSync = 2;

traces::Report timed(const Steps& steps, int blocks = 1, bool is_warm = false) {
  driver::Request request{.launch = {.block_dim = blocks, .sync = sim::SyncMode::AsWritten, .warm_l2 = is_warm},
                          .run = {.no_data = true}};
  request.launch.chip = kRoundChip;
  traces::Report report = Workspace().run(sketch(steps), request);
  EXPECT_NE(report.timing(), nullptr) << as_text(report);
  return report;
}

Cycles cycles_of(const Steps& steps, int blocks = 1) { return timed(steps, blocks).timeline.value().cycles; }
Cycles busy_of(const Steps& steps, Pipe pipe) {
  return timed(steps).timeline.value().cores.at(0).tracks[index_of(pipe)].busy;
}
Verdict verdict_of(const traces::Report& report) { return judge(report.timeline.value(), report.replay->chip); }
int step_of(const sim::Action* action) { return action->site->location.line - kFirstSketchLine; }

TEST(Timing, ALoneOpTakesItsStartUpAndItsRepeats) {
  EXPECT_EQ(cycles_of({"neg A B"}), kNegate);
  EXPECT_EQ(cycles_of({"load A"}), kLoadFromHbm);
  EXPECT_EQ(cycles_of({"store A"}), 150 + 4096 / 64);
}

TEST(Timing, ALoadIsFasterFromL2) {
  constexpr Cycles kLoadFromL2 = 200 + 4096 / 128;
  EXPECT_EQ(timed({"load A"}, 1, true).timeline.value().cycles, kLoadFromL2);
  EXPECT_EQ(cycles_of({"load A", "barrier MTE2", "load B"}), kLoadFromHbm + kSync + kLoadFromL2);
  // Half of these rows are those of the first load.
  EXPECT_EQ(cycles_of({"load A", "barrier MTE2", "load B 8"}), kLoadFromHbm + kSync + 300 + 2048 / 128 + 2048 / 64);
}

TEST(Timing, OpsOnOnePipeOverlapUnlessABarrierOrASetPartsThem) {
  EXPECT_EQ(cycles_of({"fill A", "fill B"}), 20 + 2 * 16);
  EXPECT_EQ(cycles_of({"fill A", "barrier V", "fill B"}), 2 * kNegate + kSync);
  EXPECT_EQ(cycles_of({"fill A", "set V MTE3 0", "fill B", "wait V MTE3 0"}), 2 * kNegate + kSync);
}

TEST(Timing, ALoadPassesASetButNotABarrier) {
  constexpr Cycles kLoadFromL2 = 200 + 4096 / 128;
  const auto warm = [](const Steps& steps) { return timed(steps, 1, true).timeline.value().cycles; };
  EXPECT_EQ(warm({"load A", "set MTE2 V 0", "load B", "wait MTE2 V 0"}), kLoadFromL2 + kSync + 4096 / 128);
  EXPECT_EQ(warm({"load A", "barrier MTE2", "load B"}), 2 * kLoadFromL2 + kSync);
}

TEST(Timing, PipesRunSideBySideUnlessAFlagJoinsThem) {
  EXPECT_EQ(cycles_of({"load A", "fill B"}), kLoadFromHbm);
  EXPECT_EQ(cycles_of({"load A", "set MTE2 V 0", "wait MTE2 V 0", "neg A B"}), kLoadFromHbm + 10 + 2 * kSync + kNegate);
  EXPECT_EQ(cycles_of({"load A", "barrier ALL", "neg A B"}), kLoadFromHbm + kSync + kNegate);
}

TEST(Timing, AScalarOpHoldsUpIssuing) {
  EXPECT_EQ(cycles_of({"poke a", "poke a", "fill B"}), 2 * 10 + kNegate);
  // Only the first read of a line goes out to L2.
  EXPECT_EQ(cycles_of({"read 0", "read 1", "read 16"}), 3 * 10 + 2 * 200);
}

TEST(Timing, ASignalBetweenCoresTakesItsLatency) {
  const Cycles cycles = cycles_of({"fill A", "xset V 0 0", "xwait 0", "fill B"}, 2);
  EXPECT_GE(cycles, 2 * kNegate + 500);
  EXPECT_LE(cycles, 2 * kNegate + 500 + 8 * kSync);
}

TEST(Timing, BusyCountsOverlappingOpsOnce) {
  EXPECT_EQ(busy_of({"fill A", "fill B", "load a"}, Pipe::V), 20 + 2 * 16);
  EXPECT_EQ(busy_of({"fill A", "fill B", "load a"}, Pipe::MTE3), 0);
}

TEST(Timing, AFullQueueHoldsTheScalarUnit) {
  // The store cannot be issued until all but a queue's depth of the fills have started.
  const Steps steps{"for 100", "fill A", "end", "for 50", "store B", "end"};
  EXPECT_EQ(cycles_of(steps), (100 - 32 - 1) * 16 + 1 + 150 + 50 * 64);
  const traces::Report report = timed(steps);
  const Verdict::Stalls stalls = verdict_of(report).stalls.at(0);
  EXPECT_EQ(stalls.pipe, Pipe::MTE3);
  EXPECT_EQ(step_of(stalls.wait), 1);
}

TEST(Timing, AWaitFarAheadOfItsSetDoesNotHang) {
  EXPECT_EQ(busy_of({"wait MTE2 V 0", "for 500", "neg A A", "end", "set MTE2 V 0"}, Pipe::V), 20 + 500 * 16);
}

TEST(Timing, BlocksBeyondTheCoresRunInWaves) {
  EXPECT_EQ(cycles_of({"neg A B"}, 48), kNegate);
  EXPECT_EQ(cycles_of({"neg A B"}, 49), 2 * kNegate);
}

TEST(Verdict, NamesTheWaitAndTheOpOfEachStall) {
  const traces::Report report = timed({"load A", "set MTE2 V 0", "wait MTE2 V 0", "neg A B", "barrier ALL", "store B"});
  std::set<std::tuple<Pipe, int, int>> stalls;
  for (const Verdict::Stalls& each : verdict_of(report).stalls)
    stalls.emplace(each.pipe, step_of(each.wait), step_of(each.awaited));
  EXPECT_EQ(stalls, (std::set<std::tuple<Pipe, int, int>>{{Pipe::V, 2, 0}, {Pipe::S, 4, 3}, {Pipe::MTE3, 4, 3}}));
}

TEST(Verdict, FollowsAStallThroughAPipeThatOnlyPassesTheFlagOn) {
  const traces::Report report =
      timed({"load A", "set MTE2 MTE3 0", "wait MTE2 MTE3 0", "set MTE3 V 0", "wait MTE3 V 0", "neg A B"});
  const Verdict::Stalls stalls = verdict_of(report).stalls.at(0);
  EXPECT_EQ(std::tuple(stalls.pipe, step_of(stalls.wait), step_of(stalls.awaited)), std::tuple(Pipe::V, 4, 0));
}

TEST(Verdict, GivesEachLineItsPartOfTheCriticalPath) {
  const traces::Report report = timed({"load A", "fill a", "set MTE2 V 0", "wait MTE2 V 0", "neg A B"});
  std::map<int, Cycles> lines;
  for (const Verdict::Line& line : verdict_of(report).lines) lines[step_of(line.action)] = line.cycles;
  EXPECT_EQ(lines, (std::map<int, Cycles>{{0, kLoadFromHbm}, {2, kSync + 10}, {3, kSync}, {4, kNegate}}));
}

TEST(Verdict, TellsAPipeFromMemoryFromSync) {
  const auto bound_of = [](const Steps& steps, int blocks) {
    const Verdict verdict = verdict_of(timed(steps, blocks));
    return std::pair(verdict.bound, verdict.busiest);
  };
  EXPECT_EQ(bound_of({"for 50", "neg A B", "end"}, 1), std::pair(Verdict::Bound::Pipe, std::string_view("V")));
  EXPECT_EQ(bound_of({"for 50", "load A", "end"}, 48), std::pair(Verdict::Bound::Memory, std::string_view("L2")));
  EXPECT_EQ(bound_of({"for 50", "load A", "barrier ALL", "store A", "barrier ALL", "end"}, 1).first,
            Verdict::Bound::Sync);
}

TEST(Verdict, PassesOverABusierPipeThatOwnsLessOfTheCriticalPath) {
  const sim::SourceOp site;
  const sim::Action load{.site = &site, .pipe = Pipe::MTE2};
  const sim::Action negate{.site = &site, .pipe = Pipe::V};
  const auto bound_with = [&](Cycles vector_busy) {
    models::Timeline timeline{.cycles = 100};
    auto& tracks = timeline.cores.emplace_back().tracks;
    tracks[index_of(Pipe::MTE2)].busy = 80;
    tracks[index_of(Pipe::V)].busy = vector_busy;
    timeline.critical_path = {{&load, models::Cause::Work, 40}, {&negate, models::Cause::Work, 60}};
    return judge(timeline, models::default_chip(isa::Arch::A3)).busiest;
  };
  EXPECT_EQ(bound_with(70), "V");
  EXPECT_EQ(bound_with(60), "MTE2");
}

/// Each core moves `pieces` of 32 KiB, `passes` times over, without a kernel.
struct Stream {
  int cores = 48;
  int pieces = 4;
  int passes = 1;
  bool is_shared = false;
  bool stores = false;
  bool bypasses = false;
  isa::StridedRange shape{0, 32768};
  double loaded_latency = 0;

  models::Timeline run() const {
    static const sim::SourceOp site;
    models::Replay replay{.chip = models::parse_description(read_file(kRoundChip)).chip()};
    replay.chip.memory.hbm_loaded_latency_cycles = loaded_latency;
    if (bypasses) replay.bypass_l2 = {0};
    sim::Action action{.site = &site, .pipe = stores ? Pipe::MTE3 : Pipe::MTE2};
    action.profile.op = isa::find_op(stores ? "tstore" : "tload");
    (stores ? action.profile.unit.from : action.profile.unit.to) = isa::Space::Vec;
    action.profile.parts.assign(2, {.sizes_work = true, .is_dense = true, .rows = 1, .cols = 8192});
    action.profile.in_gm = {shape};
    for (int core = 0; core < cores; ++core) {
      replay.recording.add_core({.index = core, .cluster = core / 2, .name = "aiv" + std::to_string(core)});
      for (int turn = 0; turn < pieces * passes; ++turn) {
        const int64_t piece = turn % pieces + (is_shared ? 0 : pieces * core);
        replay.recording.add(core, action, sim::gm_address(0, shape.begin + piece * isa::round_up(shape.end(), 512)));
      }
    }
    return simulate(replay, models::Detail::Totals);
  }
  double bytes() const { return 32768.0 * cores * pieces * passes; }
  void expect_cycles(double cycles) const { EXPECT_NEAR(run().cycles, cycles, 0.03 * cycles); }
};

TEST(Memory, CoresShareTheBandwidthOfHbmAndL2) {
  const Stream own{.pieces = 100};
  own.expect_cycles(own.bytes() / 1000);
  // Only the first pass misses, and all cores wait for its bytes.
  const Stream shared{.pieces = 10, .passes = 100, .is_shared = true};
  shared.expect_cycles(shared.bytes() / 4000);
  const Stream alone{.cores = 1, .pieces = 100};
  alone.expect_cycles(alone.bytes() / 64);
}

TEST(Memory, LatencyGrowsWithTheSquareOfTheLoad) {
  // Only the last load's latency shows. One core takes 64 of HBM's 1000 bytes a cycle.
  const auto added = [](int cores) {
    return Stream{.cores = cores, .pieces = 100, .loaded_latency = 1000}.run().cycles -
           Stream{.cores = cores, .pieces = 100}.run().cycles;
  };
  // The load is seen just after the latest pieces, which add up to their 256 cycles to a window of 2000.
  constexpr double kPeak = 1 + 256.0 / 2000;
  for (const int cores : {2, 4, 8}) {
    const double load = 0.064 * cores;
    EXPECT_GE(added(cores), 1000 * load * load);
    EXPECT_LE(added(cores), std::ceil(1000 * load * load * kPeak * kPeak));
  }
  EXPECT_NEAR(added(48), 1000, 50);
}

TEST(Memory, L2KeepsWhatFitsAndNothingOfALoopThatDoesNot) {
  // 6 MiB and 12 MiB, against 8.
  const Stream fits{.pieces = 4, .passes = 10};
  EXPECT_EQ(fits.run().memories.at(0).hbm_bytes, fits.bytes() / 10);
  const Stream spills{.pieces = 8, .passes = 10};
  EXPECT_EQ(spills.run().memories.at(0).hbm_bytes, spills.bytes());
}

TEST(Memory, StoresReachHbmOnlyWhenL2DropsThem) {
  EXPECT_EQ((Stream{.pieces = 4, .stores = true}.run().memories.at(0).hbm_bytes), 0);
  const Stream many{.pieces = 200, .stores = true};
  const double dropped = many.bytes() - (8 << 20);
  EXPECT_NEAR(many.run().memories.at(0).hbm_bytes, dropped, 32768);
  many.expect_cycles(dropped / 500 + (8 << 20) / 2000.0);
}

TEST(Memory, ARowThatStraddlesALineWastesOne) {
  const Stream straddling{.pieces = 50, .shape = {0, 1024, 32, 2050}};
  // All but the first row of 32 touch three lines and not two, and each wastes 512 bytes more.
  straddling.expect_cycles(straddling.bytes() * (2 + 31 * 4) / 64 / 1000);
}

TEST(Memory, ABufferThatBypassesL2AlwaysGoesToHbm) {
  const Stream again{.passes = 20, .bypasses = true};
  again.expect_cycles(again.bytes() / 1000);
  const Stream short_rows{.passes = 20, .bypasses = true, .shape = {0, 128, 256, 512}};
  short_rows.expect_cycles(2 * short_rows.bytes() / 1000);
  const Stream colliding{.pieces = 80, .is_shared = true, .bypasses = true, .shape = {0, 512, 64, 1024}};
  colliding.expect_cycles(2 * colliding.bytes() / 1000);
}

TEST(Timing, CanRunAgainAndFromSeveralThreads) {
  const Stream stream{.cores = 4, .pieces = 100};
  const Cycles first = stream.run().cycles;
  std::array<Cycles, 4> results{};
  std::array<std::thread, 4> threads;
  for (std::size_t i = 0; i < threads.size(); ++i)
    threads[i] = std::thread([&, i] { results[i] = stream.run().cycles; });
  for (std::thread& thread : threads) thread.join();
  for (const Cycles result : results) EXPECT_EQ(result, first);
}

TEST(SpillingVector, GivesBackWhatWentToDisk) {
  const auto spill = std::make_shared<sim::SpillStore>();
  std::array vectors{sim::SpillingVector<int64_t>(spill), sim::SpillingVector<int64_t>(spill)};
  constexpr int64_t kCount = 3 * sim::SpillStore::kBudgetBytes / sizeof(int64_t) + 77;
  for (int64_t i = 0; i < kCount; ++i) vectors[i % 2].push_back(i);
  for (int64_t side = 0; side < 2; ++side) {
    int64_t wanted = side;
    for (const int64_t item : vectors[side]) wanted += item == wanted ? 2 : kCount;
    EXPECT_EQ((wanted - side) / 2, vectors[side].size());
    EXPECT_EQ(vectors[side].size(), (kCount + 1 - side) / 2);
  }
}

}  // namespace
}  // namespace ptosim::testing

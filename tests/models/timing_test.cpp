#include <thread>

#include "models/cost.hpp"
#include "tests/support/sketch.hpp"
#include "tests/support/workspace.hpp"

namespace ptosim::testing {
namespace {

using isa::Pipe;
using models::Cycles;

const models::Chip& a3() { return models::default_chip(isa::Arch::A3); }

models::Timeline timeline_of(const std::vector<std::string>& steps, int blocks = 1) {
  const traces::Report report =
      Workspace().run(sketch(steps), {.block_dim = blocks, .sync = sim::SyncMode::AsWritten, .no_data = true});
  EXPECT_NE(report.timing(), nullptr) << as_text(report);
  return report.timeline.value();
}

Cycles cycles_of(const std::vector<std::string>& steps, int blocks = 1) { return timeline_of(steps, blocks).cycles; }

TEST(Timing, ALoneOpTakesItsStartUpAndItsRepeats) {
  // The published figures: 24 cycles to start and 1 a repeat; 216 cycles for 1 KiB at 113 bytes a cycle.
  EXPECT_EQ(cycles_of({"neg A B"}), 24 + 16);
  EXPECT_NEAR(cycles_of({"load A"}), 216 + 3072.0 / 113, 1);
}

TEST(Timing, OpsOnOnePipeOverlapUnlessABarrierPartsThem) {
  EXPECT_EQ(cycles_of({"fill A", "fill B"}), 24 + 2 * 16);
  EXPECT_EQ(cycles_of({"fill A", "barrier V", "fill B"}), 2 * (24 + 16) + a3().sync_cycles);
}

TEST(Timing, PipesRunSideBySideUnlessAFlagJoinsThem) {
  const Cycles load = cycles_of({"load a"});
  const Cycles negate = cycles_of({"neg A B"});
  EXPECT_EQ(cycles_of({"load a", "neg A B"}), load);
  EXPECT_EQ(cycles_of({"load a", "set MTE2 V 0", "wait MTE2 V 0", "neg A B"}),
            load + a3().flag_latency_cycles + 2 * a3().sync_cycles + negate);
  EXPECT_EQ(cycles_of({"load a", "barrier ALL", "neg A B"}), load + a3().issue_cycles + negate);
}

TEST(Timing, BusyCountsOverlappingOpsOnce) {
  const models::Timeline timeline = timeline_of({"fill A", "fill B", "load a"});
  EXPECT_EQ(timeline.cores.at(0).tracks[index_of(Pipe::V)].busy, 24 + 2 * 16);
  EXPECT_EQ(timeline.cores.at(0).tracks[index_of(Pipe::MTE3)].busy, 0);
}

TEST(Timing, AFullQueueHoldsTheIssuer) {
  // The store cannot be issued until all but a queue's depth of the loads have started.
  const models::Timeline timeline =
      timeline_of({"for 100", "load A", "end", "for 100", "store B", "barrier MTE3", "end"});
  EXPECT_GT(timeline.cycles, cycles_of({"for 100", "store B", "barrier MTE3", "end"}) + 60 * 4096 / 113);
}

TEST(Timing, AWaitFarAheadOfItsSetDoesNotHang) {
  const models::Timeline timeline = timeline_of({"wait MTE2 V 0", "for 500", "neg A A", "end", "set MTE2 V 0"});
  EXPECT_EQ(timeline.cores.at(0).tracks[index_of(Pipe::V)].busy, 24 + 500 * 16);
}

TEST(Timing, BlocksBeyondTheCoresRunInWaves) {
  const Cycles one = cycles_of({"neg A B"});
  EXPECT_EQ(cycles_of({"neg A B"}, 48), one);
  EXPECT_EQ(cycles_of({"neg A B"}, 49), 2 * one);
}

/// Each core loads 100 pieces of 32 KiB, either all its own or the same as the others'.
Cycles cycles_to_stream(int cores, bool shared) {
  sim::Recording recording;
  for (int core = 0; core < cores; ++core) {
    auto& stream = recording.streams.emplace_back(
        sim::Recording::Stream{{.index = core, .cluster = core / 2, .name = "aiv" + std::to_string(core)}});
    for (uint64_t piece = 0; piece < 100; ++piece) {
      stream.records.push_back({.work = {.amount = 32768, .to = isa::Space::Vec},
                                .link = piece + (shared ? 0 : 100 * core),
                                .pipe = Pipe::MTE2});
    }
  }
  return models::simulate(recording, a3(), false).cycles;
}

TEST(Timing, CoresShareTheBandwidthOfHbmAndL2) {
  const double bytes = 48.0 * 100 * 32768;
  const double at_hbm_rate = bytes / 1.49e12 * 1800e6;
  const double at_l2_rate = bytes / 5.2e12 * 1800e6;
  EXPECT_NEAR(cycles_to_stream(48, false), at_hbm_rate, 0.02 * at_hbm_rate);
  EXPECT_NEAR(cycles_to_stream(48, true), at_l2_rate, 0.02 * at_l2_rate);
}

TEST(Timing, CanRunAgainAndFromSeveralThreads) {
  const Cycles first = cycles_to_stream(4, false);
  std::array<Cycles, 4> results{};
  std::array<std::thread, 4> threads;
  for (std::size_t i = 0; i < threads.size(); ++i)
    threads[i] = std::thread([&, i] { results[i] = cycles_to_stream(4, false); });
  for (std::thread& thread : threads) thread.join();
  for (const Cycles result : results) EXPECT_EQ(result, first);
}

TEST(Timing, EveryChipHasACostForEveryRouteOfEveryOp) {
  for (const isa::Arch arch : isa::kEveryArch.members()) {
    for (const isa::OpDef& op : isa::all_ops()) {
      for (const isa::Route& route : op.routes) {
        // A move inside UB is timed as vector work, and a load into scaling never runs.
        const bool inside_ub = route.from == isa::Space::Vec && route.to == isa::Space::Vec;
        const bool runs = route.from != isa::Space::Gm || route.to != isa::Space::Scaling;
        if (!route.archs.contains(arch) || (op.cost == isa::CostClass::Move && inside_ub) || !runs) continue;
        for (const isa::DType dtype : op.dtypes[index_of(arch)].members()) {
          EXPECT_GT(cost_of(models::default_chip(arch), {1 << 24, op.cost, dtype, route.from, route.to}).interval, 100)
              << op.name;
        }
      }
    }
  }
}

}  // namespace
}  // namespace ptosim::testing

// What must hold for any kernel on any chip.
#include <map>

#include "models/cost.hpp"
#include "models/description.hpp"
#include "models/verdict.hpp"
#include "tests/support/mixed_kernel.hpp"
#include "tests/support/random_sketch.hpp"
#include "tests/support/sketch.hpp"
#include "tests/support/workspace.hpp"

namespace ptosim::testing {
namespace {

using models::Cycles;
using models::Slice;
using Kind = sim::Action::Kind;

/// One timed launch, with every slice.
class Observed final : public models::Listener {
 public:
  Observed(const traces::Report& report, const models::Chip& chip) : report_(report), replay_(*report.replay) {
    replay_.chip = chip;
    timeline_ = simulate(replay_, models::Detail::Legs, this);
  }

  void on_slice(const Slice& slice) override {
    pipes_[{slice.core, slice.action->pipe}].push_back(slice);
    by_record_[{slice.core, slice.record}] = slice;
  }
  void on_stall(const models::Stall& stall) override { stalls_.push_back(stall); }
  void on_traffic(const models::Traffic& traffic) override {
    traffic_[{traffic.rank, traffic.is_hbm}].push_back(traffic);
  }

  /// Only start-up may overlap, and not even that across a barrier, or across a set on a pipe that stays on chip.
  void expect_pipes_in_order() const {
    for (const auto& [pipe, slices] : pipes_) {
      Slice before;
      for (const Slice& slice : slices) {
        const Kind kind = slice.action->kind;
        const bool moves_gm =
            isa::EnumSet{isa::Pipe::MTE2, isa::Pipe::MTE3, isa::Pipe::FIX}.contains(slice.action->pipe);
        const bool may_overlap = kind == Kind::Run || kind == Kind::Wait || (kind == Kind::Signal && moves_gm);
        ASSERT_GE(slice.started, may_overlap ? before.released : before.end);
        ASSERT_GE(slice.begin, before.end);
        ASSERT_GT(slice.end, slice.begin);
        ASSERT_LE(slice.end, timeline_.cycles);
        const models::Cost cost = cost_of(replay_.chip, work_of(slice.action->profile));
        ASSERT_GE(slice.released - slice.started, cost.interval);
        ASSERT_GE(slice.end - slice.started, cost.alone() - 0.5);
        before = slice;
      }
    }
    for (const models::Stall& stall : stalls_) {
      for (const Slice& slice : pipes_.at({stall.core, stall.pipe}))
        ASSERT_TRUE(slice.end <= stall.begin || slice.begin >= stall.end);
    }
  }

  /// Pairs them by the recording, and not by what the model says of them.
  void expect_waits_after_sets() const {
    std::map<uint64_t, Slice> sets;
    for (const Kind kind : {Kind::Signal, Kind::Wait}) {
      for (const sim::Recording::Stream& stream : replay_.recording.streams) {
        int64_t position = 0;
        for (const sim::Record& record : stream.records) {
          const auto slice = by_record_.find({stream.core.index, position++});
          if (record.action->kind != kind || (kind == Kind::Signal && slice == by_record_.end())) continue;
          ASSERT_NE(slice, by_record_.end());
          const Slice& set = sets.try_emplace(record.link, slice->second).first->second;
          const models::Chip::Control& control = replay_.chip.control;
          const double latency = set.core != stream.core.index ? control.cross_core_latency_cycles : 0;
          ASSERT_EQ(set.action->kind, Kind::Signal);
          if (kind == Kind::Signal) continue;
          ASSERT_GE(slice->second.started, set.end + std::max(latency, std::min(control.flag_latency_cycles,
                                                                                control.cross_core_latency_cycles)));
        }
      }
    }
  }

  void expect_under_the_roof() const {
    const models::Chip& chip = replay_.chip;
    for (const auto& [memory, stretches] : traffic_) {
      const double peak = memory.second ? std::max(chip.memory.hbm_read_tb_per_s, chip.memory.hbm_write_tb_per_s)
                                        : std::max(chip.memory.l2_read_tb_per_s, chip.memory.l2_write_tb_per_s);
      double bytes = 0;
      for (const models::Traffic& stretch : stretches) bytes += static_cast<double>(stretch.bytes);
      EXPECT_LE(bytes / (peak * 1e6), static_cast<double>(timeline_.cycles) / chip.clock_mhz);
    }
    for (const models::Verdict::Rate& rate : judge(timeline_, chip).rates)
      EXPECT_LE(rate.per_second, rate.peak_per_second) << rate.name;
  }

  void expect_whole_critical_path() const {
    Cycles reached = 0;
    for (const models::Leg& leg : timeline_.legs) {
      ASSERT_EQ(leg.begin, reached);
      reached = leg.end;
      if (leg.cause == models::Cause::Issue || leg.cause == models::Cause::Sync ||
          leg.cause == models::Cause::CrossCore)
        continue;
      const auto holds = [&](const Slice& slice) {
        return slice.action == leg.action && slice.started <= leg.begin && leg.end <= slice.end;
      };
      ASSERT_TRUE(std::ranges::any_of(pipes_.at({leg.core, leg.action->pipe}), holds))
          << "a leg lies where its op does not run";
    }
    EXPECT_EQ(reached, timeline_.cycles);
    const models::Verdict verdict = judge(simulate(replay_, models::Detail::Totals), replay_.chip);
    Cycles by_parts = 0;
    Cycles by_lines = 0;
    for (const auto& part : verdict.parts) by_parts += part.cycles;
    for (const auto& line : verdict.lines) by_lines += line.cycles;
    EXPECT_EQ(by_parts, timeline_.cycles);
    EXPECT_EQ(by_lines, timeline_.cycles);
  }

  void expect_laws() const {
    SCOPED_TRACE(as_text(report_));
    ASSERT_FALSE(pipes_.empty());
    expect_pipes_in_order();
    expect_waits_after_sets();
    expect_under_the_roof();
    expect_whole_critical_path();
  }

 private:
  const traces::Report& report_;
  models::Replay replay_;
  models::Timeline timeline_;
  std::map<std::pair<int, isa::Pipe>, std::vector<Slice>> pipes_;
  std::map<std::pair<int, int64_t>, Slice> by_record_;
  std::vector<models::Stall> stalls_;
  std::map<std::pair<int, bool>, std::vector<models::Traffic>> traffic_;
};

/// Each timing is from a quarter to four times its own.
models::Chip shaken(models::Chip chip, std::mt19937_64& random) {
  for (const models::Number& number : numbers_of(chip)) {
    if (*number.value == 0 || number.key.find('.') == std::string::npos || number.key == "memory.line_bytes") continue;
    const double value = *number.value * std::exp2(static_cast<double>(random() % 41) / 10 - 2);
    *number.value = std::clamp(number.is_whole ? std::round(value) : value, number.least, number.most);
  }
  return chip;
}

void expect_laws(const std::string& kernel, driver::Request request, std::mt19937_64& random) {
  request.run.no_data = true;
  request.launch.warm_l2 = random() % 2 == 0;
  const traces::Report report = Workspace().run(kernel, request);
  ASSERT_NE(report.timing(), nullptr) << as_text(report);
  Observed(report, report.replay->chip).expect_laws();
  Observed(report, shaken(report.replay->chip, random)).expect_laws();
}

TEST(Laws, HoldForRandomKernels) {
  std::mt19937_64 random(7);
  for (int trial = 0; trial < 150 && !HasFailure(); ++trial) {
    std::vector<std::string> steps = random_steps(random);
    for (const char* sync : {"barrier ALL", "barrier MTE2", "barrier MTE3"})
      steps.insert(steps.begin() + static_cast<int64_t>(random() % steps.size()), sync);
    const int blocks = std::array{1, 2, 7, 70}[random() % 4];
    const sim::SyncMode sync = trial % 4 == 0 ? sim::SyncMode::AsWritten : sim::SyncMode::Auto;
    expect_laws(sketch(steps, trial % 3 == 0 ? "a5" : "a3", Start::Filled),
                {.launch = {.block_dim = blocks, .sync = sync}}, random);
  }
}

TEST(Laws, HoldForTheExamplesAndForMixedKernels) {
  std::mt19937_64 random(11);
  for (const int blocks : {1, 3, 50}) {
    expect_laws(example("matmul"), {.launch = {.block_dim = blocks}}, random);
    for (const isa::Arch arch : isa::kEveryArch.members()) {
      expect_laws(example("double_buffer"), {.kernel = {.arch = arch}, .launch = {.block_dim = blocks}}, random);
      expect_laws(MixedKernel{.arch = std::string(name_of(arch))}.text(), {.launch = {.block_dim = blocks}}, random);
    }
  }
}

TEST(Laws, HoldWhereQueuesFillUp) {
  std::mt19937_64 random(13);
  expect_laws(sketch({"wait MTE2 V 0", "for 300", "fill A", "end", "load B", "set MTE2 V 0"}), {}, random);
  expect_laws(sketch({"for 600", "load a", "fill B", "store c", "end"}),
              {.launch = {.block_dim = 2, .sync = sim::SyncMode::AsWritten}}, random);
}

}  // namespace
}  // namespace ptosim::testing

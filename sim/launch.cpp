#include "sim/launch.hpp"

#include <algorithm>
#include <map>

#include "sim/core.hpp"
#include "sim/deadlock.hpp"
#include "sim/race_report.hpp"
#include "sim/scheduler.hpp"

namespace ptosim::sim {
namespace {

using isa::CoreKind;

constexpr std::size_t kCoresPerMixedBlock = 3;

/// Deals the blocks to the physical cores. A seat is the cores that one block needs; with N seats, block b runs on
/// seat b mod N once that seat's previous block has finished.
class Waves {
 public:
  Waves(LaunchState& state, Scheduler& scheduler) : state_(state) {
    const Launch& launch = state.launch;
    const CoreKind kind = launch.programs.front().kind;
    const bool mixed = launch.programs.size() > 1;
    const int cores = kind == CoreKind::Vector ? launch.hardware.vector_cores : launch.hardware.cube_cores;
    seats_.resize(std::min(launch.block_dim, cores));
    for (int seat = 0; seat < std::ssize(seats_); ++seat) {
      const auto add = [&](CoreKind core_kind, int number) {
        constexpr std::array<std::string_view, 3> kPrefixes{"aic", "aiv", "core"};
        seats_[seat].push_back(
            &scheduler.add_core({.cluster = core_kind == CoreKind::Vector ? number / 2 : number,
                                 .kind = core_kind,
                                 .name = fmt::format("{}{}", kPrefixes[index_of(core_kind)], number)}));
      };
      add(kind, seat);
      for (int half = 0; mixed && half < 2; ++half) add(CoreKind::Vector, 2 * seat + half);
    }
  }

  /// The whole life of one physical core.
  void run_core(Issuer& issuer) {
    const std::size_t seat_size = seats_.front().size();
    const int seat = static_cast<int>(issuer.info().index / seat_size);
    const std::size_t position = issuer.info().index % seat_size;
    const Program& program = position == 0 ? state_.launch.programs.front() : state_.launch.programs.back();
    const Origin origin{program.site};
    for (int index = seat; index < state_.launch.block_dim; index += static_cast<int>(seats_.size())) {
      const std::shared_ptr<Running> running = join(index, seats_[seat]);
      Core core(state_, running->block, position);
      program.run(core);
      core.finish(origin);
      leave(*running);
      if (seat_size == 1 || index + std::ssize(seats_) >= state_.launch.block_dim) continue;
      // The next block's cube core may write these vector cores' UB, so the three move on together.
      issuer.signal(isa::Pipe::S, running->ended[position], origin, true);
      for (std::size_t other = 0; other < seat_size; ++other) {
        if (other != position) issuer.wait(isa::Pipe::S, running->ended[other], origin, true);
      }
    }
  }

 private:
  struct Running {
    Block block;
    std::size_t cores_left = 0;
    std::array<SignalPtr, kCoresPerMixedBlock> ended;
  };

  std::shared_ptr<Running> join(int index, const std::vector<Issuer*>& seat) {
    std::shared_ptr<Running>& running = running_[index];
    if (!running) {
      running = std::make_shared<Running>(Running{{index, seat}, seat.size()});
      for (SignalPtr& signal : running->ended) signal = std::make_shared<Signal>();
    }
    return running;
  }

  void leave(Running& running) {
    if (--running.cores_left > 0) return;
    if (state_.launch.sync != SyncMode::Ignored) {
      for (const auto& entry : running.block.fifo_channels) report_leak(entry.second, state_.findings);
      for (const auto& entry : running.block.intra_block_channels) report_leak(entry.second, state_.findings);
    }
    running_.erase(running.block.index);
  }

  LaunchState& state_;
  std::vector<std::vector<Issuer*>> seats_;
  std::map<int, std::shared_ptr<Running>> running_;
};

Outcome attempt(const Launch& launch, std::vector<Buffer>& buffers) {
  Outcome outcome;
  Memories memories(buffers);
  LaunchState state{launch, memories};
  RaceChecker race_checker(launch.arch);
  std::vector<Observer*> observers = launch.observers;
  if (launch.sync != SyncMode::Ignored) observers.push_back(&race_checker);
  Scheduler scheduler(launch, memories, state.findings, observers, outcome.recording);
  Waves waves(state, scheduler);

  try {
    outcome.completed = scheduler.run([&](Issuer& issuer) { waves.run_core(issuer); });
    if (!outcome.completed) state.findings.add(describe_deadlock(scheduler));
  } catch (const Error& error) {
    state.findings.add(error.finding());
  }

  outcome.instructions = state.instructions;
  outcome.printed = memories.printed();
  outcome.findings = state.findings.sorted();
  for (const Race& race : race_checker.races()) {
    outcome.findings.push_back(describe(race, memories, outcome.recording, state.flags_in_use));
  }
  std::ranges::stable_sort(outcome.findings, {}, &Finding::locations);
  return outcome;
}

}  // namespace

Outcome run(const Launch& launch, std::vector<Buffer>& buffers) {
  try {
    return attempt(launch, buffers);
  } catch (const NeedsData&) {
    for (Buffer& buffer : buffers) buffer = buffer.pristine();
    Launch with_data = launch;
    with_data.computes = true;
    return attempt(with_data, buffers);
  }
}

}  // namespace ptosim::sim

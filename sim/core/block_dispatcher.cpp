#include "sim/core/block_dispatcher.hpp"

#include <algorithm>

namespace ptosim::sim {

using isa::CoreKind;

BlockDispatcher::BlockDispatcher(LaunchState& state, LaunchSync& shared, Scheduler& scheduler)
    : state_(state), shared_(shared) {
  const Launch& launch = state.launch;
  const CoreKind kind = launch.programs.front().kind;
  const bool mixed = launch.programs.size() > 1;
  const int cores = launch.hardware.cores_of(kind);
  if (mixed && launch.block_dim > cores) {
    Finding finding = Finding::at(
        *launch.programs.front().site, FindingKind::TooManyBlocks,
        fmt::format(
            "this mixed launch has {} blocks, but the vendor allows only one for each of the chip's {} cube cores",
            launch.block_dim, cores));
    finding.severity = Severity::Warning;
    finding.notes.push_back(
        {finding.locations.front(),
         fmt::format("fix: launch at most {} blocks, and let each loop over its share of the work", cores)});
    state.findings.add(std::move(finding));
  }
  groups_per_rank_ = std::min(launch.block_dim, cores);
  for (int rank = 0; rank < launch.ranks; ++rank) {
    const std::string device = launch.ranks > 1 ? fmt::format("rank{}_", rank) : "";
    const auto add = [&](CoreKind core_kind, int number) {
      constexpr std::array<std::string_view, 3> kPrefixes{"aic", "aiv", "core"};
      groups_.back().push_back(
          &scheduler.add_core({.rank = rank,
                               .cluster = rank * cores + (core_kind == CoreKind::Vector ? number / 2 : number),
                               .kind = core_kind,
                               .name = fmt::format("{}{}{}", device, kPrefixes[index_of(core_kind)], number),
                               .number = number}));
    };
    for (int group = 0; group < groups_per_rank_; ++group) {
      groups_.emplace_back();
      add(kind, group);
      for (int half = 0; mixed && half < 2; ++half) add(CoreKind::Vector, 2 * group + half);
    }
  }
}

void BlockDispatcher::run_core(ScalarUnit& scalar_unit) {
  const std::size_t group_size = groups_.front().size();
  const int group = static_cast<int>(scalar_unit.info().index / group_size);
  const std::size_t position = scalar_unit.info().index % group_size;
  const Program& program = position == 0 ? state_.launch.programs.front() : state_.launch.programs.back();
  const OpInstance origin{program.site};
  for (int index = group % groups_per_rank_; index < state_.launch.block_dim; index += groups_per_rank_) {
    const std::shared_ptr<Running> running = join(index, groups_[group]);
    Core core(state_, shared_, running->block, running->channels, position);
    program.run(core);
    core.finish(program);
    leave(*running);
    if (group_size == 1 || index + groups_per_rank_ >= state_.launch.block_dim) continue;
    // The next block's cube core may write these vector cores' UB, so the three move on together.
    scalar_unit.signal(isa::Pipe::S, running->ended[position], origin, true);
    for (std::size_t other = 0; other < group_size; ++other) {
      if (other != position) scalar_unit.wait(isa::Pipe::S, running->ended[other], origin, true);
    }
  }
}

std::shared_ptr<BlockDispatcher::Running> BlockDispatcher::join(int index, const std::vector<ScalarUnit*>& group) {
  std::shared_ptr<Running>& running = running_[{group.front()->info().rank, index}];
  if (!running) {
    ++started_;
    running = std::make_shared<Running>(Running{{index, group}, group.size()});
    for (SignalPtr& signal : running->ended) signal = isa::make_counted<Signal>();
  }
  return running;
}

void BlockDispatcher::leave(Running& running) {
  if (--running.cores_left > 0) return;
  if (state_.launch.sync != SyncMode::DryRun) {
    auto& fifos = running.channels.fifos.signals;
    // A pop that was let through frees a slot that nothing filled.
    if (std::ranges::none_of(fifos, [](const auto& entry) { return entry.second.was_passed_over(); })) {
      for (auto& entry : fifos) entry.second.close(state_);
    }
    for (auto& entry : running.channels.intra_block) entry.second.close(state_);
  }
  running_.erase({running.block.scalar_units.front()->info().rank, running.block.index});
}

}  // namespace ptosim::sim

#pragma once

#include <map>

#include "sim/core/core.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/engine/scheduler.hpp"
#include "sim/sync/launch_sync.hpp"

namespace ptosim::sim {

/// Deals the blocks to the physical cores. A core group is the cores that one block needs; with N core groups on a
/// device, block b runs on core group b mod N once that core group's previous block has finished.
class BlockDispatcher {
 public:
  BlockDispatcher(LaunchState& state, LaunchSync& shared, Scheduler& scheduler);

  /// The whole life of one physical core.
  void run_core(ScalarUnit& scalar_unit);
  int blocks_not_started() const { return state_.launch.block_dim * state_.launch.ranks - started_; }

 private:
  struct Running {
    Block block;
    std::size_t cores_left = 0;
    std::array<SignalPtr, 3> ended;  // By position.
    BlockChannels channels;
  };

  std::shared_ptr<Running> join(int index, const std::vector<ScalarUnit*>& group);
  void leave(Running& running);

  LaunchState& state_;
  LaunchSync& shared_;
  int groups_per_rank_;
  std::vector<std::vector<ScalarUnit*>> groups_;
  std::map<std::pair<int, int>, std::shared_ptr<Running>> running_;  // By rank and block.
  int started_ = 0;
};

}  // namespace ptosim::sim

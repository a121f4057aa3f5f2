// The assignment of a launch's blocks to physical cores.
#pragma once

#include <map>

#include "sim/core/core.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/engine/scheduler.hpp"
#include "sim/sync/launch_sync.hpp"

namespace ptosim::sim {

/// Creates the physical cores, and runs the blocks on them. A core group is the cores that one block needs. With N
/// groups on a device, block b runs on group b mod N, once that group's previous block has finished.
class BlockDispatcher {
 public:
  BlockDispatcher(LaunchState& state, LaunchSync& shared, Scheduler& scheduler);

  /// Runs all the blocks of one physical core, one after another.
  void run_core(ScalarUnit& scalar_unit);
  int blocks_not_started() const { return state_.launch.block_dim * state_.launch.ranks - started_; }

 private:
  /// The state that the cores of a running block share.
  struct Running {
    Block block;
    std::size_t cores_left = 0;
    std::array<SignalPtr, 3> ended;  // By position in the block. Each fires when that core has finished the block.
    BlockChannels channels;
  };

  /// Returns the state of a block, which the first of its cores to arrive creates.
  std::shared_ptr<Running> join(int index, const std::vector<ScalarUnit*>& group);
  /// Notes that one core has finished a block. After the last core, it checks the block's channels.
  void leave(Running& running);

  LaunchState& state_;
  LaunchSync& shared_;
  int groups_per_rank_;
  std::vector<std::vector<ScalarUnit*>> groups_;
  std::map<std::pair<int, int>, std::shared_ptr<Running>> running_;  // By rank and block.
  int started_ = 0;
};

}  // namespace ptosim::sim

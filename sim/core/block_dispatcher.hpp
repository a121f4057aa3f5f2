#pragma once

#include <map>

#include "sim/core/core.hpp"
#include "sim/engine/scheduler.hpp"

namespace ptosim::sim {

/// Deals the blocks to the physical cores. A seat is the cores that one block needs; with N seats on a device, block b
/// runs on seat b mod N once that seat's previous block has finished.
class Waves {
 public:
  Waves(LaunchState& state, Scheduler& scheduler);

  /// The whole life of one physical core.
  void run_core(Issuer& issuer);
  int blocks_not_started() const { return state_.launch.block_dim * state_.launch.ranks - started_; }

 private:
  struct Running {
    Block block;
    std::size_t cores_left = 0;
    std::array<SignalPtr, 3> ended;  // By position.
  };

  std::shared_ptr<Running> join(int index, const std::vector<Issuer*>& seat);
  void leave(Running& running);

  LaunchState& state_;
  int seats_per_rank_;
  std::vector<std::vector<Issuer*>> seats_;
  std::map<std::pair<int, int>, std::shared_ptr<Running>> running_;  // By rank and block.
  int started_ = 0;
};

}  // namespace ptosim::sim

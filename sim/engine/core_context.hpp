// The part of a running core that all of its units build on.
#pragma once

#include <vector>

#include "sim/api/launch.hpp"
#include "sim/api/observer.hpp"
#include "sim/api/runner.hpp"

namespace ptosim::sim {

class ScalarUnit;
struct LaunchState;

/// One block of a launch, and the cores that run it.
struct Block {
  int index = 0;
  std::vector<ScalarUnit*> scalar_units;  // The only core, or the cube core and then both vector cores.
};

/// The context of one core during one block. It knows the core's place in the launch, counts its instructions and loop
/// trips, and gives access to the findings and the observers.
class CoreContext : public Runner {
 public:
  /// `position` is the core's place among those of the block.
  CoreContext(LaunchState& state, const Block& block, std::size_t position);

  isa::Arch arch() const { return launch_.arch; }
  const Hardware& hardware() const { return launch_.hardware; }
  isa::CoreKind kind() const { return info_.kind; }
  int block_index() const { return block_.index; }
  int block_count() const { return launch_.block_dim; }
  int subblock_index() const { return position_ == 2 ? 1 : 0; }
  int subblock_count() const { return position_ == 0 ? 1 : 2; }
  /// Whether ptosim stands in for a compiler that places tiles and orders pipes.
  bool places_tiles() const { return launch_.sync != SyncMode::AsWritten; }
  int rank() const { return info_.rank; }
  int rank_count() const { return launch_.ranks; }
  /// Returns the number of the cube core that this core is or belongs to, within its device.
  int cluster() const { return info_.cluster % hardware().cube_cores; }

  /// Counts an instruction against the launch's limit. A front end calls it only for an instruction that has no other
  /// effect on the core.
  void count_instruction(const OpInstance& origin);
  void print(std::string_view text, const OpInstance& origin);
  /// Adds a finding for a fault that the run can survive.
  void report(const isa::Fault& fault, const OpInstance& origin);
  void report(Finding finding);
  /// Tells the observers of an op that checks an index or an address, whether or not it finds a fault.
  void note_bounds_check(const OpInstance& origin);

  void enter(int block) override;
  void count_trip(uint64_t trips_to_come, const OpInstance& origin) override;
  void yield() override;
  int64_t memory_version() const override;
  bool await_change(int64_t version, const OpInstance& origin) override;
  void trap(Finding finding) override;

  /// Returns the next place in this core's program, which tells one tile op of the user's pto-isa from another.
  int64_t next_place();
  /// What the next events get as their step. A front end sets its `op_issued` as tile ops start and end.
  LibraryStep library_step;

  // The rest is for the units of the core. A front end needs none of it.

  LaunchState& state() const { return state_; }
  ScalarUnit& scalar_unit() const { return scalar_unit_; }
  const Block& block() const { return block_; }
  std::size_t position() const { return position_; }

  /// Returns whether the core has the pipe, and reports the op if it does not.
  bool check_pipe(isa::Pipe pipe, const OpInstance& origin);
  /// Returns a new event at the next place in this core's program. It has no touches yet.
  isa::Shared<Event> new_event(isa::Pipe pipe, const OpInstance& origin);
  /// Notes in the outcome if the memory belongs to another rank.
  void note_memory(MemoryId memory);
  /// Gives a sync event its core and its epoch, and shows it to the observers.
  Epoch announce(SyncEvent sync_event);
  /// Announces that what the core has finished writing reaches the other devices.
  void announce_fence(const OpInstance& origin);

 protected:
  /// Counts the rest of the block as done, for the progress bar.
  void finish_progress();

 private:
  void report_progress();

  LaunchState& state_;
  const Launch& launch_;
  const Block& block_;
  std::size_t position_;
  ScalarUnit& scalar_unit_;
  const CoreInfo& info_;
  double part_done_ = 0;  // The finished fraction of the outermost loop that is running.
  double part_reported_ = 0;
};

}  // namespace ptosim::sim

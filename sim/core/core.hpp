// What a front end calls while it runs a kernel's scalar code.
#pragma once

#include <deque>
#include <memory>

#include "sim/api/launch.hpp"
#include "sim/api/runner.hpp"
#include "sim/core/comm.hpp"
#include "sim/core/fifo.hpp"
#include "sim/memory/resolver.hpp"
#include "sim/sync/buffer_ids.hpp"
#include "sim/sync/cross_core.hpp"
#include "sim/sync/flags.hpp"
#include "sim/sync/unit_flags.hpp"

namespace ptosim::sim {

class AutoSync;
class Memories;

/// What the cores of a launch share.
struct LaunchState {
  const Launch& launch;
  Memories& memories;
  Outcome& outcome;
  /// If given, the flags and barriers to leave out. The others that run are then listed.
  const std::set<const SourceOp*>* omitted = nullptr;
  GuaranteedClocks guaranteed_clocks;
  bool checks_whole_tiles = false;
  GuaranteedClocks found_guarantees;
  std::set<const SourceOp*> flags_and_barriers;
  std::vector<Observer*> observers;
  FindingLog findings;
  std::vector<Credits> credits;                                // By rank.
  std::map<std::pair<int, int64_t>, SignalWord> signal_words;  // By buffer and offset.
  AccessLog polled_writes;
  Workspaces fifo_rings;
  Resolver resolver;
  double blocks_done = 0;  // Counted on each core, with the parts that are done of those that run.
  int64_t loop_trips = 0;
  int64_t published = 0;  // The sum of the operations that had finished at each notify.
};

/// What the cores of one block share.
struct Block {
  int index = 0;
  std::vector<ScalarUnit*> scalar_units;  // The only core, or the cube core and then both vector cores.
  FifoChannels fifo_channels;
  IntraBlockChannels intra_block_channels;
};

/// One core during one block. A call may block the calling fiber. A fault that the run can survive becomes a
/// finding; any other is thrown, as an isa::Fault for the caller to locate or as an Error.
class Core final : public Runner {
 public:
  Core(LaunchState& state, Block& block, std::size_t position);
  ~Core() override;

  isa::Arch arch() const { return state_.launch.arch; }
  isa::CoreKind kind() const;
  int block_index() const { return block_.index; }
  int block_count() const { return state_.launch.block_dim; }
  int rank() const;
  int rank_count() const { return state_.launch.ranks; }
  int subblock_index() const { return position_ == 2 ? 1 : 0; }
  int subblock_count() const { return position_ == 0 ? 1 : 2; }

  /// Which of its device's cube cores this is, or belongs to.
  int cluster() const;
  const Hardware& hardware() const { return state_.launch.hardware; }

  /// Checks a tile's address where it is given one.
  void place(const isa::Tile& tile, const OpInstance& origin);
  /// Takes an instruction that has passed isa::verify.
  void issue(const isa::Instruction& instruction, const OpInstance& origin, bool is_cached = true);
  /// For an op that gives an element. After a finding, that is zero.
  isa::Scalar evaluate(const isa::Instruction& instruction, const OpInstance& origin, bool is_cached = true);
  /// The same, for a load from GM that a loop repeats until the element changes.
  isa::Scalar poll(const isa::Instruction& instruction, const OpInstance& origin);
  /// Stands for the read that evaluate() has just made. A later read has a higher number.
  uint32_t latest_read() const;
  /// Call it before an op that takes the value of that read, and so cannot be issued until the read is over.
  void take_value_of(uint32_t read);
  /// What GM or this core's UB holds now, without an access. Bytes outside the memory are left as they are.
  void peek(isa::Pointer pointer, std::span<std::byte> bytes);
  int64_t memory_version() const override;
  bool await_change(int64_t version, const OpInstance& origin) override;
  void trap(Finding finding) override;
  void enter(int block) override;
  /// For an instruction that changes nothing in ptosim's model of the machine.
  void count_instruction(const OpInstance& origin);
  void print(std::string_view text, const OpInstance& origin);
  /// Adds a finding for a fault that the run can survive.
  void report(const isa::Fault& fault, const OpInstance& origin) { state_.findings.add(Finding::at(origin, fault)); }
  /// For an op that may report such a fault, whether or not it does.
  void note_bounds_check(const OpInstance& origin);
  void yield() override;

  void set_flag(Flag flag, const OpInstance& origin);
  void wait_flag(Flag flag, const OpInstance& origin);
  void barrier(isa::Pipe pipe, const OpInstance& origin);
  void barrier_all(const OpInstance& origin);
  void get_buffer(isa::Pipe pipe, int64_t id, bool waits, const OpInstance& origin);
  void release_buffer(isa::Pipe pipe, int64_t id, const OpInstance& origin);
  /// Finishes the pipes that move data, and with `covers_gm` lets other devices see what they wrote.
  void fence(bool covers_gm, const OpInstance& origin);
  /// A dsb, the last step of a fence. It finishes the scalar unit's accesses to these memories, and the pipes whose
  /// last step was a barrier.
  void publish(isa::EnumSet<isa::Space> memories, const OpInstance& origin);
  /// Writes back and drops the data cache's line at an address, or else every line.
  void flush_cache(std::optional<isa::Pointer> address, const OpInstance& origin);
  CrossCore cross_core() { return CrossCore(*this); }
  Comm comm() { return Comm(*this); }
  /// The FIFO lives until the block ends.
  Fifo& open_fifo(const FifoSpec& spec, const OpInstance& origin);

  void count_trip(uint64_t trips_to_come, const OpInstance& origin) override;
  /// Ends the block: queued work runs on after the program returns.
  void finish(const Program& program);

 private:
  friend class Comm;
  friend class CountedChannel;
  friend class Counter;
  friend class CrossCore;
  friend class Fifo;

  /// Returns null if a finding kept it from running.
  EventPtr execute(const isa::Instruction& instruction, const OpInstance& origin, Path path = Path::Direct,
                   bool on_engine = false);
  EventPtr run(ResolvedPtr resolved, const OpInstance& origin, Path path = Path::Direct, bool on_engine = false);
  /// Those of an access that indices decide go to `possible`. Throws a Fault for one that leaves its memory.
  void add_touches(Event& event, Resolved& resolved, ByteAccesses& possible);
  EventPtr run_macro(ResolvedPtr resolved, const OpInstance& origin);
  void skip(const isa::Instruction& instruction, const OpInstance& origin);
  isa::Scalar element_of(const EventPtr& event, const isa::Instruction& instruction);
  /// Orders pipes as the vendor's library does inside an op, with flags of this id that the kernel cannot see.
  void order(const isa::Macro::Edges& edges, const OpInstance& origin, std::optional<int> id = 0);
  /// Counts a flag or a barrier, and returns whether it is to run.
  bool keeps(const OpInstance& origin);
  /// Completes a sync event, and shows it to the observers.
  Epoch reach(SyncEvent sync_event);
  void reach_fence(const OpInstance& origin);
  void follow_writers(const Event& poll);
  void show_to_polls(const isa::Shared<Event>& write);
  bool reaches(const isa::Operation& operation, const OpInstance& origin);
  /// Under automatic synchronisation, treats a tile as if the pipe wrote it now: a FIFO gives or takes it.
  void hand_over(const isa::Tile& tile, isa::Pipe pipe, const OpInstance& origin);
  /// For a tile that a FIFO gives although the launch may have passed over the wait for it.
  void assume_written(const isa::Tile& tile, const OpInstance& origin);
  /// Null if a finding keeps it from running.
  ResolvedPtr resolve(const isa::Instruction& instruction, const OpInstance& origin);
  void report_progress();
  bool admits_buffer_id(isa::Pipe pipe, int64_t id, const OpInstance& origin);
  isa::Shared<Event> new_event(isa::Pipe pipe, const OpInstance& origin);
  void note_memory(MemoryId memory);
  MemoryId memory_of(const isa::Access& access) const;

  LaunchState& state_;
  Block& block_;
  std::size_t position_;  // In the block's issuers.
  ScalarUnit& scalar_unit_;
  Flags flags_;
  BufferIds buffer_ids_;
  UnitFlags unit_flags_;
  std::deque<Fifo> fifos_;
  ByteAccesses whole_tiles_;  // Of the instruction that is being issued, for its main step.
  std::array<uint32_t, isa::kSpaceCount> latest_scalar_access_{};  // By memory, as a count on pipe S.
  bool has_cached_signal_ = false;
  std::array<bool, isa::kPipeCount> ends_in_barrier_{};
  uint32_t fifo_flag_ids_ = 0;  // A bit for each cross-core id that they take.
  std::unique_ptr<AutoSync> auto_sync_;
  double part_done_ = 0;  // Of the outermost loop that runs.
  double part_reported_ = 0;
};

}  // namespace ptosim::sim

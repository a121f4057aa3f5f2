// The instructions that order the pipes of one core: flags, barriers and buffer ids.
#pragma once

#include <array>
#include <optional>

#include "isa/op.hpp"
#include "sim/sync/buffer_ids.hpp"
#include "sim/sync/flags.hpp"

namespace ptosim::sim {

/// Issues one core's flags, barriers and buffer ids during one block, and reports their misuse.
class PipeSync {
 public:
  explicit PipeSync(CoreContext& core);

  void set_flag(Flag flag, const OpInstance& origin);
  void wait_flag(Flag flag, const OpInstance& origin);
  void barrier(isa::Pipe pipe, const OpInstance& origin);
  void barrier_all(const OpInstance& origin);
  void get_buffer(isa::Pipe pipe, int64_t id, bool waits, const OpInstance& origin);
  void release_buffer(isa::Pipe pipe, int64_t id, const OpInstance& origin);

  /// Orders pipes as the vendor's library does inside an op, with flags of this id that the kernel cannot see.
  void order(const isa::BuiltInSync::Edges& edges, const OpInstance& origin, std::optional<int> id = 0);
  void order(isa::Pipe from, isa::Pipe to, const OpInstance& origin, std::optional<int> id = 0);
  /// Notes that a pipe has been given an operation, so that a barrier is no longer its last step.
  void note_operation(isa::Pipe pipe) { ends_in_barrier_[index_of(pipe)] = false; }
  /// Returns whether the pipe's last step is a barrier, and forgets that barrier, so that it counts only once.
  bool take_closing_barrier(isa::Pipe pipe) { return std::exchange(ends_in_barrier_[index_of(pipe)], false); }
  /// Reports the flags that are still set and the buffer ids that are still held, at the end of the block.
  void report_leaks() const;

 private:
  /// Counts a flag or a barrier, and returns false if the trial omits it.
  bool keeps(const OpInstance& origin);
  bool admits_buffer_id(isa::Pipe pipe, int64_t id, const OpInstance& origin);

  CoreContext& core_;
  Flags flags_;
  BufferIds buffer_ids_;
  std::array<bool, isa::kPipeCount> ends_in_barrier_{};
};

}  // namespace ptosim::sim

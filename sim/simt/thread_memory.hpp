// UB and GM as the threads of one SIMT launch see them.
#pragma once

#include <map>

#include "sim/api/finding.hpp"
#include "sim/simt/access_history.hpp"
#include "sim/simt/body.hpp"
#include "sim/simt/thread_clock.hpp"
#include "sim/simt/thread_probes.hpp"

namespace ptosim::sim {
class CoreContext;
struct LaunchState;
}  // namespace ptosim::sim

namespace ptosim::sim::simt {

/// Checks each access of a launch's threads for bounds, alignment, unwritten bytes and races between threads, and
/// collects what the launch as a whole has touched.
class ThreadMemory final : private AccessHistory::Judge {
 public:
  /// One access of one thread.
  struct Access {
    isa::Pointer address;
    int64_t bytes = 0;
    int64_t alignment = 1;
    Touch touch = Touch::Read;
    const std::byte* stored = nullptr;  // What a store is about to write.
  };

  ThreadMemory(CoreContext& core, Event& event, int threads, const Body& body);

  /// Returns the bytes of an access, which stay in place until the next, or null if they lie outside their memory.
  std::byte* access(Thread& thread, const Access& access, const OpInstance& origin);
  void overwrite(std::byte* bytes, std::span<const std::byte> value);
  /// Shows the latest access to the probes, once it has taken place.
  void show(std::byte* bytes, std::optional<isa::DType> dtype);
  /// Returns a number that rises with each change of memory.
  int64_t version() const { return version_; }
  bool finds_races() const { return finds_races_; }
  /// Orders what the thread has done before what any thread does from now on.
  void pass_barrier(Thread& thread);
  /// Returns garbage for an op that reads `what`, and notes a finding that holds if the garbage reaches an output.
  uint64_t undefined_value(const Thread& thread, std::string_view what, const OpInstance& origin);

  /// Reports the races, and gives the event its touches and the work its traffic.
  void finish(isa::simt::Work& work);
  /// Returns the launches of other cores that this one follows, since it has read what they published after a fence.
  const std::optional<Clock>& acquired() const { return acquired_; }

 private:
  /// Returns where an access lies, after checking its bounds. Throws a Fault if it leaves its memory.
  ByteAccess admit(const Access& access);
  std::byte garbage_for(const SourceOp& site) const;
  EventPtr event_at(const OpInstance& origin, const ByteAccess& touch) const;
  void check_written(const Access& access, const ByteAccess& touch, std::byte* bytes, const OpInstance& origin);
  /// Passes on the order that fences give, between a thread and the word that it polls, signals or updates.
  void synchronise(Thread& thread, const ByteAccess& word, Touch touch);
  uint32_t number_of(const SourceOp* site);

  bool is_ordered(Stamp earlier) const override;
  void on_race(Stamp earlier, Stamp later, const ByteAccess& bytes, bool is_same_value) override;

  CoreContext& core_;
  LaunchState& state_;
  Event& event_;
  const Body& body_;
  bool finds_races_;
  AccessHistory history_;
  int64_t version_ = 0;
  std::vector<uint32_t> counts_at_barrier_;  // By thread: its clock's count at the latest barrier.
  std::map<std::pair<MemoryId, int64_t>, ThreadClock> published_;
  std::optional<Clock> acquired_;
  std::vector<const SourceOp*> sites_;
  std::unordered_map<const SourceOp*, uint32_t> numbers_;  // The position of each site in `sites_`.
  std::map<std::pair<uint32_t, uint32_t>, Finding> races_;
  const Thread* thread_ = nullptr;  // The thread, the op and the bytes of the latest access.
  const OpInstance* origin_ = nullptr;
  ByteAccess touch_;
  std::optional<ThreadProbes> probes_;  // Set if the launch has probes.
};

}  // namespace ptosim::sim::simt

// The model of PTX's mbarrier. A run tries one schedule, so each op is also checked for falling into the same phase in
// every other schedule.
#pragma once

#include "frontends/nvvm/thread_clock.hpp"

namespace ptosim::nvvm {

/// The parameters of one mbarrier.arrive op, in any of its variants.
struct Arrival {
  int64_t count = 1;
  int64_t bytes = 0;   // The bytes that the op adds to those expected, before it arrives.
  bool drops = false;  // Later phases expect `count` fewer arrivals.
  bool may_complete = true;
  bool releases = true;
};

/// One mbarrier. Its current phase completes when all the expected arrivals and bytes are in. An op that PTX leaves
/// undefined throws a sim::Error.
class CountedBarrier {
 public:
  /// The limit on the count of arrivals, and on pending bytes of either sign.
  static constexpr int64_t kMaxCount = (1 << 20) - 1;

  /// `maker` is the thread that runs the init, and `clock` is the barrier's own clock.
  CountedBarrier(std::string name, int64_t expected, const ThreadState& maker, ThreadClock clock,
                 ThreadFindings& findings);

  const std::string& name() const { return name_; }
  /// Returns the current phase, which is not complete yet. Phases count from 0.
  int64_t phase() const { return phase_; }
  int64_t expected() const { return expected_; }
  int64_t pending() const { return pending_; }
  int64_t pending_bytes() const { return current_.expected_bytes - current_.completed_bytes; }
  /// Returns the epoch that a thread's clock covers once it has seen the current phase complete.
  sim::Epoch end_of_phase() const;
  const ThreadStep& init() const { return init_; }

  /// Counts an arrival, and returns the phase that it falls into.
  int64_t arrive(ThreadState& party, const Arrival& arrival);
  void expect_bytes(ThreadState& party, int64_t bytes);
  /// Counts bytes as completed. For a copy, `party` is at the copy's start, and the copy may end at any later time.
  void complete_bytes(ThreadState& party, int64_t bytes, bool is_copy);

  /// Returns whether a wait with this parity would return now. The phase before the first counts as complete.
  bool has_completed(int64_t parity) const { return ((phase_ ^ parity) & 1) != 0; }
  /// Returns whether the last completed phase would be complete by this point of `party` in every schedule.
  bool has_surely_completed(const ThreadState& party) const { return last_.ends_before(party); }
  /// Records that a wait or a test has seen the last completed phase, and orders the thread after that phase.
  void observe(ThreadState& party, bool acquires);
  /// Reports a wait or a test that nothing orders after the phase before its own, so that its parity is ambiguous. It
  /// is for the last completed phase if `is_for_last` is set, and else for the current one.
  void report_if_early(const ThreadState& party, bool is_for_last);
  /// Explains why a wait on the current phase cannot return.
  BlockedReason stall() const;
  /// Reports, as a strict finding, any bytes that are still pending. Call it at the inval, or else at the end of the
  /// kernel.
  void retire() const;

 private:
  /// The arrivals and bytes that one phase has counted.
  struct Phase {
    bool ends_before(const ThreadState& party) const;

    int64_t arrivals = 0;
    int64_t expected_bytes = 0;
    int64_t completed_bytes = 0;
    std::vector<sim::Epoch> parts;  // The ops that the phase needs in order to complete.
    int64_t copied_bytes = 0;       // The part of `completed_bytes` that copies completed.
    std::optional<ThreadStep> last_arrival;
    std::optional<ThreadStep> last_expect;
    std::optional<ThreadStep> last_completion;
    sim::Epoch end;
  };
  /// An expect_tx or a complete_tx that precedes no arrival of its phase, which may therefore end without it.
  struct UnorderedByteOp {
    ThreadStep step;
    int64_t bytes = 0;           // Positive for an expect_tx, and negative for a complete_tx.
    int64_t expected_later = 0;  // This and the next count the bytes of the ops that are ordered after it.
    int64_t completed_later = 0;
  };

  [[noreturn]] void overflow(const ThreadState& party, std::string_view what, const Phase& full) const;
  void require_phase_begun(const ThreadState& party, int64_t bytes) const;
  void add_bytes(const ThreadState& party, int64_t bytes, bool expects);
  /// Adds an op to the current phase, and completes the phase if no arrival or byte is pending.
  void take_part(ThreadState& party, bool releases, bool may_complete = true);
  void add_loose(const ThreadState& party, int64_t bytes);
  void refuse_late_expects();
  void report_lagging_waits();
  sim::Note init_note() const;

  std::string name_;
  ThreadStep init_;
  int64_t initial_;
  int64_t expected_;
  int64_t pending_;
  int64_t phase_ = 0;
  Phase current_;
  Phase last_;
  Phase before_last_;
  /// The join of the clocks of all the ops that have taken part in a phase.
  ThreadClock gathered_;
  ThreadClock completed_;  // The value of `gathered_` at the end of the last completed phase.
  std::vector<UnorderedByteOp> loose_;
  /// The nocomplete arrivals of this phase that none of its other ops is ordered after.
  std::vector<ThreadStep> unfollowed_;
  /// The waits that saw the last completed phase, by SourceOp::number and thread.
  std::map<int, std::map<int, ThreadStep>> waits_;
  ThreadFindings& findings_;
};

}  // namespace ptosim::nvvm

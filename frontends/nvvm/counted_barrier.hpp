// PTX's mbarrier. A run tries one schedule, so each op is also checked for being in the same phase in all the others.
#pragma once

#include "frontends/nvvm/thread_clock.hpp"

namespace ptosim::nvvm {

struct Arrival {
  int64_t count = 1;
  int64_t bytes = 0;   // To expect first.
  bool drops = false;  // Later phases expect so many fewer.
  bool may_complete = true;
  bool releases = true;
};

/// An op after which PTX defines no behaviour throws an Error.
class CountedBarrier {
 public:
  /// Of arrivals, and of bytes in either direction.
  static constexpr int64_t kMaxCount = (1 << 20) - 1;

  /// `clock` is the barrier's own.
  CountedBarrier(std::string name, int64_t expected, const Party& maker, ThreadClock clock, ThreadFindings& findings);

  const std::string& name() const { return name_; }
  /// The one that is not complete yet, counted from 0.
  int64_t phase() const { return phase_; }
  int64_t expected() const { return expected_; }
  int64_t pending() const { return pending_; }
  int64_t pending_bytes() const { return current_.expected_bytes - current_.completed_bytes; }
  /// What a thread covers once it has seen the current phase complete.
  sim::Epoch end_of_phase() const;
  const ThreadStep& init() const { return init_; }

  /// Returns the phase that the arrival falls into.
  int64_t arrive(Party& party, const Arrival& arrival);
  void expect_bytes(Party& party, int64_t bytes);
  /// For a copy, `party` is at its start, and it may end at any later time.
  void complete_bytes(Party& party, int64_t bytes, bool is_copy);

  /// The phase before the first counts as complete.
  bool has_completed(int64_t parity) const { return ((phase_ ^ parity) & 1) != 0; }
  /// Whether the last phase to complete has done so by now in every schedule.
  bool has_surely_completed(const Party& party) const { return last_.ends_before(party); }
  /// A wait returns for the last phase to complete.
  void observe(Party& party, bool acquires);
  /// For a wait or a test on the last phase, or else on the current one.
  void report_if_early(const Party& party, bool is_for_last);
  /// For a wait on the current phase.
  Stall stall() const;
  /// Call it at the inval, or else at the end of the kernel.
  void retire() const;

 private:
  struct Phase {
    bool ends_before(const Party& party) const;

    int64_t arrivals = 0;
    int64_t expected_bytes = 0;
    int64_t completed_bytes = 0;
    std::vector<sim::Epoch> parts;  // The ops that it needs.
    int64_t copied_bytes = 0;       // Among those completed.
    std::optional<ThreadStep> last_arrival;
    std::optional<ThreadStep> last_expect;
    std::optional<ThreadStep> last_completion;
    sim::Epoch end;
  };
  /// An expect_tx or a complete_tx that precedes no arrival of its phase, which may therefore end without it.
  struct Loose {
    ThreadStep step;
    int64_t bytes = 0;           // Negative if it completes them.
    int64_t expected_later = 0;  // These two are of the ops that follow it.
    int64_t completed_later = 0;
  };

  [[noreturn]] void overflow(const Party& party, std::string_view what, const Phase& full) const;
  void require_phase_begun(const Party& party, int64_t bytes) const;
  void add_bytes(const Party& party, int64_t bytes, bool expects);
  void take_part(Party& party, bool releases, bool may_complete = true);
  void add_loose(const Party& party, int64_t bytes);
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
  ThreadClock gathered_;
  ThreadClock completed_;  // What that was at the end of the last phase.
  std::vector<Loose> loose_;
  std::vector<ThreadStep> unfollowed_;  // Arrivals that must not complete the phase, and that none of its ops follows.
  std::map<int, std::map<int, ThreadStep>> waits_;  // Those that saw the last phase, by SourceOp::number and thread.
  ThreadFindings& findings_;
};

}  // namespace ptosim::nvvm

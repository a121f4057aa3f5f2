#include "frontends/nvvm/counted_barrier.hpp"

#include <algorithm>
#include <utility>

namespace ptosim::nvvm {
namespace {

std::string arrivals_text(int64_t count) { return fmt::format("{} arrival{}", count, count == 1 ? "" : "s"); }

void require_count(const ThreadState& party, int64_t count, int64_t least, std::string_view what) {
  if (count >= least && count <= CountedBarrier::kMaxCount) return;
  party.step().fail(sim::FindingKind::BarrierMisuse,
                    fmt::format("gives {} {}; expected {} to {}", count, what, least, CountedBarrier::kMaxCount));
}

}  // namespace

CountedBarrier::CountedBarrier(std::string name, int64_t expected, const ThreadState& maker, ThreadClock clock,
                               ThreadFindings& findings)
    : name_(std::move(name)),
      init_(maker.step()),
      initial_(expected),
      expected_(expected),
      pending_(expected),
      gathered_(clock),
      completed_(std::move(clock)),
      findings_(findings) {
  require_count(maker, expected, 1, "arrivals");
}

bool CountedBarrier::Phase::ends_before(const ThreadState& party) const {
  const auto is_past = [&](const sim::Epoch& epoch) { return party.clock.follows(epoch); };
  return is_past(end) || (copied_bytes == 0 && std::ranges::all_of(parts, is_past));
}

sim::Epoch CountedBarrier::end_of_phase() const {
  sim::Epoch end = gathered_.now();
  ++end.count;
  return end;
}

sim::Note CountedBarrier::init_note() const {
  return {init_.origin.location(), fmt::format("{} is initialised here, for {}", name_, arrivals_text(initial_))};
}

void CountedBarrier::overflow(const ThreadState& party, std::string_view what, const Phase& full) const {
  std::vector<sim::Note> notes{init_note()};
  if (full.last_arrival) notes.push_back(full.last_arrival->note("arrived before it"));
  notes.push_back({party.origin.location(),
                   "fix: if one arrival is meant, elect one thread, with nvvm.elect.sync in one warp; otherwise "
                   "count every arrival in the init, or wait for the phase before arriving again"});
  party.step().fail(sim::FindingKind::BarrierOverflow, what, notes);
}

int64_t CountedBarrier::arrive(ThreadState& party, const Arrival& arrival) {
  require_count(party, arrival.count, 1, "arrivals");
  // Only a wait can order a thread after the epoch at which a phase ends.
  if (!party.clock.follows(last_.end)) {
    overflow(party,
             fmt::format("falls into phase {} of {}, with no wait before it that has seen phase {} complete", phase_,
                         name_, phase_ - 1),
             last_);
  }
  if (arrival.count > pending_) {
    overflow(party,
             fmt::format("makes {} on {}, but phase {} has {} pending", arrivals_text(arrival.count), name_, phase_,
                         pending_),
             current_);
  }
  if (arrival.bytes != 0) add_bytes(party, arrival.bytes, true);
  std::erase_if(loose_, [&](const UnorderedByteOp& op) { return party.clock.follows(op.step.epoch); });
  pending_ -= arrival.count;
  current_.arrivals += arrival.count;
  current_.last_arrival = party.step();
  if (arrival.drops && (expected_ -= arrival.count) == 0) {
    findings_.strict.add(party.step().finding(sim::FindingKind::BarrierMisuse,
                                              fmt::format("leaves {} with no arrival to expect", name_)));
  }
  const int64_t phase = phase_;
  take_part(party, arrival.releases, arrival.may_complete);
  return phase;
}

void CountedBarrier::require_phase_begun(const ThreadState& party, int64_t bytes) const {
  if (last_.ends_before(party)) return;
  party.step().fail(
      sim::FindingKind::BarrierOverflow,
      fmt::format("has {} bytes that may fall into phase {} or {} of {}", bytes, phase_ - 1, phase_, name_),
      {last_.last_expect.value_or(init_).note(
           fmt::format("leaves phase {} complete with {} bytes", phase_ - 1, last_.expected_bytes)),
       {party.origin.location(),
        "fix: expect all of a phase's bytes before its last arrival, or wait for the phase first"}});
}

void CountedBarrier::add_bytes(const ThreadState& party, int64_t bytes, bool expects) {
  require_count(party, bytes, 0, "bytes");
  (expects ? current_.expected_bytes : current_.completed_bytes) += bytes;
  (expects ? current_.last_expect : current_.last_completion) = party.step();
  if (std::abs(pending_bytes()) > kMaxCount) {
    party.step().fail(
        sim::FindingKind::BarrierMisuse,
        fmt::format("leaves {} with {} bytes pending, but it counts only to {}", name_, pending_bytes(), kMaxCount));
  }
  for (UnorderedByteOp& op : loose_) {
    if (party.clock.follows(op.step.epoch)) (expects ? op.expected_later : op.completed_later) += bytes;
  }
}

void CountedBarrier::add_loose(const ThreadState& party, int64_t bytes) {
  // The list is bounded, since each op of the phase scans all of it.
  constexpr std::size_t kMaxLoose = 8192;
  if (loose_.size() == kMaxLoose) {
    party.step().fail(sim::FindingKind::InvalidInput,
                      fmt::format("passes the limit of {} such ops with no arrival after them", kMaxLoose));
  }
  loose_.push_back({party.step(), bytes});
}

void CountedBarrier::expect_bytes(ThreadState& party, int64_t bytes) {
  if (bytes == 0) return;
  require_phase_begun(party, bytes);
  add_bytes(party, bytes, true);
  add_loose(party, bytes);
  take_part(party, false);
}

void CountedBarrier::complete_bytes(ThreadState& party, int64_t bytes, bool is_copy) {
  if (bytes == 0) return;
  require_phase_begun(party, bytes);
  add_bytes(party, bytes, false);
  if (is_copy) current_.copied_bytes += bytes;
  if (!is_copy) add_loose(party, -bytes);
  take_part(party, false);
}

void CountedBarrier::take_part(ThreadState& party, bool releases, bool may_complete) {
  std::erase_if(unfollowed_, [&](const ThreadStep& step) { return party.clock.follows(step.epoch); });
  if (!may_complete) unfollowed_.push_back(party.step());
  gathered_.join(party.clock, releases);
  if (!current_.parts.empty() && current_.parts.back().shares_track(party.clock.now())) current_.parts.pop_back();
  current_.parts.push_back(party.clock.now());
  party.clock.tick();
  if (pending_ != 0 || pending_bytes() != 0) return;
  if (!unfollowed_.empty()) {
    unfollowed_.back().fail(
        sim::FindingKind::BarrierMisuse,
        fmt::format("{} phase {} of {}", may_complete ? "may be the op that completes" : "completes", phase_, name_),
        {init_note()});
  }
  refuse_late_expects();
  report_lagging_waits();
  gathered_.tick();
  completed_ = gathered_;
  current_.end = gathered_.now();
  before_last_ = std::exchange(last_, std::exchange(current_, {}));
  pending_ = expected_;
  ++phase_;
}

void CountedBarrier::refuse_late_expects() {
  // Sum the bytes that may still be outstanding at the last arrival. The phase's bytes balance once they are counted.
  int64_t expected = 0;
  int64_t completed = current_.copied_bytes;
  for (const UnorderedByteOp& op : loose_) (op.bytes > 0 ? expected : completed) += std::abs(op.bytes);
  const int64_t owed = completed - expected;
  for (const UnorderedByteOp& op : std::exchange(loose_, {})) {
    const int64_t without_it = owed >= 0 ? completed - op.completed_later : expected - op.bytes - op.expected_later;
    if (op.bytes < 0 || without_it < std::abs(owed)) continue;
    op.step.fail(sim::FindingKind::BarrierOverflow,
                 fmt::format("may come after phase {} of {} is complete", phase_, name_),
                 {current_.last_arrival.value_or(init_).note("does not wait for it"),
                  {op.step.origin.location(), "fix: expect the bytes with an arrival, or before one"}});
  }
}

void CountedBarrier::report_lagging_waits() {
  const auto lags = [&](const auto& wait) { return !gathered_.follows(wait.second.epoch); };
  for (const auto& [site, waits] : std::exchange(waits_, {})) {
    const auto late = std::ranges::find_if(waits, lags);
    if (late == waits.end()) continue;
    sim::Finding finding = late->second.finding(
        sim::FindingKind::Deadlock, fmt::format("returns only if it runs before phase {} of {} completes, and nothing "
                                                "orders the two; after that, parity {} stands for phase {}",
                                                phase_, name_, (phase_ + 1) & 1, phase_ + 1));
    finding.notes.push_back(current_.last_arrival.value_or(init_).note("does not wait for it"));
    // If only some of the threads at a wait may lag, the finding is strict: threads that merely accompany a working one
    // seldom fall a whole phase behind it.
    (std::ranges::all_of(waits, lags) ? findings_.certain : findings_.strict).add(std::move(finding));
  }
}

void CountedBarrier::report_if_early(const ThreadState& party, bool is_for_last) {
  if ((is_for_last ? before_last_ : last_).ends_before(party)) return;
  const int64_t phase = phase_ - static_cast<int64_t>(is_for_last);
  findings_.certain.add(party.step().finding(sim::FindingKind::Deadlock,
                                             fmt::format("meets phase {} of {}, but nothing orders it after phase "
                                                         "{}, so parity {} may as well stand for an earlier one",
                                                         phase, name_, phase - 1, phase & 1)));
}

void CountedBarrier::observe(ThreadState& party, bool acquires) {
  report_if_early(party, true);
  waits_[party.origin.site->number].insert_or_assign(party.thread, party.step());
  party.clock.join(completed_, acquires);
}

void CountedBarrier::retire() const {
  if (pending_bytes() == 0) return;
  const ThreadStep step = (pending_bytes() > 0 ? current_.last_expect : current_.last_completion).value_or(init_);
  findings_.strict.add(step.finding(sim::FindingKind::BarrierMisuse,
                                    fmt::format("leaves the last phase of {} with {} bytes expected and {} completed",
                                                name_, current_.expected_bytes, current_.completed_bytes)));
}

BlockedReason CountedBarrier::stall() const {
  BlockedReason stall{.cause = fmt::format("phase {} of {} has ", phase_, name_), .notes = {init_note()}};
  if (pending_ > 0) {
    stall.cause += fmt::format("{} of its {}", current_.arrivals, arrivals_text(current_.arrivals + pending_));
    if (current_.last_arrival) stall.notes.push_back(current_.last_arrival->note("is the last to arrive"));
  } else {
    stall.cause += "all its arrivals";
    stall.lack = BlockedReason::Lack::Bytes;
  }
  if (pending_bytes() != 0) {
    stall.cause +=
        fmt::format(", and expects {} bytes, but {} are completed", current_.expected_bytes, current_.completed_bytes);
    if (current_.last_expect) stall.notes.push_back(current_.last_expect->note("is the last to expect bytes"));
    if (current_.last_completion)
      stall.notes.push_back(current_.last_completion->note("is the last to complete bytes"));
  }
  if (current_.parts.empty()) {
    stall.lack = BlockedReason::Lack::AllArrivals;
    stall.notes.front().text += fmt::format("; a wait with parity {} would return, {}", (phase_ + 1) & 1,
                                            phase_ == 0 ? "as on any new barrier" : "for the phase before");
  }
  return stall;
}

}  // namespace ptosim::nvvm

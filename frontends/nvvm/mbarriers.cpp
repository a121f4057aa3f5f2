#include "frontends/nvvm/mbarriers.hpp"

#include <algorithm>
#include <utility>

namespace ptosim::nvvm {
namespace {

using sim::FindingKind;

/// The number of mbarriers is bounded, since each one makes every vector clock longer.
constexpr int kMaxBarriers = 4096;
constexpr int64_t kCopyAlignment = 16;
/// A token holds its barrier's slot above its phase, so that no other number passes for one.
constexpr int kTokenShift = 40;

int64_t first_token(int slot) { return int64_t{slot} << kTokenShift; }

}  // namespace

Mbarriers::Entry& Mbarriers::entry_at(const Thread& thread, isa::Pointer address) {
  memory_.verify(thread.party, address, kBarrierBytes, kBarrierBytes);
  if (!memory_.is_shared(address)) {
    thread.party.step().fail(FindingKind::BarrierMisuse,
                             fmt::format("needs shared memory, but {} is global", memory_.name_of(address)));
  }
  const int count = static_cast<int>(entries_.size());
  const auto [entry, is_new] = entries_.try_emplace({address.buffer, address.offset_bytes});
  if (is_new && count == kMaxBarriers)
    thread.party.step().fail(FindingKind::InvalidInput, fmt::format("passes the limit of {} mbarriers", kMaxBarriers));
  if (is_new) entry->second.slot = first_slot_ + count;
  return entry->second;
}

void Mbarriers::init(Thread& thread, isa::Pointer address, int64_t count) {
  Entry& entry = entry_at(thread, address);
  const ThreadStep step = thread.party.step();
  if (entry.barrier) {
    const std::string what = fmt::format("initialises {} again, with no inval before it", entry.barrier->name());
    if (!entry.last_uses.empty() || count != entry.barrier->expected())
      step.fail(FindingKind::BarrierMisuse, what, {entry.barrier->init().note("is the first")});
    // Every thread may run the same init, which no thread can tell from a single init. So this finding is only strict.
    findings_.strict.add(step.finding(FindingKind::BarrierMisuse, what));
  } else {
    entry.barrier.emplace(memory_.name_of(address), count, thread.party, ThreadClock(entry.slot, entry.phases),
                          findings_);
  }
  memory_.reserve_barrier(thread.party, address);
  entry.inits.push_back(step);
}

std::pair<Mbarriers::Entry&, CountedBarrier&> Mbarriers::use(const Thread& thread, isa::Pointer address) {
  Entry& entry = entry_at(thread, address);
  const ThreadStep step = thread.party.step();
  if (!entry.barrier && entry.inval) {
    step.fail(FindingKind::UninitializedRead,
              fmt::format("uses the barrier {} after its inval, and before another init", memory_.name_of(address)),
              {entry.inval->note("has ended its life")});
  }
  if (!entry.barrier) {
    step.fail(FindingKind::UninitializedRead,
              fmt::format("uses the barrier {} before its init", memory_.name_of(address)),
              {{step.origin.location(), "fix: let one thread run nvvm.mbarrier.init, and then all an nvvm.barrier"}});
  }
  if (!entry.last_uses.insert_or_assign(thread.id(), step).second) return {entry, *entry.barrier};
  for (const ThreadStep& init : entry.inits) {
    if (thread.party.clock.sees(init.epoch)) continue;
    step.fail(FindingKind::UninitializedRead,
              fmt::format("may use the barrier {} before its init", entry.barrier->name()),
              {init.note("is not ordered before it"),
               {init.origin.location(), "fix: after the init, let all threads run an nvvm.barrier"}});
  }
  return {entry, *entry.barrier};
}

void Mbarriers::invalidate(Thread& thread, isa::Pointer address) {
  const auto used = use(thread, address);
  Entry& entry = used.first;
  const CountedBarrier& barrier = used.second;
  const ThreadStep step = thread.party.step();
  const auto require_over = [&](const ThreadStep& other) {
    if (thread.party.clock.follows(other.epoch)) return;
    sim::Finding finding = step.finding(
        FindingKind::Race, fmt::format("ends the life of {}, and nothing orders that with its use at line {}",
                                       barrier.name(), other.origin.location().line));
    finding.locations.push_back(other.origin.location());
    finding.notes.push_back(other.note("uses it"));
    throw sim::Error(std::move(finding));
  };
  for (const auto& last_use : entry.last_uses) require_over(last_use.second);
  if (entry.last_copy) require_over(*entry.last_copy);
  barrier.retire();
  memory_.release_barrier(thread.party, address);
  entry.phases += barrier.phase() + 1;
  entry.barrier.reset();
  entry.inval = step;
  entry.inits.clear();
  entry.last_uses.clear();
  entry.last_copy.reset();
  entry.tested_phases.clear();
}

void Mbarriers::finish() const {
  for (const auto& [address, entry] : entries_) {
    if (entry.barrier) entry.barrier->retire();
  }
}

template <typename Op>
void Mbarriers::change(Thread& thread, isa::Pointer address, Op op) {
  const auto [entry, barrier] = use(thread, address);
  const int64_t phase = barrier.phase();
  op(entry, barrier);
  if (barrier.phase() == phase) return;
  // The waiters observe the phase now, however late they get their turn to run.
  for (Thread* waiter : std::exchange(entry.waiters, {})) {
    barrier.observe(waiter->party, true);
    waiter->wake();
  }
  threads_.wake_pollers();
}

int64_t Mbarriers::arrive(Thread& thread, isa::Pointer address, const Arrival& arrival) {
  int64_t token = 0;
  change(thread, address, [&](const Entry& entry, CountedBarrier& barrier) {
    token = first_token(entry.slot) + entry.phases + barrier.arrive(thread.party, arrival);
  });
  return token;
}

void Mbarriers::expect_bytes(Thread& thread, isa::Pointer address, int64_t bytes) {
  change(thread, address, [&](const Entry&, CountedBarrier& barrier) { barrier.expect_bytes(thread.party, bytes); });
}

void Mbarriers::complete_bytes(Thread& thread, isa::Pointer address, int64_t bytes) {
  change(thread, address,
         [&](const Entry&, CountedBarrier& barrier) { barrier.complete_bytes(thread.party, bytes, false); });
}

void Mbarriers::copy(Thread& thread, isa::Pointer to, isa::Pointer from, int64_t bytes, isa::Pointer address) {
  ThreadState& party = thread.party;
  if (!memory_.is_shared(to) || memory_.is_shared(from))
    throw isa::invalid("it copies from global to shared memory, not from {} to {}", memory_.name_of(from),
                       memory_.name_of(to));
  if (bytes % kCopyAlignment != 0)
    party.step().fail(FindingKind::Misaligned,
                      fmt::format("needs a multiple of {} bytes, but copies {}", kCopyAlignment, bytes));
  for (const isa::Pointer pointer : {to, from}) memory_.verify(party, pointer, bytes, kCopyAlignment);
  change(thread, address, [&](Entry& entry, CountedBarrier& barrier) {
    if (bytes == 0) return;
    // The bytes move now, but the write lasts until the end of the phase that counts them.
    const sim::Epoch end = barrier.end_of_phase();
    entry.last_copy = {thread.id(), end, party.origin};
    barrier.complete_bytes(party, bytes, true);
    std::copy_n(memory_.read(party, from, bytes), bytes, memory_.write(party, to, bytes, end));
  });
}

void Mbarriers::wait(Thread& thread, isa::Pointer address, int64_t parity) {
  const auto [entry, barrier] = use(thread, address);
  if (barrier.has_completed(parity)) return barrier.observe(thread.party, true);
  entry.waiters.push_back(&thread);
  thread.sleep([waited = &barrier] { return waited->stall(); });
}

bool Mbarriers::test(Thread& thread, isa::Pointer address, const Question& question) {
  const auto [entry, barrier] = use(thread, address);
  const int64_t first = first_token(entry.slot) + entry.phases;
  if (question.is_token && (question.value < first || question.value > first + barrier.phase())) {
    thread.party.step().fail(FindingKind::BarrierMisuse,
                             fmt::format("has a token that no arrival on {} gave since its init", barrier.name()));
  }
  const int64_t asked = question.is_token ? question.value - first : question.value;
  if (question.is_token && asked < barrier.phase() - 1) {
    thread.party.step().fail(FindingKind::BarrierMisuse,
                             fmt::format("has a token of phase {} of {}, which is in phase {}, and keeps only the one "
                                         "before that",
                                         asked, barrier.name(), barrier.phase()));
  }
  const Thread::Explain explain = [tested = &barrier] { return tested->stall(); };
  if (tests_ == Tests::Late) {
    while (!barrier.has_completed(asked) && thread.back_off(explain)) {
    }
  }
  // An early test fails once if it can, so a kernel that goes on regardless shows its races.
  const bool is_complete = barrier.has_completed(asked);
  const int64_t phase = barrier.phase() - static_cast<int64_t>(is_complete);
  int64_t& failed = entry.tested_phases.try_emplace({thread.id(), thread.party.origin.site->number}, -1).first->second;
  const bool is_first = std::exchange(failed, phase) != phase;
  if (!is_complete || (tests_ == Tests::Early && is_first && !barrier.has_surely_completed(thread.party))) {
    has_failed_a_test_ = true;
    if (is_first) barrier.report_if_early(thread.party, is_complete);
    if (!is_complete && tests_ == Tests::Early) thread.back_off(explain);
    return false;
  }
  barrier.observe(thread.party, question.acquires);
  return true;
}

}  // namespace ptosim::nvvm

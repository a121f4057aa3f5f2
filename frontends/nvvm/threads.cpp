#include "frontends/nvvm/threads.hpp"

#include <algorithm>
#include <utility>

#include "sim/support/progress.hpp"

namespace ptosim::nvvm {
namespace {

/// A thread whose tests fail this often, with no phase completing and no counted loop moving on, is taken to test for
/// ever.
constexpr int64_t kMaxFailedTests = 4096;

}  // namespace

Thread::Thread(Threads& all, Block& block, int id, const std::function<void(Thread&)>& body)
    : block(block), party(id), all_(all), fiber_([this, body] {
        try {
          body(*this);
          has_returned_ = true;
        } catch (const std::exception&) {
          all_.failure_ = std::current_exception();
        }
      }) {}

void Thread::begin(const sim::OpInstance& origin) {
  party.origin = origin;
  if (++all_.instructions_ > all_.limit_) refuse_more(all_.limit_, "instructions", origin);
  if (all_.instructions_ % kStepsBetweenReports == 0)
    sim::ProgressWatcher::report({.instructions = all_.instructions_});
}

void Thread::sleep(Explain explain) {
  explain_ = std::move(explain);
  fiber_.suspend();
}

void Thread::wake() { all_.ready_.push_back(this); }

bool Thread::back_off(Explain explain) {
  if (std::exchange(phases_seen_, all_.phases_) != all_.phases_) failed_tests_ = 0;
  (++failed_tests_ < kMaxFailedTests ? all_.polling_ : all_.given_up_).push_back(this);
  sleep(std::move(explain));
  return phases_seen_ != all_.phases_;
}

void Thread::enter(int block) {
  std::vector<bool>& entered = all_.entered_blocks_;
  if (block >= std::ssize(entered)) entered.resize(block + 1);
  entered[block] = true;
}

void Thread::count_trip(uint64_t trips_to_come, const sim::OpInstance& origin) {
  if (trips_to_come > 0) failed_tests_ = 0;
  const auto ahead = static_cast<int64_t>(std::min<uint64_t>(trips_to_come, all_.limit_));
  if (++all_.trips_ + ahead > all_.limit_) refuse_more(all_.limit_, "loop iterations", origin);
  if (all_.trips_ % kStepsBetweenReports == 0) sim::ProgressWatcher::report({.instructions = all_.instructions_});
}

void Thread::yield() {
  if (all_.ready_.empty()) return;
  wake();
  fiber_.suspend();
}

/// Reports a spin loop as a deadlock. A loop with an llvm or nvvm op never counts as a spin loop, so this one reads
/// nothing that could change.
bool Thread::await_change(int64_t /*version*/, const sim::OpInstance& origin) {
  party.origin = origin;
  party.step().fail(sim::FindingKind::Deadlock, "never ends, since nothing changes its condition");
}

void Threads::wake_pollers() {
  ++phases_;
  for (std::deque<Thread*>* pollers : {&polling_, &given_up_}) {
    for (Thread* thread : *pollers) thread->wake();
    pollers->clear();
  }
}

void Threads::run(Block& block, const std::function<void(Thread&)>& body) {
  for (int id = 0; id < count_; ++id) threads_.emplace_back(*this, block, id, body).wake();
  while (!ready_.empty() || !polling_.empty()) {
    std::deque<Thread*>& queue = ready_.empty() ? polling_ : ready_;
    Thread& thread = *queue.front();
    queue.pop_front();
    thread.fiber_.resume();
    if (failure_) std::rethrow_exception(failure_);
  }
  refuse_deadlock();
}

void Threads::refuse_deadlock() const {
  struct Group {
    sim::OpInstance origin;
    BlockedReason stall;
    std::vector<int> threads;
  };
  std::vector<Group> groups;
  for (const Thread& thread : threads_) {
    if (thread.has_returned()) continue;
    BlockedReason stall = thread.explain_();
    const auto group = std::ranges::find_if(groups, [&](const Group& each) {
      return each.origin.site == thread.party.origin.site && each.stall.cause == stall.cause;
    });
    if (group != groups.end()) group->threads.push_back(thread.id());
    if (group == groups.end()) groups.push_back({thread.party.origin, std::move(stall), {thread.id()}});
  }
  if (groups.empty()) return;
  std::ranges::stable_sort(groups, {}, [](const Group& group) { return group.stall.lack; });
  const auto text_of = [](const Group& group) {
    return fmt::format("{} of {} never returns{}: {}", group.origin.site->op, threads_text(group.threads),
                       group.origin.in_iteration(), group.stall.cause);
  };
  sim::Finding finding = sim::Finding::at(*groups[0].origin.site, sim::FindingKind::Deadlock, text_of(groups[0]));
  for (const Group& group : groups) {
    const bool is_first = &group == groups.data();
    if (!is_first && std::ranges::count(finding.locations, group.origin.location()) > 0) continue;
    if (!is_first) finding.locations.push_back(group.origin.location());
    if (!is_first) finding.notes.push_back({group.origin.location(), text_of(group)});
    std::ranges::copy(group.stall.notes, std::back_inserter(finding.notes));
  }
  throw sim::Error(std::move(finding));
}

}  // namespace ptosim::nvvm

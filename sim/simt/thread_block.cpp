#include "sim/simt/thread_block.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sim/engine/core_context.hpp"
#include "sim/support/fiber.hpp"
#include "sim/support/text.hpp"

namespace ptosim::sim::simt {

using isa::simt::kWarpSize;
using isa::simt::LaneMask;

/// A fiber that runs one thread after another. Threads that never wait therefore share one.
struct Worker {
  Worker()
      : fiber([this] {
          for (;; fiber.suspend()) run_thread();
        }) {}

  void run_thread() const {
    ThreadBlock& block = thread->block();
    try {
      block.body_.run(*thread);
    } catch (const std::exception&) {
      block.failure_ = std::current_exception();
    }
    block.finish(*thread);
  }

  Thread* thread = nullptr;
  std::vector<int64_t> visits;
  std::vector<int> visited;  // The blocks whose entry in `visits` is not zero.
  Fiber fiber;
};

namespace {

/// Threads that have polled for this many turns, with no change in memory, are taken to poll for ever.
constexpr int64_t kMaxIdleTurns = 1 << 12;

/// Stacks are costly to map, so they last from launch to launch.
std::vector<std::unique_ptr<Worker>>& idle_workers() {
  thread_local std::vector<std::unique_ptr<Worker>> workers;
  return workers;
}

}  // namespace

ThreadBlock::ThreadBlock(CoreContext& core, const isa::simt::Place& place, int threads, Body& body,
                         ThreadMemory& memory)
    : core_(core),
      place_(place),
      body_(body),
      memory_(memory),
      warps_((threads + kWarpSize - 1) / kWarpSize),
      visits_(warps_.size()) {
  for (int id = 0; id < threads; ++id) warps_[id / kWarpSize].push_back(&threads_.emplace_back(*this, id));
  threads_.front().tracer = core.tracer;
}

ThreadBlock::~ThreadBlock() {
  for (const Thread& thread : threads_) std::unique_ptr<Worker>(thread.worker_).reset();
}

void ThreadBlock::suspend(Thread& thread) { thread.worker_->fiber.suspend(); }

void ThreadBlock::count_visits(Thread& thread, int block, int64_t times) {
  if (times == 0) return;
  Worker& worker = *thread.worker_;
  if (block >= std::ssize(worker.visits)) worker.visits.resize(block + 1);
  if (worker.visits[block] == 0) worker.visited.push_back(block);
  worker.visits[block] += times;
}

void ThreadBlock::resume(Thread& thread) {
  std::vector<std::unique_ptr<Worker>>& idle = idle_workers();
  if (thread.worker_ == nullptr) {
    if (idle.empty()) idle.push_back(std::make_unique<Worker>());
    thread.worker_ = idle.back().release();
    idle.pop_back();
    thread.worker_->thread = &thread;
  }
  thread.worker_->fiber.resume();
  if (thread.state_ == Thread::State::Done) idle.emplace_back(std::exchange(thread.worker_, nullptr));
  if (failure_) std::rethrow_exception(failure_);
}

void ThreadBlock::finish(Thread& thread) {
  thread.state_ = Thread::State::Done;
  Worker& worker = *thread.worker_;
  Visits& of_warp = visits_[thread.id_ / kWarpSize];
  for (const int block : worker.visited) {
    if (block >= std::ssize(of_warp)) of_warp.resize(block + 1);
    if (of_warp[block] == 0) core_.enter(block);
    of_warp[block] = std::max(of_warp[block], std::exchange(worker.visits[block], 0));
  }
  worker.visited.clear();
}

void ThreadBlock::exchange(std::span<Thread* const> lanes) {
  const Collective first = lanes.front()->collective_;
  if (memory_.finds_races()) {
    std::vector<ThreadClock*> clocks(lanes.size());
    std::ranges::transform(lanes, clocks.begin(), [](Thread* lane) { return &lane->clock_; });
    ThreadClock::meet({clocks.begin(), clocks.end()}, clocks, true);
    for (ThreadClock* clock : clocks) clock->tick();
  }
  if (first.op == nullptr) return;
  std::array<uint64_t, kWarpSize> values{};
  LaneMask active = 0;
  LaneMask ayes = 0;
  for (const Thread* thread : lanes) {
    const int lane = thread->id_ % kWarpSize;
    values[lane] = thread->collective_.value;
    active |= 1U << lane;
    ayes |= (values[lane] != 0 ? 1U : 0U) << lane;
  }
  if (first.op->form != isa::simt::Form::Shuffle) {
    const uint64_t result =
        first.op->vote != nullptr ? first.op->vote(ayes, active) : reduce(*first.op, first.dtype, values, active);
    for (Thread* thread : lanes) thread->collective_.value = result;
    return;
  }
  for (Thread* thread : lanes) {
    Collective& own = thread->collective_;
    const int source =
        own.op->source(thread->id_ % kWarpSize, static_cast<int>(own.control & (kWarpSize - 1)), own.width);
    own.value =
        ((active >> source) & 1) != 0
            ? values[source]
            : memory_.undefined_value(*thread, fmt::format("lane {}, which is not active", source), thread->origin_);
  }
}

void ThreadBlock::advance(std::span<Thread* const> warp) {
  using enum Thread::State;
  const int64_t version = memory_.version();
  for (Thread* thread : warp) {
    if (thread->state_ == Yielded) thread->state_ = Ready;
  }
  for (;;) {
    const Thread* least = nullptr;
    for (Thread* thread : warp) {
      if (thread->state_ == Ready) resume(*thread);
      if (thread->state_ == InWarp && (least == nullptr || thread->position_ < least->position_)) least = thread;
    }
    if (least == nullptr) return;
    // Lanes that only converge do not wait for one that spins, since it may be waiting for them.
    const auto holds_back = [&](const Thread* thread) {
      return thread->state_ == Yielded && thread->position_ <= least->position_ &&
             (least->collective_.op != nullptr || !thread->is_spinning_ || version != memory_.version());
    };
    if (std::ranges::any_of(warp, holds_back)) return;
    lanes_.clear();
    for (Thread* thread : warp) {
      if (thread->state_ == InWarp && thread->position_ == least->position_ &&
          thread->collective_.op == least->collective_.op)
        lanes_.push_back(thread);
    }
    exchange(lanes_);
    for (Thread* thread : lanes_) thread->state_ = Ready;
  }
}

void ThreadBlock::check_barrier(const Thread& first) const {
  const auto is_there = [&](const Thread& thread) {
    return thread.state_ == Thread::State::AtBarrier && thread.origin_.site == first.origin_.site;
  };
  if (std::ranges::all_of(threads_, is_there)) return;
  std::vector<int> there;
  std::vector<int> ended;
  std::map<Location, std::vector<int>> elsewhere;
  for (const Thread& thread : threads_) {
    const bool has_ended = thread.state_ == Thread::State::Done;
    (is_there(thread) ? there : has_ended ? ended : elsewhere[thread.origin_.location()]).push_back(thread.id_);
  }
  const SourceOp& site = *first.origin_.site;
  Finding finding = Finding::at(site, FindingKind::BarrierMisuse,
                                fmt::format("{} needs all {} threads, but is reached only by {}{}", site.op,
                                            threads_.size(), threads_text(there), first.origin_.in_iteration()));
  finding.arguments = site.arguments;
  if (!ended.empty())
    finding.notes.push_back({site.location, fmt::format("the function has returned in {}", threads_text(ended))});
  for (const auto& [location, threads] : elsewhere)
    finding.notes.push_back({location, fmt::format("this barrier holds {} instead", threads_text(threads))});
  finding.notes.push_back({site.location, "fix: move the barrier out of the branch or loop in which threads differ"});
  core_.report(std::move(finding));
}

void ThreadBlock::release_barrier() {
  check_barrier(*std::ranges::find(threads_, Thread::State::AtBarrier, &Thread::state_));
  for (Thread& thread : threads_) {
    memory_.pass_barrier(thread);
    if (thread.state_ == Thread::State::AtBarrier) thread.state_ = Thread::State::Ready;
  }
}

void ThreadBlock::check_progress() {
  std::vector<int> spinning;
  bool computes = false;
  for (const Thread& thread : threads_) {
    if (thread.state_ != Thread::State::Yielded) continue;
    computes = computes || !thread.is_spinning_;
    spinning.push_back(thread.id_);
  }
  if (std::exchange(version_seen_, memory_.version()) != memory_.version() || computes) idle_turns_ = idle_rounds_ = 0;
  idle_turns_ += std::ssize(spinning);
  if (++idle_rounds_ < 4 || idle_turns_ < kMaxIdleTurns) return;
  const Thread& first = threads_[spinning.front()];
  const SourceOp& site = *first.origin_.site;
  if (first.polled_ && first.polled_->space == isa::Space::Gm && core_.block_count() * core_.subblock_count() > 1)
    throw Error(Finding::at(first.origin_, isa::lacks("SIMT threads that wait for another core")));
  throw Error(Finding::at(site, FindingKind::Deadlock,
                          fmt::format("{} of {} waits for a change that no thread of the launch can still make",
                                      site.op, threads_text(spinning))));
}

void ThreadBlock::run() {
  const auto some_thread_is = [&](Thread::State state) {
    return std::ranges::find(threads_, state, &Thread::state_) != threads_.end();
  };
  for (;;) {
    for (const std::vector<Thread*>& warp : warps_) advance(warp);
    if (some_thread_is(Thread::State::Yielded)) {
      check_progress();
    } else if (some_thread_is(Thread::State::AtBarrier)) {
      release_barrier();
    } else {
      return;
    }
  }
}

isa::simt::Work ThreadBlock::work() const {
  const auto sum = [](const isa::simt::InstructionCounts& counts) { return std::reduce(counts.begin(), counts.end()); };
  isa::simt::Work work;
  for (const Visits& visits : visits_) {
    isa::simt::InstructionCounts of_warp{};
    for (int block = 0; block < std::ssize(visits); ++block) {
      if (visits[block] == 0) continue;
      const isa::simt::InstructionCounts counts = body_.instructions_of(block);
      for (std::size_t unit = 0; unit < counts.size(); ++unit) of_warp[unit] += visits[block] * counts[unit];
    }
    for (std::size_t unit = 0; unit < of_warp.size(); ++unit) work.of_all_warps[unit] += of_warp[unit];
    if (sum(of_warp) > sum(work.of_longest_warp)) work.of_longest_warp = of_warp;
  }
  return work;
}

}  // namespace ptosim::sim::simt

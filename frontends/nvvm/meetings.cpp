#include "frontends/nvvm/meetings.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace ptosim::nvvm {
namespace {

using sim::FindingKind;

int lanes_in(const Threads& threads, int warp) { return std::min(threads.count() - warp * kWarpSize, kWarpSize); }

}  // namespace

bool WarpMeetings::meet(Thread& thread, Purpose purpose, uint32_t mask) {
  if ((mask >> thread.lane() & 1) == 0)
    thread.party.step().fail(FindingKind::BarrierMisuse, fmt::format("is not in its own mask, {:#010x}", mask));
  const int warp = thread.warp();
  warps_[warp].meetings[{purpose, mask}].push_back(&thread);
  end_if_complete(warp, purpose, mask);
  thread.sleep([this, warp, purpose, mask] {
    std::vector<int> absent;
    for (uint32_t lanes = missing(warp, mask, warps_[warp].meetings.at({purpose, mask})); lanes != 0;
         lanes &= lanes - 1)
      absent.push_back(warp * kWarpSize + std::countr_zero(lanes));
    return BlockedReason{.cause = fmt::format("its mask, {:#010x}, also names {}", mask, threads_text(absent))};
  });
  return thread.result != 0;
}

void WarpMeetings::leave(const Thread& thread) {
  Warp& warp = warps_[thread.warp()];
  warp.gone |= 1U << thread.lane();
  for (auto meeting = warp.meetings.begin(); meeting != warp.meetings.end();) {
    const auto [purpose, mask] = meeting++->first;
    end_if_complete(thread.warp(), purpose, mask);
  }
}

uint32_t WarpMeetings::missing(int warp, uint32_t mask, const std::vector<Thread*>& present) const {
  mask &= ~warps_[warp].gone & UINT32_MAX >> (kWarpSize - lanes_in(threads_, warp));
  for (const Thread* thread : present) mask &= ~(1U << thread->lane());
  return mask;
}

void WarpMeetings::end_if_complete(int warp, Purpose purpose, uint32_t mask) {
  if (missing(warp, mask, warps_[warp].meetings.at({purpose, mask})) != 0) return;
  std::vector<Thread*> present = std::move(warps_[warp].meetings.extract({purpose, mask}).mapped());
  std::ranges::sort(present, {}, &Thread::id);
  std::vector<ThreadClock*> clocks(present.size());
  std::ranges::transform(present, clocks.begin(), [](Thread* thread) { return &thread->party.clock; });
  ThreadClock::meet({clocks.begin(), clocks.end()}, clocks, purpose == Purpose::Sync || elect_orders_memory_);
  for (Thread* thread : present) {
    thread->party.clock.tick();
    thread->result = static_cast<int64_t>(thread == present.front());
    thread->wake();
  }
}

CtaBarriers::CtaBarriers(const Threads& threads, ThreadFindings& findings) : threads_(threads), findings_(findings) {
  barriers_.reserve(kCount);
  for (int id = 0; id < kCount; ++id) barriers_.push_back({ThreadClock(threads.count() + id, 0)});
}

int64_t CtaBarriers::meet(Thread& thread, Visit visit) {
  const ThreadStep step = thread.party.step();
  if (visit.id < 0 || visit.id >= kCount)
    step.fail(FindingKind::BarrierMisuse, fmt::format("names barrier {}; expected 0 to {}", visit.id, kCount - 1));
  const int64_t count = visit.threads.value_or(isa::round_up(threads_.count(), kWarpSize));
  if (count <= 0 || count % kWarpSize != 0) {
    step.fail(FindingKind::BarrierMisuse,
              fmt::format("counts {} threads; expected a positive multiple of {}", count, kWarpSize));
  }
  visit.threads = count;
  Barrier& barrier = barriers_[visit.id];
  std::vector<Member>& lanes = barrier.gathering[thread.warp()];
  lanes.push_back({&thread, visit, step, thread.party.clock});
  if (std::ssize(lanes) == lanes_in(threads_, thread.warp())) admit(barrier, std::exchange(lanes, {}));
  thread.sleep([this, visit, warp = thread.warp()] { return stall(visit, warp); });
  return thread.result;
}

void CtaBarriers::admit(Barrier& barrier, const std::vector<Member>& lanes) {
  const Member& leader = lanes.front();
  const int64_t count = leader.visit.threads.value_or(0);
  const uint32_t warp_bit = 1U << leader.thread->warp();
  if ((barrier.warps & warp_bit) != 0) {
    findings_.strict.add(
        leader.step.finding(FindingKind::BarrierOverflow,
                            fmt::format("arrives on barrier {} for the second time in one phase", leader.visit.id)));
  }
  const auto follows_last_phase = [&](const Member& lane) {
    return lane.clock.follows(barrier.clock.now()) ||
           std::ranges::all_of(barrier.last_phase,
                               [&](const ThreadStep& step) { return lane.clock.follows(step.epoch); });
  };
  if (std::ranges::none_of(lanes, follows_last_phase)) {
    leader.step.fail(FindingKind::BarrierOverflow,
                     fmt::format("arrives on barrier {}, with no wait before it that has seen the last phase complete",
                                 leader.visit.id),
                     {barrier.last_phase.back().note("completed that phase"),
                      {leader.step.origin.location(),
                       "fix: count every thread that arrives, and give each group of warps an id of its own"}});
  }
  for (const Member& lane : lanes) {
    const Member& first = barrier.members.empty() ? leader : barrier.members.front();
    if (lane.visit.threads != first.visit.threads || lane.visit.reduction != first.visit.reduction) {
      lane.step.fail(
          FindingKind::BarrierMisuse,
          fmt::format("has another {} than an op that it meets on barrier {}",
                      lane.visit.threads != first.visit.threads ? "thread count" : "reduction", lane.visit.id),
          {first.step.note("is that op")});
    }
    barrier.members.push_back(lane);
    if (lane.visit.waits) continue;
    lane.thread->party.clock.tick();
    lane.thread->wake();
  }
  barrier.warps |= warp_bit;
  if ((barrier.arrivals += kWarpSize) == count) release(barrier);
}

void CtaBarriers::release(Barrier& barrier) {
  const std::vector<Member> members = std::exchange(barrier.members, {});
  const int64_t ones = std::ranges::count_if(members, [](const Member& member) { return member.visit.predicate; });
  const std::array<int64_t, 4> reductions{0, ones, ones == std::ssize(members) ? 1 : 0, ones > 0 ? 1 : 0};
  barrier.clock.tick();
  barrier.warps = 0;
  barrier.arrivals = 0;
  barrier.last_phase.clear();
  std::vector<const ThreadClock*> givers{&barrier.clock};
  std::vector<ThreadClock*> takers;
  for (const Member& member : members) {
    barrier.last_phase.push_back(member.step);
    givers.push_back(&member.clock);
    if (member.visit.waits) takers.push_back(&member.thread->party.clock);
  }
  ThreadClock::meet(givers, takers, true);
  for (const Member& member : members) {
    if (!member.visit.waits) continue;
    member.thread->party.clock.tick();
    member.thread->result = reductions[isa::index_of(member.visit.reduction)];
    member.thread->wake();
  }
}

BlockedReason CtaBarriers::stall(const Visit& visit, int warp) const {
  const Barrier& barrier = barriers_[visit.id];
  std::vector<bool> is_present(threads_.count());
  for (const Member& member : barrier.members) is_present[member.thread->id()] = true;
  for (const auto& lanes : barrier.gathering) {
    for (const Member& member : lanes.second) is_present[member.thread->id()] = true;
  }
  const int64_t present = std::count(is_present.begin(), is_present.end(), true);
  const int64_t count = visit.threads.value_or(0);
  const bool is_for_all = count == isa::round_up(threads_.count(), kWarpSize);
  BlockedReason stall{.cause = fmt::format("barrier {} has {} of its {} threads", visit.id, present,
                                           is_for_all ? threads_.count() : count)};
  if (!is_for_all && !barrier.gathering.at(warp).empty()) stall.cause += ", and counts only whole warps";
  if (!is_for_all && count > threads_.count()) stall.cause += fmt::format(", but the block has {}", threads_.count());
  std::vector<int> returned;
  for (int id = 0; id < threads_.count(); ++id) {
    if (!is_present[id] && threads_[id].has_returned()) returned.push_back(id);
  }
  if (!returned.empty()) stall.cause += fmt::format("; {} returned without it", threads_text(returned));
  return stall;
}

}  // namespace ptosim::nvvm

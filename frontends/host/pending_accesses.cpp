#include "frontends/host/pending_accesses.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/api/byte_set.hpp"

namespace ptosim::host {
namespace {

using isa::ByteRange;
using isa::StridedRange;

/// Returns a run of bytes that both lists have, if there is one. All of those lie below `end`.
std::optional<ByteRange> shared_bytes(std::span<const StridedRange> a, std::span<const StridedRange> b, int64_t end) {
  if (a.size() > b.size()) std::swap(a, b);
  constexpr std::size_t kMostToPair = 16;
  if (a.size() <= kMostToPair) {
    for (const StridedRange& one : a) {
      for (const StridedRange& other : b) {
        if (const std::optional<ByteRange> bytes = first_overlap(one, other)) return bytes;
      }
    }
    return std::nullopt;
  }
  sim::ByteSet set(end);
  for (const StridedRange& range : a) set.add(range);
  for (const StridedRange& range : b) {
    for (int64_t i = 0, begin = range.begin; i < range.count; ++i, begin += range.stride) {
      if (const ByteRange run = set.first_run({begin, begin + range.run}, true); run.begin < run.end) return run;
    }
  }
  return std::nullopt;
}

std::string_view verb_of(const Access& access) {
  if (access.work->frees) return access.work->stream.empty() ? "frees" : "may get the memory of";
  return access.use == sim::GmUse::Read ? "reads" : access.use == sim::GmUse::Add ? "adds to" : "writes";
}

std::string actor_of(const Access& access) {
  const Work& work = *access.work;
  return fmt::format("{}{}{}", access.site != nullptr ? access.site->op + " in " : "", work.name,
                     work.stream.empty() ? "" : " on " + work.stream);
}

/// Adds the places of one side of a race to its finding.
void add_side(const Access& access, std::string_view ending, sim::Finding& finding) {
  const Caller& caller = access.work->caller;
  const sim::Location at = access.site != nullptr ? access.site->location : caller.location();
  finding.locations.push_back(at);
  finding.notes.push_back({at, fmt::format("{} {} {}{}", actor_of(access), verb_of(access), access.buffer, ending)});
  if (access.site == nullptr) return;
  finding.notes.push_back({caller.location(), "that launch is here"});
  if (caller.script) finding.notes.push_back({*caller.script, "and Python makes it here"});
}

sim::Finding describe_race(const Access& earlier, const Access& later, ByteRange bytes) {
  const std::string_view hazard = later.work->frees                 ? "free-while-in-use"
                                  : earlier.use == sim::GmUse::Read ? "write-after-read"
                                  : later.use == sim::GmUse::Read   ? "read-after-write"
                                                                    : "write-after-write";
  // A kernel's name for the memory says more than a host's.
  sim::Finding finding{
      .kind = sim::FindingKind::Race,
      .message =
          fmt::format("{} race on bytes {} of {}, between {} and {}", hazard, sim::hex_range(bytes.begin, bytes.end),
                      later.site == nullptr ? earlier.buffer : later.buffer, actor_of(later), actor_of(earlier))};
  add_side(later, "", finding);
  add_side(earlier, ", and may still be running", finding);
  for (const Access* access : {&later, &earlier}) {
    if (access->site != nullptr) finding.locations.push_back(access->work->caller.location());
    if (!access->work->is_inexact) continue;
    finding.severity = sim::Severity::Warning;
    finding.notes.push_back({access->work->caller.location(), "this op may not select those bytes"});
  }
  const Work& work = *later.work;
  const std::string& other = earlier.work->stream;
  finding.notes.push_back(
      {work.caller.location(),
       work.stream.empty() ? fmt::format("fix: before this, synchronise {}", other)
       : work.frees        ? fmt::format("fix: before the tensor is freed, call its record_stream() with {}", other)
                    : fmt::format("fix: before this, make {} wait for an event of {}, or synchronise that stream",
                                  work.stream, other)});
  return finding;
}

}  // namespace

void PendingAccesses::check(const Access& access, const StreamClock& before, sim::FindingLog& findings) const {
  if (by_lane_.empty()) return;
  const ByteRange hull = hull_of(access.ranges);
  for (const auto& [lane, queue] : by_lane_) {
    for (auto each = queue.rbegin(); each != queue.rend() && !before.covers(lane, each->access.work->count); ++each) {
      const int64_t end = std::min(hull.end, each->hull.end);
      if (!conflict(access.use, each->access.use) || std::max(hull.begin, each->hull.begin) >= end) continue;
      if (const std::optional<ByteRange> bytes = shared_bytes(access.ranges, each->access.ranges, end))
        findings.add(describe_race(each->access, access, *bytes));
    }
  }
}

void PendingAccesses::add(Access access) {
  std::deque<Pending>& queue = by_lane_[access.work->lane];
  // Whatever races with an access also races with its repeat on the same stream, so a loop leaves only its last trip.
  constexpr std::ptrdiff_t kMostCompared = 64;
  const auto repeated =
      std::find_if(queue.end() - std::min(std::ssize(queue), kMostCompared), queue.end(), [&](const Pending& each) {
        const Access& known = each.access;
        return known.site == access.site && known.use == access.use && known.work->name == access.work->name &&
               known.ranges == access.ranges;
      });
  if (repeated != queue.end()) queue.erase(repeated);
  const ByteRange hull = hull_of(access.ranges);
  queue.push_back({std::move(access), hull});
}

void PendingAccesses::retire(const StreamClock& host) {
  for (auto& [lane, queue] : by_lane_) {
    while (!queue.empty() && host.covers(lane, queue.front().access.work->count)) queue.pop_front();
  }
  std::erase_if(by_lane_, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace ptosim::host

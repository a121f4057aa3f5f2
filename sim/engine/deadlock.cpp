#include "sim/engine/deadlock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace ptosim::sim {
namespace {

const Step& wait_of(const Lane& lane) { return lane.queue.front(); }

std::string lane_name(const Lane& lane) {
  return fmt::format("PIPE_{} of {}", name_of(lane.pipe), lane.issuer->info().name);
}

std::string describe_wait(const Lane& lane) {
  const Step& wait = wait_of(lane);
  const Signal& signal = *wait.signal;
  const std::string awaited = signal.channel != nullptr ? signal.channel->name() : "another pipe";
  std::string cause;
  if (signal.set_on != nullptr) {
    cause = fmt::format("its {} at {} is queued on {}, behind the wait at {}", signal.set_at.site->op,
                        signal.set_at.location().seen_from(wait.origin.location()), lane_name(*signal.set_on),
                        wait_of(*signal.set_on).origin.location().seen_from(wait.origin.location()));
  } else if (signal.channel != nullptr && signal.channel->waits() == 0) {
    cause = "no op does that";
  } else if (signal.channel != nullptr) {
    cause = fmt::format("no signal is left for it (sets issued: {}, waits issued: {})", signal.channel->sets(),
                        signal.channel->waits());
  }
  return fmt::format("{} waits for ever for {}{}; {}", lane_name(lane), awaited, wait.origin.in_iteration(), cause);
}

/// A missing set shifts every later pair, which often closes a cycle long before the surplus wait is reached.
bool lacks_sets(const Lane& lane) {
  const Channel* channel = wait_of(lane).signal->channel;
  return channel != nullptr && (channel->sets() < channel->waits() || wait_of(lane).signal->set_on == nullptr);
}

/// Whether following "its set is queued behind" from this lane leads back to it.
bool on_cycle(const Lane& start, std::size_t lane_count) {
  const Lane* lane = &start;
  for (std::size_t hop = 0; hop < lane_count && lane != nullptr; ++hop) {
    lane = wait_of(*lane).signal->set_on;
    if (lane == &start) return true;
  }
  return false;
}

}  // namespace

Finding describe_deadlock(const Scheduler& scheduler, int blocks_not_started) {
  std::vector<const Lane*> blocked;
  std::vector<Note> issuer_notes;
  std::vector<Note> stalls;
  for (const Issuer& issuer : scheduler.issuers()) {
    for (const Lane& lane : issuer.lanes()) {
      // A core that waits for the rest of its block to end is a consequence, and has no line in the source.
      if (!lane.queue.empty() && !(lane.pipe == isa::Pipe::S && wait_of(lane).implicit)) blocked.push_back(&lane);
    }
    if (const auto& stall = issuer.stall()) {
      stalls.push_back({stall->first.location(), fmt::format("{} waits for ever for {}{}", issuer.info().name,
                                                             stall->second, stall->first.in_iteration())});
    }
    if (const Origin* barrier = issuer.draining_at()) {
      issuer_notes.push_back(
          {barrier->location(), fmt::format("{} issues nothing past this barrier", issuer.info().name)});
    }
  }
  const auto rank = [count = blocked.size()](const Lane* lane) {
    const Signal& signal = *wait_of(*lane).signal;
    const bool is_cause = signal.set_on == nullptr || on_cycle(*lane, count);
    // A core that hangs on its own flag starves the cores that wait for it.
    const bool crosses_cores = signal.channel != nullptr && signal.channel->crosses_cores();
    return std::tuple(!is_cause, crosses_cores, !lacks_sets(*lane), wait_of(*lane).issued);
  };
  std::ranges::stable_sort(blocked, {}, rank);

  std::vector<Note> waits;
  waits.reserve(blocked.size() + stalls.size());
  for (const Lane* lane : blocked) waits.push_back({wait_of(*lane).origin.location(), describe_wait(*lane)});
  const bool blames_lane = !blocked.empty() && (stalls.empty() || !std::get<1>(rank(blocked.front())));
  waits.insert(blames_lane ? waits.end() : waits.begin(), stalls.begin(), stalls.end());

  const Location at = waits.front().location;
  Finding finding{.kind = FindingKind::Deadlock, .message = waits.front().text, .locations = {at}};
  // Other blocks mostly hang in the same places, which are named once.
  std::set<Location> named{at};
  for (const Note& wait : waits) {
    if (!named.insert(wait.location).second) continue;
    finding.locations.push_back(wait.location);
    finding.notes.push_back(wait);
  }
  std::ranges::copy_if(issuer_notes, std::back_inserter(finding.notes),
                       [&](const Note& note) { return named.insert(note.location).second; });
  if (std::ranges::any_of(scheduler.issuers(), &Issuer::queues_full)) {
    finding.notes.push_back(
        {at, fmt::format("ptosim stopped issuing with {} instructions queued", Issuer::kMaxQueued)});
  }
  if (!blames_lane && blocks_not_started > 0) {
    finding.notes.push_back(
        {at, fmt::format("blocks that have no core until these end: {}; a wait for all blocks needs "
                         "no more blocks than cores",
                         blocks_not_started)});
  }
  if (!blames_lane) return finding;
  const Lane& cause = *blocked.front();
  finding.notes.push_back({at, lacks_sets(cause)
                                   ? "fix: " + wait_of(cause).signal->channel->remedy()
                                   : "fix: move one of these sets in front of the wait that it is queued behind"});
  return finding;
}

}  // namespace ptosim::sim

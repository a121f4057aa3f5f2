#include "sim/engine/deadlock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace ptosim::sim {
namespace {

const Step& wait_of(const PipeQueue& pipe_queue) { return pipe_queue.steps.front(); }

std::string pipe_name(const PipeQueue& pipe_queue) {
  return fmt::format("PIPE_{} of {}", name_of(pipe_queue.pipe), pipe_queue.scalar_unit->info().name);
}

std::string describe_wait(const PipeQueue& pipe_queue) {
  const Step& wait = wait_of(pipe_queue);
  const Signal& signal = *wait.signal;
  const std::string awaited = signal.channel != nullptr ? signal.channel->name() : "another pipe";
  std::string cause;
  if (signal.set_on != nullptr) {
    cause = fmt::format("its {} at {} is queued on {}, behind the wait at {}", signal.set_at.site->op,
                        signal.set_at.location().seen_from(wait.origin.location()), pipe_name(*signal.set_on),
                        wait_of(*signal.set_on).origin.location().seen_from(wait.origin.location()));
  } else if (signal.channel != nullptr && signal.channel->waits() == 0) {
    cause = "no op does that";
  } else if (signal.channel != nullptr) {
    cause = fmt::format("no signal is left for it (sets issued: {}, waits issued: {})", signal.channel->sets(),
                        signal.channel->waits());
  }
  return fmt::format("{} waits for ever for {}{}; {}", pipe_name(pipe_queue), awaited, wait.origin.in_iteration(),
                     cause);
}

/// Returns whether the flag that the pipe waits for has too few sets. A missing set shifts every later pairing, which
/// often closes a cycle long before the surplus wait is reached.
bool lacks_sets(const PipeQueue& pipe_queue) {
  const Channel* channel = wait_of(pipe_queue).signal->channel;
  return channel != nullptr && (channel->sets() < channel->waits() || wait_of(pipe_queue).signal->set_on == nullptr);
}

/// Returns whether the pipe is on a cycle of pipes, each of which waits for a set that is queued on the next.
bool on_cycle(const PipeQueue& start, std::size_t pipe_count) {
  const PipeQueue* pipe_queue = &start;
  for (std::size_t hop = 0; hop < pipe_count && pipe_queue != nullptr; ++hop) {
    pipe_queue = wait_of(*pipe_queue).signal->set_on;
    if (pipe_queue == &start) return true;
  }
  return false;
}

}  // namespace

Finding describe_deadlock(const Scheduler& scheduler, int blocks_not_started) {
  std::vector<const PipeQueue*> blocked;
  std::vector<Note> scalar_unit_notes;
  std::vector<Note> stalls;
  for (const ScalarUnit& scalar_unit : scheduler.scalar_units()) {
    for (const PipeQueue& pipe_queue : scalar_unit.pipe_queues()) {
      // A core that waits for the rest of its block is never the cause, and its wait has no line in the source.
      if (!pipe_queue.steps.empty() && !(pipe_queue.pipe == isa::Pipe::S && wait_of(pipe_queue).implicit))
        blocked.push_back(&pipe_queue);
    }
    if (const auto& stall = scalar_unit.stall()) {
      stalls.push_back({stall->first.location(), fmt::format("{} waits for ever for {}{}", scalar_unit.info().name,
                                                             stall->second, stall->first.in_iteration())});
    }
    if (const OpInstance* barrier = scalar_unit.draining_at()) {
      scalar_unit_notes.push_back(
          {barrier->location(), fmt::format("{} issues nothing past this barrier", scalar_unit.info().name)});
    }
  }
  const auto rank = [count = blocked.size()](const PipeQueue* pipe_queue) {
    const Signal& signal = *wait_of(*pipe_queue).signal;
    const bool is_cause = signal.set_on == nullptr || on_cycle(*pipe_queue, count);
    // A core that hangs on its own flag starves the cores that wait for it.
    const bool crosses_cores = signal.channel != nullptr && signal.channel->crosses_cores();
    return std::tuple(!is_cause, crosses_cores, !lacks_sets(*pipe_queue), wait_of(*pipe_queue).issued);
  };
  std::ranges::stable_sort(blocked, {}, rank);

  std::vector<Note> waits;
  waits.reserve(blocked.size() + stalls.size());
  for (const PipeQueue* pipe_queue : blocked)
    waits.push_back({wait_of(*pipe_queue).origin.location(), describe_wait(*pipe_queue)});
  const bool blames_pipe = !blocked.empty() && (stalls.empty() || !std::get<1>(rank(blocked.front())));
  waits.insert(blames_pipe ? waits.end() : waits.begin(), stalls.begin(), stalls.end());

  const Location at = waits.front().location;
  Finding finding{.kind = FindingKind::Deadlock, .message = waits.front().text, .locations = {at}};
  // Other blocks mostly hang in the same places, which are named once.
  std::set<Location> named{at};
  for (const Note& wait : waits) {
    if (!named.insert(wait.location).second) continue;
    finding.locations.push_back(wait.location);
    finding.notes.push_back(wait);
  }
  std::ranges::copy_if(scalar_unit_notes, std::back_inserter(finding.notes),
                       [&](const Note& note) { return named.insert(note.location).second; });
  if (std::ranges::any_of(scheduler.scalar_units(), &ScalarUnit::queues_full)) {
    finding.notes.push_back(
        {at, fmt::format("ptosim stopped issuing with {} instructions queued", ScalarUnit::kMaxQueued)});
  }
  if (!blames_pipe && blocks_not_started > 0) {
    finding.notes.push_back(
        {at, fmt::format("blocks that have no core until these end: {}; a wait for all blocks needs "
                         "no more blocks than cores",
                         blocks_not_started)});
  }
  if (!blames_pipe) return finding;
  const PipeQueue& cause = *blocked.front();
  finding.notes.push_back({at, lacks_sets(cause)
                                   ? "fix: " + wait_of(cause).signal->channel->remedy()
                                   : "fix: move one of these sets in front of the wait that it is queued behind"});
  return finding;
}

}  // namespace ptosim::sim

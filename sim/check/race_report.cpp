#include "sim/check/race_report.hpp"

#include <fmt/format.h>

#include "sim/check/repair.hpp"

namespace ptosim::sim {
namespace {

using isa::Role;

/// Returns the op that touches the bytes: the event's own or, for a vector function, one inside it.
const SourceOp& site_of(const Race::Side& side) {
  const SourceOp& site = *side.event->origin.site;
  const SourceOp* inner =
      side.touch.operand < site.operands.size() ? site.operands[side.touch.operand].accessed_by : nullptr;
  return inner != nullptr ? *inner : site;
}

std::string op_on_pipe(const Race::Side& side) {
  if (side.event->epoch.track == Track::Engine) return site_of(side).op;
  return fmt::format("{} on PIPE_{}", site_of(side).op, name_of(side.event->pipe));
}

std::string describe_side(const Race::Side& side, bool names_core) {
  const Event& event = *side.event;
  const ByteAccess& touch = side.touch;
  const auto& operands = event.origin.site->operands;
  std::string target = touch.operand < operands.size() ? operands[touch.operand].name : "";
  if (target.empty() && touch.role == Role::Hidden) target = "the library's scratch";
  if (target.empty()) target = touch.operand < operands.size() ? "a FIFO slot" : "an operand";
  std::string_view verb = writes(touch.role) ? "writes" : "reads";
  if (touch.role == Role::Update) verb = "updates";
  if (touch.role == Role::Atomic) verb = "atomically adds to";
  if (touch.role == Role::Clobber) verb = "reads and spoils";
  const isa::StridedRange& bytes = touch.bytes;
  return fmt::format("{}{} {} {}{}, bytes {}{}{}", op_on_pipe(side),
                     names_core ? fmt::format(" of {} (block {})", event.core->name, event.block) : "", verb, target,
                     touch.role == Role::Scratch ? " as scratch" : "", hex_range(bytes.begin, bytes.end()),
                     bytes.count > 1 ? fmt::format(" in {} runs of {}", bytes.count, bytes.run) : "",
                     event.origin.in_iteration());
}

std::string fix_at(const Insertion& insertion) {
  return fmt::format("fix: {} this {}, add {}", insertion.after ? "after" : "before", insertion.site->op,
                     insertion.to_string());
}

void add_fix(const MissingSync& missing, const FlagsInUse& flags, std::vector<Note>& notes) {
  const SourceOp* loop = place(missing).loop;
  for (const Insertion& insertion : plan_repair({&missing, 1}, flags, {})) {
    if (insertion.site != loop) {
      notes.push_back({insertion.site->location, fix_at(insertion)});
    } else if (insertion.after) {
      notes.push_back(
          {loop->location,
           "fix: also set the flag once before this loop, or the first wait hangs, and wait once after it"});
    }
  }
}

/// Returns a note that says why the signal between two cores does not order their accesses.
Note explain_signal(const Race& race, const MissingSync& missing) {
  const auto is_access = [&](const SourceOp* site) {
    return site == race.first.event->origin.site || site == race.second.event->origin.site;
  };
  const SourceOp& from = *missing.from.site;
  const SourceOp& to = *missing.to.site;
  if (race.lacks_only_a_fence) {
    return {to.location, fmt::format("this {} follows the {} at {}, but another device sees that data only after "
                                     "a fence",
                                     to.op, from.op, from.location.seen_from(to.location))};
  }
  if (!is_access(missing.from.site)) {
    return {from.location, fmt::format("this {} holds only PIPE_{}, and the {} at {} runs on PIPE_{}", from.op,
                                       name_of(missing.from.pipe), to.op, to.location.seen_from(from.location),
                                       name_of(missing.to.pipe))};
  }
  return {to.location, fmt::format("this {} signals from PIPE_{}, and may overtake the {} on PIPE_{} at {}", to.op,
                                   name_of(missing.to.pipe), from.op, name_of(missing.from.pipe),
                                   from.location.seen_from(to.location))};
}

void add_advice(const Race& race, const FlagsInUse& flags, std::vector<Note>& notes) {
  const Event& first = *race.first.event;
  const Event& second = *race.second.event;
  const Location& at = second.origin.location();
  if (const std::optional<OrderingRule> rule = race.doubtful_rule) {
    notes.push_back({at, is_warning(*rule)
                             ? fmt::format("the vendor demands a barrier between {}, although kernels "
                                           "that pass on boards lack it",
                                           describe(*rule))
                             : fmt::format("a strict check: there is no barrier between {}", describe(*rule))});
  }
  if (race.has_unlisted_neighbours)
    notes.push_back({at, "this op races with more ops than are listed; each of those has findings of its own"});
  if (first.path == GmPath::Notify || second.path == GmPath::Notify)
    notes.push_back({at, "a strict check: a plain write of a signal word may undo a notify"});
  if (race.missing) {
    if (first.core != second.core) notes.push_back(explain_signal(race, *race.missing));
    add_fix(*race.missing, flags, notes);
  } else if (first.shares_tile_op_with(second)) {
    notes.push_back({at,
                     "no flag of the kernel's can order two steps of one op; unless its tiles overlap, the fault is "
                     "the library's"});
  } else if (first.epoch.track == Track::Engine) {
    notes.push_back(
        {first.origin.location(), "fix: wait for this copy's event first; no barrier or fence finishes it"});
  } else if (race.first.touch.memory.space == isa::Space::Gm) {
    notes.push_back({at,
                     "fix: flags and barriers do not reach another core; give each core its own bytes, or make one "
                     "wait for a signal that only the other can give"});
    if (writes(race.first.touch.role) && writes(race.second.touch.role)) {
      notes.push_back({at, "if both cores store the same values, this race is usually harmless"});
    }
  } else {
    notes.push_back({at,
                     "fix: give each core its own bytes, or make one wait for a signal that the other sets on the pipe "
                     "of its op"});
    notes.push_back(
        {at,
         "with a FIFO, use a popped tile only between its tpop and its tfree; on a pipe other than the one that "
         "they hold, add flags from and back to that pipe"});
  }
}

}  // namespace

Finding describe(const Race& race, const Memories& memories, const Recording& recording, const FlagsInUse& flags) {
  const Event& first = *race.first.event;
  const Event& second = *race.second.event;
  const bool across_cores = first.core != second.core;
  const MemoryId memory = race.first.touch.memory;
  const std::string owner = memory.space == isa::Space::Gm ? memories.describe_buffer(memory.index)
                                                           : recording.streams[memory.index].core.name;
  const auto access = [](const Race::Side& side) { return writes(side.touch.role) ? "write" : "read"; };
  // Two cores have no program order, so neither side comes after the other.
  const std::string hazard =
      fmt::format("{}{}{}", access(race.second), across_cores ? "/" : "-after-", access(race.first));

  Finding finding{.kind = FindingKind::Race, .count = race.count};
  if (race.doubtful_rule && is_warning(*race.doubtful_rule)) finding.severity = Severity::Warning;
  finding.message =
      fmt::format("{} race on {} bytes {} of {}, between {} and {} at {}", hazard, memory_name(memory.space),
                  hex_range(race.bytes.begin, race.bytes.end), owner, op_on_pipe(race.second), op_on_pipe(race.first),
                  site_of(race.first).location.seen_from(site_of(race.second).location));
  for (const Race::Side* side : {&race.second, &race.first}) {
    const SourceOp& site = site_of(*side);
    const bool may_run_late = side == &race.first && !across_cores;
    finding.locations.push_back(site.location);
    finding.instances.push_back({side->event->core->index, side->event->record});
    // Within a core, a race is a fault whatever the values are.
    if (across_cores && !race.missing) finding.arguments |= site.arguments;
    finding.notes.push_back(
        {site.location, describe_side(*side, across_cores) + (may_run_late ? ", and may still be running" : "")});
    if (site.generator)
      finding.notes.push_back({*site.generator, fmt::format("that {} was generated from here", site.op)});
    if (std::optional<Note> note = library_note(site)) finding.notes.push_back(std::move(*note));
  }
  add_advice(race, flags, finding.notes);
  return finding;
}

}  // namespace ptosim::sim

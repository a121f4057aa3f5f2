#include "sim/race_report.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ptosim::sim {
namespace {

using isa::Role;

std::string hex_range(int64_t begin, int64_t end) { return fmt::format("[{:#06x}, {:#06x})", begin, end); }

std::string op_on_pipe(const Event& event) {
  return fmt::format("{} on PIPE_{}", event.origin.site->op, name_of(event.pipe));
}

std::string describe_side(const Race::Side& side, bool names_core) {
  const Event& event = *side.event;
  const Touch& touch = side.touch;
  const auto& operands = event.origin.site->operands;
  std::string target = touch.operand < operands.size() ? operands[touch.operand].name : "";
  if (target.empty() && touch.role == Role::Hidden) target = "the library's scratch";
  if (target.empty()) target = touch.operand < operands.size() ? "a FIFO slot" : "an operand";
  std::string_view verb = writes(touch.role) ? "writes" : "reads";
  if (touch.role == Role::Update) verb = "updates";
  if (touch.role == Role::Atomic) verb = "atomically adds to";
  if (touch.role == Role::Clobber) verb = "reads and spoils";
  const isa::Stripe& bytes = touch.bytes;
  return fmt::format("{}{} {} {}{}, bytes {}{}{}", op_on_pipe(event),
                     names_core ? fmt::format(" of {} (block {})", event.core->name, event.block) : "", verb, target,
                     touch.role == Role::Scratch ? " as scratch" : "", hex_range(bytes.begin, bytes.end()),
                     bytes.count > 1 ? fmt::format(" in {} runs of {}", bytes.count, bytes.run) : "",
                     event.origin.in_iteration());
}

/// A site and the loops, branches and calls around it, outermost first.
std::vector<const Site*> nesting_of(const Site* site) {
  std::vector<const Site*> nesting;
  for (; site != nullptr; site = site->parent) nesting.insert(nesting.begin(), site);
  return nesting;
}

/// A set and its wait must run equally often, so they go beside the outermost constructs that hold one op only.
void add_flag_fix(const Race& race, const FlagsInUse& flags, std::vector<Note>& notes) {
  const Event& first = *race.first.event;
  const Event& second = *race.second.event;
  const std::vector<const Site*> first_nesting = nesting_of(first.origin.site);
  const std::vector<const Site*> second_nesting = nesting_of(second.origin.site);
  const auto [after, before] =
      std::mismatch(first_nesting.begin(), first_nesting.end() - 1, second_nesting.begin(), second_nesting.end() - 1);
  const std::optional<int> id = flags.free_id(first.pipe, second.pipe);
  if (!id) {
    notes.push_back({(*before)->location,
                     fmt::format("fix: before this {}, add pto.barrier <PIPE_ALL>; every flag from PIPE_{} to PIPE_{} "
                                 "is in use",
                                 (*before)->op, name_of(first.pipe), name_of(second.pipe))});
    return;
  }
  const std::string flag = Flag{first.pipe, second.pipe, *id}.to_string();
  notes.push_back({(*after)->location, fmt::format("fix: after this {}, add pto.set_flag{}", (*after)->op, flag)});
  notes.push_back({(*before)->location, fmt::format("fix: before this {}, add pto.wait_flag{}", (*before)->op, flag)});
  const auto loop = std::find_if(first_nesting.begin(), after, [](const Site* s) { return !s->loop_variable.empty(); });
  if (loop != after && (*before)->location <= (*after)->location) {
    notes.push_back({(*loop)->location,
                     "fix: also set the flag once before this loop, or the first wait hangs, and wait once after it"});
  }
}

void add_fix(const Race& race, const FlagsInUse& flags, std::vector<Note>& notes) {
  const Event& first = *race.first.event;
  const Event& second = *race.second.event;
  const Location& at = second.origin.location();
  if (first.core == second.core && first.pipe == second.pipe) {
    notes.push_back({at, fmt::format("fix: before this {}, add pto.barrier <PIPE_{}>", second.origin.site->op,
                                     name_of(second.pipe))});
  } else if (first.core == second.core) {
    add_flag_fix(race, flags, notes);
  } else if (race.first.touch.memory.space == isa::Space::Gm) {
    notes.push_back({at, "fix: flags and barriers do not reach another core; give each core its own bytes"});
    if (writes(race.first.touch.role) && writes(race.second.touch.role)) {
      notes.push_back({at, "if both cores store the same values, this race is usually harmless"});
    }
  } else {
    notes.push_back({at,
                     "fix: use a popped tile only between its tpop and its tfree; on a pipe other than the one that "
                     "they hold, add flags from and back to that pipe"});
  }
}

}  // namespace

Finding describe(const Race& race, const Memories& memories, const Recording& recording, const FlagsInUse& flags) {
  const Event& first = *race.first.event;
  const Event& second = *race.second.event;
  const bool across_cores = first.core != second.core;
  const MemoryId memory = race.first.touch.memory;
  const std::string& owner =
      memory.space == isa::Space::Gm ? memories.buffer(memory.index).name() : recording.streams[memory.index].core.name;
  const auto access = [](const Race::Side& side) { return writes(side.touch.role) ? "write" : "read"; };
  // Two cores have no program order, so neither side comes after the other.
  const std::string hazard =
      fmt::format("{}{}{}", access(race.second), across_cores ? "/" : "-after-", access(race.first));

  Finding finding{.kind = FindingKind::Race, .count = race.count};
  finding.message = fmt::format("{} race on {} bytes {} of {}, between {} and {} at line {}", hazard,
                                memory_name(memory.space), hex_range(race.bytes.begin, race.bytes.end), owner,
                                op_on_pipe(second), op_on_pipe(first), first.origin.location().line);
  for (const Race::Side* side : {&race.second, &race.first}) {
    const Site& site = *side->event->origin.site;
    const bool may_run_late = side == &race.first && !across_cores;
    finding.locations.push_back(site.location);
    finding.notes.push_back(
        {site.location, describe_side(*side, across_cores) + (may_run_late ? ", and may still be running" : "")});
    if (site.generator)
      finding.notes.push_back({*site.generator, fmt::format("that {} was generated from here", site.op)});
  }
  add_fix(race, flags, finding.notes);
  return finding;
}

}  // namespace ptosim::sim

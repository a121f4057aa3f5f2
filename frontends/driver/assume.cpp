#include "frontends/driver/assume.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "frontends/driver/data.hpp"
#include "frontends/ir/literal.hpp"

namespace ptosim::driver {
namespace {

using sim::FindingKind;

// Enough for both halves of a double buffer to be used again.
constexpr int64_t kTripsWanted = 4;
constexpr int64_t kRehearsalInstructions = 100'000;
constexpr int kPasses = 3;
constexpr std::array<int64_t, 13> kCandidates{0, 1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 1024, 4096};
// In order of preference. The last two are for tables in which -1 means "none".
constexpr auto kRanges = std::to_array<IntegerRange>(
    {{}, {0, 5}, {0, 8}, {0, 2}, {1, 2}, {0, 1}, {256, 8}, {1, 0}, {0, 0}, {-14, 4}, {-1, 0}});

bool is_bad_access(const sim::Finding& finding) {
  return finding.kind == FindingKind::OutOfBounds || finding.kind == FindingKind::Misaligned ||
         finding.kind == FindingKind::InvalidIr || finding.kind == FindingKind::Trap;
}

sim::ArgumentMask causes_of(const sim::Finding& finding, const Arguments& arguments) {
  sim::ArgumentMask mask = finding.arguments;
  for (std::size_t i = 0; finding.from_data && i < arguments.list.size(); ++i) {
    if (arguments.list[i].is_buffer() && !is_float(arguments.list[i].parameter.type.dtype))
      mask |= sim::argument_bit(i);
  }
  return mask;
}

class Coverage final : public sim::Observer {
 public:
  void on_event(const sim::EventPtr& event, const sim::Clock& /*before*/) override {
    if (!event->touches.empty()) on_bounds_check(event->origin);
  }

  void on_bounds_check(const sim::Origin& origin) override {
    ops_.insert(origin.site);
    for (const sim::Iteration* trip = origin.iteration.get(); trip != nullptr; trip = trip->outer.get()) {
      int64_t& most = trips_[trip->loop];
      most = std::clamp(trip->trip + 1, most, kTripsWanted);
    }
  }

  std::set<sim::Location> ops() const {
    std::set<sim::Location> locations;
    for (const sim::Site* site : ops_) locations.insert(site->location);
    return locations;
  }
  int64_t trips() const {
    int64_t total = 0;
    for (const auto& loop : trips_) total += loop.second;
    return total;
  }

 private:
  std::set<const sim::Site*> ops_;
  std::map<const sim::Site*, int64_t> trips_;
};

struct Rehearsal {
  /// Greater is better, field by field. Reaching an op comes first, so that no fault is dodged by skipping it.
  struct Score {
    int64_t ops = 0;
    int64_t minus_faults = 0;
    bool within_budget = false;
    int64_t trips = 0;

    auto operator<=>(const Score&) const = default;
  };

  Score score;
  int64_t instructions = 0;
  sim::ArgumentMask suspects = 0;  // The assumed integers that a fault may be due to.
};

Rehearsal rehearse(sim::Launch launch, const Arguments& arguments) {
  Coverage coverage;
  launch.observers = {&coverage};
  launch.sync = sim::SyncMode::Ignored;
  launch.computes = launch.records = false;
  launch.max_instructions = std::min(launch.max_instructions, kRehearsalInstructions);
  launch.schedule = sim::Schedule::Eager;
  std::vector<sim::Buffer> buffers = pristine(arguments.buffers);
  const sim::Outcome outcome = sim::run(launch, buffers);
  Rehearsal result{{.within_budget = outcome.completed, .trips = coverage.trips()}, outcome.instructions};
  std::set<sim::Location> reached = coverage.ops();
  for (const sim::Finding& finding : outcome.findings) {
    if (!is_bad_access(finding)) continue;
    if (finding.kind == FindingKind::OutOfBounds) reached.insert(finding.locations.back());
    const sim::ArgumentMask causes = causes_of(finding, arguments) & arguments.assumed_integers();
    if (causes != 0) --result.score.minus_faults;
    result.suspects |= causes;
  }
  result.score.ops = std::ssize(reached);
  return result;
}

/// Tries the candidates for one argument, leaves the best in it, and returns whether that is a new value.
bool improve(const sim::Launch& launch, Arguments& arguments, std::size_t position, bool prefers_greater,
             Rehearsal& best) {
  const int width = arguments.list[position].parameter.type.bit_width();
  auto& value = std::get<int64_t>(arguments.list[position].value);
  const int64_t before = value;
  int64_t chosen = value;
  for (const int64_t candidate : kCandidates) {
    if (candidate > 1 && ir::wrap(candidate, width) != candidate) break;
    value = ir::wrap(candidate, width);
    if (value == chosen) continue;
    const Rehearsal trial = rehearse(launch, arguments);
    if (trial.score > best.score || (trial.score == best.score && prefers_greater && value > chosen)) {
      best = trial;
      chosen = value;
    } else if (value > chosen && (trial.instructions > 2 * best.instructions ||
                                  trial.instructions > std::min(launch.max_instructions, kRehearsalInstructions))) {
      break;  // Greater values only run longer.
    }
  }
  value = chosen;
  return chosen != before;
}

void set_range(Arguments& arguments, std::size_t position, IntegerRange range) {
  arguments.list[position].range = range;
  arguments.refill(position);
}

/// The same for the range of a buffer's elements.
bool improve_range(const sim::Launch& launch, Arguments& arguments, std::size_t position, Rehearsal& best) {
  const isa::DType dtype = arguments.buffer_of(arguments.list[position]).dtype();
  const auto* const before = std::ranges::find(kRanges, arguments.list[position].range);
  const auto* chosen = before;
  for (const IntegerRange& range : kRanges) {
    const auto fits = [&](int64_t value) {
      return isa::Scalar::from_integer(dtype, value).real() == static_cast<double>(value);
    };
    if (&range == before || !fits(range.least) || !fits(range.least + (int64_t{1} << range.bits) - 1)) continue;
    set_range(arguments, position, range);
    const Rehearsal trial = rehearse(launch, arguments);
    if (trial.score < best.score || (trial.score == best.score && &range > chosen)) continue;
    best = trial;
    chosen = &range;
  }
  set_range(arguments, position, *chosen);
  return chosen != before;
}

/// Improves one argument at a time, from the values that they have.
Rehearsal climb(const Kernel& kernel, const sim::Launch& launch, Arguments& arguments) {
  const sim::ArgumentMask steers = kernel.all(&ir::Traits::steers);
  const sim::ArgumentMask sizes = kernel.all(&ir::Traits::sizes);
  // From zero trips and zero sizes, changing any one argument would still touch nothing.
  for (std::size_t i = 0; i < arguments.list.size(); ++i) {
    Argument& argument = arguments.list[i];
    if (!argument.is_assumed_integer() || argument.is_buffer()) continue;
    argument.value =
        ir::wrap((sim::argument_bit(i) & (steers | sizes)) != 0 ? 1 : 0, argument.parameter.type.bit_width());
  }
  Rehearsal best = rehearse(launch, arguments);
  // Several passes, since a longer loop may fit only once a size has grown.
  bool changed = true;
  for (int pass = 0; pass < kPasses && std::exchange(changed, false); ++pass) {
    for (std::size_t i = 0; i < arguments.list.size(); ++i) {
      const Argument& argument = arguments.list[i];
      const sim::ArgumentMask bit = sim::argument_bit(i);
      const bool matters = (bit & (steers | sizes | best.suspects)) != 0 || argument.range != IntegerRange{};
      if (!argument.is_assumed_integer() || !matters) continue;
      // Of equally good values, a size takes the greatest, for full tiles and rows that do not overlap.
      const bool improved = argument.is_buffer() ? improve_range(launch, arguments, i, best)
                                                 : improve(launch, arguments, i, (bit & sizes & ~steers) != 0, best);
      changed = changed || improved;
    }
  }
  return best;
}

}  // namespace

void choose_assumed_integers(const Kernel& kernel, const sim::Launch& launch, Arguments& arguments) {
  if (arguments.assumed_integers() == 0) return;
  const auto set_ranges = [&](const auto& range_of) {
    for (std::size_t i = 0; i < arguments.list.size(); ++i) {
      if (arguments.list[i].is_assumed_integer() && arguments.list[i].is_buffer()) set_range(arguments, i, range_of(i));
    }
  };
  sim::ArgumentMask buffers = 0;
  for (std::size_t i = 0; i < arguments.list.size(); ++i) {
    if (arguments.list[i].is_buffer()) buffers |= sim::argument_bit(i);
  }
  Rehearsal best = climb(kernel, launch, arguments);
  // Where a fault has two causes, no single change helps. Constant buffers leave it only one.
  for (const IntegerRange start : {IntegerRange{1, 0}, IntegerRange{0, 0}}) {
    if ((best.suspects & buffers) == 0) break;
    const std::vector<Argument> kept = arguments.list;
    set_ranges([&](std::size_t i) { return (sim::argument_bit(i) & best.suspects) != 0 ? start : IntegerRange{}; });
    if (const Rehearsal other = climb(kernel, launch, arguments); other.score > best.score) {
      best = other;
      continue;
    }
    std::ranges::copy(kept, arguments.list.begin());
    set_ranges([&](std::size_t i) { return kept[i].range; });
  }
}

void find_causes(sim::Launch launch, Arguments& arguments, std::vector<sim::Finding>& findings) {
  for (sim::Finding& finding : findings) finding.arguments = 0;
  if (std::ranges::none_of(findings, is_bad_access)) return;
  launch.probes.clear();
  launch.sync = sim::SyncMode::Ignored;
  launch.computes = launch.records = false;
  launch.schedule = sim::Schedule::Eager;
  for (std::size_t i = 0; i < arguments.list.size(); ++i) {
    const Argument kept = arguments.list[i];
    if (!kept.is_assumed_integer()) continue;
    // A buffer that the run has used takes no new source.
    std::vector<sim::Buffer> buffers = pristine(arguments.buffers);
    for (int rank = 0; kept.is_buffer() && rank < arguments.ranks; ++rank) {
      sim::Buffer& buffer = buffers[arguments.index_of(kept, rank)];
      buffer.replace_source(
          constant_source(isa::Scalar::from_integer(buffer.dtype(), kept.range == IntegerRange{1, 0} ? 2 : 1)));
    }
    if (!kept.is_buffer())
      arguments.list[i].value = ir::wrap(std::get<int64_t>(kept.value) + 1, kept.parameter.type.bit_width());
    const std::vector<sim::Finding> others = sim::run(launch, buffers).findings;
    arguments.list[i] = kept;
    for (sim::Finding& finding : findings) {
      if (is_bad_access(finding) && std::ranges::count(others, finding.message, &sim::Finding::message) == 0)
        finding.arguments |= sim::argument_bit(i);
    }
  }
}

void ask_instead_of_blaming(const Arguments& arguments, std::vector<sim::Finding>& findings) {
  for (sim::Finding& finding : findings) {
    std::vector<std::string> options;
    const bool is_race = finding.kind == FindingKind::Race;
    for (std::size_t i = 0; (is_race || is_bad_access(finding)) && i < arguments.list.size(); ++i) {
      const Argument& argument = arguments.list[i];
      if (!argument.is_assumed_integer() || (causes_of(finding, arguments) & sim::argument_bit(i)) == 0) continue;
      if (argument.is_buffer() && !arguments.buffers[arguments.index_of(argument, 0)].was_used()) continue;
      options.push_back(
          fmt::format("--arg {}={}", arguments.list[i].name, arguments.list[i].is_buffer() ? "@FILE" : "VALUE"));
    }
    if (options.empty()) continue;
    if (is_race) {
      finding.notes.push_back(
          {finding.locations.front(),
           fmt::format("assumed values decide these addresses; to rule them out, give {}", fmt::join(options, " "))});
      continue;
    }
    finding.kind = FindingKind::InvalidInput;
    finding.notes.insert(finding.notes.begin(), {finding.locations.front(), finding.message});
    finding.message = fmt::format("no value that ptosim tried suits this op; give {}", fmt::join(options, " "));
  }
}

}  // namespace ptosim::driver

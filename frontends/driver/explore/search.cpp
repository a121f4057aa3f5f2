#include "frontends/driver/explore/search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>

#include "frontends/driver/explore/offsets.hpp"
#include "frontends/driver/launch/coverage.hpp"
#include "isa/support/split_mix.hpp"

namespace ptosim::driver {
namespace {

using Form = Setting::Form;
using Comparison = ControlPath::Comparison;

constexpr int64_t kVast = 1 << 20;
constexpr int kOutcomes = 3;
constexpr int kMaxTries = 3;
constexpr int kMaxSecantSteps = 3;
constexpr int kMaxMendings = 12;
constexpr int kMaxCombinations = 200;
constexpr int kRandomChanges = 48;
/// Sizes come in powers of two far more often than not.
constexpr auto kSizes = std::to_array<int64_t>({1, 2, 4, 16, 64, 128, 256, 1024, 4096, 16384, 65536, kVast, 0});
constexpr auto kTables = std::to_array<Setting>(
    {{Form::Ascending, 128}, {Form::Ascending, 1}, {Form::Number, 1}, {Form::Number, 0}, {Form::Number, 128}});

/// Thrown to end the search.
class OutOfWork : public std::exception {};

/// One sample: a value of the argument that is being solved for, and the comparison's difference with that value.
struct Point {
  int64_t number;
  double difference;
};

const Comparison* find(const DryRun& dry_run, uint64_t place, std::size_t likely_position) {
  const std::vector<Comparison>& all = dry_run.path.comparisons;
  if (likely_position < all.size() && all[likely_position].place == place) return &all[likely_position];
  const auto found = std::ranges::find(all, place, &Comparison::place);
  return found != all.end() ? &*found : nullptr;
}

/// Estimates the argument's value at which the difference is `wanted`, from the line through two of the points.
std::optional<int64_t> secant(const std::vector<Point>& points, double wanted) {
  const Point& near =
      *std::ranges::min_element(points, {}, [&](const Point& p) { return std::abs(p.difference - wanted); });
  const Point* other = nullptr;
  for (const Point& point : points) {
    if (point.difference == near.difference) continue;
    if (other == nullptr || std::abs(point.number - near.number) < std::abs(other->number - near.number))
      other = &point;
  }
  if (other == nullptr) return std::nullopt;
  const double step = (wanted - near.difference) * static_cast<double>(other->number - near.number) /
                      (other->difference - near.difference);
  if (std::abs(step) > INT32_MAX) return std::nullopt;
  return near.number + static_cast<int64_t>(step < 0 ? std::floor(step) : std::ceil(step));
}

int64_t neighbour_of(int64_t number) { return number > 2 ? number - 1 : number + 1; }

/// For each place, a bit for each way that its comparison has come out.
using Outcomes = std::unordered_map<uint64_t, uint8_t>;

/// Adds the outcomes of the dry run's comparisons, and returns whether any of them is new.
bool add_outcomes(const DryRun& dry_run, Outcomes& outcomes) {
  bool has_new = false;
  for (const Comparison& comparison : dry_run.path.comparisons) {
    uint8_t& seen = outcomes[comparison.place];
    has_new = has_new || (comparison.outcomes & ~seen) != 0;
    seen |= comparison.outcomes;
  }
  return has_new;
}

/// Whether a trap stopped the dry run, as a failed assertion about the arguments does.
bool is_stopped_by_trap(const DryRun& dry_run) {
  return std::ranges::count(dry_run.faults, sim::FindingKind::Trap, &sim::Finding::kind) > 0;
}

/// The state of one search_paths(): what has been reached so far, and the dry runs to go on from.
class Search {
 public:
  Search(const Kernel& kernel, DryRunner& runner, int64_t max_work)
      : steers_(kernel.traits().steers | kernel.traits().sizes),
        tests_pointers_(kernel.traits().takes_addresses),
        runner_(runner),
        arguments_(runner.arguments()),
        last_work_(runner.work() + max_work) {}

  void run(const DryRun& start, const HasUnreached& has_unreached) {
    note(start);
    for (const DryRun& earlier : runner_.all()) note(earlier);
    follow_leads();
    if (has_unreached(entered_blocks_)) raise_together(start);
    if (!has_unreached(entered_blocks_)) return;
    is_desperate_ = true;
    tried_.clear();
    leads_.assign(finders_.begin(), finders_.end());
    leads_.insert(leads_.end(), stepping_stones_.begin(), stepping_stones_.end());
    follow_leads();
    for (std::size_t later = 1; later < finders_.size() && has_unreached(entered_blocks_); ++later) {
      for (std::size_t earlier = 0; earlier < later && ++combinations_ <= kMaxCombinations; ++earlier)
        combine(*finders_[earlier], *finders_[later], start);
    }
    for (int i = 0; i < kRandomChanges && !finders_.empty() && has_unreached(entered_blocks_); ++i) change_at_random();
  }

 private:
  const DryRun& try_settings(const Settings& settings) {
    if (runner_.work() > last_work_) throw OutOfWork();
    const DryRun& result = runner_.run(settings);
    note(result);
    return result;
  }

  /// Dry-runs with one argument changed. Returns null if the argument cannot take the setting.
  const DryRun* try_settings(const DryRun& from, std::size_t position, Setting setting) {
    return fits(setting, arguments_, position) ? &try_settings(with(from.settings, position, setting)) : nullptr;
  }

  bool has_new_op(const DryRun& dry_run) const {
    return std::ranges::any_of(dry_run.path.ops, [&](uint64_t op) { return !ops_.contains(op); });
  }

  /// Takes in the result of a dry run. One that shows something new becomes a lead, from which the search goes on.
  void note(const DryRun& dry_run) {
    if (!noted_.insert(&dry_run).second || runner_.has_random_offsets(dry_run)) return;
    // A fault counts as the kernel's own only once other values have failed to mend it.
    if (!dry_run.score.completed || !dry_run.faults.empty()) {
      if (has_new_op(dry_run)) unsound_.push_back(&dry_run);
      if (is_stopped_by_trap(dry_run) && add_outcomes(dry_run, outcomes_before_traps_))
        (is_desperate_ ? leads_ : stepping_stones_).push_back(&dry_run);
      if (!std::ranges::all_of(dry_run.faults, [&](const auto& fault) { return is_beyond_mending(fault); })) return;
      if (!dry_run.score.completed) return;
    }
    take(dry_run);
  }

  bool is_beyond_mending(const sim::Finding& fault) const {
    return unmended_.contains(fault.locations.back()) && runner_.is_kernels_own(fault);
  }

  void take(const DryRun& dry_run) {
    const bool finds_op = has_new_op(dry_run);
    if (!finds_op && is_far_fetched(dry_run.settings)) return;
    const bool finds_outcome = add_outcomes(dry_run, outcomes_);
    ops_.insert(dry_run.path.ops.begin(), dry_run.path.ops.end());
    add_entered(entered_blocks_, dry_run.entered_blocks);
    if (!finds_op && !finds_outcome && !finders_.empty()) return;
    finders_.push_back(&dry_run);
    // New ops come first, as the work may run out.
    finds_op ? leads_.push_front(&dry_run) : leads_.push_back(&dry_run);
  }

  void follow_leads() {
    while (!unsound_.empty() || !leads_.empty()) {
      std::deque<const DryRun*>& queue = leads_.empty() ? unsound_ : leads_;
      const DryRun& next = *queue.front();
      const bool is_sound = !leads_.empty();
      queue.pop_front();
      is_sound ? follow(next) : mend(next);
    }
  }

  std::vector<std::size_t> free_among(sim::ArgumentMask mask) const {
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < arguments_.list.size(); ++i) {
      if (arguments_.list[i].is_free() && (mask & sim::argument_bit(i)) != 0) positions.push_back(i);
    }
    return positions;
  }

  /// Returns the arguments that may decide the path: scalars, and buffers of integers that the scalar unit reads.
  std::vector<std::size_t> deciding(const DryRun& dry_run, sim::ArgumentMask others = 0) const {
    std::vector<std::size_t> positions = free_among(steers_ | dry_run.looked_up | others);
    std::erase_if(positions, [&](std::size_t i) {
      const Argument& argument = arguments_.list[i];
      const sim::ArgumentMask used = dry_run.looked_up | (dry_run.read & others);
      return argument.is_buffer() && (!argument.holds_integers() || (used & sim::argument_bit(i)) == 0);
    });
    return positions;
  }

  void follow(const DryRun& lead) {
    const bool is_first = !std::exchange(has_followed_, true);
    if (const DryRun& rising = find_offset_tables(lead, runner_); &rising != &lead) return note(rising);
    for (const std::size_t position : free_among(tests_pointers_ ? ~tried_null_ : 0)) {
      if (!arguments_.list[position].is_buffer() || (!is_first && (lead.read & sim::argument_bit(position)) == 0))
        continue;
      tried_null_ |= lead.read & sim::argument_bit(position);
      try_settings(lead, position, {Form::Null});
    }
    std::vector<std::size_t> open;
    for (std::size_t i = 0; i < lead.path.comparisons.size(); ++i) {
      const uint64_t place = lead.path.comparisons[i].place;
      if (outcomes_[place] != (1 << kOutcomes) - 1 && tried_[place]++ < (is_desperate_ ? kMaxTries : 1))
        open.push_back(i);
    }
    if (open.empty() && !is_first) return;
    // Each argument gets one step first, as the work may run out before the last one's turn.
    for (const std::size_t position : deciding(lead)) {
      const Setting own = lead.settings[position];
      if (own.form == Form::Number) try_settings(lead, position, {own.form, neighbour_of(own.number)});
    }
    for (const std::size_t position : deciding(lead)) {
      const Setting own = lead.settings[position];
      if (own.form == Form::Number || own.form == Form::Ascending) {
        solve(lead, position, open);
      } else if (own.form == Form::Random) {
        for (const Setting table : {kTables[0], kTables[2]}) {
          if (const DryRun* base = try_settings(lead, position, table)) solve(*base, position, all_of(*base));
        }
      }
    }
  }

  static std::vector<std::size_t> all_of(const DryRun& dry_run) {
    std::vector<std::size_t> positions(dry_run.path.comparisons.size());
    std::iota(positions.begin(), positions.end(), 0);
    return positions;
  }

  /// Changes one argument, to give each of these comparisons the outcomes that it has not had.
  void solve(const DryRun& base, std::size_t position, const std::vector<std::size_t>& comparisons) {
    const Setting own = base.settings[position];
    std::vector<const DryRun*> samples{&base};
    const auto sample = [&](int64_t number) {
      const auto has_it = [&](const DryRun* known) { return known->settings[position].number == number; };
      const bool is_out = (number < 0 || number > kVast) && !is_desperate_;
      const DryRun* result =
          is_out || std::ranges::any_of(samples, has_it) ? nullptr : try_settings(base, position, {own.form, number});
      if (result != nullptr) samples.push_back(result);
      return result != nullptr;
    };
    const auto points_of = [&](std::size_t comparison) {
      std::vector<Point> points;
      for (const DryRun* each : samples) {
        if (const Comparison* found = find(*each, base.path.comparisons[comparison].place, comparison))
          points.push_back({each->settings[position].number, static_cast<double>(found->difference)});
      }
      return points;
    };
    const auto has_effect = [&](std::size_t comparison) { return secant(points_of(comparison), 0).has_value(); };
    // A step of one makes a ragged tail, and larger steps still have an effect after a division by a tile's size.
    sample(neighbour_of(own.number));
    sample(own.number / 2);
    if (!arguments_.list[position].holds_integers()) {
      for (const int64_t number : {-1, 1000}) try_settings(base, position, {Form::Number, number});
      return;
    }
    for (const int64_t step : {256, 4096, 65536}) {
      const auto moves_on = [&](const DryRun* each) {
        return each->settings[position].number > own.number && each->instructions != base.instructions;
      };
      const bool has_shown = std::ranges::any_of(samples, moves_on) ||
                             (own.number > 2 && samples.back()->instructions < base.instructions);
      if (has_shown && (step > 256 || !is_desperate_)) break;
      if (step > own.number) sample(own.number + step);
    }

    for (const std::size_t comparison : comparisons) {
      for (int outcome = 0; outcome < kOutcomes; ++outcome) {
        for (int step = 0; step < kMaxSecantSteps; ++step) {
          if ((outcomes_[base.path.comparisons[comparison].place] >> outcome & 1) != 0) break;
          const std::optional<int64_t> number = secant(points_of(comparison), outcome - 1);
          if (!number || !(sample(std::max<int64_t>(*number, 0)) || sample(*number))) break;
        }
        // A remainder rises and falls, so the line through its first values may lead only to zero.
        if (!is_desperate_ || (outcomes_[base.path.comparisons[comparison].place] >> outcome & 1) != 0) continue;
        const Point far = std::ranges::max(points_of(comparison), {}, &Point::number);
        if (has_effect(comparison) && std::abs(far.difference) < static_cast<double>(far.number))
          sample(far.number - static_cast<int64_t>(std::abs(far.difference)) + outcome - 1);
      }
    }
  }

  /// Looks for values near those of an unsound dry run that reach its new ops without a fault and without running too
  /// long.
  void mend(const DryRun& unsound) {
    if (!has_new_op(unsound) || ++mendings_ > kMaxMendings) return;
    Features wanted = unsound.path.ops;
    std::erase_if(wanted, [&](uint64_t op) { return ops_.contains(op); });
    const auto merit = [&](const DryRun& dry_run) {
      int64_t repeats = 0;
      for (const sim::Finding& fault : dry_run.faults) repeats += fault.count;
      const bool stays = std::ranges::any_of(wanted, [&](uint64_t op) { return dry_run.path.runs(op); });
      return std::tuple(stays, dry_run.score.minus_faults, dry_run.score.completed, -repeats);
    };
    const DryRun* best = &unsound;
    const auto is_mended = [&] { return best->score.completed && best->faults.empty(); };
    for (const DryRun* before = nullptr; std::exchange(before, best) != best && !is_mended();) {
      for (const std::size_t position : deciding(*best, best->suspects)) {
        const Setting own = best->settings[position];
        for (const Setting setting : candidates_for(position)) {
          // A run that is only too long gains nothing from greater values.
          const bool only_shrinks = best->faults.empty() && own.form == Form::Number;
          if (is_mended() || (only_shrinks && (setting.number >= own.number || setting.number == 0))) continue;
          const DryRun* trial = try_settings(*best, position, setting);
          if (trial == nullptr || merit(*trial) < merit(*best) || (merit(*trial) == merit(*best) && !only_shrinks))
            continue;
          best = trial;
          if (only_shrinks) break;
        }
      }
    }
    if (is_mended() && has_new_op(unsound)) unsound_.push_back(&unsound);
    if (is_mended() || !runner_.is_sound(*best)) return;
    for (const sim::Finding& fault : best->faults) unmended_.insert(fault.locations.back());
    take(*best);
  }

  std::vector<Setting> candidates_for(std::size_t position) const {
    if (arguments_.list[position].is_buffer()) return {kTables.begin(), kTables.end()};
    std::vector<Setting> candidates;
    candidates.reserve(kSizes.size());
    for (const int64_t size : kSizes) candidates.push_back({Form::Number, size});
    return candidates;
  }

  /// Raises all deciding arguments at once, since some ops run only when several sizes are each at least one tile.
  void raise_together(const DryRun& start) {
    for (const int64_t size : {2, 16, 128, 256, 1024, 4096, 65536}) {
      Settings settings = start.settings;
      for (const std::size_t position : deciding(start)) {
        const Setting raised{arguments_.list[position].is_buffer() ? Form::Ascending : Form::Number, size};
        if (fits(raised, arguments_, position)) settings[position] = raised;
      }
      const DryRun& result = try_settings(settings);
      const bool is_too_long = !result.score.completed && result.faults.empty();
      follow_leads();
      if (is_too_long) break;
    }
  }

  /// Tries the changes of two dry runs together, since a condition on two arguments may need the value found for each.
  void combine(const DryRun& one, const DryRun& other, const DryRun& start) {
    Settings settings = one.settings;
    for (std::size_t i = 0; i < settings.size(); ++i) {
      if (other.settings[i] != start.settings[i]) settings[i] = other.settings[i];
    }
    try_settings(settings);
    follow_leads();
  }

  void change_at_random() {
    const auto draw = [&](std::size_t count) { return isa::split_mix(draws_ += isa::kSplitMixStep) % count; };
    const DryRun& base = *finders_[draw(finders_.size())];
    const std::vector<std::size_t> positions = deciding(base);
    Settings settings = base.settings;
    for (std::size_t changes = 2 + draw(2); changes > 0 && !positions.empty(); --changes) {
      const std::size_t position = positions[draw(positions.size())];
      const std::vector<Setting> candidates = candidates_for(position);
      const Setting setting = candidates[draw(candidates.size())];
      if (setting.number <= 4096 && fits(setting, arguments_, position)) settings[position] = setting;
    }
    try_settings(settings);
    follow_leads();
  }

  sim::ArgumentMask steers_;
  bool tests_pointers_;
  DryRunner& runner_;
  const Arguments& arguments_;
  int64_t last_work_;
  bool has_followed_ = false;
  bool is_desperate_ = false;  // Ops are still unreached, so far-fetched values are worth a try.
  std::unordered_set<const DryRun*> noted_;
  std::vector<const DryRun*> finders_;  // The sound dry runs that showed something new.
  std::deque<const DryRun*> leads_;     // The finders that are yet to be followed.
  std::deque<const DryRun*> unsound_;   // Dry runs that reached a new op, but had a fault or ran too long.
  std::unordered_set<uint64_t> ops_;    // This and the next two hold what sound dry runs have reached.
  Outcomes outcomes_;
  std::vector<bool> entered_blocks_;
  std::deque<const DryRun*> stepping_stones_;  // Dry runs that met a trap, but got further than the others.
  Outcomes outcomes_before_traps_;
  std::unordered_map<uint64_t, int> tried_;  // How often each comparison has been solved for.
  std::set<sim::Location> unmended_;
  sim::ArgumentMask tried_null_ = 0;
  int mendings_ = 0;
  int combinations_ = 0;
  uint64_t draws_ = 0;
};

}  // namespace

bool is_far_fetched(const Settings& settings) {
  return std::ranges::any_of(settings, [](const Setting& each) { return each.number < 0 || each.number > kVast; });
}

void search_paths(const Kernel& kernel, DryRunner& runner, const DryRun& start, int64_t max_work,
                  const HasUnreached& has_unreached) {
  try {
    Search(kernel, runner, max_work).run(start, has_unreached);
  } catch (const OutOfWork&) {
    return;
  }
}

}  // namespace ptosim::driver

#include "frontends/driver/explore/selection.hpp"

#include <algorithm>
#include <unordered_set>

#include "frontends/driver/explore/search.hpp"

namespace ptosim::driver {
namespace {

using DryRuns = std::vector<const DryRun*>;

/// The most ordinary, hollow and doubtful paths to choose that reach no new op. Paths that do reach one count only
/// towards kMaxPaths.
constexpr std::array<std::size_t, 3> kMaxPathsWithoutNewOp{8, 3, 3};
constexpr std::size_t kMaxPaths = 96;

/// The ops that follow one op on a path.
std::vector<OpId> successors(const ControlPath& path, OpId op) {
  std::vector<OpId> found;
  for (auto step = std::ranges::lower_bound(path.steps, ControlPath::step(op, 0));
       step != path.steps.end() && *step >> 32 == op; ++step)
    found.push_back(static_cast<OpId>(*step));
  return found;
}

/// Compares a path with all the others, to tell what it leaves out.
class Omissions {
 public:
  explicit Omissions(const DryRuns& all) : all_(all) {
    for (const DryRun* dry_run : all) {
      for (const ControlPath::Loop& loop : dry_run->path.loops) loops_.emplace(loop, &dry_run->path);
      for (const uint64_t step : dry_run->path.steps) steps_.emplace(step, &dry_run->path);
    }
  }

  /// Whether the path comes to a loop, and goes straight on to the code after it.
  bool skips_loop(const ControlPath& path) const {
    return std::ranges::any_of(loops_, [&](const auto& entry) {
      const auto& [loop, other] = entry;
      if (path.runs(loop.first) || path.runs(loop.last)) return false;
      return std::ranges::any_of(successors(path, loop.before),
                                 [other = other](OpId next) { return other->runs(next); });
    });
  }

  /// Whether the path takes none of the cases that other paths choose between, as with a mode or a size that the kernel
  /// does not know.
  bool takes_no_case(const ControlPath& path) const {
    return std::ranges::any_of(path.steps, [&](uint64_t step) {
      const auto from = static_cast<OpId>(step >> 32);
      std::vector<OpId> cases;
      for (auto other = steps_.lower_bound(ControlPath::step(from, 0));
           other != steps_.end() && other->first >> 32 == from; ++other) {
        const auto first = static_cast<OpId>(other->first);
        if (!path.runs(first) && other->second->runs(static_cast<OpId>(step))) cases.push_back(first);
      }
      return cases.size() > 1 && std::ranges::none_of(all_, [&](const DryRun* any) {
               return std::ranges::count_if(cases, [&](OpId first) { return any->path.runs(first); }) > 1;
             });
    });
  }

 private:
  const DryRuns& all_;
  std::map<ControlPath::Loop, const ControlPath*> loops_;  // As in `steps_`, each key has a path that contains it.
  std::map<uint64_t, const ControlPath*> steps_;
};

/// The features of the paths that have been chosen.
class Covered {
 public:
  void add(const ControlPath& path) {
    for (std::size_t i = 0; i < kKinds.size(); ++i) seen_[i].insert((path.*kKinds[i]).begin(), (path.*kKinds[i]).end());
    places_.insert(path.places.begin(), path.places.end());
  }

  bool has_places_of(const ControlPath& path) const {
    return std::ranges::all_of(path.places, [&](uint64_t place) { return places_.contains(place); });
  }

  /// Counts the features that a path would add: ops, then steps and shapes, then repeats.
  std::array<int64_t, 3> gain_of(const ControlPath& path) const {
    std::array<int64_t, kKinds.size()> counts{};
    for (std::size_t i = 0; i < kKinds.size(); ++i)
      counts[i] = std::ranges::count_if(path.*kKinds[i], [&](uint64_t feature) { return !seen_[i].contains(feature); });
    return {counts[0], counts[1] + counts[2], counts[3]};
  }

 private:
  static constexpr std::array kKinds{&ControlPath::ops, &ControlPath::steps, &ControlPath::shapes,
                                     &ControlPath::repeats};

  std::array<std::unordered_set<uint64_t>, kKinds.size()> seen_;
  std::unordered_set<uint64_t> places_;
};

/// Returns one sound dry run for each distinct path: the one whose values are nearest to the main ones.
DryRuns distinct_paths(const DryRunner& runner, const DryRun& main) {
  DryRuns all;
  for (const DryRun& dry_run : runner.all()) {
    if (runner.is_sound(dry_run)) all.push_back(&dry_run);
  }
  std::ranges::stable_sort(all, {}, [&](const DryRun* dry_run) {
    std::array<int, 3> oddness{is_far_fetched(dry_run->settings) ? 1 : 0};
    for (std::size_t i = 0; i < main.settings.size(); ++i) {
      if (dry_run->settings[i] == main.settings[i]) continue;
      ++oddness[1];
      oddness[2] += dry_run->settings[i].number == 0 ? 1 : 0;
    }
    return std::pair(oddness, dry_run->instructions);
  });
  std::set<uint64_t> digests;
  std::erase_if(all, [&](const DryRun* dry_run) { return !digests.insert(dry_run->path.digest).second; });
  return all;
}

/// Whether the dry run changes a count to zero. A table of offsets that do not rise stands for lengths of zero.
bool has_count_of_zero(const DryRun& dry_run, const DryRun& main, const DryRunner& runner) {
  for (std::size_t i = 0; i < main.settings.size(); ++i) {
    const Setting& setting = dry_run.settings[i];
    if (setting == main.settings[i] || runner.arguments().list[i].parameter.type.kind == ParameterType::Kind::Bool)
      continue;
    const auto table = runner.holds_offsets.find(i);
    const bool holds_offsets = table != runner.holds_offsets.end() && table->second;
    if (setting.form == Setting::Form::Number && (setting.number == 0 || holds_offsets)) return true;
    if (setting.form == Setting::Form::Random && kRanges[setting.number] == IntegerRange{0, 0}) return true;
  }
  return false;
}

}  // namespace

std::vector<ChosenPath> select_paths(const DryRunner& runner, const DryRun& main) {
  const DryRuns all = distinct_paths(runner, main);
  const Omissions omissions(all);
  Covered covered;
  covered.add(main.path);
  // The likelier paths come first, so that a finding that they show is not attributed to a doubtful path.
  std::array<std::vector<ChosenPath>, 3> by_likelihood;
  for (const DryRun* dry_run : all) {
    const ControlPath& path = dry_run->path;
    const std::array<int64_t, 3> gain = covered.gain_of(path);
    if (gain == std::array<int64_t, 3>{}) continue;
    const bool skips_loop = omissions.skips_loop(path);
    if (!skips_loop && gain[0] == 0 && omissions.takes_no_case(path)) continue;
    ChosenPath candidate{dry_run, skips_loop || !std::ranges::includes(main.path.empty_ops, path.empty_ops)};
    if (candidate.is_hollow && has_count_of_zero(*dry_run, main, runner)) candidate.doubt = "a size is 0";
    if (path.doubles_past_bound && !main.path.doubles_past_bound)
      candidate.doubt = "the bound of a doubling loop is no power of two";
    by_likelihood[!candidate.doubt.empty() ? 2 : candidate.is_hollow ? 1 : 0].push_back(candidate);
  }

  std::vector<ChosenPath> chosen;
  for (std::size_t rank = 0; rank < by_likelihood.size(); ++rank) {
    for (std::size_t spare = kMaxPathsWithoutNewOp[rank]; chosen.size() < kMaxPaths;) {
      std::optional<ChosenPath> best;
      std::pair<bool, std::array<int64_t, 3>> best_merit;
      std::erase_if(by_likelihood[rank], [&](const ChosenPath& candidate) {
        const bool is_likely = !is_far_fetched(candidate.dry_run->settings);
        const std::array<int64_t, 3> gain = covered.gain_of(candidate.dry_run->path);
        if (gain[0] == 0 && (spare == 0 || !is_likely || gain == std::array<int64_t, 3>{})) return true;
        if (const std::pair merit(is_likely, gain); merit > best_merit)
          std::tie(best, best_merit) = std::pair(candidate, merit);
        return false;
      });
      if (!best) break;
      if (best_merit.second[0] == 0) --spare;
      const ControlPath& path = best->dry_run->path;
      // A kernel that has code of its own for a size of 0 expects that size, so the path is not doubtful.
      if (!covered.has_places_of(path) && !path.doubles_past_bound) best->doubt = {};
      covered.add(path);
      chosen.push_back(*best);
    }
  }
  return chosen;
}

}  // namespace ptosim::driver

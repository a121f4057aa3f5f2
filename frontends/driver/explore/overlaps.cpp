#include "frontends/driver/explore/overlaps.hpp"

#include <algorithm>

#include "sim/analysis/run.hpp"
#include "sim/api/observer.hpp"

namespace ptosim::driver {
namespace {

using Form = Setting::Form;

constexpr std::size_t kMaxRuns = 1 << 18;
constexpr int kMaxPasses = 4;
constexpr int64_t kMaxStride = 1 << 24;
constexpr int64_t kMaxSpreadWork = 1'000'000;

/// An observer that lists the runs of GM bytes that ops touch. Atomic adds are meant to overlap, and are left out.
class Footprints final : public sim::Observer {
 public:
  struct Run {
    int buffer;
    int64_t begin;
    int64_t end;
    const sim::SourceOp* site;
    bool writes;
  };

  void on_event(const sim::EventPtr& event, const sim::Clock& /*before*/) override {
    bool is_counted = false;
    for (const sim::ByteAccess& touch : event->touches) {
      if (touch.memory.space != isa::Space::Gm || touch.role == isa::Role::Atomic) continue;
      if (!std::exchange(is_counted, true)) ++visits[event->origin.site];
      std::vector<Run>& runs = writes(touch.role) ? written : read;
      for (int64_t i = 0; i < touch.bytes.count && runs.size() < kMaxRuns; ++i) {
        const int64_t begin = touch.bytes.begin + i * touch.bytes.stride;
        runs.push_back({touch.memory.index, begin, begin + touch.bytes.run, event->origin.site, writes(touch.role)});
      }
    }
  }

  std::vector<Run> written;
  std::vector<Run> read;
  std::map<const sim::SourceOp*, int64_t> visits;
};

/// Raises assumed strides and offsets, one argument at a time, until the stores no longer overlap.
class Spreader {
 public:
  Spreader(const DryRun& start, Overlaps overlaps, DryRunner& runner)
      : runner_(runner), best_(&start), overlaps_(std::move(overlaps)), last_work_(runner.work() + kMaxSpreadWork) {}

  const DryRun& run() {
    const std::vector<Argument>& list = runner_.arguments().list;
    const DryRun* before = nullptr;
    for (int pass = 0; pass < kMaxPasses && std::exchange(before, best_) != best_; ++pass) {
      for (std::size_t i = 0; i < list.size() && !overlaps_.pairs.empty() && runner_.work() < last_work_; ++i) {
        if (list[i].is_assumed_integer()) list[i].is_buffer() ? spread_table(i) : spread_scalar(i);
      }
    }
    return *best_;
  }

 private:
  const DryRun* try_settings(std::size_t position, Setting setting) {
    if (!fits(setting, runner_.arguments(), position)) return nullptr;
    const DryRun& trial = runner_.run(with(best_->settings, position, setting));
    return trial.score.minus_faults >= best_->score.minus_faults ? &trial : nullptr;
  }

  /// Tries greater values for a scalar. A value must leave the path as it is, since a shorter path could hide a race.
  void spread_scalar(std::size_t position) {
    const DryRun* start = best_;
    for (int64_t value = 16; value <= kMaxStride; value *= 4) {
      if (value <= start->settings[position].number) continue;
      const DryRun* trial = try_settings(position, {Form::Number, value});
      if (trial == nullptr || trial->path.digest != start->path.digest) return;
      Overlaps overlaps = overlaps_with(trial->settings, runner_);
      if (!is_better(overlaps)) {
        // An offset that is still too small may change nothing, but a stride that has already helped is large enough.
        if (best_ != start) return;
        value *= 4;
        continue;
      }
      best_ = trial;
      overlaps_ = std::move(overlaps);
    }
  }

  /// Tries ascending contents for a buffer, since random indices repeat and random offsets run backwards.
  void spread_table(std::size_t position) {
    if ((best_->read & sim::argument_bit(position)) == 0 || best_->settings[position].form == Form::Null) return;
    for (const int64_t step : {1, 16, 128, 512}) {
      const DryRun* trial = try_settings(position, {Form::Ascending, step});
      if (trial == nullptr || trial == best_ || trial->score.completed != best_->score.completed) continue;
      Overlaps overlaps = overlaps_with(trial->settings, runner_);
      const auto still_runs = [&](const auto& pair) {
        return overlaps.ops.contains(pair.first) && overlaps.ops.contains(pair.second);
      };
      const bool is_as_long = 4 * trial->score.trips >= 3 * best_->score.trips;
      const bool gains = trial->path.digest == best_->path.digest ? is_better(overlaps)
                                                                  : overlaps.pairs.size() < overlaps_.pairs.size();
      if (!gains || !is_as_long || !std::ranges::all_of(overlaps_.pairs, still_runs)) continue;
      best_ = trial;
      overlaps_ = std::move(overlaps);
    }
  }

  bool is_better(const Overlaps& other) const {
    return std::pair(other.bytes_written, overlaps_.pairs.size()) >
           std::pair(overlaps_.bytes_written, other.pairs.size());
  }

  DryRunner& runner_;
  const DryRun* best_;
  Overlaps overlaps_;
  int64_t last_work_;
};

}  // namespace

bool Overlaps::explain(const sim::Finding& race) const {
  return race.kind == sim::FindingKind::Race &&
         pairs.contains(std::minmax(race.locations.front(), race.locations.back()));
}

bool Overlaps::keep_apart(const sim::Finding& race, const Overlaps& other) const {
  return !explain(race) && std::ranges::all_of(race.locations, [&](const sim::Location& op) {
    return ops.contains(op) && other.ops.contains(op) && ops.at(op) >= std::min<int64_t>(other.ops.at(op), 2);
  });
}

Overlaps overlaps_with(const Settings& settings, DryRunner& runner) {
  apply_settings(settings, runner.arguments());
  Footprints footprints;
  sim::Launch launch = runner.launch();
  launch.observers = {&footprints};
  // Compute from the start if the run needs data, since a run that starts again would show its ops twice.
  launch.computes = runner.run(settings).computed;
  std::vector<sim::Buffer> buffers = pristine(runner.arguments().buffers);
  sim::run(launch, buffers);

  std::vector<Footprints::Run> runs = std::move(footprints.written);
  runs.insert(runs.end(), footprints.read.begin(), footprints.read.end());
  std::ranges::sort(runs, {}, [](const Footprints::Run& run) { return std::pair(run.buffer, run.begin); });
  Overlaps overlaps;
  std::set<std::pair<const sim::SourceOp*, const sim::SourceOp*>> pairs;
  std::map<std::pair<const sim::SourceOp*, bool>, int64_t> open;  // Where the earlier runs of each op end.
  int64_t written_to = 0;
  int buffer = -1;
  for (const Footprints::Run& run : runs) {
    if (std::exchange(buffer, run.buffer) != run.buffer) {
      open.clear();
      written_to = 0;
    }
    std::erase_if(open, [&](const auto& entry) { return entry.second <= run.begin; });
    for (const auto& [other, end] : open) {
      if (run.writes || other.second) pairs.emplace(other.first, run.site);
    }
    int64_t& end = open[{run.site, run.writes}];
    end = std::max(end, run.end);
    if (!run.writes || run.end <= written_to) continue;
    overlaps.bytes_written += run.end - std::max(run.begin, written_to);
    written_to = run.end;
  }
  for (const auto& [site, visits] : footprints.visits) overlaps.ops[site->location] += visits;
  for (const auto& [first, second] : pairs) overlaps.pairs.emplace(std::minmax(first->location, second->location));
  return overlaps;
}

const DryRun& spread_stores(const DryRun& dry_run, const std::vector<sim::Finding>& findings, DryRunner& runner) {
  if (std::ranges::count(findings, sim::FindingKind::Race, &sim::Finding::kind) == 0) return dry_run;
  Overlaps overlaps = overlaps_with(dry_run.settings, runner);
  if (std::ranges::none_of(findings, [&](const sim::Finding& each) { return overlaps.explain(each); })) return dry_run;
  return Spreader(dry_run, std::move(overlaps), runner).run();
}

}  // namespace ptosim::driver

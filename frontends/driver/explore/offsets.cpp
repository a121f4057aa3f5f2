#include "frontends/driver/explore/offsets.hpp"

#include <algorithm>

namespace ptosim::driver {
namespace {

using Form = Setting::Form;

constexpr int64_t kTileRows = 128;

bool holds_offsets(const DryRun& dry_run, std::size_t position, DryRunner& runner) {
  const auto with_table = [&](Form form, int64_t number) -> const DryRun& {
    return runner.run(with(dry_run.settings, position, {form, number}));
  };
  if (!fits({Form::Number, 4096}, runner.arguments(), position)) return false;
  const DryRun& level = with_table(Form::Number, 1);
  const auto is_like_level = [&](int64_t number) {
    return with_table(Form::Number, number).path.digest == level.path.digest;
  };
  if (!is_like_level(kTileRows)) return false;
  // Completing counts as a gain too: if all lengths are zero, a search for the sequence that holds a row never ends.
  const DryRun& rising = with_table(Form::Ascending, kTileRows);
  const bool gives_work = rising.score.ops > level.score.ops || (rising.score.completed && !level.score.completed);
  return gives_work && is_like_level(0) && is_like_level(4095);
}

}  // namespace

const DryRun& find_offset_tables(const DryRun& dry_run, DryRunner& runner) {
  const DryRun* best = &dry_run;
  for (std::size_t i = 0; i < dry_run.settings.size(); ++i) {
    const Argument& argument = runner.arguments().list[i];
    if ((dry_run.looked_up & sim::argument_bit(i)) == 0 || !argument.is_buffer() || !argument.is_assumed_integer())
      continue;
    const auto [known, is_new] = runner.holds_offsets.try_emplace(i);
    if (is_new) known->second = holds_offsets(*best, i, runner);
    if (!known->second || best->settings[i].form != Form::Random) continue;
    const Settings settings = best->settings;
    best = nullptr;
    for (const int64_t step : {kTileRows, int64_t{1}, int64_t{16}, 2 * kTileRows + 1, 4 * kTileRows}) {
      const DryRun& trial = runner.run(with(settings, i, {Form::Ascending, step}));
      const auto merit = [](const DryRun& each) {
        return std::tuple(each.score.minus_faults, each.score.completed, each.score);
      };
      if (best == nullptr || merit(trial) > merit(*best)) best = &trial;
    }
  }
  return *best;
}

}  // namespace ptosim::driver

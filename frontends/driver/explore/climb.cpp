#include "frontends/driver/explore/climb.hpp"

#include <algorithm>
#include <utility>

namespace ptosim::driver {
namespace {

using Form = Setting::Form;

constexpr int kPasses = 3;
constexpr int64_t kMaxClimbWork = 1'000'000;
constexpr std::array<int64_t, 13> kCandidates{0, 1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 1024, 4096};

/// One hill climb from given settings. It keeps each change of a single argument that improves the dry run's score.
class Climb {
 public:
  Climb(const Kernel& kernel, DryRunner& runner, const Settings& start)
      : steers_(kernel.traits().steers),
        sizes_(kernel.traits().sizes),
        runner_(runner),
        arguments_(runner.arguments()),
        best_(&runner.run(start)) {}

  const DryRun& run() {
    // Several passes, since a longer loop may fit only once a size has grown.
    for (int pass = 0; pass < kPasses; ++pass) {
      const Settings before = best_->settings;
      for (std::size_t i = 0; i < before.size() && runner_.work() < kMaxClimbWork; ++i) {
        if (matters(i)) arguments_.list[i].is_buffer() ? improve_range(i) : improve_scalar(i);
      }
      if (best_->settings == before) break;
    }
    return *best_;
  }

 private:
  bool matters(std::size_t position) const {
    const Argument& argument = arguments_.list[position];
    const sim::ArgumentMask bit = sim::argument_bit(position);
    if (!argument.is_assumed_integer()) return false;
    if (argument.is_buffer() && best_->settings[position].number != 0) return true;
    if (argument.parameter.is_untyped) return (bit & (best_->looked_up | (best_->suspects & best_->read))) != 0;
    return (bit & (steers_ | sizes_ | best_->suspects)) != 0;
  }

  void improve_scalar(std::size_t position) {
    // Of equally good values, a size takes the greatest, for full tiles and rows that do not overlap.
    const bool prefers_greater = (sim::argument_bit(position) & sizes_ & ~steers_) != 0;
    for (const int64_t value : kCandidates) {
      const int64_t chosen = best_->settings[position].number;
      if (!fits({Form::Number, value}, arguments_, position)) break;
      if (value == chosen) continue;
      const DryRun& trial = runner_.run(with(best_->settings, position, {Form::Number, value}));
      if (trial.score > best_->score || (trial.score == best_->score && prefers_greater && value > chosen)) {
        best_ = &trial;
      } else if (value > chosen &&
                 (trial.instructions > 2 * best_->instructions || trial.instructions > trial.instruction_limit)) {
        break;  // Greater values only run longer.
      }
    }
  }

  void improve_range(std::size_t position) {
    for (int64_t range = 0; range < std::ssize(kRanges); ++range) {
      if (!fits({Form::Random, range}, arguments_, position)) continue;
      const DryRun& trial = runner_.run(with(best_->settings, position, {Form::Random, range}));
      if (trial.score > best_->score || (trial.score == best_->score && range < best_->settings[position].number))
        best_ = &trial;
    }
  }

  sim::ArgumentMask steers_;
  sim::ArgumentMask sizes_;
  DryRunner& runner_;
  const Arguments& arguments_;
  const DryRun* best_;
};

}  // namespace

const DryRun& climb(const Kernel& kernel, DryRunner& runner) {
  const Arguments& arguments = runner.arguments();
  // Loop counts and sizes start at 1. If all were 0, changing any one argument would still touch nothing.
  const Settings first = first_settings(arguments, kernel.traits().steers | kernel.traits().sizes);
  const DryRun* best = &Climb(kernel, runner, first).run();
  // Where a fault has two causes, no single change helps. Starting again from constant buffers leaves only one cause.
  for (const IntegerRange constant : {IntegerRange{1, 0}, IntegerRange{0, 0}}) {
    Settings start = first;
    for (std::size_t i = 0; i < start.size(); ++i) {
      const Argument& argument = arguments.list[i];
      if (argument.is_buffer() && argument.is_assumed_integer() && (sim::argument_bit(i) & best->suspects) != 0)
        start[i].number = std::ranges::find(kRanges, constant) - kRanges.begin();
    }
    if (start == first) break;
    if (const DryRun& other = Climb(kernel, runner, start).run(); other.score > best->score) best = &other;
  }
  return *best;
}

void choose_assumed_integers(const Kernel& kernel, const sim::Launch& launch, Arguments& arguments) {
  DryRunner runner(launch, arguments);
  apply_settings(climb(kernel, runner).settings, arguments);
}

}  // namespace ptosim::driver

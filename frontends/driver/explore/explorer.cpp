#include "frontends/driver/explore/explorer.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "frontends/driver/explore/blame.hpp"
#include "frontends/driver/explore/climb.hpp"
#include "frontends/driver/explore/offsets.hpp"
#include "frontends/driver/explore/overlaps.hpp"
#include "frontends/driver/explore/search.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/launch/coverage.hpp"
#include "sim/analysis/garbage.hpp"
#include "sim/analysis/run.hpp"

namespace ptosim::driver {
namespace {

using sim::FindingKind;

// A search may do this much work for each instruction of the main launch, within the two bounds below.
constexpr int64_t kWorkPerInstruction = 24;
constexpr int64_t kLeastWork = 400'000;
constexpr int64_t kMostWork = 4'000'000;
// One dry run may be this many times as long as the main launch, within the two bounds below.
constexpr int64_t kLengthPerInstruction = 4;
constexpr int64_t kLeastLength = 20'000;
constexpr int64_t kMostLength = 1'000'000;

/// Returns what identifies a finding across paths: its kind and its place. The place of a race is both of its ops.
std::pair<FindingKind, std::set<sim::Location>> identity_of(const sim::Finding& finding) {
  if (finding.kind != FindingKind::Race) return {finding.kind, {finding.locations.front()}};
  return {finding.kind, {finding.locations.begin(), finding.locations.end()}};
}

sim::Launch without_data(sim::Launch launch) {
  launch.computes = launch.records = false;
  launch.schedule = sim::Schedule::Eager;
  launch.probes.clear();
  return launch;
}

}  // namespace

Explorer::Explorer(std::shared_ptr<const Kernel> kernel, const sim::Launch& launch, Arguments& arguments)
    : kernel_(std::move(kernel)), arguments_(arguments), runner_(launch, arguments) {
  if (arguments.assumed_integers() == 0 && std::ranges::none_of(arguments.list, &Argument::awaits_type)) return;
  main_ = &climb(*kernel_, runner_);
  limit_length(DryRunner::kFirstInstructionLimit);
  main_ = &find_offset_tables(*main_, runner_);
  if (!main_->faults.empty() || (!does_work(*main_) && !kernel_->unreached(main_->entered_blocks).empty()))
    choose_jointly();
  apply_settings(main_->settings, arguments_);
  if (arguments.assumed_integers() == 0 || !main_->stores) return;
  sim::Launch short_check = without_data(launch);
  short_check.max_instructions = std::min(launch.max_instructions, DryRunner::kFirstInstructionLimit);
  std::vector<sim::Buffer> buffers = pristine(arguments.buffers);
  main_ = &spread_stores(*main_, run_trial(short_check, {}, buffers).outcome.findings, runner_);
  apply_settings(main_->settings, arguments_);
}

bool Explorer::does_work(const DryRun& dry_run) const {
  const bool may_store = kernel_->traits().is_native || kernel_->traits().stores != 0;
  return may_store ? dry_run.stores : dry_run.writes;
}

void Explorer::limit_length(int64_t most) {
  runner_.limit_instructions(std::clamp(kLengthPerInstruction * main_->instructions, kLeastLength, most));
}

void Explorer::search(int64_t max_work) {
  search_paths(*kernel_, runner_, *main_, max_work,
               [&](const std::vector<bool>& entered) { return !kernel_->unreached(entered).empty(); });
}

/// Searches over several arguments at once. This is for a main launch that has a fault or does nothing, and that no
/// change of a single argument improves.
void Explorer::choose_jointly() {
  search(kLeastWork);
  has_searched_ = true;
  // Values must not be chosen merely because they skip a faulty op.
  const auto is_mended = [&](const sim::Finding& fault) {
    return fault.kind != FindingKind::OutOfBounds || runner_.has_run_well(fault.locations.back()) ||
           runner_.is_kernels_own(fault);
  };
  if (!std::ranges::all_of(main_->faults, is_mended)) return;
  const auto merit = [&](const DryRun& dry_run) {
    const bool is_plain = !is_far_fetched(dry_run.settings) &&
                          std::ranges::count(dry_run.settings, Setting::Form::Null, &Setting::form) == 0;
    return std::tuple(runner_.is_sound(dry_run), does_work(dry_run), is_plain, dry_run.score, -dry_run.instructions);
  };
  const DryRun& best = *std::ranges::max_element(runner_.all(), {}, merit);
  if (!runner_.is_sound(best) || !best.writes) return;
  if (!runner_.is_sound(*main_) || (does_work(best) && !does_work(*main_))) main_ = &best;
}

const std::vector<ChosenPath>& Explorer::other_paths() {
  if (other_paths_) return *other_paths_;
  other_paths_.emplace();
  const auto may_steer = [&](const Argument& argument) { return argument.is_free(); };
  if (std::ranges::none_of(arguments_.list, may_steer)) return *other_paths_;
  if (main_ == nullptr) {
    const bool takes_addresses = kernel_->traits().takes_addresses;
    if (!takes_addresses && kernel_->traits().steers == 0) return *other_paths_;
    main_ = &runner_.run(first_settings(arguments_, 0));
  }
  if (!main_->score.completed && main_->faults.empty()) {
    runner_.limit_instructions(kMostLength);
    main_ = &runner_.run(main_->settings);
  }
  if (runner_.is_sound(*main_)) {
    limit_length(kMostLength);
    if (!has_searched_) search(std::clamp(kWorkPerInstruction * main_->instructions, kLeastWork, kMostWork));
    other_paths_ = select_paths(runner_, *main_);
  }
  apply_settings(main_->settings, arguments_);
  return *other_paths_;
}

void Explorer::for_each_other_path(const std::function<void()>& visit) {
  if (other_paths().empty()) return;
  for (const ChosenPath& path : other_paths()) {
    apply_settings(path.dry_run->settings, arguments_);
    visit();
  }
  apply_settings(main_->settings, arguments_);
}

/// Checks one path. Finding out whether unwritten bytes reach an output needs a run with data, so each such read is
/// followed on one path only. `followed` holds the reads that have been.
sim::Outcome Explorer::check(const sim::Launch& launch, const ChosenPath& path,
                             std::set<const sim::SourceOp*>& followed) {
  apply_settings(path.dry_run->settings, arguments_);
  std::vector<sim::Buffer> buffers = pristine(arguments_.buffers);
  sim::Trial trial = run_trial(launch, {}, buffers);
  std::vector<sim::Finding>& findings = trial.outcome.findings;
  if (!path.is_hollow && trial.outcome.completed) {
    std::erase_if(trial.pending_reads,
                  [&](const sim::PendingUninitRead& each) { return !followed.insert(each.site).second; });
    std::ranges::move(follow_garbage(launch, trial, buffers), std::back_inserter(findings));
  }
  std::erase_if(findings, [&](const sim::Finding& finding) {
    if (is_bad_input(finding.kind) || (path.is_hollow && finding.kind == FindingKind::UninitializedRead)) return true;
    return is_bad_access(finding) && (causes_of(finding, arguments_) & arguments_.assumed_integers()) != 0 &&
           !runner_.is_kernels_own(finding);
  });
  drop_reads_by_assumed_indices(launch, *path.dry_run, findings);
  return std::move(trial.outcome);
}

/// Drops the uninitialised reads that only assumed indices cause. Such indices may point past the part of a table that
/// the assumed sizes have filled. Indices of zero cannot, so it tries those.
void Explorer::drop_reads_by_assumed_indices(const sim::Launch& launch, const DryRun& dry_run,
                                             std::vector<sim::Finding>& findings) {
  const auto is_suspect = [&](const sim::Finding& finding) {
    return finding.kind == FindingKind::UninitializedRead && runner_.reads_indices(finding.locations.front());
  };
  if (std::ranges::none_of(findings, is_suspect)) return;
  Settings zeros = dry_run.settings;
  for (std::size_t i = 0; i < zeros.size(); ++i) {
    const bool holds_indices = (dry_run.read & ~dry_run.looked_up & sim::argument_bit(i)) != 0;
    if (holds_indices && arguments_.list[i].is_assumed_integer()) zeros[i] = {};
  }
  if (zeros == dry_run.settings) return;
  apply_settings(zeros, arguments_);
  std::vector<sim::Buffer> buffers = pristine(arguments_.buffers);
  const std::vector<sim::Finding> remaining = sim::run(launch, buffers).findings;
  apply_settings(dry_run.settings, arguments_);
  std::erase_if(findings, [&](const sim::Finding& finding) {
    return is_suspect(finding) && std::ranges::count(remaining, identity_of(finding), identity_of) == 0;
  });
}

std::vector<traces::OtherPath> Explorer::check_other_paths(sim::Launch launch, sim::Outcome& main) {
  std::vector<traces::OtherPath> checked;
  if (std::ranges::any_of(main.findings, sim::is_bad_input, &sim::Finding::kind)) return checked;
  const std::vector<ChosenPath>& paths = other_paths();
  if (main_ == nullptr) return checked;
  launch = without_data(std::move(launch));
  drop_reads_by_assumed_indices(launch, *main_, main.findings);
  checked_ops_ = {main_->path.ops.begin(), main_->path.ops.end()};
  std::set<std::pair<FindingKind, std::set<sim::Location>>> known;
  for (sim::Finding& finding : main.findings) {
    known.insert(identity_of(finding));
    name_arguments(finding, *main_);
  }
  const auto is_known = [&](const sim::Finding& finding) { return known.contains(identity_of(finding)); };
  std::set<const sim::SourceOp*> followed;
  std::optional<Overlaps> main_overlaps;
  for (ChosenPath path : paths) {
    // With its waits a launch may poll, and so run longer than its dry run.
    sim::Launch own = launch;
    own.max_instructions = std::min(launch.max_instructions, kLengthPerInstruction * runner_.instruction_limit());
    sim::Outcome outcome = check(own, path, followed);
    std::erase_if(outcome.findings, is_known);
    if (const DryRun& spread = spread_stores(*path.dry_run, outcome.findings, runner_); &spread != path.dry_run) {
      path.dry_run = &spread;
      outcome = check(own, path, followed);
    }
    if (std::ranges::count(outcome.findings, FindingKind::Race, &sim::Finding::kind) > 0) {
      // If ops that the main launch keeps apart overlap in GM here, the values do not suit the kernel's tiles.
      if (!main_overlaps) main_overlaps = overlaps_with(main_->settings, runner_);
      const Overlaps overlaps = overlaps_with(path.dry_run->settings, runner_);
      std::erase_if(outcome.findings, [&](const sim::Finding& race) {
        return overlaps.explain(race) && main_overlaps->keep_apart(race, overlaps);
      });
    }
    for (sim::Finding& finding : outcome.findings) {
      if (!known.insert(identity_of(finding)).second) continue;
      name_arguments(finding, *path.dry_run);
      if (!path.doubt.empty() && finding.severity == sim::Severity::Error) {
        finding.severity = sim::Severity::Warning;
        finding.notes.push_back(
            {finding.locations.front(),
             fmt::format("this is only a warning, since {} there, and callers may rule that out", path.doubt)});
      }
      main.findings.push_back(std::move(finding));
    }
    checked_ops_.insert(path.dry_run->path.ops.begin(), path.dry_run->path.ops.end());
    add_entered(main.entered_blocks, outcome.entered_blocks);
    checked.push_back({changes_of(*path.dry_run), outcome.instructions});
  }
  std::ranges::move(refusals(), std::back_inserter(main.findings));
  std::ranges::stable_sort(main.findings, {}, &sim::Finding::locations);
  apply_settings(main_->settings, arguments_);
  return checked;
}

/// Returns a finding for each op that other values reach but that cannot run, with the first values that reach it.
std::vector<sim::Finding> Explorer::refusals() const {
  std::vector<sim::Finding> findings;
  std::set<sim::Location> places;
  for (const DryRun& dry_run : runner_.all()) {
    if (!dry_run.refusal || is_far_fetched(dry_run.settings)) continue;
    const sim::Location& op = dry_run.refusal->locations.back();
    if (runner_.has_run_well(op) || !places.insert(op).second) continue;
    name_arguments(findings.emplace_back(*dry_run.refusal), dry_run);
  }
  return findings;
}

std::vector<traces::Assumption> Explorer::changes_of(const DryRun& dry_run) const {
  std::vector<traces::Assumption> changes;
  for (std::size_t i = 0; i < dry_run.settings.size(); ++i) {
    if (dry_run.settings[i] != main_->settings[i])
      changes.push_back({arguments_.list[i].name, text_of(dry_run.settings[i])});
  }
  return changes;
}

std::string Explorer::options_for(const DryRun& dry_run) const {
  std::vector<std::string> options;
  for (std::size_t i = 0; i < dry_run.settings.size(); ++i) {
    const Argument& argument = arguments_.list[i];
    const Setting& setting = dry_run.settings[i];
    const bool is_usual = argument.is_buffer() ? setting.form == Setting::Form::Random : !argument.holds_integers();
    if (argument.is_free() && (!is_usual || setting != main_->settings[i]))
      options.push_back(fmt::format("--arg {}={}", arguments_.telling_name(i), text_of(setting)));
  }
  return fmt::to_string(fmt::join(options, " "));
}

void Explorer::name_arguments(sim::Finding& finding, const DryRun& dry_run) const {
  const std::string options = options_for(dry_run);
  if (!options.empty()) finding.notes.push_back({finding.locations.front(), "this shows with " + options});
}

std::vector<std::string> Explorer::notes_on_dead_ends() const {
  constexpr std::size_t kMaxNotes = 3;
  std::vector<std::string> notes;
  std::set<sim::Location> noted;
  for (const DryRun& dry_run : runner_.all()) {
    for (const sim::Finding& fault : dry_run.faults) {
      const sim::Location& op = fault.locations.back();
      const auto is_new = [&](uint64_t each) { return !checked_ops_.contains(each); };
      if (notes.size() == kMaxNotes || fault.kind == FindingKind::Trap || runner_.has_run_well(op) ||
          runner_.is_kernels_own(fault) || is_far_fetched(dry_run.settings) ||
          (fault.kind != FindingKind::InvalidIr && std::ranges::none_of(dry_run.path.ops, is_new)) ||
          !noted.insert(op).second)
        continue;
      notes.push_back(fmt::format("{} reaches more code, but meets a fault at {}: {}", options_for(dry_run),
                                  op.to_string(), fault.message));
    }
  }
  return notes;
}

/// Returns the arguments that change the main launch's last comparison, which is the condition of a failed assertion.
sim::ArgumentMask Explorer::compared_before_trap() const {
  sim::ArgumentMask mask = 0;
  if (main_ == nullptr || main_->path.comparisons.empty()) return mask;
  const ControlPath::Comparison& last = main_->path.comparisons.back();
  for (const DryRun& other : runner_.all()) {
    const auto changed = std::ranges::mismatch(other.settings, main_->settings).in1 - other.settings.begin();
    if (changed == std::ssize(other.settings) ||
        with(main_->settings, changed, other.settings[changed]) != other.settings)
      continue;
    const auto same = std::ranges::find(other.path.comparisons, last.place, &ControlPath::Comparison::place);
    if (same != other.path.comparisons.end() && same->difference != last.difference) mask |= sim::argument_bit(changed);
  }
  return mask;
}

void Explorer::ask_for_assumed_values(const sim::Launch& launch, std::vector<sim::Finding>& findings) {
  if (kernel_->traits().is_native) find_causes(launch, arguments_, findings);
  for (sim::Finding& finding : findings) {
    if (finding.kind == FindingKind::Trap && kernel_->traits().is_native) finding.arguments |= compared_before_trap();
    if (!has_searched_ || !is_bad_access(finding) || !runner_.is_kernels_own(finding)) continue;
    finding.arguments = 0;
    finding.from_data = false;
  }
  ask_instead_of_blaming(arguments_, findings);
}

/// Whether the launch may do nothing only because it has too few blocks. If a given value could be the cause instead, a
/// dry run on many blocks decides.
bool Explorer::may_need_more_blocks(const DryRun& main) {
  constexpr int kManyBlocks = 64;
  if (!kernel_->traits().asks_for_block) return false;
  const sim::ArgumentMask decides = kernel_->traits().steers | main.looked_up;
  bool has_given_value = false;
  for (std::size_t i = 0; i < arguments_.list.size(); ++i)
    has_given_value = has_given_value || (!arguments_.list[i].assumed && (decides & sim::argument_bit(i)) != 0);
  if (!has_given_value) return true;
  sim::Launch wide = runner_.launch();
  wide.block_dim = kManyBlocks;
  return does_work(DryRunner(std::move(wide), arguments_).run(main.settings));
}

void Explorer::require_work(const std::vector<sim::Unreached>& unreached, bool has_assumed_block_dim) {
  if (unreached.empty()) return;
  const DryRun& main = main_ != nullptr ? *main_ : runner_.run(first_settings(arguments_, 0));
  const auto works = [&](const ChosenPath& path) { return does_work(*path.dry_run); };
  if (!main.score.completed || does_work(main) || (other_paths_ && std::ranges::any_of(*other_paths_, works))) return;
  if (std::vector<sim::Finding> in_the_way = refusals(); !in_the_way.empty())
    throw sim::Error(std::move(in_the_way.front()));
  std::vector<std::string> options;
  for (std::size_t i = 0; i < arguments_.list.size(); ++i) {
    const Argument& argument = arguments_.list[i];
    const sim::ArgumentMask decides = argument.is_buffer() ? main.looked_up : kernel_->traits().steers;
    if (argument.is_free() && (decides & sim::argument_bit(i)) != 0) options.push_back(option_to_give(argument));
  }
  if (has_assumed_block_dim && may_need_more_blocks(main)) options.emplace_back("--block-dim N");
  if (options.empty()) return;
  throw bad_input(unreached.front().location, "no value that ptosim tried reaches the kernel's work; give {}",
                  fmt::join(options, " "));
}

}  // namespace ptosim::driver

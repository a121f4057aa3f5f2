// Mutates the synchronisation of kernels, and accounts for every mutant. It fails if one loses an order that an access
// needs without a finding.
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "frontends/driver/explore/climb.hpp"
#include "frontends/driver/find_kernels.hpp"
#include "frontends/driver/fix.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/launch/launches.hpp"
#include "frontends/ir/compile.hpp"
#include "frontends/ir/ir_kernel.hpp"
#include "models/description.hpp"
#include "sim/analysis/trial.hpp"
#include "tests/corpus/mutation/mutants.hpp"
#include "tests/corpus/mutation/ordering.hpp"

namespace ptosim::mutation {
namespace {

constexpr std::string_view kMissed = "MISSED";

/// Numbers each pipe's operations as a recording does, and keeps their cores past the run.
class EventList final : public sim::Observer {
 public:
  void on_event(const sim::EventPtr& event, const sim::Clock& /*before*/) override {
    const auto copy = isa::make_counted<sim::Event>(*event);
    copy->core = &cores_.try_emplace(event->core->index, *event->core).first->second;
    copy->epoch.count = ++counts_[{event->core->index, event->pipe}];
    events.push_back(copy);
  }

  std::vector<sim::EventPtr> events;

 private:
  std::map<int, sim::CoreInfo> cores_;
  std::map<std::pair<int, isa::Pipe>, uint32_t> counts_;
};

using Signature = std::set<std::tuple<sim::FindingKind, int, int>>;

Signature signature_of(const sim::Outcome& outcome) {
  Signature signature;
  for (const sim::Finding& finding : outcome.findings)
    signature.emplace(finding.kind, finding.locations.front().line, finding.locations.back().line);
  return signature;
}

class Subject {
 public:
  explicit Subject(const std::string& path) {
    const std::string text = driver::read_text(path, {path});
    std::istringstream in(text);
    for (std::string line; std::getline(in, line);) lines_.push_back(line);
    program_ = ir::compile(text, path, std::nullopt);
    kernel_ = std::make_shared<ir::IrKernel>(program_, ir::choose_functions(*program_, {}), std::nullopt);
    arguments_ = driver::bind_arguments(*kernel_, {}, {}, 1, 1);
    launch_ = with_kernel(driver::launch_on(models::default_chip(program_->arch)), *kernel_, arguments_);
    driver::choose_assumed_integers(*kernel_, launch_, arguments_);
    launch_.records = launch_.records_stages = true;
    launch_.computes = run(launch_, {}).computed;
    sim::Launch observed = launch_;
    observed.observers = {&events_};
    original_ = run(observed, {});
    needs_ = needs_of(events_.events, lines_, program_->arch);
    met_ = needs_met(needs_, original_.outcome.recording);
  }

  std::vector<Mutant> mutants() const { return mutants_of(lines_, original_.outcome.recording); }

  std::string fate_of(const Mutant& mutant) const {
    const auto ran = [&](const sim::SourceOp& site) {
      const std::vector<bool>& entered = original_.outcome.entered_blocks;
      return mutant.lines.contains(site.location.line) && site.block < std::ssize(entered) && entered[site.block];
    };
    if (std::ranges::none_of(program_->sites, ran)) return "in code that the result lists as not checked";
    const auto program = ir::compile(mutant.applied_to(lines_), program_->path, std::nullopt);
    sim::Launch launch = launch_;
    launch.programs = programs_of(*kernel_->twin_in(program), arguments_);
    sim::TrialOptions options;
    options.max_races = original_.races;
    const sim::Outcome outcome = run(launch, options).outcome;
    if (!outcome.completed || !std::ranges::includes(signature_of(original_.outcome), signature_of(outcome)))
      return "reported";

    const std::vector<bool> met = needs_met(needs_, outcome.recording);
    std::set<std::string> rules;
    for (std::size_t i = 0; i < needs_.size(); ++i) {
      if (met[i] || !met_[i]) continue;
      if (needs_[i].rule.empty())
        return std::string(races(*needs_[i].second, outcome) ? "worsens a race that is reported" : kMissed);
      rules.insert(needs_[i].rule);
    }
    return rules.empty() ? "loses no order that an access needs" : fmt::format("excused: {}", fmt::join(rules, ", "));
  }

 private:
  sim::Trial run(const sim::Launch& launch, const sim::TrialOptions& options) const {
    std::vector<sim::Buffer> buffers = pristine(arguments_.buffers);
    return run_trial(launch, options, buffers);
  }

  static bool races(const sim::Event& event, const sim::Outcome& outcome) {
    return std::ranges::any_of(outcome.findings, [&](const sim::Finding& finding) {
      return finding.kind == sim::FindingKind::Race &&
             std::ranges::count(finding.locations, event.origin.location()) > 0;
    });
  }

  std::vector<std::string> lines_;
  std::shared_ptr<const ir::Program> program_;
  std::shared_ptr<const ir::IrKernel> kernel_;
  driver::Arguments arguments_;
  sim::Launch launch_;
  EventList events_;
  sim::Trial original_;
  std::vector<Need> needs_;
  std::vector<bool> met_;
};

int run(int argc, char** argv) {
  CLI::App app("Mutates the flags and barriers of kernels, and accounts for every mutant.");
  std::vector<std::string> paths;
  std::size_t every = 1;
  app.add_option("PATH", paths, "Synchronised kernels, with one op on each line")->required();
  app.add_option("--every", every, "Take only one mutant in this many")->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);

  std::map<std::string, std::map<std::string, int>> counts;
  std::size_t seen = 0;
  for (const std::string& root : paths) {
    for (const std::string& path : driver::find_kernels(root)) {
      const Subject subject(path);
      for (const Mutant& mutant : subject.mutants()) {
        if (seen++ % every != 0) continue;
        const std::string fate = subject.fate_of(mutant);
        ++counts[mutant.kind][fate];
        ++counts["all"][fate];
        if (fate == kMissed) fmt::print("{}:{}: missed: {}\n", path, mutant.lines.begin()->first, mutant.kind);
      }
    }
  }
  for (const auto& [kind, fates] : counts) {
    fmt::print("{}\n", kind);
    for (const auto& [fate, count] : fates) fmt::print("{:8} {}\n", count, fate);
  }
  return seen > 0 && !counts["all"].contains(std::string(kMissed)) ? 0 : 1;
}

}  // namespace
}  // namespace ptosim::mutation

int main(int argc, char** argv) {
  try {
    return ptosim::mutation::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}

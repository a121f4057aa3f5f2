#include "frontends/driver/session.hpp"

#include "frontends/driver/accept/accept.hpp"
#include "frontends/driver/launch/launches.hpp"
#include "models/description.hpp"
#include "sim/analysis/run.hpp"

namespace ptosim::driver {
namespace {

sim::Outcome checked_run(const sim::Launch& launch, std::vector<sim::Buffer>& buffers, Launcher& launcher) {
  sim::Outcome outcome = sim::run(launch, buffers);
  launcher.review(launch, outcome);
  return outcome;
}

/// Returns the launch as a check without data that goes on after a deadlock or a trap at any of these places.
sim::Launch passing_over(sim::Launch launch, const std::set<sim::Location>& places) {
  launch.passes_over = places;
  launch.computes = launch.records = false;
  launch.schedule = sim::Schedule::Eager;
  return launch;
}

}  // namespace

const models::Chip& Session::chip(isa::Arch arch) const { return chip_ ? *chip_ : models::default_chip(arch); }

void Session::launch(isa::Arch arch, Launcher& launcher, traces::Report& report) const {
  sim::with_restarts([&] { attempt(arch, launcher, report); },
                     [&](const sim::Restart& restart) {
                       launcher.learn(restart);
                       return true;
                     });
}

void Session::attempt(isa::Arch arch, Launcher& launcher, traces::Report& report) const {
  sim::Launch launch = launch_on(chip(arch), options_);
  std::vector<sim::Buffer>& buffers = launcher.prepare(launch);
  sim::Outcome outcome = checked_run(launch, buffers, launcher);
  report.findings = std::move(outcome.findings);
  report.instructions = outcome.instructions;
  report.completed = outcome.completed;
  if (launch.computes) report.printed = std::move(outcome.printed);
  launcher.describe(launch, outcome);
  if (launcher.accepts_known_findings()) {
    accept_known(report, options_.baseline.get(), [&](const std::set<sim::Location>& places) {
      std::vector<sim::Buffer> fresh = pristine(buffers);
      return checked_run(passing_over(launch, places), fresh, launcher);
    });
  }
  launcher.finish(launch, outcome);
}

models::Replay Session::replay_of(isa::Arch arch, sim::Recording recording, std::set<int> bypass_l2) const {
  return {std::move(recording), chip(arch), options_.warm_l2, std::move(bypass_l2)};
}

traces::Report new_report(std::string file, const LaunchOptions& options) {
  return {.file = std::move(file),
          .strict = options.strict,
          .schedule = options.schedule,
          .warnings_fail = options.warnings_fail};
}

}  // namespace ptosim::driver

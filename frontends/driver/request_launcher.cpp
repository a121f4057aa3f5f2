#include "frontends/driver/request_launcher.hpp"

#include <algorithm>

#include "frontends/driver/compare/expectations.hpp"
#include "frontends/driver/launch/coverage.hpp"
#include "frontends/driver/launch/launches.hpp"
#include "frontends/driver/timing/timing.hpp"
#include "sim/analysis/redundancy.hpp"

namespace ptosim::driver {
namespace {

sim::SyncMode choose_sync(const KernelJob& job) {
  using sim::SyncMode;
  std::optional<SyncMode> asked = job.request.launch.sync ? job.request.launch.sync : job.source.launch.sync;
  if (job.request.check.fix && job.request.launch.sync == SyncMode::Auto)
    throw bad_input({job.request.path}, "--fix repairs a kernel as written, not under --sync auto");
  if (job.request.check.fix) asked = SyncMode::AsWritten;
  const bool chooses_auto = !asked && job.request.command != Command::Check && awaits_sync_pass(*job.kernel);
  if (chooses_auto) job.report.notes.emplace_back("the kernel has no flag or barrier, so it ran with --sync auto");
  job.report.auto_sync = chooses_auto || (asked ? asked == SyncMode::Auto : job.kernel->traits().is_automatic);
  if (!job.report.auto_sync && job.kernel->parts().front().kind == isa::CoreKind::Fused) {
    throw bad_input(job.kernel->location(),
                    "this function mixes cube and vector tiles without sections, so no core can run it as written; "
                    "use --sync auto, or name its core with --kind");
  }
  return job.report.auto_sync ? SyncMode::Auto : SyncMode::AsWritten;
}

/// Gives the launch the job's kernel, and gives the assumed arguments the values of the main control path.
std::unique_ptr<Explorer> explore(const KernelJob& job, Arguments& arguments, sim::Launch& launch) {
  launch = with_kernel(std::move(launch), *job.kernel, arguments, job.report.block_dim);
  launch.sync = choose_sync(job);
  return std::make_unique<Explorer>(job.kernel, launch, arguments);
}

}  // namespace

Arguments bind(const KernelJob& job) {
  const auto& [request, source, session, kernel, report] = job;
  report.entry = kernel->names();
  report.block_dim = request.launch.block_dim.value_or(source.launch.block_dim.value_or(1));
  require_within_block_limit(report.block_dim, request.launch.limits, {request.path});
  report.ranks = request.launch.ranks.value_or(source.launch.ranks.value_or(1));
  Arguments arguments = bind_arguments(*kernel, source.launch, request, report.block_dim, report.ranks);
  // This call refuses an --l2-bypass name that is no buffer's, before the run.
  buffers_named(request.run.l2_bypass, arguments, {request.path});
  if (request.command == Command::Check) return arguments;
  std::vector<Expectation> expectations = source.launch.expectations;
  // A golden that is yet to be made cannot give its buffer a size.
  if (request.command == Command::Golden)
    std::erase_if(expectations, [](const Expectation& each) { return !is_there(each.file); });
  bind_expectations(expectations, arguments);
  return arguments;
}

void blame_stores(const KernelJob& job, const std::vector<WrongBuffer>& wrong_buffers) {
  const auto attempt = [&] {
    Arguments arguments = bind(job);
    sim::Launch launch = launch_on(job.session.chip(job.kernel->arch()), job.session.options());
    explore(job, arguments, launch);
    blame_stores(launch, arguments, wrong_buffers);
  };
  with_learning(*job.kernel, attempt);
}

void RequestLauncher::set_up(sim::Launch& launch) {
  arguments_ = bind(job_);
  output_writer().check_outputs(*job_.kernel);
  explorer_ = explore(job_, arguments_, launch);
}

void RequestLauncher::replace_kernel(std::shared_ptr<Kernel> kernel, sim::Launch& launch) {
  report().sites = job_.kernel = std::move(kernel);
  launch.programs = programs_of(*job_.kernel, arguments_);
}

void RequestLauncher::review(const sim::Launch& launch, sim::Outcome& outcome) {
  explorer_->ask_for_assumed_values(launch, outcome.findings);
  if (request().command == Command::Check) report().other_paths = explorer_->check_other_paths(launch, outcome);
  if (outcome.completed) report().unreached = job_.kernel->unreached(outcome.entered_blocks);
}

void RequestLauncher::describe(sim::Launch& launch, const sim::Outcome& outcome) {
  traces::Report& report = job_.report;
  report.assumptions = list_arguments(arguments_, true, launch.computes);
  for (const sim::Location& wait : outcome.assumed_waits)
    report.assumptions.push_back(
        {"the signal at " + wait.seen_from({job_.source.launch.kernel}), "notified from outside the launch"});
  report.given = list_arguments(arguments_, false, launch.computes);
  if (request().command == Command::Check && report.unreached && !report.unreached->empty())
    std::ranges::copy(explorer_->notes_on_dead_ends(), std::back_inserter(report.notes));
  if (outcome.differences) {
    report.divergences.emplace();
    for (const auto& [buffer, elements, first] : *outcome.differences)
      report.divergences->push_back({arguments_.name_of(buffer), elements, first});
  }
  add_advice(outcome);
  // The probes have seen the main run, and must not see the trials that follow.
  launch.probes.clear();
  if (request().launch.redundant) list_redundant(launch, outcome);
}

void RequestLauncher::add_advice(const sim::Outcome& outcome) {
  std::vector<std::string>& notes = report().notes;
  const bool races = !std::ranges::all_of(outcome.missing_syncs, &sim::MissingSync::needs_fence);
  if (report().ranks > 1 && outcome.completed && !outcome.crosses_ranks)
    notes.emplace_back("no rank touched another's memory; if the kernel takes a context, give --arg NAME=comm_context");
  if (races && !request().check.fix && !report().auto_sync && awaits_sync_pass(*job_.kernel))
    notes.emplace_back("the kernel has no flag or barrier; if the compiler is yet to add them, use --sync auto");
  std::ranges::copy(job_.kernel->notes_on_source(), std::back_inserter(notes));
}

models::Replay RequestLauncher::replay_of(sim::Recording recording) const {
  return job_.session.replay_of(job_.kernel->arch(), std::move(recording),
                                buffers_named(request().run.l2_bypass, arguments_, {request().path}));
}

void RequestLauncher::list_redundant(const sim::Launch& launch, const sim::Outcome& outcome) {
  if (report().auto_sync || !outcome.completed) {
    return report().notes.push_back(
        fmt::format("--redundant lists nothing, because {}",
                    report().auto_sync ? "of --sync auto" : "the kernel did not reach its end"));
  }
  const sim::Redundancy redundancy = find_redundant(launch, arguments_.buffers, [&](const sim::Recording& recording) {
    return simulate(replay_of(recording), models::Detail::None).cycles;
  });
  std::ranges::copy(redundancy.findings, std::back_inserter(report().findings));
  report().redundant_cycles = redundancy.cycles_before - redundancy.cycles_after;
  report().notes.push_back(
      redundancy.findings.empty()
          ? "no flag or barrier was found redundant"
          : fmt::format("without the redundant flags and barriers, it takes {} cycles instead of {}",
                        redundancy.cycles_after, redundancy.cycles_before));
  if (redundancy.untried > 0)
    report().notes.push_back(
        fmt::format("{} were not tried; raise --max-instructions, which all trials share", redundancy.untried));
}

void RequestLauncher::require_work() {
  const traces::Report& report = job_.report;
  if (report.unreached && report.status() == traces::Status::Ok)
    explorer_->require_work(*report.unreached, !request().launch.block_dim && !job_.source.launch.block_dim);
}

}  // namespace ptosim::driver

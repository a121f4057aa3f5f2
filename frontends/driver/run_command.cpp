// `ptosim run`, which gives the findings, the outputs and the timing of one launch.
#include "frontends/driver/commands.hpp"
#include "frontends/driver/compare/expectations.hpp"
#include "frontends/driver/inspect/nan_trap.hpp"
#include "frontends/driver/timing/gate.hpp"
#include "frontends/driver/timing/timing.hpp"

namespace ptosim::driver {
namespace {

/// The steps of `ptosim run` for one kernel.
class RunLauncher final : public RequestLauncher {
 public:
  using RequestLauncher::RequestLauncher;

  std::vector<sim::Buffer>& prepare(sim::Launch& launch) override {
    set_up(launch);
    launch.computes = !options_.no_data;
    launch.records = true;
    if (!options_.dumps.empty()) launch.probes.push_back(&dumps_);
    if (options_.traps_nan) launch.probes.push_back(&nan_trap_);
    return arguments().buffers;
  }

  void finish(const sim::Launch& launch, sim::Outcome& outcome) override {
    require_work();
    if (report().status() == traces::Status::Error) return;
    if (!options_.dumps.empty()) output_writer().write_dumps(dumps_, outcome.completed);
    if (const std::optional<sim::Location>& store = nan_trap_.passed_on_at(); store && outcome.completed) {
      report().notes.push_back(
          fmt::format("no op made a NaN, but {} stores one: it comes from an input, a constant, the scalar code "
                      "or unwritten memory",
                      store->seen_from({job().source.launch.kernel})));
    }
    time_run(replay_of(std::move(outcome.recording)), report());
    read_sources(report());
    enforce_cycle_limits(options_, request().launch.baseline.get(), report());
    take_buffers(launch, outcome.completed);
    output_writer().write_timelines();
  }

 private:
  /// Compares the buffers with the case's goldens, and writes them out.
  void take_buffers(const sim::Launch& launch, bool completed) {
    const std::vector<Expectation>& expectations = job().source.launch.expectations;
    if (launch.computes && completed) {
      report().comparisons = compare_buffers(expectations, launch, arguments());
      output_writer().write_buffers();
      if (options_.keeps_data) output_writer().keep_buffers();
    } else if (request().output.folder || !expectations.empty()) {
      report().notes.push_back(fmt::format("no buffer was written out or compared, because {}",
                                           completed ? "of --no-data" : "the kernel did not reach its end"));
    }
  }

  const RunOptions& options_ = request().run;
  Dumps dumps_{options_.dumps, job().source.launch.kernel};
  NanTrap nan_trap_;
};

}  // namespace

void run_kernel(const KernelJob& job) {
  RunLauncher launcher(job);
  job.session.launch(job.kernel->arch(), launcher, job.report);
}

}  // namespace ptosim::driver

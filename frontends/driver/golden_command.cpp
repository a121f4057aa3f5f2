// `ptosim golden`, which writes the inputs, the expected outputs and the tolerances of a board test.
#include <algorithm>

#include "frontends/driver/accept/accept.hpp"
#include "frontends/driver/commands.hpp"
#include "frontends/driver/golden/golden.hpp"
#include "frontends/driver/golden/harness.hpp"
#include "frontends/driver/golden/inputs.hpp"

namespace ptosim::driver {
namespace {

/// Applies the ptosim-ignore comments, unless the launch ended early or may have left out an op.
void accept_for_goldens(traces::Report& report) {
  if (report.completed && std::ranges::none_of(report.findings, may_skip_op)) accept_known(report, nullptr);
}

/// The steps of `ptosim golden` for one kernel.
class GoldenLauncher final : public RequestLauncher {
 public:
  using RequestLauncher::RequestLauncher;

  std::vector<sim::Buffer>& prepare(sim::Launch& launch) override {
    set_up(launch);
    choose_inputs(*job().kernel, launch, arguments());
    maker_ = std::make_unique<GoldenMaker>(request(), job().source.launch, *job().kernel, arguments());
    launch.computes = true;
    launch.probes = {maker_.get()};
    return arguments().buffers;
  }

  /// Making the goldens needs the accepted findings too, so finish() takes them out of the report only at its end.
  bool accepts_known_findings() const override { return false; }

  void finish(const sim::Launch& launch, sim::Outcome& outcome) override {
    if (request().golden.harness && report().status() != traces::Status::Ok)
      std::ranges::copy(find_short_buffers(job().source.launch, *job().kernel, launch, arguments()),
                        std::back_inserter(report().findings));
    require_work();
    // A board would not give the golden of such a kernel, even if the kernel does not mind.
    for (sim::Finding& finding : report().findings) {
      if (finding.kind == sim::FindingKind::Precondition) finding.severity = sim::Severity::Error;
    }
    if (may_make_goldens()) {
      maker_->examine(launch, outcome, report());
      if (may_make_goldens()) output_writer().write_folder(maker_->files(report()));
    }
    accept_for_goldens(report());
  }

 private:
  bool may_make_goldens() {
    traces::Report judged = report();
    accept_for_goldens(judged);
    if (judged.status() == traces::Status::Ok || judged.status() == traces::Status::Error)
      return judged.status() == traces::Status::Ok;
    if (!request().golden.ignores_findings)
      report().notes.emplace_back("no file was written, because of the findings; --force writes them anyway");
    return request().golden.ignores_findings;
  }

  std::unique_ptr<GoldenMaker> maker_;
};

}  // namespace

void make_goldens(const KernelJob& job) {
  GoldenLauncher launcher(job);
  job.session.launch(job.kernel->arch(), launcher, job.report);
}

}  // namespace ptosim::driver

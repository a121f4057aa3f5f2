// `ptosim check`, which finds the faults on every control path without computing data.
#include <algorithm>

#include "frontends/driver/commands.hpp"
#include "frontends/driver/fix.hpp"
#include "frontends/ir/compile.hpp"
#include "sim/support/text.hpp"

namespace ptosim::driver {
namespace {

/// The steps of `ptosim check` for one kernel. With --fix, it repairs the kernel and checks the repaired one.
class CheckLauncher final : public RequestLauncher {
 public:
  using RequestLauncher::RequestLauncher;

  std::vector<sim::Buffer>& prepare(sim::Launch& launch) override {
    set_up(launch);
    if (const std::optional<std::filesystem::path>& path = request().check.fix) repair(*path, launch);
    return arguments().buffers;
  }

  void finish(const sim::Launch& /*launch*/, sim::Outcome& /*outcome*/) override {
    require_work();
    const auto is_fault = [](const sim::Finding& finding) { return finding.severity != sim::Severity::Note; };
    if (request().check.fix && std::ranges::any_of(report().findings, is_fault)) {
      report().notes.emplace_back(
          "--fix could not repair what is reported above: it only adds order, inside a core or around a signal "
          "that the kernel has, and removes or moves nothing");
    }
  }

 private:
  /// Writes the repaired kernel, and goes on with it in place of the given one.
  void repair(const std::filesystem::path& path, sim::Launch& launch) {
    const auto& kernel = dynamic_cast<const ir::IrKernel&>(*job().kernel);
    const Fixed fixed = fix_races(job().source.text, kernel, launch, arguments(), explorer());
    output_writer().write_repair(path, fixed.text);
    report().repairs = fixed.repairs;
    report().sources = {};
    report().sources.add(path, fixed.text);
    report().notes.push_back(fmt::format("this is the result of checking {}, to which --fix added {}", path.string(),
                                         sim::counted(std::ssize(fixed.repairs), "op")));
    std::ranges::copy(fixed.notes, std::back_inserter(report().notes));
    replace_kernel(kernel.twin_in(ir::compile(fixed.text, path, kernel.arch(), kernel.arch(), request().launch.limits)),
                   launch);
  }
};

}  // namespace

void check_kernel(const KernelJob& job) {
  CheckLauncher launcher(job);
  job.session.launch(job.kernel->arch(), launcher, job.report);
}

}  // namespace ptosim::driver

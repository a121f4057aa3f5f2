#include "frontends/driver/timing/gate.hpp"

#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/results.hpp"
#include "traces/findings/json_report.hpp"
#include "traces/timing/diff.hpp"

namespace ptosim::driver {
namespace {

constexpr std::size_t kMaxLinesBlamed = 3;

sim::Finding too_slow(const traces::Report& report, std::string message) {
  return {.kind = sim::FindingKind::TooSlow, .message = std::move(message), .locations = {{report.file}}};
}

void compare_with(const SavedResult& baseline, double max_slowdown_percent, traces::Report& report) {
  const traces::Summary now = summary_of(json_of(report));
  const traces::Summary* then = baseline.counterpart_of(now);
  if (then == nullptr || !then->cycles) {
    report.findings.push_back(
        too_slow(report, fmt::format("the baseline {} has no cycles for this kernel, so a slowdown would go "
                                     "unseen; save it anew with run --json",
                                     baseline.path)));
    report.findings.back().severity = sim::Severity::Warning;
    return;
  }
  if (!then->chip.empty() && then->chip != now.chip) {
    throw bad_input({baseline.path},
                    "the baseline is for the chip {}, but this run is on {}; give --chip, or save it anew", then->chip,
                    now.chip);
  }
  const int64_t before = *then->cycles;
  const int64_t after = now.cycles.value();
  const bool same_model = then->timing_model == now.timing_model;
  if (static_cast<double>(after - before) * 100 <= static_cast<double>(before) * max_slowdown_percent) {
    report.notes.push_back(fmt::format("it takes {} cycles, and {} in the baseline{}", after, before,
                                       same_model ? "" : ", which another timing model made; save it anew"));
    return;
  }
  sim::Finding finding = too_slow(
      report, fmt::format("it takes {} cycles, {:.1f}% more than the {} of the baseline {}", after,
                          100 * static_cast<double>(after - before) / static_cast<double>(std::max<int64_t>(before, 1)),
                          before, baseline.path));
  if (!same_model) {
    finding.severity = sim::Severity::Warning;
    finding.message += "; but another timing model made that, so the kernel may not be the cause. Save it anew";
  }
  for (const traces::Change& change : changes_between(then->lines, now.lines)) {
    if (same_model && change.growth() > 0 && finding.notes.size() < kMaxLinesBlamed)
      finding.notes.push_back({change.after.location.value(), "on the critical path: " + change.to_string()});
  }
  report.findings.push_back(std::move(finding));
}

}  // namespace

void enforce_cycle_limits(const RunOptions& options, const SavedResult* baseline, traces::Report& report) {
  if (report.timing() == nullptr) return;
  if (baseline != nullptr) compare_with(*baseline, options.max_slowdown_percent, report);
  if (const int64_t cycles = report.timing()->cycles; options.max_cycles && cycles > *options.max_cycles) {
    report.findings.push_back(too_slow(
        report, fmt::format("it takes {} cycles, more than the {} of --max-cycles", cycles, *options.max_cycles)));
  }
}

}  // namespace ptosim::driver

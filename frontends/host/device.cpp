#include "frontends/host/device.hpp"

#include <unistd.h>

#include <iostream>
#include <utility>

#include "frontends/cli/options.hpp"
#include "frontends/driver/timing/chips.hpp"
#include "traces/findings/json_report.hpp"
#include "traces/findings/text_report.hpp"

namespace ptosim::host {
namespace {

void read_options(Device& device) {
  driver::LaunchOptions launch;
  CLI::App options("The options of each launch", "PTOSIM_OPTIONS");
  cli::add_check_options(options, launch);
  cli::add_limits(options, launch.limits, {&sim::Limits::blocks});
  cli::add_chip_option(options, launch);
  cli::add_l2_option(options, launch);
  options.add_flag("--verbose", device.is_verbose, "Print each launch's result and time, and not only findings");
  options.add_option_function<std::string>(
      "--trace-dir", [&](const std::string& folder) { device.trace_dir = folder; }, "Write a timeline for each launch");
  try {
    const char* given = std::getenv("PTOSIM_OPTIONS");
    options.parse(given != nullptr ? given : "", false);
    std::optional<models::Chip> chip;
    if (launch.chip) chip = driver::load_chip(*launch.chip, {"PTOSIM_OPTIONS"}).chip();
    device.session = {launch, chip};
  } catch (const sim::Error& error) {
    traces::write_finding(std::cerr, error.finding());
    _exit(exit_status(traces::Status::Error));
  } catch (const CLI::ParseError& error) {
    std::cerr << "ptosim: error: PTOSIM_OPTIONS: " << error.what() << '\n' << options.help();
    _exit(exit_status(traces::Status::Error));
  }
}

void fail_if_found(int status, void* own) {
  const Device& device = *static_cast<Device*>(own);
  const int64_t failed = std::ranges::count(device.results, true, &LaunchResult::failed);
  if (failed == 0 && device.misuses == 0) return;
  std::cout.flush();
  if (failed > 0) std::cerr << "ptosim: " << failed << " of " << device.launches << " launches had findings\n";
  if (device.misuses > 0) std::cerr << "ptosim: " << device.misuses << " calls of the runtime failed\n";
  std::fflush(nullptr);
  if (status == 0) _exit(1);
}

}  // namespace

Device& Device::get() {
  // The device is never destroyed, since the destructors of a program's globals may free device memory.
  static Device* const device = [] {
    auto* created = new Device;
    read_options(*created);
    on_exit(fail_if_found, created);
    return created;
  }();
  return *device;
}

void Device::record(const traces::Report& report, void* stream) {
  LaunchResult& result = results.emplace_back(
      LaunchResult{report.entry.front(), report.status() != traces::Status::Ok, {}, json_of(report)});
  for (const sim::Finding& finding : report.findings) result.finding_kinds.emplace_back(isa::name_of(finding.kind));
  std::cout << report.printed << std::flush;
  traces::Report shown = report;
  shown.printed.clear();
  if (is_verbose || !report.findings.empty()) write_text(std::cerr, shown);
  if (!result.failed) return;
  failed_streams.insert(stream);
  last_error =
      fmt::format("{}: {}", report.findings.front().locations.front().to_string(), report.findings.front().message);
}

std::vector<LaunchResult> take_results() {
  Device& device = Device::get();
  const std::scoped_lock lock(device.mutex);
  return std::exchange(device.results, {});
}

}  // namespace ptosim::host

#include "frontends/host/device.hpp"

#include <unistd.h>

#include <iostream>
#include <utility>

#include "frontends/cli/device_reports.hpp"
#include "frontends/driver/accept/accept.hpp"
#include "frontends/driver/failure.hpp"

namespace ptosim::host {
namespace {

void read_options(Device& device) {
  try {
    device.options = cli::DeviceOptions::from_environment();
    device.session = open_session(device.options);
    device.arch = device.options.request.kernel.arch.value_or(device.arch);
    if (!cli::DeviceOptions::launch_log()) withdraw_reports(device.options, program_invocation_name);
    return;
  } catch (const sim::Error& error) {
    traces::write_finding(std::cerr, error.finding());
  } catch (const std::exception& error) {
    std::cerr << "ptosim: error: " << error.what() << '\n';
  }
  _exit(exit_status(traces::Status::Error));
}

void finish(int status, void* own) {
  Device& device = *static_cast<Device*>(own);
  const std::scoped_lock lock(device.mutex);
  device.report_early_uses();
  const int final_status = device.results.finish(status);
  if (final_status == status) return;
  std::fflush(nullptr);
  _exit(final_status);
}

}  // namespace

Device& Device::get() {
  // The device is never destroyed, since the destructors of a program's globals may free device memory.
  static Device* const device = [] {
    auto* created = new Device;
    read_options(*created);
    on_exit(finish, created);
    return created;
  }();
  return *device;
}

std::shared_ptr<Work> Device::start_work(std::string name, Caller caller, Stream* stream) {
  auto work = std::make_shared<Work>(Work{std::move(name), std::move(caller)});
  if (stream == nullptr) return work;
  work->stream = stream->name;
  work->lane = stream->lane;
  work->count = streams.enqueue(*stream);
  return work;
}

void Device::check_access(PendingAccesses& pending, Access access, const Stream* stream,
                          sim::FindingLog& findings) const {
  pending.retire(streams.host());
  pending.check(access, stream != nullptr ? stream->clock : streams.host(), findings);
  if (stream != nullptr) pending.add(std::move(access));
}

void Device::report_call(const std::string& name, std::vector<sim::Finding> findings) {
  if (findings.empty()) return;
  last_error = findings.front().message;
  traces::Report report = driver::new_report(findings.front().locations.front().file, session.options());
  report.entry = {name};
  report.findings = std::move(findings);
  report.completed = report.is_one_of_many = true;
  driver::report_failure(report, [&] { driver::accept_known(report, session.options().baseline.get()); });
  results.add(report);
}

void Device::report_early_uses() { report_call("the host", pinned.take_races()); }

bool Device::wait_for(Stream* stream) {
  report_early_uses();
  const bool has_failed = stream != nullptr ? streams.wait_for(*stream) : streams.wait_for_all();
  pinned.retire(streams.host());
  return has_failed;
}

void Device::wait_for(const StreamClock& clock) {
  report_early_uses();
  streams.wait_for(clock);
  pinned.retire(streams.host());
}

bool keep_results() {
  Device& device = Device::get();
  const std::scoped_lock lock(device.mutex);
  device.results.keep_all();
  return true;
}

std::vector<LaunchResult> take_results() {
  Device& device = Device::get();
  const std::scoped_lock lock(device.mutex);
  device.report_early_uses();
  return device.results.take();
}

}  // namespace ptosim::host

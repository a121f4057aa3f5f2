#include "frontends/host/results.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <iostream>
#include <sstream>
#include <utility>

#include "frontends/cli/device_reports.hpp"
#include "sim/support/text.hpp"
#include "traces/findings/json_report.hpp"

namespace ptosim::host {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Whether the pytest plugin shows the findings. A process that a test starts inherits the variable, but not the id.
bool is_pytest() { return variable("PTOSIM_PYTEST_PID") == std::to_string(getpid()); }

/// Returns the id of the running test, without the phase that pytest puts after it.
std::string current_test() {
  const std::string test = variable("PYTEST_CURRENT_TEST");
  return test.substr(0, test.rfind(" ("));
}

/// One write puts a whole line at the end, whichever other processes append to the log.
void append(const std::filesystem::path& log, const std::string& line) {
  const int file = open(log.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (write(file, line.data(), line.size()) != std::ssize(line))
    std::cerr << "ptosim: error: cannot write to " << log.string() << ", so the reports lack this launch\n";
  close(file);
}

std::string text_of(traces::Report report, bool has_time, traces::Colour colour) {
  report.printed.clear();
  if (!has_time) report.timeline.reset();
  std::ostringstream text;
  if (report.arch) {
    write_text(text, report, colour);
  } else {
    write_findings(text, report, colour);
  }
  return std::move(text).str();
}

}  // namespace

bool Results::wants_time() const {
  return options_.is_verbose || options_.writes_reports() || cli::DeviceOptions::launch_log();
}

void Results::add(const traces::Report& report) {
  const bool has_failed = report.status() != traces::Status::Ok;
  launches_ += report.arch ? 1 : 0;
  (report.arch ? failed_launches_ : failed_calls_) += has_failed ? 1 : 0;
  if (const auto log = cli::DeviceOptions::launch_log(); log || options_.writes_reports() || report.dumps) {
    if (std::exchange(log_, log) != log) tally_ = {};
    const std::string line = tally_.add(report, current_test());
    if (log) append(*log, line);
  }
  if (keeps_all_) {
    LaunchResult& result = kept_.emplace_back(LaunchResult{report.entry.front(), has_failed, {}, json_of(report)});
    for (const sim::Finding& finding : report.findings) result.finding_kinds.emplace_back(isa::name_of(finding.kind));
  }
  if (!report.printed.empty()) std::cout << report.printed << std::flush;
  bool is_news = false;
  for (const sim::Finding& finding : report.findings)
    is_news = shown_.insert(driver::identity_across_launches(finding)).second || is_news;
  if (is_news && is_pytest()) {
    for_test_.push_back({{"failed", has_failed},
                         {"text", text_of(report, false, traces::Colour::Off)},
                         {"findings", traces::Json::parse(json_of(report)).at("findings")}});
  }
  if (options_.is_verbose || (is_news && !is_pytest()))
    std::cerr << text_of(report, options_.is_verbose, cli::colour_for(STDERR_FILENO, options_.reports.colour));
}

void Results::start_anew() {
  shown_.clear();
  launches_ = failed_launches_ = failed_calls_ = 0;
}

std::vector<LaunchResult> Results::take() {
  start_anew();
  return std::exchange(kept_, {});
}

std::string Results::take_for_test() {
  start_anew();
  return traces::to_text(std::exchange(for_test_, traces::Json::array()));
}

int Results::finish(int status) {
  std::cout.flush();
  for (const traces::Json& untaken : for_test_) std::cerr << untaken.at("text").get<std::string>();
  if (failed_launches_ > 0)
    std::cerr << "ptosim: " << failed_launches_ << " of " << launches_ << " launches had findings\n";
  if (failed_calls_ > 0)
    std::cerr << "ptosim: " << sim::counted(failed_calls_, "call") << " of the runtime had findings\n";
  try {
    if (!cli::DeviceOptions::launch_log()) write_reports(options_, program_invocation_name, tally_);
  } catch (const sim::Error& error) {
    traces::write_finding(std::cerr, error.finding());
    return exit_status(traces::Status::Error);
  }
  return status == 0 && failed_launches_ + failed_calls_ > 0 ? 1 : status;
}

}  // namespace ptosim::host

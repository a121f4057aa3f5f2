#include "frontends/cli/output.hpp"

#include <unistd.h>

#include <iostream>
#include <sstream>

#include "frontends/cli/options.hpp"
#include "frontends/driver/driver.hpp"
#include "frontends/driver/io/file_set.hpp"
#include "frontends/driver/io/request_files.hpp"
#include "frontends/driver/io/results.hpp"
#include "traces/findings/json_report.hpp"
#include "traces/findings/junit.hpp"
#include "traces/findings/sarif.hpp"
#include "traces/report.hpp"
#include "traces/timeline/html_report.hpp"

namespace ptosim::cli {
namespace {

namespace fs = std::filesystem;
using driver::ReportForm;

std::vector<traces::Summary> summaries_of(std::span<const std::string> kernels) {
  std::vector<traces::Summary> summaries(kernels.size());
  std::ranges::transform(kernels, summaries.begin(), driver::summary_of);
  return summaries;
}

void write_report(std::ostream& out, ReportForm form, std::span<const std::string> kernels,
                  const std::optional<traces::Shard>& shard = {}) {
  if (form == ReportForm::Result) write_json(out, kernels, shard);
  if (form == ReportForm::Sarif) write_sarif(out, summaries_of(kernels), PTOSIM_VERSION, fs::current_path());
  if (form == ReportForm::Junit) write_junit(out, summaries_of(kernels));
}

}  // namespace

CLI::Option* add_json_option(CLI::App& command, ReportOptions& options) {
  return command.add_flag("--json", options.json, "Print the result as JSON, and nothing else");
}

void add_output_options(CLI::App& command, ReportOptions& options) {
  const OptionGroup group(command, "Reports");
  add_json_option(command, options);
  add_path(command, "--json-file", options.json_file, "Write the result as JSON to a file")->type_name("FILE");
  add_enum(command, "--color", options.colour, "Default: only on a terminal, and not if NO_COLOR is set");
  add_path(command, "--sarif", options.sarif, "Write the findings as SARIF 2.1.0")->type_name("FILE");
  add_path(command, "--junit", options.junit, "Write JUnit XML, with a test for each kernel")->type_name("FILE");
}

Output::Output(ReportOptions options, const driver::FileGuard& guard, std::string subject,
               const driver::Request& request)
    : options_(std::move(options)),
      guard_(guard),
      subject_(std::move(subject)),
      result_colour_(colour_for(STDOUT_FILENO, options_.colour)),
      error_colour_(colour_for(STDERR_FILENO, options_.colour)) {
  for (const auto& [path, form] : {std::pair{options_.json_file, ReportForm::Result},
                                   {options_.sarif, ReportForm::Sarif},
                                   {options_.junit, ReportForm::Junit}}) {
    if (!path) continue;
    if (path->empty()) throw std::invalid_argument("the name of a report's file is empty");
    driver::FileGuard::add_output(*path, driver::OutputKind::Report);
    reports_.emplace_back(*path, form);
  }
  // The request's outputs are only checked here. The worker that writes them adds them to a guard of its own.
  const driver::FileGuard for_now;
  add_outputs_of_options(request);
  for (const fs::path& path : request.run.traces) {
    if (driver::extension_of(path) == ".html") withdraw(path, ReportForm::Page);
  }
  // The JSON result of a whole corpus stays for now: it may be a baseline, which an interrupt must not destroy.
  for (const auto& [path, form] : reports_) {
    if (form != ReportForm::Result || options_.is_shard) withdraw(path, form);
  }
}

Output::~Output() {
  try {
    if (!has_result_ && options_.json_file) withdraw(*options_.json_file, ReportForm::Result);
  } catch (const std::exception& error) {
    std::cerr << "ptosim: error: " << error.what() << '\n';
  }
}

/// Replaces the report of an earlier run with a report that says that this run has given no result.
void Output::withdraw(const fs::path& path, ReportForm form) const {
  if (!driver::earlier_report_at(path)) return;
  const std::string kernel =
      json_of(driver::failure(subject_, "the last run failed, was stopped, or is still going on"));
  try {
    driver::write_file(path, [&](std::ostream& out) {
      if (form == ReportForm::Page) traces::write_html_without_run(out);
      write_report(out, form, std::span(&kernel, 1));
    });
  } catch (const sim::Error&) {
    // The disk may be full. Emptying the old report needs no room.
    if (std::error_code ignored; form != ReportForm::Result) fs::resize_file(path, 0, ignored);
    throw;
  }
}

std::string Output::needed_file(const traces::Report& report) const {
  if (std::optional<std::string> file = guard_.output_among(report.inputs)) return std::move(*file);
  if (report.status() != traces::Status::Error) return "";
  // The preprocessor names the headers only if it reaches its end, so a failed C++ kernel may include any file.
  for (const auto& [path, form] : reports_) {
    if (!driver::could_be_included(path)) continue;
    if (report.file == driver::kStandardInput || driver::is_native({.path = report.file})) return path;
  }
  return "";
}

Result Output::render(const traces::Report& report) const {
  std::ostringstream text;
  if (!options_.json)
    write_text(text, report, report.status() == traces::Status::Error ? error_colour_ : result_colour_);
  return {.status = report.status(),
          .text = std::move(text).str(),
          .json = needs_json() ? json_of(report) : "",
          .needed_file = needed_file(report)};
}

void Output::take(Result result) {
  statuses_.push_back(result.status);
  if (needs_json()) kernels_.push_back(std::move(result.json));
  if (needed_file_.empty()) needed_file_ = std::move(result.needed_file);
  (result.status == traces::Status::Error ? std::cerr : std::cout) << result.text << std::flush;
}

void Output::write_files(const std::optional<traces::Shard>& shard) const {
  driver::FileSet files;
  for (const auto& report : reports_)
    files.add(report.first, [&](std::ostream& out) { write_report(out, report.second, kernels_, shard); });
  files.commit();
}

void Output::finish_with(std::vector<std::string> kernels) {
  kernels_ = std::move(kernels);
  finish();
}

int Output::finish(const std::optional<traces::Shard>& shard) {
  if (options_.json) {
    write_json(std::cout, kernels_, shard);
  } else if (statuses_.size() > 1 || shard) {
    write_summary(std::cout, statuses_);
  }
  std::cout.flush();
  if (!needed_file_.empty()) {
    throw bad_input({needed_file_},
                    "a kernel reads this file, or may do so, so no report was written; choose another place");
  }
  has_result_ = true;
  write_files(shard);
  return statuses_.empty() ? 0 : exit_status(std::ranges::max(statuses_));
}

}  // namespace ptosim::cli

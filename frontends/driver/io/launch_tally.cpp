#include "frontends/driver/io/launch_tally.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

#include "sim/support/text.hpp"
#include "traces/findings/flood.hpp"

namespace ptosim::driver {
namespace {

using traces::Json;

constexpr std::size_t kSlowestListed = 5;

/// Returns text as it reads after a round trip through a log, which replaces invalid UTF-8.
std::string as_logged(const std::string& text) { return Json::parse(traces::to_text(text)); }

sim::Location location_of(const Json& place) { return {place.at("file"), place.at("line"), place.at("column")}; }

std::string in_test(const std::string& test) { return test.empty() ? "" : " in " + test; }

}  // namespace

std::string identity_across_launches(const sim::Finding& finding) {
  std::string identity = fmt::format("{} {}", isa::name_of(finding.severity), isa::name_of(finding.kind));
  for (const sim::Location& at : finding.locations)
    identity += fmt::format(" {} {:9} {:9}", at.file, at.line, at.column);
  return as_logged(identity);
}

std::string LaunchTally::add(const traces::Report& report, const std::string& test) {
  const std::string name = as_logged(
      fmt::format("{} {} {}", report.file, fmt::join(report.entry, " "), report.arch ? name_of(*report.arch) : ""));
  const Kernel& kernel = kernels_[name];
  Json line{{"kernel", name},
            {"is_launch", report.arch.has_value()},
            {"status", isa::name_of(report.status())},
            {"test", test},
            {"findings", Json::array()},
            {"accepted", Json::array()}};
  bool is_news = kernel.slowest.is_null() || !report.written_files.empty() || report.dumps ||
                 (report.timing() != nullptr && report.timing()->cycles > kernel.cycles());
  const auto list = [&](const char* key, const std::map<std::string, Distinct>& known, const sim::Finding& finding) {
    const std::string identity = identity_across_launches(finding);
    line[key].push_back({{"identity", identity}, {"count", finding.count}});
    is_news = is_news || !known.contains(identity);
  };
  const traces::Listing all(report, SIZE_MAX);
  for (const sim::Finding* finding : all.findings) list("findings", kernel.findings, *finding);
  for (const traces::Accepted* each : all.accepted) list("accepted", kernel.accepted, each->finding);
  if (is_news) (line["result"] = kernel_json(report, all))["printed"] = "";
  add_line(line);
  return traces::to_text(line) + '\n';
}

void LaunchTally::add_line(const Json& line) {
  Kernel& kernel = kernels_[line.at("kernel")];
  const traces::Status status =
      isa::from_name<traces::Status>(line.at("status").get<std::string>()).value_or(traces::Status::Error);
  kernel.status = std::max(kernel.status, status);
  if (line.at("is_launch")) {
    ++kernel.launches;
    kernel.failed += status != traces::Status::Ok ? 1 : 0;
  }
  const auto result = line.find("result");
  for (const auto& [key, known] : {std::pair("findings", &kernel.findings), std::pair("accepted", &kernel.accepted)}) {
    for (std::size_t i = 0; i < line.at(key).size(); ++i) {
      const std::string identity = line[key][i].at("identity");
      if (result != line.end()) known->try_emplace(identity, Distinct{result->at(key).at(i), line.at("test")});
      if (const auto distinct = known->find(identity); distinct != known->end()) {
        ++distinct->second.launches;
        distinct->second.count += line[key][i].at("count").get<int64_t>();
      }
    }
  }
  if (result == line.end()) return;
  for (const Json& file : result->at("written")) kernel.written.push_back(file);
  for (const Json& dump : result->value("dumps", Json::array())) kernel.dumps.push_back(dump);
  if (!kernel.slowest.is_null() && result->value("cycles", int64_t{-1}) <= kernel.cycles()) return;
  kernel.slowest = *result;
  kernel.test_of_slowest = line.at("test");
}

void LaunchTally::read(const std::filesystem::path& log) {
  std::ifstream lines(log, std::ios::binary);
  for (std::string text; std::getline(lines, text);) {
    if (const Json line = Json::parse(text, nullptr, false); line.is_object()) add_line(line);
  }
  std::erase_if(kernels_, [](const auto& entry) { return entry.second.slowest.is_null(); });
}

bool LaunchTally::has_dumps() const {
  return std::ranges::any_of(kernels_, [](const auto& entry) { return !entry.second.dumps.empty(); });
}

std::vector<std::string> LaunchTally::kernels() const {
  const auto listed = [](const std::map<std::string, Distinct>& findings) {
    Json list = Json::array();
    for (const auto& [identity, each] : findings)
      list.emplace_back(each.finding).update({{"count", each.count}, {"launches", each.launches}});
    return list;
  };
  std::vector<std::string> results;
  for (const auto& [name, kernel] : kernels_) {
    Json result = kernel.slowest;
    result.update({{"status", isa::name_of(kernel.status)},
                   {"findings", listed(kernel.findings)},
                   {"written", kernel.written},
                   {"launches", kernel.launches}});
    if (!kernel.accepted.empty()) result["accepted"] = listed(kernel.accepted);
    if (!kernel.dumps.empty()) result["dumps"] = kernel.dumps;
    results.push_back(traces::to_text(result));
  }
  return results;
}

void LaunchTally::write_summary(std::ostream& out) const {
  if (kernels_.empty()) return;
  int64_t launches = 0;
  int64_t kernels = 0;
  int64_t failed = 0;
  std::size_t accepted = 0;
  for (const auto& [name, kernel] : kernels_) {
    launches += kernel.launches;
    kernels += kernel.launches > 0 ? 1 : 0;
    failed += kernel.failed;
    accepted += kernel.accepted.size();
  }
  fmt::print(out, "ptosim: {} launch{} of {}, of which {} failed{}\n", launches, launches == 1 ? "" : "es",
             sim::counted(kernels, "kernel"), failed,
             accepted > 0 ? fmt::format("; {} accepted", sim::counted(static_cast<int64_t>(accepted), "finding")) : "");
  write_findings(out);
  write_slowest(out);
}

void LaunchTally::write_findings(std::ostream& out) const {
  // Several kernels may share a finding in a header. The identities put errors first.
  std::map<std::string, Distinct> findings;
  for (const auto& [name, kernel] : kernels_) {
    for (const auto& [identity, each] : kernel.findings) {
      if (const auto [known, is_new] = findings.emplace(identity, each); !is_new)
        known->second.launches += each.launches;
    }
  }
  if (!findings.empty()) fmt::print(out, "{}:\n", sim::counted(std::ssize(findings), "distinct finding"));
  std::size_t listed = 0;
  for (const auto& [identity, each] : findings) {
    if (listed++ == traces::kMaxShown) {
      return fmt::print(out, "and {} more, which --json-file saves\n", findings.size() - traces::kMaxShown);
    }
    const auto text = [&finding = each.finding](const char* key) { return finding.at(key).get<std::string>(); };
    fmt::print(out, "{}: {}: {} [{}]\n", location_of(each.finding.at("locations").front()).to_string(),
               text("severity"), text("message"), text("kind"));
    // An error's notes were shown with the test that it failed, and a warning fails none.
    for (const Json& note : text("severity") == "error" ? Json::array() : each.finding.at("notes"))
      fmt::print(out, "{}: note: {}\n", location_of(note.at("location")).to_string(),
                 note.at("message").get<std::string>());
    fmt::print(out, "  found {}{}{}\n", each.launches == 1 ? "once" : fmt::format("{} times", each.launches),
               each.launches == 1 || each.test.empty() ? "" : ", first", in_test(each.test));
  }
}

void LaunchTally::write_slowest(std::ostream& out) const {
  std::vector<const Kernel*> timed;
  for (const auto& [name, kernel] : kernels_) {
    if (kernel.cycles() >= 0) timed.push_back(&kernel);
  }
  const auto time_of = [](const Kernel* kernel) { return kernel->slowest.at("time_us").get<double>(); };
  std::ranges::stable_sort(timed, std::greater(), time_of);
  timed.resize(std::min(timed.size(), kSlowestListed));
  if (!timed.empty()) out << "slowest kernels, each by the estimate for its slowest launch:\n";
  for (const Kernel* kernel : timed) {
    const Json& result = kernel->slowest;
    fmt::print(out, "{:12.1f} us  {} on {}{}\n{:17}{}\n", time_of(kernel),
               result.at("entry").front().get<std::string>(), result.at("chip").get<std::string>(),
               in_test(kernel->test_of_slowest), "", result.at("bound").at("message").get<std::string>());
  }
}

}  // namespace ptosim::driver

#include "frontends/driver/accept/baseline.hpp"

#include <fmt/ranges.h>

#include <map>
#include <set>

#include "frontends/driver/files.hpp"
#include "traces/fingerprint.hpp"

namespace ptosim::driver {
namespace {

using traces::Acceptance;
using traces::Summary;

std::string place_of(std::string_view kind, sim::Severity severity, const std::vector<sim::Location>& locations) {
  std::string place = fmt::format("{} {}", kind, isa::name_of(severity));
  for (const sim::Location& location : locations) place += fmt::format(" {}", location.line);
  return place;
}

/// The places of a kernel's findings, by fingerprint. Those of releases without fingerprints stand under "".
using Known = std::map<std::string, std::multiset<std::string>>;

Known known_in(const Summary& kernel) {
  Known known;
  for (const Summary::Problem& problem : kernel.problems) {
    const std::optional<sim::FindingKind> kind = isa::from_name<sim::FindingKind>(problem.kind);
    // Taking a comment away brings its finding back.
    const bool had_comment = problem.acceptance && problem.acceptance->by == Acceptance::By::Comment;
    if (kind && can_be_accepted(*kind) && !had_comment)
      known[problem.fingerprint].insert(place_of(problem.kind, problem.severity, problem.locations));
  }
  return known;
}

bool take(std::multiset<std::string>& places, const std::string& place) { return !places.extract(place).empty(); }

}  // namespace

Acceptances accepted_by_baseline(traces::Report& report, const SavedResult& baseline) {
  Acceptances acceptances(report.findings.size());
  const Summary* counterpart = baseline.counterpart_of(
      {.file = report.file, .entry = report.entry, .arch = report.arch ? std::string(name_of(*report.arch)) : ""});
  // A kernel may have moved, but a copy of one is new.
  if (counterpart == nullptr || (is_there(counterpart->file) && !is_same_file(counterpart->file, report.file)))
    return acceptances;
  Known known = known_in(*counterpart);
  const Acceptance acceptance{Acceptance::By::Baseline, "it is in the baseline " + baseline.path};
  std::map<std::string, std::vector<std::size_t>> moved;
  for (std::size_t i = 0; i < report.findings.size(); ++i) {
    const sim::Finding& finding = report.findings[i];
    const std::string fingerprint = fingerprint_of(finding, report.sources);
    const std::string place = place_of(isa::name_of(finding.kind), finding.severity, finding.locations);
    if (take(known[fingerprint], place) || take(known[""], place)) {
      acceptances[i] = acceptance;
    } else {
      moved[fingerprint].push_back(i);
    }
  }
  for (const auto& [fingerprint, findings] : moved) {
    std::multiset<std::string>& places = known[fingerprint];
    const std::size_t before = places.size();
    for (const std::size_t i : findings) {
      if (findings.size() <= before) {
        acceptances[i] = acceptance;
      } else if (sim::Finding& finding = report.findings[i]; before > 0) {
        finding.notes.push_back({finding.locations.front(),
                                 fmt::format("{} findings have this code, and the baseline has only {} of them; it "
                                             "cannot tell which are new",
                                             findings.size(), before)});
      }
      if (!places.empty()) places.erase(places.begin());
    }
  }
  int64_t gone = 0;
  for (const auto& entry : known) gone += std::ssize(entry.second);
  if (gone > 0) {
    report.notes.push_back(
        fmt::format("this run lacks {} of the baseline; save it anew, so that none can return unseen",
                    traces::counted(gone, "finding")));
  }
  return acceptances;
}

}  // namespace ptosim::driver

#include "frontends/driver/accept/baseline.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "frontends/driver/io/files.hpp"
#include "sim/support/text.hpp"
#include "traces/findings/fingerprint.hpp"

namespace ptosim::driver {
namespace {

using traces::Acceptance;
using traces::Summary;
using Lines = std::vector<int>;

Lines lines_of(const std::vector<sim::Location>& locations) {
  Lines lines(locations.size());
  std::ranges::transform(locations, lines.begin(), &sim::Location::line);
  return lines;
}

/// Matches each saved finding of a kernel with at most one finding of the report. Findings that have kept their lines
/// are matched first, and then those that have kept their severity.
class Matcher {
 public:
  Matcher(traces::Report& report, const Summary& saved, Acceptance acceptance)
      : report_(report),
        acceptance_(std::move(acceptance)),
        has_older_rules_(saved.severity_rules < traces::kSeverityRules),
        acceptances_(report.findings.size()) {
    for (const Summary::Problem& problem : saved.problems) add_known(problem);
    for (const Summary::Problem& problem : saved.omitted) add_known(problem);
    for (std::size_t i = 0; i < report.findings.size(); ++i) {
      const sim::Finding& finding = report.findings[i];
      Group& group = groups_[{finding.severity, fingerprint_of(finding, report.sources)}];
      if (group.known.empty()) group.known = known_for(finding);
      group.open.push_back(i);
    }
  }

  Acceptances match() {
    for (const bool any_severity : {false, true}) {
      for (auto& entry : groups_) accept_in_place(entry.second, any_severity);
    }
    for (const bool any_severity : {false, true}) {
      for (auto& entry : groups_) accept_moved(entry.second, any_severity);
    }
    for (auto& entry : groups_) explain_open(entry.second);
    int64_t gone = 0;
    for (const auto& entry : known_) gone += std::ssize(entry.second);
    if (gone > 0 && !report_.is_one_of_many) {
      report_.notes.push_back(
          fmt::format("this run lacks {} of the baseline; save it anew, so that none can return unseen",
                      sim::counted(gone, "finding")));
    }
    return std::move(acceptances_);
  }

 private:
  /// The lines of the saved findings that have one fingerprint, and are yet to be matched.
  using Known = std::multiset<Lines>;
  /// The report's findings that have one fingerprint.
  struct Group {
    std::vector<std::size_t> open;
    std::vector<Known*> known;  // The saved findings that may accept these. Those of the same severity come first.

    std::span<Known* const> candidates(bool any_severity) const {
      return std::span(known).first(any_severity ? known.size() : 1);
    }
  };

  void add_known(const Summary::Problem& problem) {
    const std::optional<sim::FindingKind> kind = isa::from_name<sim::FindingKind>(problem.kind);
    // A finding that a comment accepted is left out, so that removing the comment brings it back.
    const bool had_comment = problem.acceptance && problem.acceptance->by == Acceptance::By::Comment;
    if (kind && can_be_accepted(*kind) && !had_comment) known_[problem.fingerprint].insert(lines_of(problem.locations));
  }

  /// Returns the saved findings that may accept this one. A saved finding accepts a milder one. It accepts a graver one
  /// only if ptosim's rules have changed since, as otherwise the kernel has become worse.
  std::vector<Known*> known_for(const sim::Finding& finding) {
    using enum sim::Severity;
    std::vector known{&known_[fingerprint_of(finding, report_.sources)]};
    for (const sim::Severity severity : {Error, Warning, Note}) {
      if (severity < finding.severity || (severity > finding.severity && has_older_rules_))
        known.push_back(&known_[fingerprint_of(finding, report_.sources, severity)]);
    }
    return known;
  }

  void accept_in_place(Group& group, bool any_severity) {
    std::erase_if(group.open, [&](std::size_t i) {
      const Lines lines = lines_of(report_.findings[i].locations);
      const auto gives_one = [&](Known* known) { return !known->extract(lines).empty(); };
      if (std::ranges::any_of(group.candidates(any_severity), gives_one)) acceptances_[i] = acceptance_;
      return acceptances_[i].has_value();
    });
  }

  /// Accepts the findings of a group whose lines have moved. If they outnumber the saved ones it accepts none, since
  /// nothing tells which are new.
  void accept_moved(Group& group, bool any_severity) {
    std::size_t count = 0;
    for (const Known* known : group.candidates(any_severity)) count += known->size();
    if (group.open.size() > count) return;
    take(group);
    for (const std::size_t i : std::exchange(group.open, {})) acceptances_[i] = acceptance_;
  }

  void explain_open(const Group& group) {
    const std::size_t count = take(group);
    if (count == 0) return;
    for (const std::size_t i : group.open) {
      sim::Finding& finding = report_.findings[i];
      finding.notes.push_back({finding.locations.front(),
                               fmt::format("{} findings have this code, and the baseline has only {} of them; it "
                                           "cannot tell which are new",
                                           group.open.size(), count)});
    }
  }

  /// Uses up a saved finding for each open finding of the group, while any are left, and returns how many it used.
  static std::size_t take(const Group& group) {
    std::size_t count = 0;
    for (Known* known : group.known) {
      for (; count < group.open.size() && !known->empty(); ++count) known->erase(known->begin());
    }
    return count;
  }

  traces::Report& report_;
  Acceptance acceptance_;
  bool has_older_rules_;
  Acceptances acceptances_;
  std::map<std::string, Known> known_;                             // By fingerprint.
  std::map<std::pair<sim::Severity, std::string>, Group> groups_;  // Errors sort first, and so are matched first.
};

}  // namespace

Acceptances accepted_by_baseline(traces::Report& report, const SavedResult& baseline) {
  const Summary* counterpart = baseline.counterpart_of({.file = report.file,
                                                        .part = report.part,
                                                        .entry = report.entry,
                                                        .arch = report.arch ? std::string(name_of(*report.arch)) : ""});
  // The baseline still applies to a kernel that has moved, but not to a copy of a kernel.
  if (counterpart == nullptr || (is_there(counterpart->file) && !is_same_file(counterpart->file, report.file)))
    return Acceptances(report.findings.size());
  return Matcher(report, *counterpart, {Acceptance::By::Baseline, "it is in the baseline " + baseline.path}).match();
}

}  // namespace ptosim::driver

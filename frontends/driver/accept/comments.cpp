#include "frontends/driver/accept/comments.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <map>
#include <tuple>

#include "frontends/driver/files.hpp"

namespace ptosim::driver {
namespace {

constexpr std::string_view kMarker = "ptosim-ignore";
constexpr std::string_view kSpaces = " \t";

struct Comment {
  sim::Location location;
  sim::FindingKind kind = sim::FindingKind::Race;
  std::string reason;
  int line_of_code = 0;
};

std::string acceptable_kinds() {
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < isa::kNames<sim::FindingKind>.size(); ++i) {
    if (can_be_accepted(static_cast<sim::FindingKind>(i))) names.emplace_back(isa::kNames<sim::FindingKind>[i]);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

std::optional<Comment> comment_in(std::string_view line, sim::Location at) {
  const std::size_t marker = line.find(kMarker);
  if (marker == std::string::npos) return std::nullopt;
  const std::string_view before = line.substr(0, line.substr(0, marker).find_last_not_of(kSpaces) + 1);
  if (!before.ends_with("//") && !before.ends_with("/*")) return std::nullopt;
  std::string_view rest = line.substr(marker + kMarker.size());
  if (before.ends_with("/*")) rest = rest.substr(0, rest.find("*/"));
  at.column = static_cast<int>(marker) + 1;
  const std::size_t colon = std::min(rest.find(':'), rest.size());
  const auto kind = isa::from_name<sim::FindingKind>(boost::trim_copy(std::string(rest.substr(0, colon))));
  if (!kind || !can_be_accepted(*kind))
    throw bad_input(at, "expected '{} KIND: REASON', where KIND is one of {}", kMarker, acceptable_kinds());
  const std::string reason = boost::trim_copy(std::string(rest.substr(std::min(colon + 1, rest.size()))));
  if (reason.empty()) throw bad_input(at, "a reason must follow, as in '{} {}: REASON'", kMarker, isa::name_of(*kind));
  return Comment{at, *kind, reason};
}

bool has_code(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(kSpaces), line.size()));
  if (!line.starts_with("/*")) return !line.empty() && !line.starts_with("//");
  const std::size_t end = line.rfind("*/");
  return end != std::string::npos && line.find_first_not_of(kSpaces, end + 2) != std::string::npos;
}

std::vector<Comment> comments_in(const traces::Sources& sources) {
  std::vector<Comment> comments;
  for (const auto& [file, lines] : sources.files()) {
    std::size_t placed = comments.size();
    for (int number = 1; number <= std::ssize(lines); ++number) {
      const std::string& line = lines[number - 1];
      if (line.find(kMarker) != std::string::npos) {
        if (std::optional<Comment> comment = comment_in(line, {file, number})) comments.push_back(std::move(*comment));
      }
      for (; placed < comments.size() && has_code(line); ++placed) comments[placed].line_of_code = number;
    }
  }
  return comments;
}

}  // namespace

void verify_comments(const traces::Sources& sources) { comments_in(sources); }

Acceptances accepted_by_comments(traces::Report& report) {
  std::map<std::tuple<std::string, int, sim::FindingKind>, std::vector<std::size_t>> findings_at;
  for (std::size_t i = 0; i < report.findings.size(); ++i) {
    for (const sim::Location& location : report.findings[i].locations)
      findings_at[{location.file, location.line, report.findings[i].kind}].push_back(i);
  }
  const auto candidates = [&](const Comment& comment) -> std::vector<std::size_t>& {
    return findings_at[{comment.location.file, comment.line_of_code, comment.kind}];
  };
  std::vector<Comment> comments = comments_in(report.sources);
  // A comment that has a choice leaves to the others the findings that they need.
  std::ranges::stable_sort(comments, {}, [&](const Comment& comment) { return candidates(comment).size(); });
  Acceptances acceptances(report.findings.size());
  for (const Comment& comment : comments) {
    const std::vector<std::size_t>& own = candidates(comment);
    const auto open = std::ranges::find_if(own, [&](std::size_t i) { return !acceptances[i]; });
    if (open != own.end()) {
      acceptances[*open] = {traces::Acceptance::By::Comment, comment.reason};
    } else {
      report.notes.push_back(
          fmt::format("the {} at {} accepts nothing in this run", kMarker, comment.location.to_string()));
    }
  }
  return acceptances;
}

}  // namespace ptosim::driver

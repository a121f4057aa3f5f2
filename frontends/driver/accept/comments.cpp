#include "frontends/driver/accept/comments.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <map>
#include <tuple>

#include "frontends/driver/io/files.hpp"

namespace ptosim::driver {
namespace {

constexpr std::string_view kMarker = "ptosim-ignore";
constexpr std::string_view kAcceptsNothing = " accepts nothing in this run";
constexpr std::string_view kSpaces = " \t";

/// One ptosim-ignore comment, and the line of code that it applies to.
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

/// Parses a comment, or returns nothing if it is no ptosim-ignore. `text` is one line of the comment without its
/// delimiters, and `at` is where it starts.
std::optional<Comment> read_comment(std::string_view text, sim::Location at) {
  const std::size_t start = std::min(text.find_first_not_of(kSpaces), text.size());
  if (!text.substr(start).starts_with(kMarker)) return std::nullopt;
  at.column += static_cast<int>(start);
  const std::string_view rest = text.substr(start + kMarker.size());
  const std::size_t colon = std::min(rest.find(':'), rest.size());
  const auto kind = isa::from_name<sim::FindingKind>(boost::trim_copy(std::string(rest.substr(0, colon))));
  if (!kind || !can_be_accepted(*kind))
    throw bad_input(at, "expected '{} KIND: REASON', where KIND is one of {}", kMarker, acceptable_kinds());
  const std::string reason = boost::trim_copy(std::string(rest.substr(std::min(colon + 1, rest.size()))));
  if (reason.empty()) throw bad_input(at, "a reason must follow, as in '{} {}: REASON'", kMarker, isa::name_of(*kind));
  return Comment{at, *kind, reason};
}

/// Collects the ptosim-ignore comments of one file, line by line. It tells comments from code and from strings.
class Reader {
 public:
  explicit Reader(std::vector<Comment>& comments) : comments_(comments), placed_(comments.size()) {}

  void read(std::string_view line, const sim::Location& at) {
    const bool is_python = at.file.ends_with(".py");
    bool has_code = false;
    bool in_string = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string_view pair = line.substr(i, 2);
      if (in_block_) {
        in_block_ = pair != "*/";
        i += in_block_ ? 0 : 1;
      } else if (!in_string && is_python && line[i] == '#') {
        if (const auto comment = read_comment(line.substr(i + 1), {at.file, at.line, static_cast<int>(i) + 2}))
          comments_.push_back(*comment);
        break;
      } else if (!in_string && !is_python && (pair == "//" || pair == "/*")) {
        in_block_ = pair == "/*";
        const std::string_view rest = line.substr(++i + 1);
        const std::string_view text = in_block_ ? rest.substr(0, rest.find("*/")) : rest;
        if (const auto comment = read_comment(text, {at.file, at.line, static_cast<int>(i) + 2}))
          comments_.push_back(*comment);
        i += text.size();
      } else {
        has_code = has_code || kSpaces.find(line[i]) == std::string::npos;
        in_string = in_string != (line[i] == '"' && (in_string || !line.substr(0, i).ends_with('\'')));
        i += line[i] == '\\' ? 1 : 0;
      }
    }
    for (; has_code && placed_ < comments_.size(); ++placed_) comments_[placed_].line_of_code = at.line;
  }

 private:
  std::vector<Comment>& comments_;
  std::size_t placed_;
  bool in_block_ = false;
};

std::vector<Comment> comments_in(const traces::Sources& sources) {
  std::vector<Comment> comments;
  for (const auto& [file, lines] : sources.files()) {
    if (std::ranges::none_of(lines, [](const std::string& line) { return line.find(kMarker) != std::string::npos; }))
      continue;
    Reader reader(comments);
    for (sim::Location at{file, 1}; at.line <= std::ssize(lines); ++at.line) reader.read(lines[at.line - 1], at);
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
  // The comments with the fewest candidates choose first, so that no other comment takes the finding that they need.
  std::ranges::stable_sort(comments, {}, [&](const Comment& comment) { return candidates(comment).size(); });
  Acceptances acceptances(report.findings.size());
  for (const Comment& comment : comments) {
    const std::vector<std::size_t>& own = candidates(comment);
    const auto open = std::ranges::find_if(own, [&](std::size_t i) { return !acceptances[i]; });
    if (open != own.end()) {
      acceptances[*open] = {traces::Acceptance::By::Comment, comment.reason};
    } else if (!report.is_one_of_many) {
      report.notes.push_back(fmt::format("the {} at {}{}", kMarker, comment.location.to_string(), kAcceptsNothing));
    }
  }
  return acceptances;
}

void drop_notes_on_comments_of_others(std::span<traces::Report> reports) {
  std::map<std::string, std::size_t> times;
  for (const traces::Report& report : reports) {
    for (const std::string& note : report.notes) ++times[note];
  }
  for (traces::Report& report : reports) {
    std::erase_if(report.notes, [&](const std::string& note) {
      return note.ends_with(kAcceptsNothing) && (report.continues_file || times[note] < reports.size());
    });
  }
}

}  // namespace ptosim::driver

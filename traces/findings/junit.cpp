#include "traces/findings/junit.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "traces/findings/flood.hpp"

namespace ptosim::traces {
namespace {

using Problem = Summary::Problem;

/// Escapes text for XML. Most control characters, U+FFFE and U+FFFF cannot be written in XML, and become U+FFFD.
std::string escaped(std::string text, std::string_view special = "&<>\"'\t\n\r") {
  constexpr std::string_view kReplacement = "\uFFFD";
  for (const char* excluded : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) boost::replace_all(text, excluded, kReplacement);
  std::string result;
  for (const char c : text) {
    if (special.find(c) != std::string::npos) {
      result += fmt::format("&#{};", int{c});
    } else {
      result += static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\n' ? kReplacement : std::string_view(&c, 1);
    }
  }
  return result;
}

/// Returns the findings to list: the most severe of those that count, and then of the accepted ones. The rest are added
/// to `omissions`.
std::vector<const Problem*> listed_in(const Summary& kernel, Omissions& omissions) {
  std::vector<const Problem*> listed;
  for (const bool accepted : {false, true}) {
    std::vector<const Problem*> problems;
    std::vector<Weight> weights;
    for (const Problem& problem : kernel.problems) {
      if (problem.acceptance.has_value() != accepted) continue;
      problems.push_back(&problem);
      weights.push_back({problem.severity, problem.kind});
    }
    const std::vector<bool> is_listed = gravest(weights, kMaxShown);
    for (std::size_t i = 0; i < problems.size(); ++i)
      is_listed[i] ? listed.push_back(problems[i]) : omissions.add(problems[i]->severity, accepted);
  }
  for (const Problem& problem : kernel.omitted) omissions.add(problem.severity, problem.acceptance.has_value());
  return listed;
}

std::string content_of(const Summary& kernel) {
  std::string text;
  Omissions omissions;
  for (const Problem* listed : listed_in(kernel, omissions)) {
    const Problem& problem = *listed;
    text +=
        fmt::format("{}: {}: {} [{}]\n", problem.locations.front().to_string(),
                    problem.acceptance ? "accepted" : isa::name_of(problem.severity), problem.message, problem.kind);
    for (const sim::Note& note : problem.notes)
      text += fmt::format("{}: note: {}\n", note.location.to_string(), note.text);
  }
  if (omissions.count() > 0) text += fmt::format("{}: note: {}\n", kernel.file, omissions.to_string());
  return escaped(text, "&<>\r");
}

/// Returns the name of a kernel's test. Kernels that share a file are told apart by their part and entry.
std::string name_of_test(const Summary& kernel, bool shares_file) {
  if (!shares_file) return kernel.file;
  return fmt::format("{} ({}{}{})", kernel.file, kernel.part ? fmt::format("part {}", kernel.part->number) : "",
                     kernel.part && !kernel.entry.empty() ? ", " : "", fmt::join(kernel.entry, " + "));
}

void write_case(std::ostream& out, const Summary& kernel, bool shares_file) {
  fmt::print(out, "    <testcase classname=\"ptosim{0}\" name=\"{2}\" file=\"{1}\" time=\"0\">\n",
             kernel.arch.empty() ? "" : "." + escaped(kernel.arch), escaped(kernel.file),
             escaped(name_of_test(kernel, shares_file)));
  if (kernel.cycles)
    fmt::print(out, "      <properties><property name=\"cycles\" value=\"{}\"/></properties>\n", *kernel.cycles);
  if (kernel.status != Status::Ok) {
    const auto worst = std::ranges::min_element(
        kernel.problems, {}, [](const Problem& each) { return std::pair(each.acceptance.has_value(), each.severity); });
    const bool has_cause = worst != kernel.problems.end();
    fmt::print(out, "      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n",
               kernel.status == Status::Error ? "error" : "failure",
               escaped(has_cause ? worst->kind : std::string(isa::name_of(kernel.status))),
               has_cause ? escaped(worst->message) : "", content_of(kernel));
  } else if (!kernel.problems.empty()) {
    fmt::print(out, "      <system-out>{}</system-out>\n", content_of(kernel));
  }
  out << "    </testcase>\n";
}

}  // namespace

void write_junit(std::ostream& out, std::span<const Summary> kernels) {
  const int64_t errors = std::ranges::count(kernels, Status::Error, &Summary::status);
  const int64_t failures = std::ssize(kernels) - errors - std::ranges::count(kernels, Status::Ok, &Summary::status);
  // Times are zero, so that one result always gives one file.
  const std::string totals =
      fmt::format(R"(name="ptosim" tests="{}" failures="{}" errors="{}" time="0")", kernels.size(), failures, errors);
  fmt::print(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} skipped=\"0\">\n",
             totals);
  for (std::size_t i = 0; i < kernels.size(); ++i)
    write_case(out, kernels[i], kernels[i].continues_file || (i + 1 < kernels.size() && kernels[i + 1].continues_file));
  out << "  </testsuite>\n</testsuites>\n";
}

}  // namespace ptosim::traces

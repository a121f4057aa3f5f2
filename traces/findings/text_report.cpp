#include "traces/findings/text_report.hpp"

#include <fmt/color.h>
#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "isa/library/version.hpp"
#include "sim/support/text.hpp"
#include "traces/findings/flood.hpp"
#include "traces/timing/verdict_report.hpp"

namespace ptosim::traces {
namespace {

using Ink = fmt::terminal_color;

std::string painted(std::string_view text, Ink ink, Colour colour) {
  return fmt::format(colour == Colour::On ? fmt::emphasis::bold | fg(ink) : fmt::text_style(), "{}", text);
}

std::string label_of(sim::Severity severity, Colour colour) {
  constexpr std::array kInks{Ink::red, Ink::magenta, Ink::cyan};
  return painted(isa::name_of(severity), kInks[static_cast<std::size_t>(severity)], colour);
}

void write_comparison(std::ostream& out, const Comparison& comparison) {
  const int64_t expected_bytes = comparison.count * size_of(comparison.dtype);
  if (comparison.wrong_size_bytes) {
    fmt::print(out, "  size mismatch: {} holds {}, but {} holds {}, which is {} of {}\n", comparison.name,
               sim::counted(*comparison.wrong_size_bytes, "byte"), comparison.file, expected_bytes,
               sim::counted(comparison.count, "element"), name_of(comparison.dtype));
    return;
  }
  if (const auto& shapes = comparison.wrong_shape) {
    fmt::print(out, "  shape mismatch: {} has the shape ({}), but {} has ({})\n", comparison.name,
               fmt::join(shapes->actual, ", "), comparison.file, fmt::join(shapes->expected, ", "));
    return;
  }
  const std::string elements =
      sim::counted(comparison.count, "element") +
      (comparison.dont_care > 0 ? fmt::format(", of which {} are don't-care", comparison.dont_care) : "");
  if (!comparison.worst) {
    fmt::print(out, "  {} matches {} in all {}\n", comparison.name, comparison.file, elements);
    return;
  }
  const Comparison::Mismatch& worst = *comparison.worst;
  fmt::print(out, "  {} differs from {} in {} of {}; the worst, at index {}, is {} instead of {}\n", comparison.name,
             comparison.file, comparison.mismatches, elements, worst.index, worst.actual, worst.expected);
  fmt::print(out, "    that one is {}{}; the tolerance for this {} is: {}\n",
             worst.coordinates.empty() ? "" : fmt::format("at [{}], and ", fmt::join(worst.coordinates, ", ")),
             worst.ulps ? fmt::format("{} ULP off", *worst.ulps) : "NaN on one side only", name_of(comparison.dtype),
             comparison.tolerance.to_string());
  for (const Comparison::Culprit& culprit : comparison.culprits) {
    fmt::print(out, "    {} writes {} of them: {}\n",
               culprit.location ? fmt::format("{}: {}", culprit.location->to_string(), culprit.op) : "no op",
               culprit.elements, culprit.pattern);
  }
}

void write_golden(std::ostream& out, const Golden& golden) {
  fmt::print(out, "  output {}: {} of {} {} stored{}; {} ({})\n", golden.name, golden.stored, golden.count,
             name_of(golden.dtype), golden.dont_care > 0 ? fmt::format(", {} don't-care", golden.dont_care) : "",
             golden.tolerance.to_string(), golden.reason);
}

std::string status_text(const Report& report) {
  const Status status = report.status();
  const int64_t warnings = report.count_of(sim::Severity::Warning);
  if (status == Status::Findings) return sim::counted(report.count_of(sim::Severity::Error) + warnings, "finding");
  return fmt::format("{}{}", isa::name_of(status),
                     warnings > 0 ? fmt::format(", with {}", sim::counted(warnings, "warning")) : "");
}

void write_accepted(std::ostream& out, const Report& report) {
  const Listing listing(report, kMaxShown);
  for (const Accepted* each : listing.accepted) {
    fmt::print(out, "  accepted the {} at {}: {}\n", isa::name_of(each->finding.kind),
               each->finding.locations.front().to_string(), each->acceptance.reason);
  }
  if (!listing.omitted_accepted.empty())
    fmt::print(out, "  accepted {}\n", sim::counted(std::ssize(listing.omitted_accepted), "more finding"));
}

void write_coverage(std::ostream& out, const Report& report) {
  for (const Assumption& argument : report.given) fmt::print(out, "  given {} = {}\n", argument.name, argument.value);
  for (const OtherPath& path : report.other_paths) {
    std::vector<std::string> values;
    for (const Assumption& argument : path.arguments) values.push_back(argument.name + " = " + argument.value);
    fmt::print(out, "  also checked with {} ({})\n", fmt::join(values, ", "),
               sim::counted(path.instructions, "instruction"));
  }
  if (!report.unreached) return;
  if (report.unreached->empty() && report.status() == Status::Ok)
    out << "  with these arguments, every op that synchronises or touches memory ran\n";
  for (const sim::Unreached& code : *report.unreached)
    fmt::print(out, "  not checked: {}: {}\n", code.location.to_string(), code.what);
}

void write_divergences(std::ostream& out, const std::vector<Divergence>& divergences, sim::Schedule schedule) {
  if (divergences.empty())
    fmt::print(out, "  the {} schedule gives the same bytes as the eager one\n", isa::name_of(schedule));
  for (const Divergence& buffer : divergences) {
    fmt::print(out, "  the {} schedule changes {} of {}, from index {}\n", isa::name_of(schedule),
               sim::counted(buffer.elements, "element"), buffer.name, buffer.first_index);
  }
}

}  // namespace

void write_finding(std::ostream& out, const sim::Finding& finding, Colour colour) {
  const std::string at = finding.locations.front().to_string();
  const std::string note_label = label_of(sim::Severity::Note, colour);
  fmt::print(out, "{}: {}: {} [{}]\n", at, label_of(finding.severity, colour), finding.message,
             isa::name_of(finding.kind));
  for (const sim::Note& note : finding.notes)
    fmt::print(out, "{}: {}: {}\n", note.location.to_string(), note_label, note.text);
  if (finding.count > 1) {
    fmt::print(out, "{}: {}: {} {} times in this run\n", at, note_label,
               finding.kind == sim::FindingKind::Race ? "this pair races" : "this happens", finding.count);
  }
}

void write_findings(std::ostream& out, const Report& report, Colour colour) {
  const Listing listing(report, kMaxShown);
  for (const sim::Finding* finding : listing.findings) write_finding(out, *finding, colour);
  Omissions omissions;
  for (const sim::Finding* finding : listing.omitted) omissions.add(finding->severity);
  if (omissions.count() > 0)
    fmt::print(out, "{}: {}: {}\n", report.file, label_of(sim::Severity::Note, colour), omissions.to_string());
}

void write_text(std::ostream& out, const Report& report, Colour colour) {
  out << report.printed;
  if (!report.printed.empty() && !report.printed.ends_with('\n')) out << '\n';
  for (const Repair& repair : report.repairs.value_or(std::vector<Repair>()))
    fmt::print(out, "{}: note: added {} this op: {}\n", repair.location.to_string(), repair.after ? "after" : "before",
               repair.op);
  write_findings(out, report, colour);

  std::vector<std::string> facts;
  if (const std::optional<Part>& part = report.part) facts.push_back(part->to_string());
  if (!report.entry.empty()) facts.push_back(fmt::to_string(fmt::join(report.entry, " + ")));
  if (report.arch) facts.emplace_back(name_of(*report.arch));
  if (report.instructions) {
    facts.push_back(report.threads ? sim::counted(*report.threads, "thread") : sim::counted(report.block_dim, "block"));
    if (report.ranks > 1) facts.push_back(sim::counted(report.ranks, "rank"));
    facts.push_back(sim::counted(*report.instructions, "instruction"));
  }
  fmt::print(out, "{}: {}{}\n", report.file,
             painted(status_text(report), report.status() == Status::Ok ? Ink::green : Ink::red, colour),
             facts.empty() ? "" : fmt::format(" ({})", fmt::join(facts, ", ")));

  if (const std::optional<Library>& library = report.library; library && !library->folder.empty()) {
    fmt::print(out, "  library: the pto-isa in {}\n", library->folder);
  } else if (library && library->is_of_cpp) {
    fmt::print(out, "  library: the built-in model of pto-isa at {}\n", isa::library::kModelledCommit);
  }
  write_accepted(out, report);
  for (const Assumption& assumption : report.assumptions) {
    fmt::print(out, "  assumed {} = {}\n", assumption.name, assumption.value);
  }
  write_coverage(out, report);
  if (report.divergences) write_divergences(out, *report.divergences, report.schedule);
  for (const std::string& note : report.notes) fmt::print(out, "  note: {}\n", note);
  for (const Comparison& comparison : report.comparisons) write_comparison(out, comparison);
  for (const Golden& golden : report.goldens.value_or(std::vector<Golden>())) write_golden(out, golden);
  for (const Dump& dump : report.dumps.value_or(std::vector<Dump>()))
    fmt::print(out, "  dumped {}: {}\n", dump.file, dump.what);
  for (const std::string& file : report.written_files) fmt::print(out, "  wrote {}\n", file);
  if (report.timing() != nullptr) write_verdict(out, report);
}

void write_summary(std::ostream& out, std::span<const Status> statuses) {
  std::map<Status, int> counts;
  for (const Status status : statuses) ++counts[status];
  fmt::print(out, "{}: {} ok, {} with findings, {} mismatched, {} could not be run\n",
             sim::counted(std::ssize(statuses), "kernel"), counts[Status::Ok], counts[Status::Findings],
             counts[Status::Mismatch], counts[Status::Error]);
}

}  // namespace ptosim::traces

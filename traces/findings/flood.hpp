// Which findings a report lists when there are too many. The status always counts them all.
#pragma once

#include "traces/json.hpp"
#include "traces/report.hpp"

namespace ptosim::traces {

/// The most findings that are listed for one kernel. Its accepted findings are counted separately, against the same
/// limits.
inline constexpr std::size_t kMaxShown = 100;   // For people: in text, in JUnit and on the page.
inline constexpr std::size_t kMaxSaved = 1000;  // In the JSON result.

/// The properties of a finding that decide whether it is listed.
struct Weight {
  sim::Severity severity = sim::Severity::Error;
  std::string_view kind;
  std::size_t kernel = 0;
};

/// Returns the indices of all the findings, most severe first. Findings of one severity take turns by kind and kernel,
/// so that a flood of one kind hides no other.
std::vector<std::size_t> by_severity(std::span<const Weight> weights);
/// Returns, for each finding, whether it is among the first `most` in the order of by_severity.
std::vector<bool> gravest(std::span<const Weight> weights, std::size_t most);

/// A report's findings in their order, split into those that are listed and the others.
struct Listing {
  Listing(const Report& report, std::size_t most);

  std::vector<const sim::Finding*> findings;
  std::vector<const sim::Finding*> omitted;
  std::vector<const Accepted*> accepted;
  std::vector<const Accepted*> omitted_accepted;
};

/// Counts the findings that a report leaves out.
class Omissions {
 public:
  void add(sim::Severity severity, bool is_accepted = false) { ++counts_[is_accepted ? 3 : isa::index_of(severity)]; }
  int64_t count() const { return counts_[0] + counts_[1] + counts_[2] + counts_[3]; }
  /// Returns a note such as "not listed: 900 more findings (12 errors, 888 warnings)".
  std::string to_string() const;

 private:
  std::array<int64_t, 4> counts_{};  // By severity, and then the accepted ones.
};

/// Returns one kernel's part of the JSON result, with the findings of `listing`. json_of(report) gives it as text.
Json kernel_json(const Report& report, const Listing& listing);

}  // namespace ptosim::traces

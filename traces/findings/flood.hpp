// Which findings a report lists when there are too many. The status always counts them all.
#pragma once

#include "traces/json.hpp"
#include "traces/report.hpp"

namespace ptosim::traces {

/// These two limit one kernel's findings, and apart from those its accepted ones.
inline constexpr std::size_t kMaxShown = 100;   // For people: in text, in JUnit and on the page.
inline constexpr std::size_t kMaxSaved = 1000;  // In the JSON result.

/// What decides whether a finding is listed.
struct Weight {
  sim::Severity severity = sim::Severity::Error;
  std::string_view kind;
  std::size_t kernel = 0;
};

/// The positions of all, with the gravest first. Those of one severity take turns by kind and kernel, so that a flood
/// of one hides no other.
std::vector<std::size_t> by_gravity(std::span<const Weight> weights);
/// Marks the first `most` of those.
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
  /// Such as "not listed: 900 more findings (12 errors, 888 warnings)".
  std::string to_string() const;

 private:
  std::array<int64_t, 4> counts_{};  // By severity, and then the accepted ones.
};

/// What json_of(report) gives as text, with these findings.
Json kernel_json(const Report& report, const Listing& listing);

}  // namespace ptosim::traces

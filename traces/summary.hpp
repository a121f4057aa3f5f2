// A kernel's JSON result, read back in. Diffs, baselines, SARIF and JUnit start from it, and so work on a saved or
// merged result as well as on a fresh one.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/api/finding.hpp"

namespace ptosim::traces {

/// The overall outcome for one kernel. Error means that it could not be run.
enum class Status : uint8_t { Ok, Mismatch, Findings, Error };

/// Why a finding does not count.
struct Acceptance {
  /// What accepts the finding: a baseline file, or a comment in the kernel's source.
  enum class By : uint8_t { Baseline, Comment };

  By by = By::Baseline;
  std::string reason;
};

/// One piece of a file that holds several IR dumps, or that `// -----` splits.
struct Part {
  int number = 1;  // Counted from 1.
  int line = 1;
  std::string name;  // The title of a dump, such as "IR Dump After CSE (cse)".

  /// Returns text such as "part 2 at line 40".
  std::string to_string() const;
};

/// The version of the rules that give findings their severities. Raise it when a release makes a warning an error. The
/// warnings of older baselines then accept those errors.
inline constexpr int kSeverityRules = 2;

/// The status, the findings and the timing of one kernel, as its JSON result gives them.
struct Summary {
  /// One named number of the timing, such as the cycles of one line on the critical path.
  struct Figure {
    std::string name;
    int64_t value = 0;
    std::optional<sim::Location> location;
    std::string text;  // The source line at the location.
  };
  /// A finding, or a buffer that differs from its golden. The kind is a string, as it may be one that this release does
  /// not know.
  struct Problem {
    std::string kind;
    sim::Severity severity = sim::Severity::Error;
    std::string message;
    std::vector<sim::Location> locations;  // Never empty.
    std::vector<sim::Note> notes;
    int64_t count = 1;
    std::string fingerprint;
    std::optional<Acceptance> acceptance;
    std::map<sim::Location, int> code_point_columns;  // Only for locations where that differs from the byte column.
  };

  std::string file;
  std::optional<Part> part;
  bool continues_file = false;
  std::vector<std::string> entry;
  Status status = Status::Error;
  std::string arch;
  std::vector<Problem> problems;
  /// Findings that were too many to list. They have no messages, and their locations have only line numbers.
  std::vector<Problem> omitted;
  int severity_rules = 1;
  std::string chip;
  int timing_model = 1;
  std::optional<int64_t> cycles;  // Absent unless a run reached its end.
  double time_us = 0;
  std::string bound;
  std::vector<Figure> parts;
  std::vector<Figure> lines;
  std::vector<Figure> stalls;
  std::vector<Figure> busy;
  std::vector<Figure> work;
};

inline constexpr std::string_view kMismatchKind = "mismatch";

}  // namespace ptosim::traces

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::traces::Acceptance::By> = std::array{"baseline", "comment"};
template <>
inline constexpr auto ptosim::isa::kNames<ptosim::traces::Status> = std::array{"ok", "mismatch", "findings", "error"};

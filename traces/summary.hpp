// What a kernel's JSON result says, read back. Diffs, baselines, SARIF and JUnit start from it, and so serve a saved or
// merged result as well as a fresh one.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/api/finding.hpp"

namespace ptosim::traces {

enum class Status : uint8_t { Ok, Mismatch, Findings, Error };

/// Why a finding does not count.
struct Acceptance {
  enum class By : uint8_t { Baseline, Comment };

  By by = By::Baseline;
  std::string reason;
};

/// One piece of a file that holds several IR dumps, or that `// -----` splits.
struct Part {
  int number = 1;  // Counted from 1.
  int line = 1;
  std::string name;  // The title of a dump, such as "IR Dump After CSE (cse)".

  /// Such as "part 2 at line 40".
  std::string to_string() const;
};

/// Raise this when a release makes a warning an error. The warnings of older baselines then accept those errors.
inline constexpr int kSeverityRules = 2;

struct Summary {
  struct Figure {
    std::string name;
    int64_t value = 0;
    std::optional<sim::Location> location;
    std::string text;  // Of the line at the location.
  };
  /// A finding, or a buffer that misses its golden. Its kind may be one that this release lacks.
  struct Problem {
    std::string kind;
    sim::Severity severity = sim::Severity::Error;
    std::string message;
    std::vector<sim::Location> locations;  // Never empty.
    std::vector<sim::Note> notes;
    int64_t count = 1;
    std::string fingerprint;
    std::optional<Acceptance> acceptance;
    std::map<sim::Location, int> code_point_columns;  // Of the locations where that is not the column in bytes.
  };

  std::string file;
  std::optional<Part> part;
  bool continues_file = false;
  std::vector<std::string> entry;
  Status status = Status::Error;
  std::string arch;
  std::vector<Problem> problems;
  std::vector<Problem> omitted;  // From a flood. They have no messages, and their locations only lines.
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

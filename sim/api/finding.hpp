// What is wrong with a kernel or its input, as a value. Only the command line prints it.
#pragma once

#include <array>
#include <exception>
#include <map>
#include <string>
#include <vector>

#include "isa/support/enum.hpp"
#include "isa/support/fault.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::sim {

enum class FindingKind : uint8_t {
  Race,
  Deadlock,
  FlagLeak,
  FlagOverflow,
  WrongCore,
  OutOfBounds,
  Misaligned,
  Trap,
  InvalidIr,
  InvalidInput,  // A case, a data file or an option.
  UninitializedRead,
  StaleCache,
  RedundantSync,
  WeakGolden,
  TooSlow,
  BarrierOverflow,
  BarrierMisuse,
  UnfinishedWork,
  TooManyBlocks,
};

constexpr bool is_bad_input(FindingKind kind) {
  return kind == FindingKind::InvalidIr || kind == FindingKind::InvalidInput;
}

enum class Severity : uint8_t { Error, Warning, Note };

/// "[0x0000, 0x0800)".
std::string hex_range(int64_t begin, int64_t end);

struct Note {
  Location location;
  std::string text;
};

/// One op of a run, by its place in the recording.
struct RecordedOp {
  int core = 0;
  int64_t record = 0;

  bool operator==(const RecordedOp&) const = default;
};

struct Finding {
  FindingKind kind = FindingKind::InvalidIr;
  Severity severity = Severity::Error;
  std::string message;
  std::vector<Location> locations;  // Never empty; the message stands at the first.
  std::vector<Note> notes;
  int64_t count = 1;                    // How often it happened in the run.
  ArgumentMask arguments = 0;           // Those whose values may have caused it.
  bool from_data = false;               // So may the contents of any buffer.
  std::optional<int64_t> saved_cycles;  // By removing what a redundant-sync note lists.
  std::vector<RecordedOp> instances;    // For a race, one for each location.

  static Finding at(const SourceOp& site, FindingKind kind, std::string message);
  static Finding at(const OpInstance& origin, const isa::Fault& fault);
};

/// Code with sync or memory ops that no run has reached, and so none has checked.
struct Unreached {
  Location location;
  std::string what;
};

/// Ends the work on one kernel, because it cannot be loaded or cannot go on.
class Error : public std::exception {
 public:
  explicit Error(Finding finding) : finding_(std::move(finding)) {}
  Error(FindingKind kind, Location location, std::string message)
      : finding_{.kind = kind, .message = std::move(message), .locations = {std::move(location)}} {}

  const Finding& finding() const { return finding_; }
  const char* what() const noexcept override { return finding_.message.c_str(); }

 private:
  Finding finding_;
};

/// Collects findings, and merges the repeats that loops and blocks produce.
class FindingLog {
 public:
  /// One of the same kind with the same locations only adds `repeats` to that one's count, unless it is more severe:
  /// then it takes that one's place. Returns the one kept.
  Finding& add(Finding finding, int64_t repeats = 1);
  /// In source order.
  std::vector<Finding> sorted() const;

 private:
  std::map<std::pair<std::vector<Location>, FindingKind>, Finding> findings_;
};

}  // namespace ptosim::sim

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::sim::FindingKind> = std::array{
    "race",           "deadlock",    "flag-leak",  "flag-overflow",    "wrong-core",         "out-of-bounds",
    "misaligned",     "trap",        "invalid-ir", "invalid-input",    "uninitialized-read", "stale-cache",
    "redundant-sync", "weak-golden", "too-slow",   "barrier-overflow", "barrier-misuse",     "unfinished-work",
    "too-many-blocks"};
template <>
inline constexpr auto ptosim::isa::kNames<ptosim::sim::Severity> = std::array{"error", "warning", "note"};

// Findings, which describe what is wrong with a kernel or its input. They are values; only the command line prints
// them.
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

/// The category of a finding. `kNames`, at the end of this file, gives the name that users see.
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
  InvalidInput,  // A bad case, data file or option.
  UninitializedRead,
  StaleCache,
  RedundantSync,
  WeakGolden,
  TooSlow,
  BarrierOverflow,
  BarrierMisuse,
  UnfinishedWork,
  TooManyBlocks,
  FieldOverflow,
  OperandOverlap,
  TileOverrun,
  ModeLeak,
  LibraryAssertion,
  Precondition,
  LayoutMismatch,
  RuntimeMisuse,
};

constexpr bool is_bad_input(FindingKind kind) {
  return kind == FindingKind::InvalidIr || kind == FindingKind::InvalidInput;
}

/// How serious a finding is. A lower value is more severe.
enum class Severity : uint8_t { Error, Warning, Note };

/// Formats a range of bytes, such as "[0x0000, 0x0800)".
std::string hex_range(int64_t begin, int64_t end);

/// An extra line of a finding, such as an explanation or a fix, with a location of its own.
struct Note {
  Location location;
  std::string text;
};

/// Returns the note that names the instruction and the line of a site inside the user's pto-isa, if it is in there.
std::optional<Note> library_note(const SourceOp& site);

/// A reference to one op of a run, by its core and its index in that core's stream of the recording.
struct RecordedOp {
  int core = 0;
  int64_t record = 0;

  bool operator==(const RecordedOp&) const = default;
};

/// A fault or a remark that ptosim reports about a kernel.
struct Finding {
  FindingKind kind = FindingKind::InvalidIr;
  Severity severity = Severity::Error;
  std::string message;
  std::vector<Location> locations;  // Never empty; the message stands at the first.
  std::vector<Note> notes;
  int64_t count = 1;                    // How often it happened in the run.
  ArgumentMask arguments = 0;           // The arguments whose values may have caused it.
  bool from_data = false;               // The contents of any buffer may have caused it too.
  std::optional<int64_t> saved_cycles;  // For redundant-sync, the cycles that removing the listed ops saves.
  std::vector<RecordedOp> instances;    // For a race, the op that raced at each location.

  static Finding at(const SourceOp& site, FindingKind kind, std::string message);
  static Finding at(const OpInstance& origin, const isa::Fault& fault);
};

/// Code with sync or memory ops that no run has reached, and so none has checked.
struct Unreached {
  Location location;
  std::string what;
};

/// An exception that ends the work on one kernel, because the kernel cannot be loaded or cannot go on.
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
  /// Adds a finding, and returns the one that the log keeps. If the log has one with the same kind and locations, a
  /// more severe finding replaces it, and an equally severe one adds `repeats` to its count.
  Finding& add(Finding finding, int64_t repeats = 1);
  /// Returns whether add() would only count this finding as a repeat.
  bool has(const Finding& finding) const;
  /// Returns the findings in source order.
  std::vector<Finding> sorted() const;

 private:
  std::map<std::pair<std::vector<Location>, FindingKind>, Finding> findings_;
};

}  // namespace ptosim::sim

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::sim::FindingKind> = std::array{"race",
                                                                                 "deadlock",
                                                                                 "flag-leak",
                                                                                 "flag-overflow",
                                                                                 "wrong-core",
                                                                                 "out-of-bounds",
                                                                                 "misaligned",
                                                                                 "trap",
                                                                                 "invalid-ir",
                                                                                 "invalid-input",
                                                                                 "uninitialized-read",
                                                                                 "stale-cache",
                                                                                 "redundant-sync",
                                                                                 "weak-golden",
                                                                                 "too-slow",
                                                                                 "barrier-overflow",
                                                                                 "barrier-misuse",
                                                                                 "unfinished-work",
                                                                                 "too-many-blocks",
                                                                                 "field-overflow",
                                                                                 "operand-overlap",
                                                                                 "tile-overrun",
                                                                                 "mode-leak",
                                                                                 "library-assertion",
                                                                                 "precondition",
                                                                                 "layout-mismatch",
                                                                                 "runtime-misuse"};
template <>
inline constexpr auto ptosim::isa::kNames<ptosim::sim::Severity> = std::array{"error", "warning", "note"};

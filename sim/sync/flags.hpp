// The one-bit flags that order the pipes of one core.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "sim/api/event.hpp"
#include "sim/api/finding.hpp"
#include "sim/api/signal.hpp"

namespace ptosim::sim {

class ScalarUnit;

inline constexpr int kEventIds = 8;

struct Flag {
  isa::Pipe from = isa::Pipe::S;
  isa::Pipe to = isa::Pipe::S;
  int64_t id = 0;

  /// As the IR writes it.
  std::string to_string() const;
  auto operator<=>(const Flag&) const = default;
};

/// As the language of that site writes them.
std::string spell_flag(const SourceOp& site, std::string_view op, const Flag& flag);
std::string spell_barrier(const SourceOp& site, std::string_view pipe);

/// Every flag that a launch used, so that a suggested fix can take another.
class FlagsInUse {
 public:
  void add(Flag flag) { used_.insert(flag); }
  void add(const FlagsInUse& others) { used_.insert(others.used_.begin(), others.used_.end()); }
  std::vector<int> free_ids(isa::Pipe from, isa::Pipe to) const;

 private:
  std::set<Flag> used_;
};

/// The flags of one core during one block.
class Flags {
 public:
  Flags(ScalarUnit& scalar_unit, FindingLog& findings, FlagsInUse& in_use)
      : scalar_unit_(scalar_unit), findings_(findings), in_use_(in_use) {}

  void set(Flag flag, const OpInstance& origin);
  void wait(Flag flag, const OpInstance& origin);
  /// For a flag that the vendor's library sets and waits for inside an op.
  void borrow(Flag flag, bool strict, const OpInstance& origin);
  void report_leaks() const;

 private:
  /// Reports a flag that this core does not have, and returns null for it.
  Channel* channel_of(Flag flag, const OpInstance& origin);

  ScalarUnit& scalar_unit_;
  FindingLog& findings_;
  FlagsInUse& in_use_;
  std::map<Flag, Channel> channels_;
  std::array<std::array<std::array<Channel*, kEventIds>, isa::kPipeCount>, isa::kPipeCount> by_pipes_{};  // The same.
};

/// Reports each op that set one of these signals, which no wait has claimed.
void report_leak(const std::deque<SignalPtr>& signals, std::string_view flag, std::string_view what_remains,
                 FindingLog& findings);
/// The same for those of a channel, if it has any.
void report_leak(const Channel& channel, FindingLog& findings);

/// Returns whether the core has the pipe, and reports the op if it does not.
bool check_pipe(const ScalarUnit& scalar_unit, isa::Pipe pipe, const OpInstance& origin, FindingLog& findings);

}  // namespace ptosim::sim

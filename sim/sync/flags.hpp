// The one-bit flags that order the pipes of one core.
#pragma once

#include <map>
#include <optional>

#include "sim/api/finding.hpp"
#include "sim/api/flag.hpp"
#include "sim/engine/channel.hpp"

namespace ptosim::sim {

class CoreContext;

/// The flags of one core during one block.
class Flags {
 public:
  explicit Flags(CoreContext& core);

  void set(Flag flag, const OpInstance& origin);
  void wait(Flag flag, const OpInstance& origin);
  /// For a flag that the vendor's library sets and waits for inside an op.
  void borrow(Flag flag, bool strict, const OpInstance& origin);
  void report_leaks() const;

 private:
  /// Reports a flag that this core does not have, and returns null for it.
  Channel* channel_of(Flag flag, const OpInstance& origin);

  CoreContext& core_;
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

}  // namespace ptosim::sim

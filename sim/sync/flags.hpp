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
  /// Notes a flag that the vendor's library sets and waits for inside an op. A strict check reports the op if the
  /// kernel has that flag set.
  void borrow(Flag flag, bool strict, const OpInstance& origin);
  void report_leaks() const;

 private:
  /// Returns the channel of a flag. If this core cannot have the flag, it reports that and returns null.
  Channel* channel_of(Flag flag, const OpInstance& origin);

  CoreContext& core_;
  FindingLog& findings_;
  FlagsInUse& in_use_;
  std::map<Flag, Channel> channels_;
  /// Pointers into `channels_` for a quick look-up, by source pipe, target pipe and event id.
  std::array<std::array<std::array<Channel*, kEventIds>, isa::kPipeCount>, isa::kPipeCount> by_pipes_{};
};

/// Reports each op that set one of these signals, which no wait has claimed.
void report_leak(const std::deque<SignalPtr>& signals, std::string_view flag, std::string_view what_remains,
                 FindingLog& findings);
/// Reports each op whose set on this channel no wait has claimed.
void report_leak(const Channel& channel, FindingLog& findings);

}  // namespace ptosim::sim

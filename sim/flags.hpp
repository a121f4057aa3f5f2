// The ways in which a kernel orders the pipes of one core: flags, A5's buffer ids, and unit flags.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "sim/event.hpp"
#include "sim/finding.hpp"
#include "sim/signal.hpp"

namespace ptosim::sim {

class Issuer;

inline constexpr int kEventIds = 8;
inline constexpr int kBufferIds = 32;

struct Flag {
  isa::Pipe from = isa::Pipe::S;
  isa::Pipe to = isa::Pipe::S;
  int64_t id = 0;

  /// As the IR writes it.
  std::string to_string() const;
  auto operator<=>(const Flag&) const = default;
};

/// Every flag that a launch used, so that a suggested fix can take another.
class FlagsInUse {
 public:
  void add(Flag flag) { used_.insert(flag); }
  std::optional<int> free_id(isa::Pipe from, isa::Pipe to) const;

 private:
  std::set<Flag> used_;
};

/// The flags of one core during one block.
class Flags {
 public:
  Flags(Issuer& issuer, FindingLog& findings, FlagsInUse& in_use)
      : issuer_(issuer), findings_(findings), in_use_(in_use) {}

  void set(Flag flag, const Origin& origin);
  void wait(Flag flag, const Origin& origin);
  void report_leaks() const;

 private:
  /// Reports a flag that this core does not have, and returns null for it.
  Channel* channel_of(Flag flag, const Origin& origin);

  Issuer& issuer_;
  FindingLog& findings_;
  FlagsInUse& in_use_;
  std::map<Flag, Channel> channels_;
};

/// Getting a buffer id holds the pipe until every earlier release of that id has fired.
class BufferIds {
 public:
  explicit BufferIds(Issuer& issuer) : issuer_(issuer) {}

  void get(isa::Pipe pipe, int id, const Origin& origin);
  void release(isa::Pipe pipe, int id, const Origin& origin);

 private:
  Issuer& issuer_;
  /// By id and by the pipe that gets it: the latest release from each pipe that it has not yet waited for.
  std::map<int, std::array<std::array<SignalPtr, isa::kPipeCount>, isa::kPipeCount>> pending_;
};

/// Unit flags hand the bytes of L0C from the cube unit to the fixpipe and back.
class UnitFlags {
 public:
  explicit UnitFlags(Issuer& issuer) : issuer_(issuer) {}

  /// Before an op with a phase: holds its pipe until the other pipe has handed its accumulator over.
  void acquire(const Event& event);
  /// After an op with the final phase.
  void hand_over(const Event& event);

 private:
  Issuer& issuer_;
  /// The latest hand-over, by the pipe that made it and the first and last of its bytes.
  std::map<std::tuple<isa::Pipe, int64_t, int64_t>, SignalPtr> latest_;
};

/// Reports a set on this channel that no wait has claimed.
void report_leak(const Channel& channel, FindingLog& findings);

/// Returns whether the core has the pipe, and reports the op if it does not.
bool check_pipe(const Issuer& issuer, isa::Pipe pipe, const Origin& origin, FindingLog& findings);

}  // namespace ptosim::sim

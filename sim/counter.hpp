// A flag between cores counts, up to a limit.
#pragma once

#include <deque>

#include "sim/finding.hpp"
#include "sim/signal.hpp"

namespace ptosim::sim {

class Core;

/// The sets that together made one credit.
using Credit = std::shared_ptr<const std::vector<SignalPtr>>;

/// Reports a credit that nothing keeps from arriving while its counter is full.
class CounterLimit {
 public:
  static constexpr std::size_t kMaxPending = 15;

  /// Call it for each credit in turn, with the wait that takes it if one does. `name` is the flag's.
  void pass(Credit credit, std::optional<Mark> taken, std::string_view name, FindingLog& findings);
  /// Checks the credits that have arrived since.
  void settle(std::string_view name, FindingLog& findings);

 private:
  std::deque<std::optional<Mark>> latest_waits_;
  std::deque<std::pair<Credit, std::optional<Mark>>> unchecked_;  // With the wait that must make room for it.
};

/// Such a flag from one core to one other.
class CountedChannel {
 public:
  CountedChannel(std::string name, std::string remedy) : channel_(std::move(name), std::move(remedy), true) {}

  void set(Core& core, isa::Pipe pipe, const Origin& origin);
  void wait(Core& core, isa::Pipe pipe, const Origin& origin);
  /// Once both cores have ended.
  void close(FindingLog& findings);

 private:
  Channel channel_;
  CounterLimit limit_;
};

}  // namespace ptosim::sim

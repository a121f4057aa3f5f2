// A flag between cores counts, up to a limit.
#pragma once

#include <map>

#include "sim/api/finding.hpp"
#include "sim/api/signal.hpp"

namespace ptosim::sim {

class Core;
struct LaunchState;

/// The sets that together made one credit, by sender.
using Credit = std::shared_ptr<const std::vector<SignalPtr>>;

/// A count does not tell who raised it. If a sender sets one id from several pipes, a later set may arrive first, and a
/// wait is then ordered only after what every possible order of them ensures. That is known once the launch has run, so
/// it runs again with these clocks for those waits, by their core and their place in its program.
using GuaranteedClocks = std::map<std::pair<int, int64_t>, std::vector<Clock>>;

/// The receiving end of one flag.
class Counter {
 public:
  static constexpr std::size_t kMaxPending = 15;

  /// Holds a pipe until the next credit has arrived.
  void take(Core& core, isa::Pipe pipe, Credit credit, const OpInstance& origin);
  /// For a credit that no wait takes.
  void leave(Credit credit) { credits_.push_back({std::move(credit)}); }
  /// Once all cores have ended. Reports a credit that nothing keeps from arriving while the counter is full.
  void close(std::string_view name, LaunchState& state) const;

 private:
  struct Entry {
    Credit sets;
    std::optional<Epoch> taken;
    int64_t issued = 0;
  };

  bool has_mixed_pipes() const;
  std::vector<Clock> guaranteed_clocks_of(std::size_t wait) const;

  std::vector<Entry> credits_;
};

/// Such a flag from one core to one other.
class CountedChannel {
 public:
  CountedChannel(std::string name, std::string remedy) : channel_(std::move(name), std::move(remedy), std::nullopt) {}

  void set(Core& core, isa::Pipe pipe, const OpInstance& origin);
  void wait(Core& core, isa::Pipe pipe, const OpInstance& origin);
  /// Once both cores have ended.
  void close(LaunchState& state);
  bool was_passed_over() const { return channel_.was_passed_over(); }

 private:
  Channel channel_;
  Counter counter_;
};

}  // namespace ptosim::sim

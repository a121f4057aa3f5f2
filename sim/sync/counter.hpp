// A flag between cores counts, up to a limit.
#pragma once

#include <map>

#include "sim/api/finding.hpp"
#include "sim/engine/channel.hpp"

namespace ptosim::sim {

class CoreContext;
struct LaunchState;

/// The sets that together made one credit, by sender.
using Credit = std::shared_ptr<const std::vector<SignalPtr>>;

/// The receiving end of one flag.
class Counter {
 public:
  static constexpr std::size_t kMaxPending = 15;

  /// Holds a pipe until the next credit has arrived.
  void take(CoreContext& core, isa::Pipe pipe, Credit credit, const OpInstance& origin);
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

  void set(CoreContext& core, isa::Pipe pipe, const OpInstance& origin);
  void wait(CoreContext& core, isa::Pipe pipe, const OpInstance& origin);
  /// Once both cores have ended.
  void close(LaunchState& state);
  bool was_passed_over() const { return channel_.was_passed_over(); }

 private:
  Channel channel_;
  Counter counter_;
};

}  // namespace ptosim::sim

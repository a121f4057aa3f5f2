// The counter behind a cross-core flag: sets add credits to it, up to a limit, and each wait takes one.
#pragma once

#include <map>

#include "sim/api/finding.hpp"
#include "sim/engine/channel.hpp"

namespace ptosim::sim {

class CoreContext;
struct LaunchState;

/// One credit of a cross-core flag, as the signals of the sets that made it, one for each sender.
using Credit = std::shared_ptr<const std::vector<SignalPtr>>;

/// The receiving end of one cross-core flag, which remembers every credit so as to check for an overflow.
class CreditCounter {
 public:
  static constexpr std::size_t kMaxPending = 15;

  /// Holds a pipe until the next credit has arrived.
  void take(CoreContext& core, isa::Pipe pipe, Credit credit, const OpInstance& origin);
  /// Records a credit that no wait takes.
  void leave(Credit credit) { credits_.push_back({std::move(credit)}); }
  /// Reports each credit that may arrive while the counter is full, and adds to LaunchState::found_guarantees. Call it
  /// once all cores have ended.
  void close(std::string_view name, LaunchState& state) const;

 private:
  /// One credit, with the epoch and the issue number of the wait that took it, if any did.
  struct Entry {
    Credit sets;
    std::optional<Epoch> taken;
    int64_t issued = 0;
  };

  /// Returns whether the credits come from the same cores but from different pipes, and so may arrive out of order.
  bool has_mixed_pipes() const;
  /// Returns, for each sender, what a wait is ordered after in every order in which the credits may arrive.
  std::vector<Clock> guaranteed_clocks_of(std::size_t wait) const;

  std::vector<Entry> credits_;
};

/// A counting flag from one core to one other core.
class CountedChannel {
 public:
  CountedChannel(std::string name, std::string remedy) : channel_(std::move(name), std::move(remedy), std::nullopt) {}

  void set(CoreContext& core, isa::Pipe pipe, const OpInstance& origin);
  void wait(CoreContext& core, isa::Pipe pipe, const OpInstance& origin);
  /// Reports overflows of the counter, and sets that no wait took. Call it once both cores have ended.
  void close(LaunchState& state);
  bool was_passed_over() const { return channel_.was_passed_over(); }

 private:
  Channel channel_;
  CreditCounter counter_;
};

}  // namespace ptosim::sim

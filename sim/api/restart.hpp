// Starting a launch again, once a run has learnt what it would have needed to know from its start.
#pragma once

#include <exception>
#include <map>
#include <utility>
#include <vector>

#include "sim/api/clock.hpp"

namespace ptosim::sim {

/// The clocks that some cross-core waits are certain to give, by the wait's core and its place in that core's program.
/// A counting flag does not tell who raised it. If a core sets one id from several pipes, a later set may arrive first,
/// so a wait is ordered only after what every order of arrival guarantees.
using GuaranteedClocks = std::map<std::pair<int, int64_t>, std::vector<Clock>>;

/// A way in which a C++ kernel uses a buffer, which only a run can discover.
enum class BufferUse : uint8_t {
  Awaited,     // A core waits for one of its words.
  Notified,    // The kernel writes its signal words too.
  ReadAsRank,  // The scalar unit reads the word at which a communication context stores the rank.
  Reached,     // The kernel has an address in an allocation that no argument points into, and that the launch lacks.
};

/// An exception that ends a run whose results no longer hold. A caller that can handle its cause starts the work again.
class Restart : public std::exception {
 public:
  enum class Cause : uint8_t {
    NeedsData,     // A run without arithmetic has come to a computed value that decides what the kernel does.
    WeakerClocks,  // Some waits order less than the run assumed. `clocks` has what they do guarantee.
    NewBufferUse,  // A C++ kernel puts `buffer` to a `use` that the launch was not set up for.
  };

  static Restart needs_data() { return Restart(Cause::NeedsData); }
  static Restart weaker_clocks(GuaranteedClocks clocks) {
    Restart restart(Cause::WeakerClocks);
    restart.clocks = std::move(clocks);
    return restart;
  }
  static Restart new_buffer_use(int buffer, BufferUse use) {
    Restart restart(Cause::NewBufferUse);
    restart.buffer = buffer;
    restart.use = use;
    return restart;
  }

  Cause cause;
  GuaranteedClocks clocks;
  int buffer = 0;
  BufferUse use = BufferUse::Awaited;

 private:
  explicit Restart(Cause why) : cause(why) {}
};

/// Repeats `attempt` until it ends without a Restart. `adapt` prepares the next attempt, or returns false for a cause
/// that an outer caller must handle.
template <typename Attempt, typename Adapt>
auto with_restarts(const Attempt& attempt, const Adapt& adapt) {
  for (;;) {
    try {
      return attempt();
    } catch (const Restart& restart) {
      if (!adapt(restart)) throw;
    }
  }
}

}  // namespace ptosim::sim

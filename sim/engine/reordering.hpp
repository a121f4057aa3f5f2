// Other legal orders in which the operations of a launch take effect.
#pragma once

#include <functional>
#include <map>
#include <random>
#include <set>

#include "sim/api/event.hpp"
#include "sim/api/trial_options.hpp"

namespace ptosim::sim {

/// Holds operations back and lets them take effect in another order, but never before one that their clock covers.
/// A pipe keeps its order unless two of its operations race, and so do atomic adds, as their order changes a sum's
/// last bits. Nothing that touches a signal word is held, as those are exempt from races. A launch without races
/// therefore gives the same bytes.
class Reordering {
 public:
  Reordering(Schedule schedule, uint64_t seed, SamePipeRaces same_pipe_races, SignalWordSet signal_words)
      : is_random_(schedule == Schedule::Random),
        random_(seed),
        same_pipe_races_(std::move(same_pipe_races)),
        signal_words_(std::move(signal_words)) {}

  /// Takes operations in the eager order. An urgent one has taken effect when this returns.
  void submit(const EventPtr& event, const Clock& before, bool is_urgent, std::function<void()> effect);
  /// Lets all that the clock covers take effect.
  void catch_up(const Clock& clock);
  /// Returns whether anything was held back.
  bool finish();

 private:
  struct Held {
    EventPtr event;
    Clock before;
    uint32_t own_track_to = 0;  // How much of its own track must precede it.
    Epoch previous_add;         // For an atomic add, the one before it to its buffer.
    int64_t arrival = 0;
    std::function<void()> effect;
  };
  using TrackId = std::pair<int, Track>;

  /// One of the operations that must precede this one and are still held.
  const Held* predecessor_of(const Held& held);
  void release(const Held& wanted);
  const Held& pick();
  bool meets_a_signal_word(const ByteAccess& touch) const;

  bool is_random_;
  std::mt19937_64 random_;
  SamePipeRaces same_pipe_races_;
  SignalWordSet signal_words_;
  std::map<TrackId, std::map<uint32_t, Held>> held_;  // No track in it is empty.
  std::map<MemoryId, Epoch> latest_add_;
  std::map<std::pair<const SourceOp*, int>, Epoch> latest_of_site_;  // By core too.
  std::size_t count_ = 0;
  int64_t arrivals_ = 0;
};

}  // namespace ptosim::sim

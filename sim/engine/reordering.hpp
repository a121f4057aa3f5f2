// The lazy and random schedules: other legal orders in which the operations of a launch take effect.
#pragma once

#include <functional>
#include <map>
#include <random>
#include <set>

#include "sim/api/event.hpp"
#include "sim/api/trial_options.hpp"

namespace ptosim::sim {

/// Holds operations back and lets them take effect in another order, but never before an operation that their clock
/// covers. A pipe keeps its order unless two of its operations race. Atomic adds keep theirs too, as it decides the
/// last bits of a sum. Accesses to signal words are exempt from races, so they are never held. A launch without races
/// therefore gives the same bytes as under the eager schedule.
class Reordering {
 public:
  Reordering(Schedule schedule, uint64_t seed, SamePipeRaces same_pipe_races, SignalWordSet signal_words)
      : is_random_(schedule == Schedule::Random),
        random_(seed),
        same_pipe_races_(std::move(same_pipe_races)),
        signal_words_(std::move(signal_words)) {}

  /// Takes the next operation in the eager order. If it is urgent, it has taken effect when this returns.
  void submit(const EventPtr& event, const Clock& before, bool is_urgent, std::function<void()> effect);
  /// Lets every held operation that the clock covers take effect.
  void catch_up(const Clock& clock);
  /// Lets every held operation take effect, and returns whether there was any.
  bool finish();

 private:
  /// An operation that has been submitted, but has not yet taken effect.
  struct Held {
    EventPtr event;
    Clock before;
    uint32_t own_track_to = 0;  // The operations of its own track up to this count must precede it.
    Epoch previous_add;         // For an atomic add, the previous atomic add to the same buffer.
    int64_t arrival = 0;
    std::function<void()> effect;
  };
  /// A core and one of its tracks.
  using TrackId = std::pair<int, Track>;

  /// Returns a held operation that must precede `held`, or null if there is none.
  const Held* predecessor_of(const Held& held);
  /// Lets an operation take effect, after all the held operations that must precede it.
  void release(const Held& wanted);
  /// Chooses the next operation to release: the latest under the lazy schedule, or else a random one.
  const Held& pick();
  bool meets_a_signal_word(const ByteAccess& touch) const;

  bool is_random_;
  std::mt19937_64 random_;
  SamePipeRaces same_pipe_races_;
  SignalWordSet signal_words_;
  std::map<TrackId, std::map<uint32_t, Held>> held_;  // No track in it is empty.
  std::map<MemoryId, Epoch> latest_add_;
  std::map<std::pair<const SourceOp*, int>, Epoch> latest_of_site_;  // By site and core.
  std::size_t count_ = 0;
  int64_t arrivals_ = 0;
};

}  // namespace ptosim::sim

// Vector clocks, with which ptosim computes the happens-before order.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "isa/support/shared.hpp"
#include "isa/types/arch.hpp"

namespace ptosim::sim {

/// A sequence of steps on one core, which a clock counts. The first tracks are the pipes, and the named ones follow.
enum class Track : uint8_t {
  Engine = isa::kPipeCount,  // Asynchronous copies, which no pipe runs and no barrier finishes.
  ScalarUnit,                // Points in the program, which precede all that is issued later on any pipe.
  Reads,  // How far the reads among the operations of pipe S have finished. It says nothing of the writes.
};
inline constexpr std::size_t kTrackCount = isa::kPipeCount + 3;

constexpr Track track_of(isa::Pipe pipe) { return static_cast<Track>(pipe); }

/// A position on one track of one core, counted from 1. It identifies an operation or a point in the program.
struct Epoch {
  int core = 0;
  Track track = Track::ScalarUnit;
  uint32_t count = 0;

  bool shares_track(const Epoch& other) const { return core == other.core && track == other.track; }
  bool operator==(const Epoch&) const = default;
};

/// A vector clock over (physical core, track): how far each track is known to have finished.
/// Nearly all synchronisation stays inside a core, so the other cores' entries are shared between copies.
class Clock {
 public:
  /// The entries of one core: a count for each track.
  using Counts = std::array<uint32_t, kTrackCount>;

  Clock() = default;
  explicit Clock(int core) : core_(core) {}

  uint32_t count(int core, Track track) const {
    if (core == core_) return own_[isa::index_of(track)];
    return others_ && core < std::ssize(*others_) ? (*others_)[core][isa::index_of(track)] : 0;
  }
  /// Returns whether the clock knows that the step at `epoch` has finished.
  bool covers(const Epoch& epoch) const { return count(epoch.core, epoch.track) >= epoch.count; }
  const Counts& own_counts() const { return own_; }
  /// Returns whether the two clocks share their entries for other cores. If so, they agree about every other core.
  bool shares_others_with(const Clock& other) const { return others_ == other.others_; }
  /// Notes that a track of the clock's own core has finished this far.
  void advance(Track track, uint32_t count) { own_[isa::index_of(track)] = count; }
  /// Raises each entry to at least that of `other`.
  void join(const Clock& other);
  /// Returns the join of all the clocks. It is faster than repeated join() if they share their other cores' entries.
  static Clock join_all(const std::vector<const Clock*>& clocks);
  /// Joins `all` into this clock in constant time. `all` must be a result of join_all() that covers this clock.
  void adopt(const Clock& all);
  /// Returns what the join of any `count` of the clocks is certain to cover, whichever of them are chosen.
  static Clock least_join(const std::vector<const Clock*>& clocks, std::size_t count);

 private:
  using ByCore = isa::RecycledVector<Counts>;

  int core_ = 0;
  Counts own_{};
  isa::SharedConst<ByCore> others_;
};

}  // namespace ptosim::sim

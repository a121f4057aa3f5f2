#pragma once

#include <array>
#include <memory>
#include <vector>

#include "isa/support/shared.hpp"
#include "isa/types/arch.hpp"

namespace ptosim::sim {

/// What a clock counts on each core: the operations of each pipe, and then these.
enum class Track : uint8_t {
  Engine = isa::kPipeCount,  // Asynchronous copies, which no pipe runs and no barrier finishes.
  ScalarUnit,                // Points in the program, which precede all that is issued later on any pipe.
  Reads,  // Among the operations of pipe S, how far the reads are over. It says nothing of the writes.
};
inline constexpr std::size_t kTrackCount = isa::kPipeCount + 3;

constexpr Track track_of(isa::Pipe pipe) { return static_cast<Track>(pipe); }

/// A place on one track of one core, counted from 1.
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
  using Counts = std::array<uint32_t, kTrackCount>;

  Clock() = default;
  explicit Clock(int core) : core_(core) {}

  uint32_t count(int core, Track track) const {
    if (core == core_) return own_[isa::index_of(track)];
    return others_ && core < std::ssize(*others_) ? (*others_)[core][isa::index_of(track)] : 0;
  }
  bool covers(const Epoch& epoch) const { return count(epoch.core, epoch.track) >= epoch.count; }
  const Counts& own_counts() const { return own_; }
  /// If so, they know the same of every other core.
  bool shares_others_with(const Clock& other) const { return others_ == other.others_; }
  /// Notes that a track of the clock's own core has finished this far.
  void advance(Track track, uint32_t count) { own_[isa::index_of(track)] = count; }
  void join(const Clock& other);
  /// Faster than joining them in turn if they share their other cores' entries.
  static Clock join_all(const std::vector<const Clock*>& clocks);
  /// The same as join(), in constant time, for a result of join_all() that covers this clock.
  void adopt(const Clock& all);
  /// What any `count` of these clocks cover between them.
  static Clock least_join(const std::vector<const Clock*>& clocks, std::size_t count);

 private:
  using ByCore = isa::RecycledVector<Counts>;

  int core_ = 0;
  Counts own_{};
  isa::SharedConst<ByCore> others_;
};

}  // namespace ptosim::sim

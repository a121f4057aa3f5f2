// The one entry to the timing model: a recording in, a timeline out.
#pragma once

#include <array>
#include <vector>

#include "models/chip.hpp"
#include "sim/recording.hpp"

namespace ptosim::models {

/// A pipe retires its records in order. A slice is the time that one adds to its pipe, so slices never overlap.
struct Slice {
  sim::Record record;
  Cycles started = 0;       // Before `begin`, if it overlapped the record before.
  Cycles stalled_from = 0;  // Before `begin`, if the pipe stood idle at this wait.
  Cycles begin = 0;
  Cycles end = 0;
};

struct Timeline {
  struct Track {
    Cycles busy = 0;  // With an operation in flight; for S, issuing.
    std::vector<Slice> slices;
  };
  struct Core {
    sim::CoreInfo info;
    std::array<Track, isa::kPipeCount> tracks;
  };

  std::string chip;
  double clock_mhz = 0;
  Cycles cycles = 0;
  std::vector<Core> cores;

  double time_us() const { return static_cast<double>(cycles) / clock_mhz; }
};

/// Replays a recording on the SystemC machine. It can be called any number of times, from any thread. The recording
/// of a deadlocked launch gives its timeline up to the hang.
Timeline simulate(const sim::Recording& recording, const Chip& chip, bool keep_slices);

}  // namespace ptosim::models

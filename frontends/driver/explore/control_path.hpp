// What tells one control path of a kernel from another. It is read off the issued instructions alone, and so is the
// same for IR and for C++.
#pragma once

#include <unordered_map>

#include "sim/api/path_tracer.hpp"

namespace ptosim::driver {

/// A site's number plus one. Zero stands for the start and the end of a core's program.
using OpId = uint32_t;

/// Sorted, and without repeats.
using Features = std::vector<uint64_t>;

struct ControlPath {
  /// A loop shows as an op that follows one which first ran no earlier than itself.
  struct Loop {
    OpId before = 0;  // The op before its first trip.
    OpId first = 0;
    OpId last = 0;

    auto operator<=>(const Loop&) const = default;
  };
  /// The first few times that the scalar code makes a comparison each have a place of their own. The rest share one.
  struct Comparison {
    uint64_t place = 0;
    int64_t difference = 0;  // Of its operands, the last time.
    uint8_t outcomes = 0;    // A bit each for less, equal and greater.
  };

  static constexpr uint64_t step(OpId from, OpId to) { return uint64_t{from} << 32 | to; }

  Features ops;
  Features places;   // The ops' lines and columns. In C++, each chain of calls to one place is an op of its own.
  Features steps;    // Which op follows which. A loop with no trip, or a branch that is skipped, makes a new one.
  Features shapes;   // For each op, whether its tiles are full, cut short, or cut inside a block of 32 bytes.
  Features repeats;  // For each op, whether it runs one, two, three or more times after the same other op.
  std::vector<Loop> loops;
  std::vector<Comparison> comparisons;  // In the order in which they were first made.
  Features empty_ops;                   // Those that ran on a tile with no valid element.
  bool doubles_past_bound = false;      // A loop that doubles its counter has a bound that it does not meet exactly.
  uint64_t digest = 0;                  // Of all instructions and their valid shapes, in order.

  bool runs(OpId op) const;
};

class PathRecorder : public sim::PathTracer {
 public:
  /// One side of a comparison, the last three times.
  using Operands = std::array<int64_t, 3>;

  void start() override;
  void on_issue(int core, const sim::SourceOp& site) override;
  void on_operands(const sim::SourceOp& site, const isa::Instruction& instruction) override;
  void on_comparison(uint64_t place, int64_t left, int64_t right) override;

  /// Call it once, after the run.
  ControlPath take_path();
  /// The bytes of all tiles that ops were given, which is what computing them costs.
  int64_t tile_bytes() const { return tile_bytes_; }

 private:
  /// The latest visits of one core to one op, as far as they all followed the same op.
  struct Streak {
    OpId after = 0;
    OpId first_after = 0;
    uint32_t length = 0;
    uint32_t rank = 0;  // Among the core's ops, by their first visits.
  };
  struct CoreState {
    std::vector<Streak> streaks;  // By op.
    OpId latest = 0;
    uint32_t ops = 0;
  };
  struct Tally {
    int times = 0;
    std::size_t latest = 0;  // A position in the path's comparisons.
    Operands lefts{};
    Operands rights{};
  };

  void end_streak(OpId op, const Streak& streak, OpId next_after);

  ControlPath path_;
  std::vector<CoreState> cores_;
  std::vector<uint16_t> shapes_;  // By op, a bit for each class of valid shape.
  std::unordered_map<uint64_t, Tally> tallies_;
  int64_t tile_bytes_ = 0;
};

}  // namespace ptosim::driver

// Records the features that tell one control path of a kernel from another. They come from the issued instructions
// alone, and so are the same for IR and for C++.
#pragma once

#include <unordered_map>

#include "sim/api/path_tracer.hpp"

namespace ptosim::driver {

/// Identifies an op: its site's number plus one. Zero stands for the start and the end of a core's program.
using OpId = uint32_t;

/// A set of features of a path, each packed or hashed into a number. It is sorted, and has no repeats.
using Features = std::vector<uint64_t>;

/// A summary of the path that one run took through a kernel.
struct ControlPath {
  /// A loop. It shows as a step back, from the op `last` to an op `first` that first ran no later than `last`.
  struct Loop {
    OpId before = 0;  // The op before its first trip.
    OpId first = 0;
    OpId last = 0;

    auto operator<=>(const Loop&) const = default;
  };
  /// A comparison that the scalar code made. Its first few executions each have a `place` of their own, and the rest
  /// share one.
  struct Comparison {
    uint64_t place = 0;
    int64_t difference = 0;  // The left operand minus the right, at the latest execution.
    uint8_t outcomes = 0;    // Which outcomes occurred: a bit each for less, equal and greater.
  };

  static constexpr uint64_t step(OpId from, OpId to) { return uint64_t{from} << 32 | to; }

  Features ops;
  Features places;   // The ops' lines and columns. In C++, several ops share a place if different calls lead there.
  Features steps;    // Which op follows which. A loop with no trip, or a branch that is skipped, makes a new one.
  Features shapes;   // For each op, whether its tiles are full, cut short, or cut inside a block of 32 bytes.
  Features repeats;  // For each op, whether it runs one, two, three or more times after the same other op.
  std::vector<Loop> loops;
  std::vector<Comparison> comparisons;  // In the order in which they were first made.
  Features empty_ops;                   // The ops that ran on a tile with no valid element.
  bool doubles_past_bound = false;      // A loop that doubles its counter has a bound that it does not meet exactly.
  uint64_t digest = 0;                  // A hash of all instructions and their valid shapes, in order.

  bool runs(OpId op) const;
};

/// Watches a run, and builds its ControlPath.
class PathRecorder : public sim::PathTracer {
 public:
  /// The last three values of one side of a comparison.
  using Operands = std::array<int64_t, 3>;

  void start() override;
  void on_issue(int core, const sim::SourceOp& site) override;
  void on_operands(const sim::SourceOp& site, const isa::Instruction& instruction) override;
  void on_comparison(uint64_t place, int64_t left, int64_t right) override;

  /// Returns the recorded path. Call it once, after the run.
  ControlPath take_path();
  /// Returns the total size of the tiles that ops were given, which measures what computing them costs.
  int64_t tile_bytes() const { return tile_bytes_; }

 private:
  /// A series of consecutive visits of one core to one op, all of which came directly after the same other op.
  struct Streak {
    OpId after = 0;
    OpId first_after = 0;
    uint32_t length = 0;
    uint32_t rank = 0;  // The op's position among the core's ops, in the order of their first visits.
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

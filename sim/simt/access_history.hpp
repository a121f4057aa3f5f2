// The record of which thread of a SIMT launch touched which bytes.
#pragma once

#include <unordered_map>

#include "isa/simt/ops.hpp"
#include "sim/api/event.hpp"

namespace ptosim::sim::simt {

/// How a thread touches memory. A poll is a read that sees the latest value, and a signal is a write that is meant for
/// polls.
enum class Touch : uint8_t { None, Read, Poll, Write, Signal, Atomic };

constexpr bool writes(Touch touch) { return touch >= Touch::Write; }

/// One access of one thread.
struct Stamp {
  uint32_t count = 0;      // Of the thread's clock.
  uint32_t site : 18 = 0;  // A number that the launch gives the op.
  uint32_t thread : 11 = 0;
  Touch touch : 3 = Touch::None;

  int warp() const { return static_cast<int>(thread) / isa::simt::kWarpSize; }
};
inline constexpr std::size_t kMaxSites = 1 << 18;

/// Keeps the bytes that a launch touches, and enough of the latest accesses to each to find a race between threads.
class AccessHistory {
 public:
  /// The answers that the history needs from the launch.
  class Judge {
   public:
    virtual ~Judge() = default;
    /// Returns whether an earlier access comes before the current one in every schedule.
    virtual bool is_ordered(Stamp earlier) const = 0;
    /// `is_same_value` means that both write, and that the later changes nothing.
    virtual void on_race(Stamp earlier, Stamp later, const ByteAccess& bytes, bool is_same_value) = 0;
  };

  /// Notes an access. With a judge, it also looks for races. `changes_nothing` holds for a store of the bytes that are
  /// already there.
  void add(const ByteAccess& access, Stamp stamp, bool changes_nothing, Judge* judge);
  /// Returns whether the launch has written or updated the first byte of an access.
  bool has_changed(const ByteAccess& access);
  /// Returns all that the launch has touched, in few ranges. Bytes that it wrote are not also listed as read.
  ByteAccesses merged() const;
  /// Adds the sectors of GM that the launch read and wrote.
  void count_traffic(isa::simt::Work& work) const;

 private:
  static constexpr int kPageShift = 8;
  static constexpr int64_t kPageBytes = 1 << kPageShift;
  using Bits = std::array<uint64_t, kPageBytes / 64>;

  /// The history of some adjacent bytes.
  struct Cell {
    Stamp write;
    isa::simt::LaneMask writers = 0;  // The lanes that stored the same value with that op, in that warp.
    /// Two of the reads and atomics since. They are of different threads, and of different warps if possible, so that
    /// a write which races with any of them nearly always races with one of these.
    std::array<Stamp, 2> sharers;
  };
  struct Page {
    MemoryId memory;
    int64_t begin = 0;
    Bits read{};
    Bits written{};
    Bits updated{};
    int cell_shift = kPageShift;  // Cells are as large as the accesses so far allow.
    std::vector<Cell> cells;
  };

  Page& page_at(MemoryId memory, int64_t offset_bytes);
  static void refine(Page& page, int cell_shift);
  static void check(Cell& cell, const ByteAccess& access, Stamp stamp, bool changes_nothing, Judge& judge);

  std::unordered_map<uint64_t, Page> pages_;
  std::array<std::pair<uint64_t, Page*>, 256> recent_{};
};

}  // namespace ptosim::sim::simt

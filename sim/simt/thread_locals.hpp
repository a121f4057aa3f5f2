// The storage that belongs to one SIMT thread: its arrays, and the slots that it keeps for the next launch.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "sim/api/source_op.hpp"

namespace ptosim::sim::simt {

class Thread;

/// The private bytes of each thread of one core. They last from launch to launch.
class ThreadLocals {
 public:
  static constexpr int64_t kSlots = 123;
  static constexpr int64_t kSlotBytes = 4;
  static constexpr int64_t kMaxBytes = 1 << 16;  // Of all the arrays of a thread.

  /// Makes the slots that the latest launch kept the ones to resume, and forgets any others.
  void start_launch();
  void keep(const Thread& thread, int64_t slot, std::span<const std::byte> value);
  void resume(Thread& thread, int64_t slot, std::span<std::byte> value, const OpInstance& origin);

  /// Gives every thread an array with this id, unless they have one. Throws a Fault if there is no room.
  void declare(int id, int64_t bytes);
  /// Makes one thread's array unwritten again.
  void clear(const Thread& thread, int id);
  void store(Thread& thread, int id, int64_t offset_bytes, std::span<const std::byte> value, const OpInstance& origin);
  void load(Thread& thread, int id, int64_t offset_bytes, std::span<std::byte> value, const OpInstance& origin);

 private:
  using Bytes = std::vector<std::optional<std::byte>>;
  /// The same number of bytes for each thread. A thread's are made when it first needs them.
  struct Area {
    Bytes& of(const Thread& thread);

    int64_t bytes = kSlots * kSlotBytes;
    std::vector<Bytes> by_thread;
  };

  /// Returns the bytes of an access to an array, or none after reporting that they lie outside it.
  std::span<std::optional<std::byte>> find(Thread& thread, int id, int64_t offset_bytes, int64_t bytes,
                                           const OpInstance& origin);

  Area kept_;
  Area resumable_;
  std::map<int, Area> arrays_;
  int64_t declared_bytes_ = 0;
};

}  // namespace ptosim::sim::simt

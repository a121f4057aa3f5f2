// The global and shared memory of a thread block.
#pragma once

#include "frontends/nvvm/thread_clock.hpp"
#include "isa/types/operand.hpp"
#include "sim/api/buffer.hpp"

namespace ptosim::nvvm {

inline constexpr int64_t kBarrierBytes = 8;

/// The buffers and variables that a block's pointers reach. It checks each access for bounds and alignment, and finds
/// the races in shared memory.
class Memory {
 public:
  /// Adds a buffer or a variable, and returns a pointer to its start, which counts as aligned for any op.
  isa::Pointer add(std::string name, sim::Buffer& bytes, int64_t size_bytes, bool is_shared);
  bool is_shared(isa::Pointer pointer) const { return regions_[pointer.buffer].is_shared; }
  /// Names an address for a message, as in "@tiles" or "@tiles+16".
  std::string name_of(isa::Pointer pointer) const;

  /// Throws if an access is out of bounds or misaligned.
  void verify(const ThreadState& party, isa::Pointer pointer, int64_t bytes, int64_t alignment) const;
  /// read() and write() record an access at a verified address, and return its bytes, which stay valid until the next
  /// call. A write is over at the epoch `end`.
  const std::byte* read(const ThreadState& party, isa::Pointer pointer, int64_t bytes);
  std::byte* write(const ThreadState& party, isa::Pointer pointer, int64_t bytes, const sim::Epoch& end);
  /// These two mark the init and the inval of an mbarrier, and both race as writes do. Between them, no other access
  /// may touch the barrier's bytes.
  void reserve_barrier(const ThreadState& party, isa::Pointer pointer);
  void release_barrier(const ThreadState& party, isa::Pointer pointer);
  /// Returns one finding for each pair of ops that race.
  std::vector<sim::Finding> races() const;

 private:
  /// A range of bytes that share their last write and their reads. Its key in Cells is its first offset.
  struct Cell {
    int64_t end = 0;
    std::optional<ThreadStep> write;
    std::vector<ThreadStep> reads;  // The last of each thread since that write, sorted by thread.
  };
  using Cells = std::map<int64_t, Cell>;
  /// One buffer or variable, with the history of its accesses.
  struct Region {
    std::string name;
    sim::Buffer* bytes;
    int64_t size_bytes;
    bool is_shared;
    Cells cells;
    std::map<int64_t, ThreadStep> barriers;  // The init of each live mbarrier, by offset.
  };

  static Cells::iterator split(Cells& cells, int64_t offset);
  std::byte* access(const ThreadState& party, isa::Pointer pointer, int64_t bytes, const sim::Epoch* end_of_write);
  void find_race(const ThreadState& party, bool writes, const Region& region, Cells::const_iterator first,
                 Cells::const_iterator last);

  std::vector<Region> regions_;
  std::map<std::pair<sim::Location, sim::Location>, sim::Finding> races_;
};

}  // namespace ptosim::nvvm

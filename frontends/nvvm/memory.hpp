// The bytes that a block's pointers reach, and the races on those in shared memory.
#pragma once

#include "frontends/nvvm/thread_clock.hpp"
#include "isa/types/operand.hpp"
#include "sim/api/buffer.hpp"

namespace ptosim::nvvm {

inline constexpr int64_t kBarrierBytes = 8;

class Memory {
 public:
  /// Returns a pointer to its start, which counts as aligned for any op.
  isa::Pointer add(std::string name, sim::Buffer& bytes, int64_t size_bytes, bool is_shared);
  bool is_shared(isa::Pointer pointer) const { return regions_[pointer.buffer].is_shared; }
  /// "@tiles", or "@tiles+16".
  std::string name_of(isa::Pointer pointer) const;

  /// Throws at a bad address.
  void verify(const Party& party, isa::Pointer pointer, int64_t bytes, int64_t alignment) const;
  /// These take a verified address. A write is over at `end`. The bytes stay where they are until the next call.
  const std::byte* read(const Party& party, isa::Pointer pointer, int64_t bytes);
  std::byte* write(const Party& party, isa::Pointer pointer, int64_t bytes, const sim::Epoch& end);
  /// Both race as writes do. Between them, no other access may touch the barrier's bytes.
  void reserve_barrier(const Party& party, isa::Pointer pointer);
  void release_barrier(const Party& party, isa::Pointer pointer);
  /// One for each pair of ops.
  std::vector<sim::Finding> races() const;

 private:
  /// Bytes with one history.
  struct Cell {
    int64_t end = 0;
    std::optional<ThreadStep> write;
    std::vector<ThreadStep> reads;  // The last of each thread since that write, sorted by thread.
  };
  using Cells = std::map<int64_t, Cell>;
  struct Region {
    std::string name;
    sim::Buffer* bytes;
    int64_t size_bytes;
    bool is_shared;
    Cells cells;
    std::map<int64_t, ThreadStep> barriers;  // With their inits.
  };

  static Cells::iterator split(Cells& cells, int64_t offset);
  std::byte* access(const Party& party, isa::Pointer pointer, int64_t bytes, const sim::Epoch* end_of_write);
  void find_race(const Party& party, bool writes, const Region& region, Cells::const_iterator first,
                 Cells::const_iterator last);

  std::vector<Region> regions_;
  std::map<std::pair<sim::Location, sim::Location>, sim::Finding> races_;
};

}  // namespace ptosim::nvvm

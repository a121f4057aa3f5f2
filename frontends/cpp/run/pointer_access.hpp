// The loads and stores that a C++ kernel makes through pointers.
#pragma once

#include <optional>
#include <vector>

#include "isa/op.hpp"
#include "ptosim/abi.hpp"
#include "sim/api/event.hpp"

namespace ptosim::cpp {

class Execution;

/// Turns one core's accesses through pointers into instructions of the scalar unit. The kernel calls ptosim just before
/// each access, and then makes it in host memory.
class PointerAccess {
 public:
  explicit PointerAccess(Execution& execution) : execution_(execution) {}

  /// For a load, puts the value where the kernel will read it. For a store, notes where the kernel will write its
  /// value.
  void prepare(uint64_t address, std::size_t bytes, abi::Access access);
  /// Issues the store that the kernel has made since it last called ptosim.
  void finish_store() {
    if (store_) issue_store();
  }

  /// Load or store one word of up to 8 bytes, aligned or not, as the op that the execution is at.
  uint64_t load(const isa::Pointer& pointer, std::size_t bytes, bool polls, bool is_cached = true);
  void store(const isa::Pointer& pointer, std::size_t bytes, uint64_t bits, bool is_cached = true);

  /// Call it before each read of GM. If the kernel may be waiting for another core, it lets the other cores run. If the
  /// kernel has come back to an earlier state, it stops this core until GM changes.
  void before_gm_read(uint64_t address, bool polls);
  /// Notes that the kernel has done something besides reading GM, and so is not spinning.
  void note_progress() { spin_ = {}; }

 private:
  /// A store that the kernel has announced, and that has not been issued yet.
  struct Store {
    uint64_t address;
    std::vector<std::byte> before;
    sim::OpInstance origin;
    abi::Access access;
  };
  /// The state of Brent's search for a cycle, among the reads of GM since GM last changed.
  struct Spin {
    int64_t version = -1;
    int64_t reads = 0;
    const sim::SourceOp* site = nullptr;
    uint64_t address = 0;
    int64_t tile_op = 0;  // See sim::LibraryStep::op_issued.
    std::vector<std::byte> state;
  };

  void issue_store();
  /// Returns the place that an access names, and maps host memory for it. Throws a Fault if it is not in GM or UB.
  isa::Pointer check_and_map(uint64_t address, std::size_t bytes) const;
  /// Prepares an access of a SIMT thread, and fills `value` if it is a load.
  void prepare_in_thread(const isa::Pointer& pointer, std::span<std::byte> value, abi::Access access);
  isa::Instruction instruction_for(const isa::Pointer& pointer, std::size_t bytes, std::optional<uint64_t> stored);

  Execution& execution_;
  std::optional<Store> store_;
  Spin spin_;
};

}  // namespace ptosim::cpp

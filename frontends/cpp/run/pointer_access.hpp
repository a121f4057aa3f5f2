// A kernel's own loads and stores, as work of the scalar unit. ptosim hears of each just before it happens.
#pragma once

#include <optional>
#include <vector>

#include "isa/op.hpp"
#include "ptosim/abi.hpp"
#include "sim/api/event.hpp"

namespace ptosim::cpp {

class Execution;

class PointerAccess {
 public:
  explicit PointerAccess(Execution& execution) : execution_(execution) {}

  /// Puts the value of a load where the kernel will find it, or notes where it will leave that of a store.
  void prepare(uint64_t address, std::size_t bytes, abi::Access access);
  /// Issues the store that the kernel has made since it last called ptosim.
  void finish_store();

  /// One aligned or unaligned word of up to 8 bytes, at the current origin.
  uint64_t load(const isa::Pointer& pointer, std::size_t bytes, bool polls, bool is_cached = true);
  void store(const isa::Pointer& pointer, std::size_t bytes, uint64_t bits, bool is_cached = true);

  /// Call it before each look at GM. It lets the other cores run if the kernel may be waiting for one, and stops this
  /// core until GM changes if the kernel has come back to an earlier state.
  void look(uint64_t address, bool polls);
  /// The kernel has done something besides looking.
  void note_progress() { spin_ = {}; }

 private:
  struct Store {
    uint64_t address;
    std::vector<std::byte> before;
    sim::OpInstance origin;
  };
  /// Brent's search for a cycle, among the looks since GM last changed.
  struct Spin {
    int64_t version = -1;
    int64_t looks = 0;
    const sim::SourceOp* site = nullptr;
    uint64_t address = 0;
    std::vector<std::byte> state;
  };

  isa::Pointer reach(uint64_t address, std::size_t bytes) const;
  isa::Instruction instruction_for(const isa::Pointer& pointer, std::size_t bytes, std::optional<uint64_t> stored);

  Execution& execution_;
  std::optional<Store> store_;
  Spin spin_;
};

}  // namespace ptosim::cpp

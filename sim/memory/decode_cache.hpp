// A cache of the results of isa::machine::decode.
#pragma once

#include "isa/machine/decoder.hpp"
#include "sim/memory/resolver.hpp"

namespace ptosim::sim {

/// Decodes each distinct machine instruction once. A loop issues the same few again and again, and only their addresses
/// in GM change.
class DecodeCache {
 public:
  /// One instruction with the registers that it was issued under, and what it decoded to.
  struct Entry {
    const SourceOp* site = nullptr;
    isa::machine::Instruction instruction;  // With its pointer into GM at 0.
    isa::Configuration registers;
    isa::machine::Decoded decoded;  // Its operation has moved into `resolved`.
    ResolvedPtr resolved;
    int64_t from_pointer = 0;  // The offset of the access of GM from its pointer.
  };

  /// Returns the instruction's entry, with its access of GM moved to its pointer. The entry lasts until the next call.
  /// Throws what isa::machine::decode throws.
  const Entry& decode(const isa::machine::Instruction& issued, const isa::Configuration& registers,
                      const isa::Capacities& capacities, const SourceOp& site);

 private:
  static constexpr int kSlotBits = 13;

  Entry& entry_for(const isa::machine::Instruction& instruction, const isa::Configuration& registers,
                   const isa::Capacities& capacities, const SourceOp& site);

  isa::RecycledVector<isa::Shared<Entry>> slots_;  // Empty until the first call.
};

}  // namespace ptosim::sim

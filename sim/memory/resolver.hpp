// A cache of the results of isa::library::resolve, which turns an instruction into the bytes that it touches.
#pragma once

#include <memory>

#include "sim/api/recording.hpp"

namespace ptosim::sim {

/// A resolved operation, with what earlier runs of it have cached. It is shared, so take a copy before any change to
/// the operation other than moving its accesses of GM.
struct Resolved {
  isa::Operation operation;
  const Action* action = nullptr;  // Its action in the recording, once it has been recorded.
  /// The core that ran it last, whose `touches` and `memories` follow. They are set only for an operation that stays on
  /// the chip and takes no indices.
  const CoreInfo* core = nullptr;
  ByteAccesses touches;
  std::array<MemoryId, isa::kMaxOperands> memories;
  /// The call of such an operation, kept from its second run on. It points into the memories of `computed_on`.
  isa::Shared<isa::Call> call;
  const CoreInfo* computed_on = nullptr;
  /// For a vector function, the code that runs in place of a compute function, and its work if the launch records.
  std::shared_ptr<VectorFunction> function;
  std::shared_ptr<FunctionWork> work;
};
using ResolvedPtr = isa::Shared<Resolved>;

inline ResolvedPtr resolved_from(isa::Operation operation) { return isa::make_counted<Resolved>(std::move(operation)); }

/// Moves an access of GM, with all its ranges, so that its region starts at `base`.
void move_to(isa::Access& access, const isa::Pointer& base);

/// Resolves each distinct instruction once. A loop issues the same few instructions again and again, and only the
/// positions of their windows change.
class Resolver {
 public:
  /// Returns the cached operation, moved to the instruction's windows, or null if the cache does not have it.
  ResolvedPtr find(const isa::Instruction& instruction, const SourceOp& site);
  /// Resolves and caches the instruction that find() has just missed. It throws what isa::library::resolve throws.
  ResolvedPtr add(const isa::Instruction& instruction, const SourceOp& site);

 private:
  static constexpr int kSlotBits = 11;

  /// One cached instruction, with its operation.
  struct Entry {
    bool is_for(const isa::Instruction& issued) const;

    const SourceOp* site = nullptr;
    isa::Instruction instruction;                          // With each window at the origin.
    ResolvedPtr resolved;                                  // Null if it touches more than its windows hold.
    std::array<int64_t, isa::kMaxOperands> from_corner{};  // By operand: the access's offset in its window.
    bool uses_gm = false;
  };

  /// Returns the entry's operation, with its accesses of GM moved to the instruction's windows.
  static ResolvedPtr place(Entry& entry, const isa::Instruction& instruction);

  isa::Shared<Entry>* slot_ = nullptr;  // Where add() stores its entry, or null if the instruction cannot be cached.
  isa::RecycledVector<isa::Shared<Entry>> slots_{std::size_t{1} << kSlotBits};
};

}  // namespace ptosim::sim

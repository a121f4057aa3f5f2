// A loop issues the same few instructions again and again, but for where their windows lie. Each is resolved once.
#pragma once

#include <memory>

#include "sim/api/recording.hpp"

namespace ptosim::sim {

/// Whoever changes the operation, other than by moving its accesses of GM, must take a copy.
struct Resolved {
  isa::Operation operation;
  const Action* action = nullptr;  // Once it has been recorded.
  /// If it stays on the chip and takes no indices, what it touches on the core that ran it last.
  const CoreInfo* core = nullptr;
  ByteAccesses touches;
  std::array<MemoryId, isa::kMaxOperands> memories;
  /// Such an operation's call, from its second run on, and the core whose memories that points into.
  isa::Shared<isa::Call> call;
  const CoreInfo* computed_on = nullptr;
};
using ResolvedPtr = isa::Shared<Resolved>;

inline ResolvedPtr resolved_from(isa::Operation operation) { return isa::make_counted<Resolved>(std::move(operation)); }

void move_to(isa::Access& access, const isa::Pointer& base);

class Resolver {
 public:
  /// Null unless the site has lately issued an instruction like it.
  ResolvedPtr find(const isa::Instruction& instruction, const SourceOp& site);
  /// For the instruction that find() has just missed. It throws what isa::resolve does.
  ResolvedPtr add(const isa::Instruction& instruction, const SourceOp& site);

 private:
  static constexpr int kSlotBits = 11;

  struct Entry {
    bool is_for(const isa::Instruction& issued) const;

    const SourceOp* site = nullptr;
    isa::Instruction instruction;                          // With each window at the origin.
    ResolvedPtr resolved;                                  // Null if it touches more than its windows hold.
    std::array<int64_t, isa::kMaxOperands> from_corner{};  // Of each access of GM.
    bool uses_gm = false;
  };

  static ResolvedPtr place(Entry& entry, const isa::Instruction& instruction);

  isa::Shared<Entry>* slot_ = nullptr;
  isa::RecycledVector<isa::Shared<Entry>> slots_{std::size_t{1} << kSlotBits};
};

}  // namespace ptosim::sim

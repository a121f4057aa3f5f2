// A loop issues the same few instructions again and again, but for where their windows lie. Each is resolved once.
#pragma once

#include <memory>

#include "sim/recording.hpp"

namespace ptosim::sim {

/// Whoever changes the operation, other than by moving its accesses of GM, must take a copy.
struct Resolved {
  isa::Operation operation;
  const Action* action = nullptr;  // Once it has been recorded.
  /// If it stays on the chip and takes no indices, what it touches on the core that ran it last.
  const CoreInfo* core = nullptr;
  Touches touches;
  std::array<MemoryId, isa::kMaxOperands> memories;
};
using ResolvedPtr = isa::Shared<Resolved>;

inline ResolvedPtr resolved_from(isa::Operation operation) { return isa::Shared<Resolved>::make(std::move(operation)); }

void move_to(isa::Access& access, const isa::Pointer& base);

class Resolver {
 public:
  /// Null unless the site has lately issued an instruction like it.
  ResolvedPtr find(const isa::Instruction& instruction, const Site& site);
  /// For the instruction that find() has just missed. It throws what isa::resolve does.
  ResolvedPtr add(const isa::Instruction& instruction);

 private:
  static constexpr int kSlotBits = 11;
  static constexpr std::size_t kMaxKeyWords = 8 + isa::kMaxOperands * (2 + 3 * isa::kMaxRank);

  struct Entry {
    isa::RecycledVector<int64_t> key;
    ResolvedPtr resolved;                                  // Null if it touches more than its windows hold.
    std::array<int64_t, isa::kMaxOperands> from_corner{};  // Of each access of GM.
    bool uses_gm = false;
  };

  /// Sets the key and the slot, or returns false for a window that cannot be moved safely.
  bool describe(const isa::Instruction& instruction, const Site& site);
  bool holds_key(const Entry& entry) const;
  static ResolvedPtr place(Entry& entry, const isa::Instruction& instruction);

  std::array<int64_t, kMaxKeyWords> key_{};
  std::size_t key_words_ = 0;
  isa::Shared<Entry>* slot_ = nullptr;
  isa::RecycledVector<isa::Shared<Entry>> slots_{std::size_t{1} << kSlotBits};
};

}  // namespace ptosim::sim

// What a register op can reach besides its operands: UB, and the special registers of the vector unit.
#pragma once

#include <vector>

#include "isa/scope/types.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::isa::scope {

/// The vector unit of one core, as a compute function sees it. It notes each access to UB, for the checkers.
class Unit {
 public:
  /// Some neighbouring bytes of UB that one instruction of the running scope has read or written.
  struct Access {
    uint32_t instruction;
    int32_t begin;
    int32_t end;
  };

  Unit() = default;
  virtual ~Unit() = default;
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;

  /// Copies bytes from UB. If they leave it, that is reported, and they read as garbage.
  void read(std::byte* to, int64_t address, int64_t bytes) {
    if (const std::byte* from = reach(address, bytes)) {
      std::memcpy(to, from, bytes);
    } else {
      std::memset(to, std::to_integer<int>(garbage), bytes);
    }
  }
  /// Copies bytes into UB. If they leave it, that is reported, and nothing is written.
  void write(int64_t address, const std::byte* from, int64_t bytes) {
    if (std::byte* to = reach(address, bytes)) std::memcpy(to, from, bytes);
  }
  /// Reports an address that is not a multiple of `alignment`, which is a power of two. The op still runs.
  void require_aligned(int64_t address, int64_t alignment) {
    if ((address & (alignment - 1)) != 0) report_misaligned(address, alignment);
  }
  /// Says that the running op uses only this many leading bits of its sources; see Type::span. The default is all up to
  /// the last active lane.
  void use_only(int64_t span) { active_ = static_cast<int32_t>(span); }
  /// Reports a fault of the running op. The scope runs on.
  virtual void report(const Fault& fault) = 0;

  uint64_t control = 0;        // CTRL, as it was when the scope was issued.
  int64_t stored_bytes = 0;    // AR: how far vstur has come from its base.
  int64_t squeezed_bytes = 0;  // SQZN: how many bytes the latest vsqz kept.
  std::byte garbage{};         // For the lanes that the hardware leaves undefined.

 protected:
  /// Makes `ub_` valid up to `end` at least, and returns false if UB is not that large.
  virtual bool extend_to(int64_t end) = 0;

  std::byte* ub_ = nullptr;
  int64_t ready_bytes_ = 0;
  uint32_t instruction_ = 0;
  int32_t active_ = 0;
  std::vector<Access> accesses_;

 private:
  std::byte* reach(int64_t address, int64_t bytes) {
    if (bytes == 0 || ((address < 0 || address > ready_bytes_ - bytes) && !admit(address, bytes))) return nullptr;
    accesses_.push_back({instruction_, static_cast<int32_t>(address), static_cast<int32_t>(address + bytes)});
    return ub_ + address;
  }
  bool admit(int64_t address, int64_t bytes);
  void report_misaligned(int64_t address, int64_t alignment);
};

/// Returns `base + count * size`, wrapping as the address arithmetic of a core does.
constexpr int64_t offset_by(int64_t base, int64_t count, int64_t size) {
  return static_cast<int64_t>(static_cast<uint64_t>(base) + static_cast<uint64_t>(count) * static_cast<uint64_t>(size));
}

}  // namespace ptosim::isa::scope

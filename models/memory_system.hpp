#pragma once

#include <list>
#include <unordered_map>

#include "models/time.hpp"

namespace ptosim::models {

/// L2 and HBM, whose bandwidth all cores share, first come first served.
/// L2 remembers whole transfers, by where they start, and drops the least recently used.
class MemorySystem final : public sc_core::sc_module {
 public:
  MemorySystem(const sc_core::sc_module_name& name, const Chip& chip) : sc_module(name), chip_(chip) {}

  /// Books a transfer that starts now, and returns when the memories have served it.
  Cycles transfer(uint64_t place, int64_t bytes);

 private:
  struct Resident {
    uint64_t place;
    int64_t bytes;
  };

  /// Makes the transfer the most recently used, and returns how many of its bytes were not in L2.
  int64_t missing_bytes(uint64_t place, int64_t bytes);

  const Chip& chip_;
  double l2_free_at_ = 0;
  double hbm_free_at_ = 0;
  std::list<Resident> by_use_;
  std::unordered_map<uint64_t, std::list<Resident>::iterator> by_place_;
  int64_t resident_bytes_ = 0;
};

}  // namespace ptosim::models

#include "models/memory_system.hpp"

#include <algorithm>
#include <cmath>

namespace ptosim::models {

int64_t MemorySystem::missing_bytes(uint64_t place, int64_t bytes) {
  const auto [entry, is_new] = by_place_.try_emplace(place);
  if (is_new) entry->second = by_use_.insert(by_use_.begin(), {place, 0});
  by_use_.splice(by_use_.begin(), by_use_, entry->second);
  const int64_t missing = std::max<int64_t>(bytes - entry->second->bytes, 0);
  entry->second->bytes += missing;
  for (resident_bytes_ += missing; resident_bytes_ > chip_.l2_bytes; by_use_.pop_back()) {
    resident_bytes_ -= by_use_.back().bytes;
    by_place_.erase(by_use_.back().place);
  }
  return missing;
}

Cycles MemorySystem::transfer(uint64_t place, int64_t bytes) {
  const auto serve = [](double& free_at, int64_t amount, double bytes_per_cycle) {
    free_at = std::max(free_at, static_cast<double>(now())) + static_cast<double>(amount) / bytes_per_cycle;
    return free_at;
  };
  double done = serve(l2_free_at_, bytes, chip_.l2_bytes_per_cycle);
  if (const int64_t missing = missing_bytes(place, bytes); missing > 0) {
    done = std::max(done, serve(hbm_free_at_, missing, chip_.hbm_bytes_per_cycle));
  }
  return static_cast<Cycles>(std::ceil(done));
}

}  // namespace ptosim::models

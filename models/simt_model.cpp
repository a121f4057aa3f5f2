#include "models/simt_model.hpp"

#include <algorithm>

namespace ptosim::models {

/// Warps hide each other's latency, so the slowest of three things decides: the issue of all warps' instructions, the
/// longest warp by itself, and the traffic with GM.
double cycles_of_threads(const Chip& chip, const isa::simt::Work& work) {
  double issuing = 0;
  double waiting = 0;
  for (std::size_t unit = 0; unit < isa::simt::kUnitCount; ++unit) {
    issuing += static_cast<double>(work.of_all_warps[unit]) * chip.simt.rates[unit].interval_cycles;
    waiting += static_cast<double>(work.of_longest_warp[unit]) * chip.simt.rates[unit].latency_cycles;
  }
  using isa::Space;
  const double moving = static_cast<double>(work.gm_read_bytes) / chip.path(Space::Gm, Space::Vec).bytes_per_cycle +
                        static_cast<double>(work.gm_written_bytes) / chip.path(Space::Vec, Space::Gm).bytes_per_cycle;
  return chip.simt.startup_cycles + std::max({issuing, waiting, moving});
}

}  // namespace ptosim::models

#include "models/cost.hpp"

#include <algorithm>
#include <cmath>

namespace ptosim::models {

Cost cost_of(const Chip& chip, const isa::Work& work) {
  const auto whole = [&](double interval, double startup) {
    return Cost{std::max(static_cast<Cycles>(std::ceil(interval)), chip.sync_cycles),
                static_cast<Cycles>(std::ceil(startup))};
  };
  if (work.amount == 0) return whole(0, 0);
  const auto amount = static_cast<double>(work.amount);
  if (work.cost == isa::CostClass::Scalar) return whole(amount * chip.scalar_access_cycles, 0);
  if (work.cost == isa::CostClass::Matmul) {
    return whole(amount / chip.macs_per_cycle.at(work.dtype), chip.cube_startup_cycles);
  }
  if (work.cost == isa::CostClass::Move) {
    const Chip::Path& path = chip.paths.at({work.from, work.to});
    return whole(std::max(amount / path.bytes_per_cycle, path.min_cycles), path.startup_cycles);
  }
  const Chip::VectorRate& rate = chip.vector_rates.at(work.cost);
  const double per_repeat = size_of(work.dtype) >= 4 ? rate.per_repeat_32bit : rate.per_repeat_16bit;
  return whole(std::max(amount * per_repeat, chip.vector_min_cycles), rate.startup_cycles);
}

}  // namespace ptosim::models

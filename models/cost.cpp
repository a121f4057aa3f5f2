#include "models/cost.hpp"

#include <algorithm>

namespace ptosim::models {
namespace {

using isa::CostClass;
using isa::VectorStep;

/// A5 has no inner loop for a row of one register, and runs a row of two as fast as a flat tile.
constexpr int64_t kUnrolledRepeats = 2;

double given_or(double optional, double fallback) { return optional > 0 ? optional : fallback; }

double per_repeat(const Chip::VectorRate& rate, const VectorStep& step) {
  const std::size_t width = step.is_wide ? 1 : 0;
  const double flat = given_or(rate.per_repeat[width], rate.per_repeat[1]);
  if (step.is_staggered) return given_or(rate.per_staggered_repeat, flat);
  if (step.loop_rows == 0 || step.repeats <= kUnrolledRepeats * step.loop_rows) return flat;
  return given_or(rate.per_repeat_in_rows[width], given_or(rate.per_repeat_in_rows[1], flat));
}

/// Returns the cost of a vector op on A3. Each instruction streams through the pipe, and one that needs the previous
/// result first waits out that instruction's start-up.
Cost cost_of_instructions(const Chip::Vector& vector, const std::vector<VectorStep>& steps) {
  Cost cost{.instructions = 0};
  for (const VectorStep& step : steps) {
    const Chip::VectorRate& rate = vector.rates[index_of(step.cost)];
    const auto instructions = static_cast<double>(step.instructions);
    const double streaming =
        static_cast<double>(step.repeats) * per_repeat(rate, step) + instructions * rate.extra_cycles;
    cost.interval += std::max(streaming, instructions * vector.min_cycles);
    if (step.is_masked && step.cost == CostClass::VectorBinary) cost.interval += vector.mask_cycles;
    cost.interval += static_cast<double>(step.waits) * given_or(cost.startup, rate.startup_cycles);
    cost.startup = rate.startup_cycles;
    cost.instructions += step.instructions + step.waits;
  }
  return cost;
}

/// Returns the cost of a vector op on A5. The op is one loop over registers, which starts only once the loop before it
/// has ended.
Cost cost_of_loop(const Chip::Vector& vector, const std::vector<VectorStep>& steps) {
  double startup = 0;
  double streaming = 0;
  double looping = 0;
  for (const VectorStep& step : steps) {
    const Chip::VectorRate& rate = vector.rates[index_of(step.cost)];
    startup = std::max(startup, rate.startup_cycles);
    streaming += static_cast<double>(step.repeats) * per_repeat(rate, step) + rate.extra_cycles;
    if (step.loop_rows > 0 && step.repeats > step.loop_rows)
      looping = std::max(looping,
                         static_cast<double>(step.loop_rows) * vector.row_cycles + static_cast<double>(step.repeats));
  }
  const double chained = static_cast<double>(steps.size() - 1) * vector.chain_cycles;
  return {startup + chained + std::max({streaming, looping, vector.min_cycles})};
}

Cost cost_of_move(const Chip& chip, const isa::MoveWork& move) {
  const Chip::Path& path = chip.path(move.from, move.to);
  const double streaming = std::max(static_cast<double>(move.bytes) / bytes_per_cycle(chip, move),
                                    static_cast<double>(move.bursts) * path.burst_cycles);
  return {std::max(streaming + path.extra_cycles, path.min_cycles), path.startup_cycles};
}

}  // namespace

double bytes_per_cycle(const Chip& chip, const isa::MoveWork& move) {
  const Chip::Path& path = chip.path(move.from, move.to);
  return move.converts ? given_or(path.converting_bytes_per_cycle, path.bytes_per_cycle) : path.bytes_per_cycle;
}

double miss_bytes_per_cycle(const Chip& chip, const isa::MoveWork& move) {
  return given_or(chip.path(move.from, move.to).miss_bytes_per_cycle, bytes_per_cycle(chip, move));
}

Cost cost_of(const Chip& chip, const isa::Work& work) {
  if (work.move.bytes > 0) return cost_of_move(chip, work.move);
  if (work.cube_macs > 0) {
    const double rate = chip.cube.macs_per_cycle[index_of(work.unit.dtype)];
    return {static_cast<double>(work.cube_macs) / rate + chip.cube.extra_cycles, chip.cube.startup_cycles};
  }
  if (work.steps.empty()) return {static_cast<double>(work.scalar_elements) * chip.control.scalar_access_cycles};
  return (chip.arch == isa::Arch::A3 ? cost_of_instructions : cost_of_loop)(chip.vector, work.steps);
}

double cycles_at_peak(const Chip& chip, const isa::Work& work) {
  const auto flops = static_cast<double>(work.flops);
  if (work.unit.cost == CostClass::Matmul) return flops / 2 / chip.cube.macs_per_cycle[index_of(work.unit.dtype)];
  double fastest = chip.vector.rates.front().per_repeat[1];
  for (const Chip::VectorRate& rate : chip.vector.rates) {
    for (const double cycles : {rate.per_repeat[0], rate.per_repeat[1], rate.per_repeat_in_rows[0],
                                rate.per_repeat_in_rows[1], rate.per_staggered_repeat})
      fastest = std::min(fastest, given_or(cycles, fastest));
  }
  return flops * static_cast<double>(size_of(work.unit.dtype)) / isa::kRepeatBytes * fastest;
}

}  // namespace ptosim::models

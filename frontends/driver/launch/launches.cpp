#include "frontends/driver/launch/launches.hpp"

#include "frontends/support/bad_input.hpp"

namespace ptosim::driver {

sim::Launch launch_on(const models::Chip& chip, const LaunchOptions& options) {
  return {.arch = chip.arch,
          .hardware = chip.hardware(),
          .strict = options.strict,
          .schedule = options.schedule,
          .seed = options.seed,
          .fill = options.fill.value_or(isa::kGarbage),
          .computes = false,
          .records = false,
          .max_instructions = options.limits.instructions};
}

sim::Launch with_kernel(sim::Launch launch, const Kernel& kernel, const Arguments& arguments, int block_dim) {
  sim::ArgumentMask assumed = 0;
  for (std::size_t i = 0; i < arguments.list.size(); ++i)
    assumed |= arguments.list[i].assumed ? sim::argument_bit(i) : 0;
  launch.programs = programs_of(kernel, arguments);
  launch.block_dim = block_dim;
  launch.ranks = arguments.ranks;
  launch.signal_buffers = arguments.buffers_of(kernel.traits().signals);
  launch.outside_signals = arguments.buffers_of(signals_from_outside(kernel, block_dim, arguments.ranks, assumed));
  return launch;
}

void require_within_block_limit(int64_t blocks, const sim::Limits& limits, const sim::Location& at) {
  if (blocks >= 1 && blocks <= limits.blocks) return;
  throw bad_input(at, "the launch has {} blocks; expected 1 to {}{}", blocks, limits.blocks,
                  blocks < 1 ? "" : "; " + how_to_raise(limits, &sim::Limits::blocks));
}

}  // namespace ptosim::driver

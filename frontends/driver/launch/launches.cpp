#include "frontends/driver/launch/launches.hpp"

#include "frontends/driver/io/files.hpp"
#include "models/description.hpp"

namespace ptosim::driver {
namespace {

/// A kernel that runs on its own often waits for another kernel, or for a rank that is not simulated. It is not at
/// fault if only the zeros that ptosim assumed make it hang.
std::set<int> outside_signals(const Kernel& kernel, const Arguments& arguments, int block_dim) {
  if (arguments.ranks > 1) return {};
  sim::ArgumentMask mask = 0;
  for (std::size_t i = 0; i < arguments.list.size(); ++i) mask |= arguments.list[i].assumed ? sim::argument_bit(i) : 0;
  if (kernel.all(&ir::Traits::contexts) != 0) return arguments.buffers_of(mask);
  const bool is_one_core = block_dim == 1 && kernel.parts.size() == 1;
  return arguments.buffers_of(is_one_core ? mask & ~kernel.all(&ir::Traits::notified) : 0);
}

}  // namespace

sim::Launch launch_of(const Kernel& kernel, const Arguments& arguments, const Request& request, isa::Arch arch,
                      int block_dim) {
  return {.arch = arch,
          .hardware = models::default_chip(arch).hardware(),
          .programs = programs_of(kernel, arguments),
          .block_dim = block_dim,
          .ranks = arguments.ranks,
          .strict = request.strict,
          .schedule = request.schedule,
          .seed = request.seed,
          .signal_buffers = arguments.buffers_of(kernel.all(&ir::Traits::signals)),
          .outside_signals = outside_signals(kernel, arguments, block_dim),
          .computes = false,
          .records = false,
          .max_instructions = request.limits.instructions};
}

void require_within_block_limit(int64_t blocks, const sim::Limits& limits, const sim::Location& at) {
  if (blocks >= 1 && blocks <= limits.blocks) return;
  throw bad_input(at, "the launch has {} blocks; expected 1 to {}{}", blocks, limits.blocks,
                  blocks < 1 ? "" : "; " + how_to_raise(limits, &sim::Limits::blocks));
}

}  // namespace ptosim::driver

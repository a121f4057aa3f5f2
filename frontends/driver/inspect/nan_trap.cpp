#include "frontends/driver/inspect/nan_trap.hpp"

#include <algorithm>

#include "isa/ops/values.hpp"
#include "sim/api/finding.hpp"

namespace ptosim::driver {

void NanTrap::after(const sim::ProbedOp& effect) {
  const sim::Event& event = effect.event;
  if (const std::optional<OriginWatch::SpecialValue> origin = watch_.after(effect)) {
    throw sim::Error(sim::Finding::at(effect.site(), sim::FindingKind::Trap,
                                      fmt::format("{} makes a NaN{}, at [{}, {}] of its result, in block {} on {}{}",
                                                  effect.site().op, origin->sources, origin->row, origin->col,
                                                  event.block, event.core->name, event.origin.in_iteration())));
  }
  for (const isa::Access* result : effect.results()) {
    if (passed_on_at_ || result->space != isa::Space::Gm || result->indexed || !is_float(result->region.dtype))
      continue;
    if (std::ranges::any_of(values_of(effect.view(*result)), [](double value) { return std::isnan(value); }))
      passed_on_at_ = effect.site().location;
  }
}

}  // namespace ptosim::driver

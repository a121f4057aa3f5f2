#include "frontends/kernel/traits.hpp"

namespace ptosim {

void KernelTraits::add(const KernelTraits& other) {
  using T = KernelTraits;
  for (bool T::*trait :
       {&T::is_native, &T::is_called_by_runtime, &T::is_automatic, &T::synchronises, &T::signals_other_cores,
        &T::asks_for_block, &T::asks_for_subblock, &T::has_unsplit_fifo, &T::has_jumps, &T::takes_addresses})
    this->*trait = this->*trait || other.*trait;
  for (sim::ArgumentMask T::*mask :
       {&T::steers, &T::sizes, &T::stores, &T::signals, &T::notified, &T::contexts, &T::picks_signal})
    this->*mask |= other.*mask;
}

}  // namespace ptosim

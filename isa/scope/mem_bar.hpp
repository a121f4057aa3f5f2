// The kinds of mem_bar, and the accesses to UB that each of them orders.
#pragma once

#include "isa/support/enum.hpp"

namespace ptosim::isa::scope {

/// A way in which an op inside a vector scope reaches UB. The hardware has a queue for each.
enum class Traffic : uint8_t { VectorLoad, VectorStore, ScalarLoad, ScalarStore };
inline constexpr std::size_t kTrafficCount = 4;
constexpr bool is_store(Traffic traffic) { return traffic == Traffic::VectorStore || traffic == Traffic::ScalarStore; }
constexpr bool is_scalar(Traffic traffic) { return traffic >= Traffic::ScalarLoad; }

/// A kind of mem_bar. Each four belong to one pair of units: first the kind that orders all of their accesses, and then
/// those for a store before a load, a load before a store, and two stores.
enum class MemBar : uint8_t {
  // clang-format off
  VvAll, VstVld, VldVst, VstVst,
  VsAll, VstLd,  VldSt,  VstSt,
  SvAll, StVld,  LdVst,  StVst,
  SsAll, StLd,   LdSt,   StSt,
  // clang-format on
};

/// Returns the weakest mem_bar that makes `later` wait for `earlier`. At least one of the two must be a store.
constexpr MemBar mem_bar_between(Traffic earlier, Traffic later) {
  const int units = (is_scalar(earlier) ? 2 : 0) + (is_scalar(later) ? 1 : 0);
  return static_cast<MemBar>(4 * units + (is_store(earlier) ? 1 : 0) + (is_store(later) ? 2 : 0));
}

constexpr bool orders(MemBar kind, Traffic earlier, Traffic later) {
  const std::size_t needed = index_of(mem_bar_between(earlier, later));
  return index_of(kind) == needed || index_of(kind) == needed - needed % 4;
}

}  // namespace ptosim::isa::scope

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::isa::scope::MemBar> =
    std::array{"VV_ALL", "VST_VLD", "VLD_VST", "VST_VST", "VS_ALL", "VST_LD", "VLD_ST", "VST_ST",
               "SV_ALL", "ST_VLD",  "LD_VST",  "ST_VST",  "SS_ALL", "ST_LD",  "LD_ST",  "ST_ST"};

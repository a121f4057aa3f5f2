// The vector instructions that the vendor's library makes of a tile op. A row names one of these as its `passes`.
#pragma once

#include "isa/work.hpp"

namespace ptosim::isa {

using Passes = std::vector<Pass>;

/// The operand that takes the most repeats.
const Profile::Part& largest_part(const Profile& profile);

/// The op's own class, once over its largest operand. This is the default.
Passes one_pass(const Profile& profile);
/// Each of these over the whole tile, and each after the one before.
Passes chain_of(const Profile& profile, std::initializer_list<CostClass> classes);
template <CostClass... Classes>
Passes chain(const Profile& profile) {
  return chain_of(profile, {Classes...});
}
/// For an op that is one instruction on A5.
template <CostClass... Classes>
Passes chain_on_a3(const Profile& profile) {
  return profile.arch == Arch::A3 ? chain_of(profile, {Classes...}) : one_pass(profile);
}

Passes conversion_passes(const Profile& profile);
Passes inverse_root_passes(const Profile& profile);
Passes scalar_division_passes(const Profile& profile);
Passes row_fill_passes(const Profile& profile);
Passes row_broadcast_passes(const Profile& profile);
Passes column_broadcast_passes(const Profile& profile);
Passes row_fold_passes(const Profile& profile);
Passes column_fold_passes(const Profile& profile);

}  // namespace ptosim::isa

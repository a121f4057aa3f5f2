// The vector instructions that the vendor's library makes of a tile op. A row names one of these as its `steps`.
#pragma once

#include "isa/work.hpp"

namespace ptosim::isa {

using VectorSteps = std::vector<VectorStep>;

/// The operand that takes the most repeats.
const Profile::Part& largest_part(const Profile& profile);

/// The op's own class, once over its largest operand. This is the default.
VectorSteps one_step(const Profile& profile);
/// Each of these over the whole tile, and each after the one before.
VectorSteps chain_of(const Profile& profile, std::initializer_list<CostClass> classes);
template <CostClass... Classes>
VectorSteps chain(const Profile& profile) {
  return chain_of(profile, {Classes...});
}
/// For an op that is one instruction on A5.
template <CostClass... Classes>
VectorSteps chain_on_a3(const Profile& profile) {
  return profile.arch == Arch::A3 ? chain_of(profile, {Classes...}) : one_step(profile);
}

VectorSteps conversion_steps(const Profile& profile);
VectorSteps inverse_root_steps(const Profile& profile);
VectorSteps scalar_division_steps(const Profile& profile);
VectorSteps row_fill_steps(const Profile& profile);
VectorSteps row_broadcast_steps(const Profile& profile);
VectorSteps column_broadcast_steps(const Profile& profile);
VectorSteps row_fold_steps(const Profile& profile);
VectorSteps column_fold_steps(const Profile& profile);

}  // namespace ptosim::isa

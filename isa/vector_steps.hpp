// The vector instructions into which the vendor's library expands a tile op. An OpDef names one of these functions as
// its `steps`.
#pragma once

#include "isa/work.hpp"

namespace ptosim::isa {

using VectorSteps = std::vector<VectorStep>;

/// The operand that takes the most repeats.
const Profile::Part& largest_part(const Profile& profile);

/// Returns one step of the op's own cost class, over its largest operand. This is the default.
VectorSteps one_step(const Profile& profile);
/// Returns a step over the whole tile for each of the classes. Each step waits for the one before.
VectorSteps chain_of(const Profile& profile, std::initializer_list<CostClass> classes);
template <CostClass... Classes>
VectorSteps chain(const Profile& profile) {
  return chain_of(profile, {Classes...});
}
/// Like chain on A3, for an op that is a single instruction on A5.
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

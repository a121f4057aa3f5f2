// Recognises spin loops, which wait for another core by reading GM again and again.
#pragma once

#include "frontends/ir/syntax/tree.hpp"

namespace ptosim::ir {

/// What the text of an scf.while shows about whether it is a spin loop.
struct Spin {
  bool only_looks = false;  // No iteration changes a memory or a flag.
  /// The positions of the carried values that the condition may depend on. The loop goes on for as long as they and GM
  /// are unchanged.
  std::vector<std::size_t> deciding;
  /// The loads that the condition depends on. It is empty if the condition also depends on anything else that changes
  /// between iterations.
  std::vector<const Op*> polls;
};

Spin spin_of(const Op& loop);

}  // namespace ptosim::ir

// Loops that wait for another core by reading GM again and again.
#pragma once

#include "frontends/ir/syntax/tree.hpp"

namespace ptosim::ir {

/// What the text of an scf.while tells.
struct Spin {
  bool only_looks = false;  // No trip changes a memory or a flag.
  /// The carried values that its condition may depend on. While they and GM stay as they are, it goes on.
  std::vector<std::size_t> deciding;
  /// The loads that its condition depends on, if nothing else that changes from trip to trip does.
  std::vector<const Op*> polls;
};

Spin spin_of(const Op& loop);

}  // namespace ptosim::ir

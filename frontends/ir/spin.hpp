// Loops that wait for another core by reading GM again and again.
#pragma once

#include "frontends/ir/syntax.hpp"

namespace ptosim::ir {

/// What the text of an scf.while tells.
struct Spin {
  bool only_looks = false;       // No trip changes a memory or a flag.
  bool ignores_trips = false;    // Its condition depends on nothing that it carries.
  std::vector<const Op*> polls;  // If both hold, the loads that its condition depends on.
};

Spin spin_of(const Op& loop);

}  // namespace ptosim::ir

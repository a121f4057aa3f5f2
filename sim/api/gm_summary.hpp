// The bytes of GM that a launch touched. Races between launches are found by comparing these.
#pragma once

#include <vector>

#include "isa/types/footprint.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::sim {

/// What an op does to GM. Two reads do not conflict, and nor do two atomic adds.
enum class GmUse : uint8_t { Read, Write, Add };

constexpr bool conflict(GmUse a, GmUse b) { return a != b || a == GmUse::Write; }

/// All the bytes of one buffer that one op of the source used in one way. The ranges may overlap.
struct GmAccess {
  int buffer = 0;
  const SourceOp* site = nullptr;
  GmUse use = GmUse::Read;
  std::vector<isa::StridedRange> ranges;
};

using GmSummary = std::vector<GmAccess>;

}  // namespace ptosim::sim

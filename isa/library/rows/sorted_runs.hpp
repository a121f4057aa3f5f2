// The precondition of tsort32 that holds on every architecture.
#pragma once

#include "isa/library/rows/expansion.hpp"

namespace ptosim::isa::library {

inline constexpr int64_t kSortedRun = 32;

inline constexpr Precondition kWholeRunsOrTmp{.text = "Without tmp, src's valid columns are a multiple of 32.",
                                              .remedy = "give the op a tmp"};

inline void require_whole_runs(Expansion& e) {
  const Rect region{e.valid(kDst).rows, e.valid(e.position_of("src")).cols};
  // ptoas gives the op a tmp if the IR does not.
  e.require(kWholeRunsOrTmp,
            region.cols % kSortedRun == 0 || e.op.has(e.position_of("tmp")) || !e.op.in_library() || region.empty(),
            "the library leaves the last {} values of each row out", region.cols % kSortedRun);
}

}  // namespace ptosim::isa::library

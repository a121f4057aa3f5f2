// The steps of sorts and merges, which both architectures' libraries share.
#pragma once

#include "isa/library/rows/expansion.hpp"

namespace ptosim::isa::library {

inline constexpr int64_t kSortedRun = 32;

inline constexpr Precondition kWholeRunsOrTmp{.text = "Without tmp, src's valid columns are a multiple of 32.",
                                              .remedy = "give the op a tmp"};

/// Adds a tsort32. A row whose last run is short passes through tmp, where that run is padded. Of a row with more than
/// `longest` values, only that run does.
void sort_runs(Expansion& e, int64_t longest);
void merge_blocks(Expansion& e);
void merge_lists(Expansion& e);

void unsigned_indices(const CallForm& call);
void one_row_each(const CallForm& call);

}  // namespace ptosim::isa::library

// The bytes that pto-isa really uses at a tmp tile. For some ops it takes only the tile's address, and ignores its
// size.
#pragma once

#include "isa/op.hpp"

namespace ptosim::isa::library {

/// Sizes the tmp of a TGATHER. `is_by_index` marks the form (dst, src, indices, tmp).
void size_gather_tmp(Instruction& gather, bool is_by_index);

/// Sizes the tmp of a TSORT32 of `src`. A row whose last run of 32 is short passes through tmp: the whole row, or only
/// that run if the row is long. Without a tmp, the library leaves that run out.
void size_sort_tmp(Instruction& sort, const Tile& src);

}  // namespace ptosim::isa::library

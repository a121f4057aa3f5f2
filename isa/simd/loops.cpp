// The table of the vector loops. This file is compiled once for each instruction set, with PTOSIM_LOOPS as the name of
// that build's table.
#include "isa/simd/arithmetic.hpp"
#include "isa/simd/conversion.hpp"
#include "isa/simd/copy.hpp"
#include "isa/simd/functions.hpp"
#include "isa/simd/product.hpp"
#include "isa/simd/random.hpp"

namespace ptosim::isa::simd {

const Loops PTOSIM_LOOPS{combine, fold, add_pairs, apply, shorten, widen, narrow, accumulate, copy, draw};

}  // namespace ptosim::isa::simd

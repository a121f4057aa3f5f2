// The device compiler's keywords. While ptosim preprocesses a source, those that it looks for stand for themselves.
#pragma once
// NOLINTBEGIN(bugprone-reserved-identifier)

#ifdef PTOSIM_KEEPS_QUALIFIERS
#define PTOSIM_QUALIFIER(word) word
#else
#define PTOSIM_QUALIFIER(word)
#endif

#define __global__ PTOSIM_QUALIFIER(__global__)
#define __aicore__ PTOSIM_QUALIFIER(__aicore__)
#ifndef AICORE
#define AICORE PTOSIM_QUALIFIER(AICORE)
#endif
#define __cube__ PTOSIM_QUALIFIER(__cube__)
#define __vector__ PTOSIM_QUALIFIER(__vector__)
#define __mix__(cubes, vectors) PTOSIM_QUALIFIER(__mix__(cubes, vectors))
#define __host__ PTOSIM_QUALIFIER(__host__)
#define __simt_vf__ PTOSIM_QUALIFIER(__simt_vf__)
#define __simt_callee__ PTOSIM_QUALIFIER(__simt_callee__)
#define __launch_bounds__(threads) PTOSIM_QUALIFIER(__launch_bounds__(threads))
#ifndef LAUNCH_BOUND
#define LAUNCH_BOUND(threads) __launch_bounds__(threads)
#endif
// ptosim runs one launch at a time, and this only says how a launch shares the cores with others.
#define __schedmode__(mode)
#define __gm__ PTOSIM_QUALIFIER(__gm__)
#define __ubuf__ PTOSIM_QUALIFIER(__ubuf__)
#define __cbuf__ PTOSIM_QUALIFIER(__cbuf__)
#define __ca__ PTOSIM_QUALIFIER(__ca__)
#define __cb__ PTOSIM_QUALIFIER(__cb__)
#define __cc__ PTOSIM_QUALIFIER(__cc__)
#define __fbuf__ PTOSIM_QUALIFIER(__fbuf__)
#define __biasbuf__ PTOSIM_QUALIFIER(__biasbuf__)
#define __in__ PTOSIM_QUALIFIER(__in__)
#define __out__ PTOSIM_QUALIFIER(__out__)
#define __tf__ PTOSIM_QUALIFIER(__tf__)
#define __simd_vf__ PTOSIM_QUALIFIER(__simd_vf__)
#define __simd_callee__ PTOSIM_QUALIFIER(__simd_callee__)
#define __local_mem__ __ubuf__
// ptosim lacks this memory, so an access to it is out of bounds.
#define __ssbuf__

// Nothing is forced inline, so that a finding in a helper can name the helper's caller.
#define PTO_INLINE inline
#define PTO_INTERNAL AICORE inline
#define PTO_INST AICORE inline
#define OP_NAME(name)
#define OP_TYPE(name)
// NOLINTEND(bugprone-reserved-identifier)

// Leaves the compiler's name in each preprocessed source, where it picks the flags and is part of the cache's key.
#pragma once

#ifdef __clang__
static_assert(true, "ptosim_compiled_by_clang " __VERSION__);
#else
static_assert(true, "ptosim_compiled_by_gcc " __VERSION__);
#endif

// The vendor's compiler has this type for the host as well.
#if !defined(__clang__) && defined(__x86_64__) && !defined(__fp16)
#define __fp16 _Float16
#endif

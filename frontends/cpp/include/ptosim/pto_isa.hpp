// What ptosim adds to the user's own pto-isa. It comes before the first line of a source that is built with --pto-isa.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "ptosim/builtins.hpp"

// The library defines these itself.
#undef AICORE
#undef PTO_INLINE
#undef PTO_INTERNAL
#undef PTO_INST
#undef OP_NAME
#undef OP_TYPE

// A project's build defines one of these, and some versions of the library have no ops without it.
#if __NPU_ARCH__ == 2201 && !defined(MEMORY_BASE)
#define MEMORY_BASE
#elif __NPU_ARCH__ != 2201 && !defined(REGISTER_BASE)
#define REGISTER_BASE
#endif

#if __has_include(<pto/common/debug.h>)
#include <pto/common/debug.h>
#endif

// An assertion that does not compile for a template's arguments is left out, as in the library's own builds.
#undef PTO_ASSERT
#define PTO_ASSERT(condition, message)                                        \
  do {                                                                        \
    if constexpr (requires { !(condition); }) {                               \
      if (!(condition)) ::ptosim::abi::report_assertion(message, #condition); \
    }                                                                         \
  } while (0)

namespace ptosim::abi {

inline void report_assertion(const char* message, const char* condition) {
  call("PTO_ASSERT", text_arg(message), text_arg(condition));
}

/// Describes an argument of a tile op. It knows a tile and a tensor by their public members.
template <typename Argument>
PTOSIM_UNCOUNTED HeldArgument held(const Argument& argument) {
  if constexpr (requires { Argument::Loc, *&argument.data(); }) {
    int64_t bytes = sizeof(typename Argument::DType);
    if constexpr (requires { Argument::bufferSize; }) {
      bytes *= Argument::bufferSize;
    } else {
      bytes *= Argument::Rows * Argument::Cols;
    }
    return {HeldArgument::Kind::Tile, static_cast<int>(Argument::Loc), bytes, (uint64_t*)&argument.data()};
  } else if constexpr (requires { Argument::staticStride; }) {
    return {HeldArgument::Kind::Tensor};
  } else {
    return {};
  }
}

}  // namespace ptosim::abi

// The library has tiles only where it is built for a core, and the host's copy of the device code needs them too.
#if !defined(__CCE_AICORE__)
#define __CCE_AICORE__ (__NPU_ARCH__ == 2201 ? 220 : 310)  // NOLINT(bugprone-reserved-identifier)
#include <pto/pto-inst.hpp>
#undef __CCE_AICORE__
#endif

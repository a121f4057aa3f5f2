// The few calls below ACL that board tests make.
#pragma once

#include <stdint.h>

using rtError_t = int32_t;
inline constexpr rtError_t RT_ERROR_NONE = 0;

extern "C" {
rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* bytes);
rtError_t rtGetAiCoreCount(uint32_t* count);
}

// The few calls below ACL that board tests make.
#pragma once

#include <stdint.h>

using rtError_t = int32_t;
using rtStream_t = void*;
inline constexpr rtError_t RT_ERROR_NONE = 0;

extern "C" {
rtError_t rtSetDevice(int32_t device);
rtError_t rtStreamCreate(rtStream_t* stream, int32_t priority);
rtError_t rtStreamSynchronize(rtStream_t stream);
rtError_t rtStreamDestroy(rtStream_t stream);
rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* bytes);
rtError_t rtGetAiCoreCount(uint32_t* count);
}

// ptosim's stand-in for the PTO tile library. It holds no op semantics.
#pragma once

#include "pto/comm/comm.hpp"
#include "pto/common/buffer_limits.hpp"
#include "pto/common/pipes.hpp"
#include "pto/npu/custom/manual_pipe.hpp"

#ifdef PTO_NPU_ARCH_A5
#include "pto/npu/registers.hpp"

// The library's headers for A5 leave this behind, and kernels rely on it.
#ifdef PTOSIM_HAS_DEVICE_CODE
using namespace pto;
#endif
#endif

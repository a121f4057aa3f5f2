// ptosim's stand-in for the PTO tile library. It holds no op semantics.
#pragma once

#include "pto/comm/comm.hpp"
#include "pto/common/buffer_limits.hpp"
#include "pto/common/pipes.hpp"
#include "pto/npu/custom/manual_pipe.hpp"

#if defined(PTO_NPU_ARCH_A5) && defined(PTOSIM_HAS_DEVICE_CODE)
#include "pto/npu/reg_tensor.hpp"

// The library's headers for A5 leave this behind, and kernels rely on it.
using namespace pto;
#endif

// Warms the L2 cache from the host.
#pragma once

#include "acl/acl.h"

namespace pto {

template <bool UsesSdma = true, int VectorCores = -1>
void PTO_PREFETCH(void* tensor, uint64_t bytes, aclrtStream stream) {
  if (bytes != 0) aclrtCmoAsync(tensor, bytes, ACL_RT_CMO_TYPE_PREFETCH, stream);
}

}  // namespace pto

// The current device, under the vendor's names.
#pragma once

#include <c10/core/Device.h>

#include "third_party/acl/inc/acl/acl.h"

namespace c10_npu {

inline aclError GetDevice(int32_t* device) { return aclrtGetDevice(device); }
inline aclError SetDevice(c10::DeviceIndex device) { return aclrtSetDevice(device); }
inline void set_device(c10::DeviceIndex device) { SetDevice(device); }
inline void device_synchronize() { aclrtSynchronizeDevice(); }

inline c10::DeviceIndex current_device() {
  int32_t device = 0;
  GetDevice(&device);
  return static_cast<c10::DeviceIndex>(device);
}

}  // namespace c10_npu

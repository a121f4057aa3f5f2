// The calls of the ACL runtime that set up the device and describe it.
// NOLINTBEGIN(readability-identifier-naming)
#include <utility>

#include "frontends/host/runtime_call.hpp"
#include "runtime/rt.h"

namespace ptosim::host {
namespace {

bool is_initialised = false;
thread_local int32_t current_device = 0;

/// Every number names the one device, so that a test written for a shared machine runs as it is.
void require_device(int32_t number) {
  if (number < 0) throw Misuse("the number of the device is negative", ACL_ERROR_RT_INVALID_DEVICEID);
}

int64_t attribute_of(const models::Chip& chip, aclrtDevAttr attribute) {
  switch (attribute) {
    case ACL_DEV_ATTR_AICORE_CORE_NUM:
    case ACL_DEV_ATTR_CUBE_CORE_NUM: return chip.hardware().cube_cores;
    case ACL_DEV_ATTR_VECTOR_CORE_NUM: return chip.hardware().vector_cores;
    case ACL_DEV_ATTR_L2_CACHE_SIZE: return static_cast<int64_t>(chip.memory.l2_mib * (1 << 20));
    default: throw Misuse("ptosim lacks this attribute");
  }
}

}  // namespace

extern "C" {

aclError aclInit(const char* /*config_path*/) {
  return RuntimeCall::run("aclInit", [](RuntimeCall& call) {
    if (std::exchange(is_initialised, true)) call.status = ACL_ERROR_REPEAT_INITIALIZE;
  });
}

aclError aclFinalize() {
  return RuntimeCall::run("aclFinalize", [](RuntimeCall& /*call*/) { is_initialised = false; });
}

const char* aclGetRecentErrMsg() {
  thread_local std::string message;
  const std::scoped_lock lock(Device::get().mutex);
  message = std::exchange(Device::get().last_error, "");
  return message.c_str();
}

float aclFloat16ToFloat(aclFloat16 value) { return static_cast<float>(isa::Scalar{isa::DType::F16, value}.real()); }

aclFloat16 aclFloatToFloat16(float value) {
  return static_cast<aclFloat16>(isa::Scalar::from_real(isa::DType::F16, value).bits);
}

aclError aclrtSetDevice(int32_t device) {
  return RuntimeCall::run("aclrtSetDevice", [&](RuntimeCall& /*call*/) {
    require_device(device);
    current_device = device;
  });
}

aclError aclrtResetDevice(int32_t device) {
  return RuntimeCall::run("aclrtResetDevice", [&](RuntimeCall& call) {
    require_device(device);
    call.device.wait_for(nullptr);
  });
}

aclError aclrtGetDevice(int32_t* device) {
  return RuntimeCall::run("aclrtGetDevice", [&](RuntimeCall& /*call*/) { RuntimeCall::give(device, current_device); });
}

aclError aclrtGetDeviceCount(uint32_t* count) {
  return RuntimeCall::run("aclrtGetDeviceCount", [&](RuntimeCall& /*call*/) { RuntimeCall::give(count, 1); });
}

aclError aclrtGetDeviceInfo(uint32_t /*device*/, aclrtDevAttr attribute, int64_t* value) {
  return RuntimeCall::run("aclrtGetDeviceInfo", [&](RuntimeCall& call) {
    RuntimeCall::give(value, attribute_of(call.device.chip(), attribute));
  });
}

const char* aclrtGetSocName() {
  static auto& names = *new std::set<std::string>;
  const std::scoped_lock lock(Device::get().mutex);
  return names.insert("Ascend" + Device::get().chip().name).first->c_str();
}

aclError aclrtCreateContext(aclrtContext* context, int32_t device) {
  return RuntimeCall::run("aclrtCreateContext", [&](RuntimeCall& call) {
    require_device(device);
    RuntimeCall::give(context, &call.device);
  });
}

// The device has one context, which lasts as long as the program.
aclError aclrtGetCurrentContext(aclrtContext* context) { return aclrtCreateContext(context, 0); }
aclError aclrtSetCurrentContext(aclrtContext /*context*/) { return ACL_SUCCESS; }
aclError aclrtDestroyContext(aclrtContext /*context*/) { return ACL_SUCCESS; }

rtError_t rtSetDevice(int32_t device) { return aclrtSetDevice(device); }

rtError_t rtGetAiCoreCount(uint32_t* count) {
  return RuntimeCall::run("rtGetAiCoreCount", [&](RuntimeCall& call) {
    RuntimeCall::give(count, call.device.chip().hardware().cube_cores);
  });
}

rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* bytes) {
  return RuntimeCall::run("rtGetC2cCtrlAddr", [&](RuntimeCall& call) {
    constexpr uint32_t kBytes = 4096;
    static Block* const area =
        call.device.memory.allocate(kBytes, kBytes, std::byte{0}, "the control area, allocation");
    if (area == nullptr) throw std::bad_alloc();
    area->bytes.fill_unwritten(0, {area->bytes.data(), kBytes});
    area->bytes.mark_written({0, kBytes});
    RuntimeCall::give(address, area->address);
    RuntimeCall::give(bytes, kBytes);
  });
}
}

}  // namespace ptosim::host
// NOLINTEND(readability-identifier-naming)

// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr)
#include "acl/acl.h"

#include <cstring>
#include <iostream>
#include <utility>

#include "frontends/host/device.hpp"
#include "runtime/rt.h"

namespace {

using ptosim::host::Device;
using ptosim::isa::DType;
using ptosim::isa::Scalar;

struct Event {
  std::optional<double> time_us;
};

/// Calls `work` with the device locked. It returns why the call is wrong, or nothing.
template <typename Work>
aclError checked(std::string_view call, Work work) {
  Device& device = Device::get();
  const std::scoped_lock lock(device.mutex);
  const std::string_view cause = work(device);
  if (cause.empty()) return ACL_SUCCESS;
  // Many tests ignore what these calls return.
  std::cerr << "ptosim: error: " << (device.last_error = fmt::format("{}: {}", call, cause)) << '\n';
  ++device.misuses;
  return ACL_ERROR_INVALID_PARAM;
}

template <typename Value>
aclError give(std::string_view call, Value* place, Value value) {
  return checked(call, [&](Device& /*device*/) {
    return place != nullptr ? (*place = value, "") : "the pointer for its result is null";
  });
}

aclError require_device(std::string_view call, int32_t number) {
  return checked(call, [&](Device& /*device*/) { return number >= 0 ? "" : "the number of the device is negative"; });
}

/// Where the host can reach these bytes. Null if they should be on the device and are not, or the other way round.
void* reach(const Device& device, const void* pointer, size_t bytes, std::optional<bool> on_device) {
  const auto address = reinterpret_cast<uint64_t>(pointer);
  const bool is_on_device = device.memory.is_device_address(address);
  if (on_device.value_or(is_on_device) != is_on_device) return nullptr;
  return is_on_device ? device.memory.find(address, bytes) : const_cast<void*>(pointer);
}

}  // namespace

extern "C" {

aclError aclInit(const char* /*config_path*/) { return require_device("aclInit", 0); }
aclError aclFinalize() { return ACL_SUCCESS; }

const char* aclGetRecentErrMsg() {
  thread_local std::string message;
  const std::scoped_lock lock(Device::get().mutex);
  message = std::exchange(Device::get().last_error, "");
  return message.c_str();
}

float aclFloat16ToFloat(aclFloat16 value) { return static_cast<float>(Scalar{DType::F16, value}.real()); }
aclFloat16 aclFloatToFloat16(float value) { return static_cast<aclFloat16>(Scalar::from_real(DType::F16, value).bits); }

// Every number names the one device, so that a test written for a shared machine runs as it is.
aclError aclrtSetDevice(int32_t device) { return require_device("aclrtSetDevice", device); }
aclError aclrtResetDevice(int32_t device) { return require_device("aclrtResetDevice", device); }
aclError aclrtGetDevice(int32_t* device) { return give("aclrtGetDevice", device, 0); }
aclError aclrtGetDeviceCount(uint32_t* count) { return give("aclrtGetDeviceCount", count, 1U); }
aclError aclrtCreateContext(aclrtContext* context, int32_t /*device*/) {
  return give<void*>("aclrtCreateContext", context, &Device::get());
}
aclError aclrtSetCurrentContext(aclrtContext /*context*/) { return ACL_SUCCESS; }
aclError aclrtDestroyContext(aclrtContext /*context*/) { return ACL_SUCCESS; }

aclError aclrtCreateStream(aclrtStream* stream) { return give<void*>("aclrtCreateStream", stream, new char); }

aclError aclrtSynchronizeStream(aclrtStream stream) {
  const std::scoped_lock lock(Device::get().mutex);
  return Device::get().failed_streams.erase(stream) > 0 ? ACL_ERROR_RT_AICORE_EXCEPTION : ACL_SUCCESS;
}
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t /*milliseconds*/) {
  return aclrtSynchronizeStream(stream);
}

aclError aclrtSynchronizeDevice() {
  const std::scoped_lock lock(Device::get().mutex);
  return std::exchange(Device::get().failed_streams, {}).empty() ? ACL_SUCCESS : ACL_ERROR_RT_AICORE_EXCEPTION;
}

aclError aclrtDestroyStream(aclrtStream stream) {
  aclrtSynchronizeStream(stream);
  delete static_cast<char*>(stream);
  return ACL_SUCCESS;
}

aclError aclrtStreamWaitEvent(aclrtStream /*stream*/, aclrtEvent /*event*/) { return ACL_SUCCESS; }
aclError aclrtSynchronizeEvent(aclrtEvent /*event*/) { return ACL_SUCCESS; }
aclError aclrtCreateEvent(aclrtEvent* event) { return give<void*>("aclrtCreateEvent", event, new Event); }

aclError aclrtDestroyEvent(aclrtEvent event) {
  delete static_cast<Event*>(event);
  return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream /*stream*/) {
  return checked("aclrtRecordEvent", [&](Device& device) {
    if (event == nullptr) return "the event is null";
    device.keeps_time = true;
    static_cast<Event*>(event)->time_us = device.time_us;
    return "";
  });
}

aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
  const auto time_of = [](aclrtEvent event) {
    return event != nullptr ? static_cast<Event*>(event)->time_us : std::nullopt;
  };
  const std::optional<double> first = time_of(start);
  const std::optional<double> last = time_of(end);
  if (!first || !last)
    return checked("aclrtEventElapsedTime", [](Device& /*device*/) { return "an event was never recorded"; });
  return give("aclrtEventElapsedTime", milliseconds, static_cast<float>((*last - *first) / 1000));
}

aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy /*policy*/) {
  const std::scoped_lock lock(Device::get().mutex);
  if (bytes == 0) return ACL_ERROR_INVALID_PARAM;
  const uint64_t address = Device::get().memory.allocate(bytes);
  return address == 0 ? ACL_ERROR_BAD_ALLOC : give("aclrtMalloc", pointer, reinterpret_cast<void*>(address));
}

aclError aclrtFree(void* pointer) {
  if (pointer == nullptr) return ACL_ERROR_INVALID_PARAM;
  return checked("aclrtFree", [&](Device& device) {
    return device.memory.release(reinterpret_cast<uint64_t>(pointer))
               ? ""
               : "aclrtMalloc did not give this pointer, or it is freed already";
  });
}

aclError aclrtMallocHost(void** pointer, size_t bytes) {
  void* memory = std::calloc(bytes, 1);
  return memory == nullptr ? ACL_ERROR_BAD_ALLOC : give("aclrtMallocHost", pointer, memory);
}

aclError aclrtFreeHost(void* pointer) {
  return checked("aclrtFreeHost", [&](Device& device) {
    return device.memory.is_device_address(reinterpret_cast<uint64_t>(pointer)) ? "this is device memory"
                                                                                : (std::free(pointer), "");
  });
}

aclError aclrtMemcpy(void* dst, size_t room, const void* src, size_t bytes, aclrtMemcpyKind kind) {
  if (bytes == 0) return ACL_SUCCESS;
  return checked("aclrtMemcpy", [&](Device& device) {
    const auto is = [&](int bit) {
      return kind == ACL_MEMCPY_DEFAULT ? std::nullopt : std::optional((kind & bit) != 0);
    };
    void* to = reach(device, dst, bytes, is(ACL_MEMCPY_HOST_TO_DEVICE));
    const void* from = reach(device, src, bytes, is(ACL_MEMCPY_DEVICE_TO_HOST));
    if (bytes > room) return "the count is larger than the room that it gives for dst";
    if (to == nullptr) return "dst leaves its allocation, or is not on the side that the kind of copy names";
    if (from == nullptr) return "src leaves its allocation, or is not on the side that the kind of copy names";
    std::memmove(to, from, bytes);
    return "";
  });
}

aclError aclrtMemset(void* dst, size_t room, int32_t value, size_t bytes) {
  if (bytes == 0) return ACL_SUCCESS;
  return checked("aclrtMemset", [&](Device& device) {
    void* to = reach(device, dst, bytes, std::nullopt);
    return bytes > room || to == nullptr ? "the count is larger than dst" : (std::memset(to, value, bytes), "");
  });
}

aclError aclrtMemcpyAsync(void* dst, size_t room, const void* src, size_t bytes, aclrtMemcpyKind kind,
                          aclrtStream /*stream*/) {
  return aclrtMemcpy(dst, room, src, bytes, kind);
}
aclError aclrtMemsetAsync(void* dst, size_t room, int32_t value, size_t bytes, aclrtStream /*stream*/) {
  return aclrtMemset(dst, room, value, bytes);
}

/// Each launch starts with a cold L2 cache, whatever this asks for.
aclError aclrtCmoAsync(void* pointer, size_t bytes, aclrtCmoType /*type*/, aclrtStream /*stream*/) {
  return checked("aclrtCmoAsync", [&](Device& device) {
    return reach(device, pointer, bytes, true) != nullptr ? "" : "the bytes leave their allocation";
  });
}

rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* bytes) {
  constexpr uint32_t kBytes = 4096;
  const std::scoped_lock lock(Device::get().mutex);
  static const uint64_t area = Device::get().memory.allocate(kBytes);
  return give("rtGetC2cCtrlAddr", address, area) | give("rtGetC2cCtrlAddr", bytes, kBytes);
}

rtError_t rtGetAiCoreCount(uint32_t* count) {
  return give<uint32_t>(
      "rtGetAiCoreCount", count,
      Device::get().chip.value_or(ptosim::models::default_chip(Device::get().arch)).hardware().cube_cores);
}
}
// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)

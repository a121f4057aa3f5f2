// The ACL runtime API for host programs, implemented on ptosim's simulated device.
// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr)
#include "acl/acl.h"

#include <unistd.h>

#include <cstring>
#include <iostream>
#include <utility>

#include "frontends/host/device.hpp"
#include "runtime/rt.h"

namespace {

using ptosim::host::Device;
using ptosim::isa::DType;
using ptosim::isa::Scalar;

/// What an aclrtEvent points to: the simulated time at which it was recorded, if it was.
struct Event {
  std::optional<double> time_us;
};

/// Calls `work` with the device locked, and returns an ACL status. `work` returns why the call is wrong, or "".
template <typename Work>
aclError checked(std::string_view call, Work work) {
  Device& device = Device::get();
  const std::scoped_lock lock(device.mutex);
  const std::string_view cause = work(device);
  if (cause.empty()) return ACL_SUCCESS;
  // The error is printed too, since many tests ignore what these calls return.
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

/// Returns the host address of these bytes. Null if they should be on the device and are not, or the other way round.
void* reach(const Device& device, const void* pointer, size_t bytes, std::optional<bool> on_device) {
  const auto address = reinterpret_cast<uint64_t>(pointer);
  const bool is_on_device = device.memory.is_device_address(address);
  if (on_device.value_or(is_on_device) != is_on_device) return nullptr;
  return is_on_device ? device.memory.find(address, bytes) : const_cast<void*>(pointer);
}

/// Copies `height` rows of `width` bytes. Returns why the copy is wrong, or "".
const char* copy_rows(const Device& device, void* dst, size_t dst_pitch, const void* src, size_t src_pitch,
                      size_t width, size_t height, aclrtMemcpyKind kind) {
  const auto reach_rows = [&](const void* first, size_t pitch, int device_bit) -> char* {
    if (height - 1 > (SIZE_MAX - width) / pitch) return nullptr;
    const size_t bytes = (height - 1) * pitch + width;
    return static_cast<char*>(kind == ACL_MEMCPY_DEFAULT ? reach(device, first, bytes, std::nullopt)
                                                         : reach(device, first, bytes, (kind & device_bit) != 0));
  };
  char* to = reach_rows(dst, dst_pitch, ACL_MEMCPY_HOST_TO_DEVICE);
  const char* from = reach_rows(src, src_pitch, ACL_MEMCPY_DEVICE_TO_HOST);
  if (to == nullptr) return "dst leaves its allocation, or is not on the side that the kind of copy names";
  if (from == nullptr) return "src leaves its allocation, or is not on the side that the kind of copy names";
  for (size_t row = 0; row < height; ++row) std::memmove(to + row * dst_pitch, from + row * src_pitch, width);
  return "";
}

const ptosim::models::Chip& chip() {
  const Device& device = Device::get();
  return device.session.chip(device.arch);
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

aclError aclrtGetDeviceInfo(uint32_t /*device*/, aclrtDevAttr attribute, int64_t* value) {
  constexpr std::string_view kCall = "aclrtGetDeviceInfo";
  switch (attribute) {
    case ACL_DEV_ATTR_AICORE_CORE_NUM:
    case ACL_DEV_ATTR_CUBE_CORE_NUM: return give<int64_t>(kCall, value, chip().hardware().cube_cores);
    case ACL_DEV_ATTR_VECTOR_CORE_NUM: return give<int64_t>(kCall, value, chip().hardware().vector_cores);
    case ACL_DEV_ATTR_L2_CACHE_SIZE: return give(kCall, value, static_cast<int64_t>(chip().memory.l2_mib * (1 << 20)));
    default: return checked(kCall, [](Device& /*device*/) { return "ptosim lacks this attribute"; });
  }
}

const char* aclrtGetSocName() {
  static const std::string name = "Ascend" + chip().name;
  return name.c_str();
}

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

aclError aclrtResetEvent(aclrtEvent event, aclrtStream /*stream*/) {
  return checked("aclrtResetEvent", [&](Device& /*device*/) {
    return event == nullptr ? "the event is null" : (static_cast<Event*>(event)->time_us.reset(), "");
  });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  if (event == nullptr) return checked("aclrtQueryEventStatus", [](Device& /*device*/) { return "the event is null"; });
  const std::scoped_lock lock(Device::get().mutex);
  const bool is_recorded = static_cast<Event*>(event)->time_us.has_value();
  return give("aclrtQueryEventStatus", status,
              is_recorded ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY);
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

aclError aclrtGetMemInfo(aclrtMemAttr /*memory*/, size_t* free_bytes, size_t* total_bytes) {
  const std::scoped_lock lock(Device::get().mutex);
  const auto total = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const size_t taken = std::min(Device::get().memory.allocated_bytes(), total);
  return give("aclrtGetMemInfo", free_bytes, total - taken) | give("aclrtGetMemInfo", total_bytes, total);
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
    if (bytes > room) return "the count is larger than the room that it gives for dst";
    return copy_rows(device, dst, bytes, src, bytes, bytes, 1, kind);
  });
}

aclError aclrtMemcpy2d(void* dst, size_t dst_pitch, const void* src, size_t src_pitch, size_t width, size_t height,
                       aclrtMemcpyKind kind) {
  if (width == 0 || height == 0) return ACL_SUCCESS;
  return checked("aclrtMemcpy2d", [&](Device& device) {
    if (width > dst_pitch || width > src_pitch) return "the width is larger than a pitch";
    return copy_rows(device, dst, dst_pitch, src, src_pitch, width, height, kind);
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
aclError aclrtMemcpy2dAsync(void* dst, size_t dst_pitch, const void* src, size_t src_pitch, size_t width, size_t height,
                            aclrtMemcpyKind kind, aclrtStream /*stream*/) {
  return aclrtMemcpy2d(dst, dst_pitch, src, src_pitch, width, height, kind);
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

rtError_t rtSetDevice(int32_t device) { return require_device("rtSetDevice", device); }
// Work takes effect as soon as it is requested, so no stream can get ahead of another.
rtError_t rtStreamCreate(rtStream_t* stream, int32_t /*priority*/) { return aclrtCreateStream(stream); }
rtError_t rtStreamSynchronize(rtStream_t stream) { return aclrtSynchronizeStream(stream); }
rtError_t rtStreamDestroy(rtStream_t stream) { return aclrtDestroyStream(stream); }

rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* bytes) {
  constexpr uint32_t kBytes = 4096;
  const std::scoped_lock lock(Device::get().mutex);
  static const uint64_t area = Device::get().memory.allocate(kBytes);
  return give("rtGetC2cCtrlAddr", address, area) | give("rtGetC2cCtrlAddr", bytes, kBytes);
}

rtError_t rtGetAiCoreCount(uint32_t* count) {
  return give<uint32_t>("rtGetAiCoreCount", count, chip().hardware().cube_cores);
}
}
// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)

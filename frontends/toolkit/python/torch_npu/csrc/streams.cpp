// The current device and stream, and events, as PyTorch asks a backend for them.
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

#include <array>
#include <mutex>

#include "device.hpp"
#include "torch_npu/csrc/core/npu/NPUStream.h"

namespace ptosim::npu {
namespace {

/// PyTorch's default stream is not ACL's, which a launch gets for a null stream.
aclrtStream default_stream() {
  static aclrtStream stream = ptosimCreateStream("PyTorch's default stream");
  return stream;
}

/// New streams come in turn from a pool, as the vendor's do.
aclrtStream stream_from_pool() {
  constexpr std::size_t kStreams = 32;
  static std::mutex mutex;
  static std::array<aclrtStream, kStreams> pool{};
  static std::size_t taken = 0;
  const std::scoped_lock lock(mutex);
  aclrtStream& stream = pool[taken++ % kStreams];
  if (stream == nullptr) aclrtCreateStream(&stream);
  return stream;
}

thread_local aclrtStream chosen_stream = nullptr;

aclrtStream handle_of(c10::StreamId id) { return id == 0 ? default_stream() : reinterpret_cast<aclrtStream>(id); }
c10::StreamId id_of(aclrtStream stream) { return reinterpret_cast<c10::StreamId>(stream); }

c10::Stream stream_on(c10::Device device, aclrtStream stream) {
  return c10::Stream(c10::Stream::UNSAFE, device.has_index() ? device : current_device(), id_of(stream));
}

struct Guard final : c10::impl::DeviceGuardImplInterface {
  /// Every index names the one device. Autograd has a queue for each index below this.
  static constexpr c10::DeviceIndex kIndices = 16;

  c10::DeviceType type() const override { return kNpu; }
  c10::DeviceIndex deviceCount() const noexcept override { return kIndices; }
  c10::Device getDevice() const override { return current_device(); }
  void setDevice(c10::Device device) const override { uncheckedSetDevice(device); }
  void uncheckedSetDevice(c10::Device device) const noexcept override {
    if (device.has_index()) aclrtSetDevice(device.index());
  }
  c10::Device exchangeDevice(c10::Device device) const override {
    const c10::Device earlier = current_device();
    if (device != earlier) setDevice(device);
    return earlier;
  }

  c10::Stream getStream(c10::Device device) const noexcept override { return stream_on(device, current_stream()); }
  c10::Stream getDefaultStream(c10::Device device) const override { return stream_on(device, default_stream()); }
  c10::Stream getNewStream(c10::Device device, int /*priority*/) const override {
    return stream_on(device, stream_from_pool());
  }
  c10::Stream getStreamFromGlobalPool(c10::Device device, bool /*is_urgent*/) const override {
    return getNewStream(device, 0);
  }
  c10::Stream exchangeStream(c10::Stream stream) const noexcept override {
    const c10::Stream earlier = getStream(stream.device());
    chosen_stream = handle_of(stream.id());
    return earlier;
  }
  bool queryStream(const c10::Stream& stream) const override { return synchronizeStream(stream), true; }
  void synchronizeStream(const c10::Stream& stream) const override { aclrtSynchronizeStream(handle_of(stream.id())); }
  // Older versions of PyTorch do not declare this one.
  virtual void synchronizeDevice(c10::DeviceIndex /*index*/) const { aclrtSynchronizeDevice(); }  // NOLINT(*-override)
  void recordDataPtrOnStream(const c10::DataPtr& data, const c10::Stream& stream) const override {
    ptosimRecordStream(data.get(), handle_of(stream.id()));
  }

  void record(void** event, const c10::Stream& stream, c10::DeviceIndex /*index*/,
              c10::EventFlag /*flag*/) const override {
    if (*event == nullptr) aclrtCreateEvent(event);
    aclrtRecordEvent(*event, handle_of(stream.id()));
  }
  void block(void* event, const c10::Stream& stream) const override {
    if (event != nullptr) aclrtStreamWaitEvent(handle_of(stream.id()), event);
  }
  bool queryEvent(void* event) const override { return synchronizeEvent(event), true; }
  void synchronizeEvent(void* event) const override {
    if (event != nullptr) aclrtSynchronizeEvent(event);
  }
  void destroyEvent(void* event, c10::DeviceIndex /*index*/) const noexcept override {
    if (event != nullptr) aclrtDestroyEvent(event);
  }
  double elapsedTime(void* start, void* end, c10::DeviceIndex /*index*/) const override {
    float milliseconds = 0;
    TORCH_CHECK(start != nullptr && end != nullptr, "Both events must be recorded.");
    aclrtEventElapsedTime(&milliseconds, start, end);
    return milliseconds;
  }
};

struct Hooks final : at::PrivateUse1HooksInterface {
  bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override { return true; }
  // Older versions of PyTorch do not declare these three.
  // NOLINTBEGIN(modernize-use-override)
  virtual bool isBuilt() const { return true; }
  virtual bool isAvailable() const { return true; }
  virtual at::Generator getNewGenerator(c10::DeviceIndex /*index*/) const { return new_generator(); }
  // NOLINTEND(modernize-use-override)
  const at::Generator& getDefaultGenerator(c10::DeviceIndex /*index*/) const override { return default_generator(); }
  at::Device getDeviceFromPtr(void* /*data*/) const override { return current_device(); }
  bool isPinnedPtr(const void* data) const override { return ptosimIsPinned(data); }
  c10::Allocator* getPinnedMemoryAllocator() const override { return &pinned_allocator(); }
  void resizePrivateUse1Bytes(const c10::Storage& storage, std::size_t bytes) const override {
    resize_storage(*storage.unsafeGetStorageImpl(), bytes);
  }
};

}  // namespace

c10::Device current_device() { return {kNpu, c10_npu::current_device()}; }
aclrtStream current_stream() { return chosen_stream != nullptr ? chosen_stream : default_stream(); }
void wait_for_stream() { aclrtSynchronizeStream(current_stream()); }

C10_REGISTER_GUARD_IMPL(PrivateUse1, Guard);

TORCH_LIBRARY(ptosim, library) {
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  c10::SetAllocator(kNpu, &device_allocator());
  library.def("current_stream", [] { return id_of(current_stream()); });
  library.def("default_stream", [] { return id_of(default_stream()); });
  library.def("set_stream", [](int64_t id) { chosen_stream = handle_of(id); });
  library.def("default_generator", []() -> at::Generator { return default_generator(); });
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("record_stream", [](at::Tensor& tensor, c10::Stream stream) {
    ptosimRecordStream(tensor.storage().mutable_data(), handle_of(stream.id()));
  });
}

}  // namespace ptosim::npu

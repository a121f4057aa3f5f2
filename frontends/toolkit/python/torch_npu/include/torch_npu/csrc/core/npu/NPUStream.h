// The streams of ptosim's npu device, under the vendor's names. A stream's id is its ACL handle.
#pragma once

#include <c10/core/Stream.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include "torch_npu/csrc/core/npu/NPUFunctions.h"

namespace c10_npu {

class NPUStream {
 public:
  explicit NPUStream(c10::Stream stream) : stream_(stream) {}

  /// The vendor's argument says whether to empty its queue of ops first. ptosim queues nothing.
  aclrtStream stream(bool /*need_empty*/ = true) const { return reinterpret_cast<aclrtStream>(stream_.id()); }
  operator aclrtStream() const { return stream(); }
  operator c10::Stream() const { return stream_; }
  c10::Stream unwrap() const { return stream_; }
  c10::StreamId id() const { return stream_.id(); }
  c10::Device device() const { return stream_.device(); }
  c10::DeviceIndex device_index() const { return stream_.device_index(); }
  bool query() const { return stream_.query(); }
  void synchronize() const { stream_.synchronize(); }
  bool operator==(const NPUStream& other) const { return id() == other.id(); }
  bool operator!=(const NPUStream& other) const { return id() != other.id(); }

 private:
  c10::Stream stream_;
};

namespace detail {
inline const c10::impl::DeviceGuardImplInterface& guard() { return *c10::impl::getDeviceGuardImpl(c10::kPrivateUse1); }
inline c10::Device device(c10::DeviceIndex index) { return {c10::kPrivateUse1, index < 0 ? current_device() : index}; }
}  // namespace detail

inline NPUStream getCurrentNPUStream(c10::DeviceIndex index = -1) {
  return NPUStream(detail::guard().getStream(detail::device(index)));
}
inline NPUStream getDefaultNPUStream(c10::DeviceIndex index = -1) {
  return NPUStream(detail::guard().getDefaultStream(detail::device(index)));
}
inline NPUStream getNPUStreamFromPool(c10::DeviceIndex index = -1) {
  return NPUStream(detail::guard().getNewStream(detail::device(index)));
}
inline void setCurrentNPUStream(NPUStream stream) { detail::guard().exchangeStream(stream); }

}  // namespace c10_npu

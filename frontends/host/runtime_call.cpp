#include "frontends/host/runtime_call.hpp"

#include <fmt/format.h>

namespace ptosim::host {

aclError RuntimeCall::run(const char* name, Caller caller, const std::function<void(RuntimeCall&)>& body) {
  Device& device = Device::get();
  const std::scoped_lock lock(device.mutex);
  device.report_early_uses();
  RuntimeCall call{device, name, std::move(caller)};
  try {
    body(call);
  } catch (const Misuse& misuse) {
    call.findings.add({.kind = sim::FindingKind::RuntimeMisuse,
                       .message = fmt::format("{}: {}", name, misuse.what()),
                       .locations = {call.caller.location()}});
    call.status = misuse.status;
  } catch (const std::bad_alloc&) {
    call.status = ACL_ERROR_BAD_ALLOC;
  }
  device.report_call(name, call.findings.sorted());
  return call.status;
}

Misuse unknown_stream(aclrtStream handle) {
  const bool is_cut = reinterpret_cast<uintptr_t>(handle) <= UINT32_MAX;
  return Misuse(
      fmt::format("{} is no stream{}", handle,
                  is_cut ? "; if ctypes passes it, declare the argument as c_void_p" : ", or it has been destroyed"),
      ACL_ERROR_RT_STREAM_CONTEXT);
}

Stream& RuntimeCall::stream(aclrtStream handle) const {
  Stream* found = device.streams.find_stream(handle);
  if (found == nullptr) throw unknown_stream(handle);
  return *found;
}

Event& RuntimeCall::event(aclrtEvent handle) const {
  Event* found = device.streams.find_event(handle);
  if (found == nullptr)
    throw Misuse(handle == nullptr ? "the event is null" : "this is no event, or it has been destroyed");
  return *found;
}

}  // namespace ptosim::host

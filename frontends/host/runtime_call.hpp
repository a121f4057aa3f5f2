// What every call of the runtime does around its own work.
#pragma once

#include "acl/acl.h"
#include "frontends/host/device.hpp"

namespace ptosim::host {

/// Thrown for a call that the runtime refuses. It becomes a finding, since many tests ignore what these calls return.
struct Misuse : std::runtime_error {
  explicit Misuse(const std::string& cause, aclError own_status = ACL_ERROR_INVALID_PARAM)
      : std::runtime_error(cause), status(own_status) {}

  aclError status;
};

/// One call of the runtime, which has the device to itself.
class RuntimeCall {
 public:
  /// Runs `work`, records its findings, and returns the call's status. It is inlined, so that the return address is
  /// that of the runtime's function.
  template <typename Body>
  [[gnu::always_inline]] static aclError run(const char* name, const Body& body) {
    return run(name, Caller::at(__builtin_return_address(0)), body);
  }
  static aclError run(const char* name, Caller caller, const std::function<void(RuntimeCall&)>& body);

  /// These return what a handle stands for, or throw a Misuse.
  Stream& stream(aclrtStream handle) const;
  Event& event(aclrtEvent handle) const;
  /// Stores a result of the call, or throws a Misuse.
  template <typename Value>
  static void give(Value* place, std::type_identity_t<Value> value) {
    if (place == nullptr) throw Misuse("the pointer for its result is null");
    *place = value;
  }
  /// Returns this call as a work on a stream, or as one that the host does at once.
  std::shared_ptr<Work> start_work(Stream* on) const { return device.start_work(name, caller, on); }

  Device& device;
  const char* name;
  Caller caller;
  sim::FindingLog findings;
  aclError status = ACL_SUCCESS;
};

/// Returns the misuse of a stream handle that stands for no stream.
Misuse unknown_stream(aclrtStream handle);

}  // namespace ptosim::host

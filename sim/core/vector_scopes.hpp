// The unit of a core that records A5's vector scopes, and issues each as one job on pipe V.
#pragma once

#include <memory>

#include "isa/registers.hpp"
#include "sim/core/op_issuer.hpp"
#include "sim/vector/stream.hpp"

namespace ptosim::sim {

class ScopeExecutor;

/// The vector scopes of one core. A front end calls begin(), appends each register op to stream(), and calls end().
class VectorScopes {
 public:
  /// A value as a front end holds it, which also tells the scope that it belongs to. Zero is kUnsetValue.
  using Handle = int64_t;

  VectorScopes(CoreContext& core, OpIssuer& ops, const isa::Registers& registers)
      : core_(core), ops_(ops), registers_(registers) {}

  /// Opens a scope. Throws a Fault if one is open.
  void begin(const OpInstance& origin);
  void end();
  bool is_open() const { return stream_ != nullptr; }
  /// Returns the stream of the open scope. Throws a Fault if there is none.
  Stream& stream() {
    if (stream_ == nullptr) refuse_outside();
    return *stream_;
  }

  Handle handle_of(ValueId value) const { return first_handle_ + value; }
  /// Throws a Fault if the value is of another scope.
  ValueId value_of(Handle handle) const {
    const auto value = static_cast<uint64_t>(handle) - first_handle_;
    if (handle != 0 && value >= stream_->values.size()) refuse_stranger();
    return handle == 0 ? kUnsetValue : static_cast<ValueId>(value);
  }
  /// Waits until pipe V has come to the open scope, runs what has been recorded, and returns the first bytes of the
  /// latest value. The scalar code inside a scope reads UB in this way.
  uint64_t latest_value();

 private:
  class Job;

  [[noreturn]] static void refuse_outside();
  [[noreturn]] static void refuse_stranger();

  CoreContext& core_;
  OpIssuer& ops_;
  const isa::Registers& registers_;
  std::shared_ptr<ScopeExecutor> executor_;
  std::shared_ptr<Job> job_;  // The open scope, or the latest one, whose storage the next takes if it has run.
  Stream* stream_ = nullptr;
  OpInstance origin_;
  Handle first_handle_ = 0;
};

}  // namespace ptosim::sim

// Records the vector scopes of a C++ kernel: its calls of register builtins, and its scalar accesses to UB among them.
#pragma once

#include <optional>
#include <vector>

#include "frontends/cpp/run/sites.hpp"
#include "sim/core/vector_scopes.hpp"

namespace ptosim::cpp {

class Execution;

/// A call of a register builtin. See abi::record.
struct BuiltinCall {
  const char* name;
  int form;
  const abi::RegisterArgument* arguments;
  std::byte* const* places;
};

/// One core's way from the kernel's code into its vector scopes.
class ScopeRecorder {
 public:
  explicit ScopeRecorder(Execution& execution) : execution_(execution) {}

  /// Opens a scope. `frame` is the frame record of the hook, which the function with the scope has called.
  void begin(const void* frame);
  void end();
  bool is_open() const { return scope_ != nullptr; }
  /// Throws a Fault if a scope is open. Call it for an op that is no register op, and has an effect.
  void require_closed() const;

  /// Appends the op of a builtin to the open scope.
  void record(const void* frame, const BuiltinCall& given);
  /// Loads or stores a word of UB from the scalar code of the open scope, as the op that the execution is at.
  uint64_t access(int64_t address, std::size_t bytes, std::optional<uint64_t> stored);

 private:
  static constexpr int kRecentBits = 10;
  static constexpr std::size_t kMaxRecentDepth = 6;

  /// A call that this core has made, by its scope and by the return addresses that lead to it from there.
  struct Recent {
    const CallSite* scope = nullptr;
    const RegisterCall* call = nullptr;
    std::array<uintptr_t, kMaxRecentDepth> chain{};
  };

  const RegisterCall& find(const void* frame, const BuiltinCall& given);
  const RegisterCall& locate(const BuiltinCall& given);
  void append(const RegisterCall& call, std::byte* const* places);
  /// Returns the value of a register that nothing has set, or that a call leaves out.
  sim::ValueId default_for(const RegisterCall& call, std::size_t source);

  Execution& execution_;
  CallSite* scope_ = nullptr;
  const void* scope_frame_ = nullptr;
  sim::OpInstance scope_origin_;
  std::vector<Recent> recent_;
};

}  // namespace ptosim::cpp

#pragma once

#include <mutex>
#include <systemc>

namespace ptosim::models {

/// SystemC elaborates once for each context and is not thread-safe, so every run takes a lock and a new context.
class FreshContext {
 public:
  FreshContext() : lock_(mutex()) {
    sc_core::sc_curr_simcontext = new sc_core::sc_simcontext;
    sc_core::sc_default_global_context = sc_core::sc_curr_simcontext;
  }
  ~FreshContext() {
    delete sc_core::sc_curr_simcontext;
    sc_core::sc_curr_simcontext = nullptr;
    sc_core::sc_default_global_context = nullptr;
  }
  FreshContext(const FreshContext&) = delete;
  FreshContext& operator=(const FreshContext&) = delete;

 private:
  static std::mutex& mutex() {
    static std::mutex instance;
    return instance;
  }

  std::scoped_lock<std::mutex> lock_;
};

}  // namespace ptosim::models

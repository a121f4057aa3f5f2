// Lets one process run many SystemC simulations, one after another.
#pragma once

#include <mutex>
#include <systemc>

namespace ptosim::models {

/// Holds a lock and a new SystemC context for one run. SystemC elaborates only once in each context, and is not
/// thread-safe.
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

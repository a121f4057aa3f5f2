// The simulated device of a host program.
#pragma once

#include <mutex>
#include <set>

#include "frontends/cpp/run/sites.hpp"
#include "frontends/driver/session.hpp"
#include "frontends/host/device_memory.hpp"
#include "ptosim/entry.hpp"
#include "ptosim/host.hpp"

namespace ptosim::host {

/// The state that all ACL calls and launches of a host program share. There is only one.
struct Device {
  /// Returns the device. The first call reads PTOSIM_OPTIONS. Hold `mutex` while using the device.
  static Device& get();

  /// Keeps a launch's result, and prints its findings. A failed launch turns the program's exit status from 0 into 1,
  /// unless take_results() takes its result.
  void record(const traces::Report& report, void* stream);

  std::recursive_mutex mutex;
  driver::Session session{{}, std::nullopt};
  bool is_verbose = false;
  std::optional<std::filesystem::path> trace_dir;

  isa::Arch arch = isa::Arch::A3;  // The architecture that the program's kernels are built for.
  DeviceMemory memory;
  std::map<std::pair<const abi::Binary*, int>, std::unique_ptr<cpp::Image>> images;
  cpp::CallSites places;
  std::vector<LaunchResult> results;
  std::set<void*> failed_streams;
  std::string last_error;
  int64_t launches = 0;
  int64_t misuses = 0;      // The number of wrong calls of the runtime.
  bool keeps_time = false;  // Launches are timed, because an event has been recorded.
  double time_us = 0;
};

}  // namespace ptosim::host

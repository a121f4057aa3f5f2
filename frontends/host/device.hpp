// The one device of a host program.
#pragma once

#include <mutex>
#include <set>

#include "frontends/cpp/run/sites.hpp"
#include "frontends/driver/session.hpp"
#include "frontends/host/device_memory.hpp"
#include "ptosim/entry.hpp"
#include "ptosim/host.hpp"

namespace ptosim::host {

struct Device {
  /// The first call reads PTOSIM_OPTIONS. Hold `mutex` while using it.
  static Device& get();

  /// Makes the program's exit status 1, if it would be 0, unless take_results() takes the launch.
  void record(const traces::Report& report, void* stream);

  std::recursive_mutex mutex;
  driver::Session session{{}, std::nullopt};
  bool is_verbose = false;
  std::optional<std::filesystem::path> trace_dir;

  isa::Arch arch = isa::Arch::A3;  // That the program's kernels are built for.
  DeviceMemory memory;
  std::map<std::pair<const abi::Binary*, int>, std::unique_ptr<cpp::Image>> images;
  cpp::Places places;
  std::vector<LaunchResult> results;
  std::set<void*> failed_streams;
  std::string last_error;
  int64_t launches = 0;
  int64_t misuses = 0;      // Of the runtime.
  bool keeps_time = false;  // Since an event was recorded.
  double time_us = 0;
};

}  // namespace ptosim::host

// The simulated device of a host program.
#pragma once

#include <mutex>

#include "frontends/cpp/run/sites.hpp"
#include "frontends/driver/session.hpp"
#include "frontends/host/device_memory.hpp"
#include "frontends/host/pinned_memory.hpp"
#include "frontends/host/results.hpp"
#include "ptosim/entry.hpp"

namespace ptosim::host {

/// The state that all ACL calls and launches of a host program share. There is only one.
struct Device {
  /// Returns the device. The first call reads the options. Hold `mutex` while using the device.
  static Device& get();

  const models::Chip& chip() const { return session.chip(arch); }
  /// Returns a work that follows all that the stream has so far. Without a stream, the host does it at once.
  std::shared_ptr<Work> start_work(std::string name, Caller caller, Stream* stream);
  /// Checks an access against those that its work does not follow, and adds it to them if the work is on a stream.
  void check_access(PendingAccesses& pending, Access access, const Stream* stream, sim::FindingLog& findings) const;
  /// Records the findings of a call that is no launch.
  void report_call(const std::string& name, std::vector<sim::Finding> findings);
  /// Records the races of the host with its pending copies. Call it before the host waits for anything.
  void report_early_uses();
  /// Lets the host wait for one stream, or for all. Returns whether a launch there has failed since the last wait.
  bool wait_for(Stream* stream);
  void wait_for(const StreamClock& clock);

  std::recursive_mutex mutex;
  cli::DeviceOptions options;
  driver::Session session{{}, std::nullopt};
  Results results{options};

  isa::Arch arch = isa::Arch::A3;  // The architecture that the program's kernels are built for.
  DeviceMemory memory;
  PinnedMemory pinned;
  Streams streams;
  std::map<std::pair<const abi::Binary*, int>, std::unique_ptr<cpp::Image>> images;
  std::vector<std::unique_ptr<cpp::Image>> unloaded_images;
  cpp::CallSites places;
  std::string last_error;
  bool keeps_time = false;  // Launches are timed, because an event has been recorded.
};

}  // namespace ptosim::host

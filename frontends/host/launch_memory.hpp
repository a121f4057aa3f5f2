// The blocks of device memory that one launch has as its buffers.
#pragma once

#include "frontends/cpp/run/addresses.hpp"
#include "frontends/host/device.hpp"
#include "frontends/host/held_call.hpp"
#include "sim/api/buffer.hpp"

namespace ptosim::host {

/// A launch starts with the blocks that its arguments point into, so that it costs nothing for the others. If the
/// kernel reaches another, such as through a table of pointers, the launch starts again with all of them.
class LaunchMemory {
 public:
  LaunchMemory(DeviceMemory& memory, const HeldCall& call);
  /// Undoes what a launch without commit() has written.
  ~LaunchMemory() { undo(); }
  LaunchMemory(const LaunchMemory&) = delete;
  LaunchMemory& operator=(const LaunchMemory&) = delete;

  void take_all_blocks();
  /// The map throws a sim::Restart for an address in a block that the launch lacks.
  cpp::AddressMap addresses() const;
  /// Returns the buffers as they were before the launch.
  std::vector<sim::Buffer>& fresh_buffers();
  /// Returns the races of the launch with other work, and keeps its accesses for the work to come.
  std::vector<sim::Finding> check(const Device& device, const sim::GmSummary& summary,
                                  const std::shared_ptr<Work>& work, const Stream& stream);
  /// Leaves what the launch has written in the device's memory.
  void commit(const sim::GmSummary& summary);
  /// Adds a note to a finding of an access outside all buffers, for each argument that is no device memory.
  void explain_stray_pointers(sim::Finding& finding, const sim::Location& launch) const;

 private:
  void undo();

  DeviceMemory& memory_;
  const HeldCall& call_;
  std::vector<Block*> blocks_;  // In the order of their addresses.
  std::vector<sim::Buffer> buffers_;
};

}  // namespace ptosim::host

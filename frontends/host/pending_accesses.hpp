// Races between the launches, copies and frees of a host program, which are found by the bytes that each touches.
#pragma once

#include <deque>
#include <memory>

#include "frontends/host/caller.hpp"
#include "frontends/host/streams.hpp"
#include "sim/api/finding.hpp"
#include "sim/api/gm_summary.hpp"

namespace ptosim::host {

/// A launch, a copy, an op of PyTorch or a free.
struct Work {
  std::string name;  // Such as "the launch of add" or "aclrtMemcpy".
  Caller caller;
  std::string stream;  // The name of its stream. It is empty for what the host does itself, at once.
  std::size_t lane = 0;
  int64_t count = 0;  // Its place in its stream, counted from 1.
  bool frees = false;
  bool is_inexact = false;  // It touches only those of its bytes that its data select, which are unknown.
};

/// The bytes of one allocation that a work uses in one way.
struct Access {
  std::shared_ptr<const Work> work;
  const sim::SourceOp* site = nullptr;  // For a launch, the op of the kernel.
  sim::GmUse use = sim::GmUse::Read;
  std::vector<isa::StridedRange> ranges;
  std::string buffer;  // The work's name for the allocation.
};

/// The accesses to one allocation that the host has not waited for.
class PendingAccesses {
 public:
  /// Adds a race to `findings` for each pending access that conflicts with this one, and that `before` does not cover.
  void check(const Access& access, const StreamClock& before, sim::FindingLog& findings) const;
  void add(Access access);
  /// Forgets the accesses that the host knows to have finished.
  void retire(const StreamClock& host);
  bool empty() const { return by_lane_.empty(); }

  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (const auto& entry : by_lane_) {
      for (const Pending& each : entry.second) visit(each.access);
    }
  }

 private:
  struct Pending {
    Access access;
    isa::ByteRange hull;
  };

  std::map<std::size_t, std::deque<Pending>> by_lane_;  // In the order of each stream.
};

}  // namespace ptosim::host

// The page-locked host memory of aclrtMallocHost, which an asynchronous copy uses while the host goes on.
#pragma once

#include <csignal>
#include <map>
#include <set>

#include "frontends/host/pending_accesses.hpp"

namespace ptosim::host {

/// One allocation of host memory. It has whole pages of its own.
struct PinnedBlock {
  std::byte* data = nullptr;
  int64_t size_bytes = 0;
  PendingAccesses pending;
};

/// The pinned memory of a program. The pages of a pending copy are protected, so that a fault shows the host touching
/// them too early. A page that a copy shares with other bytes of its block is left open, as the host may use those.
class PinnedMemory {
 public:
  /// Returns null if there is no room.
  void* allocate(std::size_t bytes);
  void release(PinnedBlock& block);
  /// Returns the block that an address is in, or null.
  PinnedBlock* find(const void* address);

  /// Lifts the protection of a range, for a copy that the runtime itself makes.
  static void open(const PinnedBlock& block, const isa::StridedRange& range);
  /// Protects the pages of a pending copy. The host may still read those that the copy only reads.
  void guard(PinnedBlock& block, const Access& copy);
  /// Lifts the protection of the copies that the host now knows to have finished.
  void retire(const StreamClock& host);
  /// Returns a race for each copy whose memory the host has touched since the last call.
  std::vector<sim::Finding> take_races();

 private:
  static void on_fault(int signal, siginfo_t* info, void* context);
  void catch_faults();

  std::map<const std::byte*, PinnedBlock> blocks_;
  std::set<PinnedBlock*> guarded_;
  std::map<PinnedBlock*, int64_t> touched_;  // The offset of each block's fault.
  struct sigaction earlier_ {};
};

}  // namespace ptosim::host

// The checks of GM that a host has allocated: reads of bytes that nothing has written, and overruns into the padding.
#pragma once

#include <map>
#include <optional>

#include "sim/api/finding.hpp"
#include "sim/api/observer.hpp"
#include "sim/api/trial_options.hpp"
#include "sim/memory/memories.hpp"

namespace ptosim::sim {

/// An observer of the buffers that have an Allocation. Any other buffer counts as written, and has no padding.
class AllocationChecker final : public Observer {
 public:
  AllocationChecker(std::vector<Buffer>& buffers, Memories& memories, FindingLog& findings, OtherGarbage other);

  void on_start(const EventPtr& event) override { check(event, event->touches); }
  void on_pick(const EventPtr& event, std::span<const ByteAccess> picked) override { check(event, picked); }
  /// Withdraws a read that came before this write only in this run's order. That is a race, and is reported as one.
  void on_event(const EventPtr& event, const Clock& before) override;
  /// Puts the fill back into the bytes that are still unwritten, so that other garbage shows only where ops stored it.
  void restore_fill();
  /// Returns a finding for each op that read unwritten bytes. It holds only if those bytes reach an output.
  std::vector<PendingUninitRead> reads() const;

 private:
  /// What the launch has written in one buffer. Most outputs are never read, so the set is only made for a read.
  struct Writes {
    std::vector<isa::StridedRange> latest;
    std::optional<ByteSet> earlier;
  };
  /// The first read of unwritten bytes by one op, and the number of such reads.
  struct Read {
    EventPtr event;
    int buffer = 0;
    isa::ByteRange first_unwritten;
    int64_t unwritten_bytes = 0;
    int64_t bytes = 0;
    int64_t count = 0;

    bool is_whole() const { return unwritten_bytes == bytes; }
  };

  const Allocation* allocation_of(const ByteAccess& touch) const;
  void check(const EventPtr& event, std::span<const ByteAccess> touches);
  const ByteSet& written_by_launch(int buffer);
  template <typename Visit>
  void for_each_unwritten(int buffer, isa::ByteRange bytes, const Visit& visit);

  std::vector<Buffer>& buffers_;
  Memories& memories_;
  FindingLog& findings_;
  OtherGarbage other_;
  std::map<int, Writes> writes_;
  std::map<int, ByteSet> refilled_;  // The bytes that have held other garbage, by buffer.
  std::map<const SourceOp*, Read> reads_;
};

}  // namespace ptosim::sim

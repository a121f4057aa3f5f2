// The check for reads of on-chip bytes that nothing has written.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "sim/api/finding.hpp"
#include "sim/api/observer.hpp"
#include "sim/api/trial_options.hpp"
#include "sim/memory/memories.hpp"

namespace ptosim::sim {

/// A read of unwritten bytes by one op: its first occurrence, and the number of occurrences.
struct UnwrittenRead {
  EventPtr event;
  ByteAccess touch;
  isa::ByteRange first_unwritten;
  int64_t unwritten_bytes = 0;
  int64_t operand_bytes = 0;
  int64_t count = 0;
  bool was_scratch = false;
  int64_t unwritten_end = 0;    // The end of the last unwritten bytes.
  bool is_in_function = false;  // It is inside a vector function, so it counts only if it reaches an output.

  bool is_whole() const { return unwritten_bytes == operand_bytes; }
};

Finding describe(const UnwrittenRead& read);

/// Keeps track of the bytes that the running block has written. Scratch is unwritten again after its use.
class UnwrittenChecker final : public Observer {
 public:
  /// If `memories` is given, the checker puts `fill` or the other garbage into unwritten bytes before each read, so
  /// that no block sees what another left.
  UnwrittenChecker(Memories* memories, std::byte fill, OtherGarbage other);
  ~UnwrittenChecker() override;

  void on_start(const EventPtr& event) override;
  void on_pick(const EventPtr& event, std::span<const ByteAccess> picked) override;
  /// Withdraws a read that came before this write only in this run's order. That is a race, and is reported as one.
  void on_event(const EventPtr& event, const Clock& before) override;
  void on_skip(const EventPtr& event) override;
  void on_function_end(const EventPtr& event) override { on_skip(event); }

  // A vector function has one event for all its accesses, and tells the checker of them through these four.

  /// Puts the fill into the bytes below `end` that the block has not written, once for each block.
  void fill_up_to(MemoryId memory, int block, int64_t end);
  bool is_written(const ByteAccess& touch, int block);
  void note_written(const ByteAccess& touch, int block);
  /// Notes a read that has happened already. The event stands at the op inside the function, and has only its touches.
  void note_read_in_function(const EventPtr& event);

  /// Forgets the reads of an op, since they are reported as a race.
  void withdraw(const SourceOp* site) { reads_.erase(site); }

  /// Returns the reads in source order.
  std::vector<UnwrittenRead> reads() const;

 private:
  struct Written;

  Written& written_in(MemoryId memory, int block);
  Written& start_block(MemoryId memory, int block);
  void check_operand(const EventPtr& event, std::span<const ByteAccess> touches, bool is_in_function = false);

  Memories* memories_;
  std::byte fill_;
  OtherGarbage other_;
  std::vector<std::unique_ptr<Written>> written_;  // By MemoryId::number.
  std::map<const SourceOp*, UnwrittenRead> reads_;
  int64_t latest_issued_ = 0;  // The highest Event::issued in `reads_`.
};

}  // namespace ptosim::sim

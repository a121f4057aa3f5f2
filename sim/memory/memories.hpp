// The data of a running launch, and the code that applies operations to it.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "isa/support/fault.hpp"
#include "sim/api/buffer.hpp"
#include "sim/api/probe.hpp"
#include "sim/memory/resolver.hpp"

namespace ptosim::sim {

/// The bytes of a launch: the GM buffers, each core's on-chip memories, and what the kernel prints.
class Memories {
 public:
  /// Is shown the bytes that the data of an op select, before it computes. See Observer::on_pick.
  using OnPick = std::function<void(std::span<const ByteAccess>)>;

  /// `garbage` is what unwritten bytes hold, and what ops leave in the bytes that the hardware does not define.
  Memories(std::vector<Buffer>& buffers, int ranks, const isa::Capacities& capacities, std::vector<Probe*> probes = {},
           std::byte garbage = isa::kGarbage)
      : buffers_(buffers),
        ranks_(ranks),
        capacities_(capacities),
        probes_(std::move(probes)),
        call_{.garbage = garbage} {}

  /// Returns the same address as a pointer into the buffer that it really lies in. The two differ where a kernel
  /// reaches another rank's buffer, which it does by adding the distance between the ranks to a pointer into its own.
  isa::Pointer rebase_to_rank(isa::Pointer pointer) const;

  /// Checks the bounds of the touches, and notes them in the GM buffers. Throws a Fault if one leaves its memory.
  void admit(std::span<const ByteAccess> touches);
  /// Returns the fault of a touch that leaves its GM buffer.
  isa::Fault overrun(const ByteAccess& touch) const;
  /// Computes an operation whose touches have passed admit(), and adds to the event the touches that depend on indices.
  /// Throws a Fault for a bad index.
  void compute(Resolved& resolved, Event& event, const OnPick& on_pick = {});
  /// Notes that what these touches write was not computed.
  void skip(const ByteAccesses& touches);
  /// Returns the first byte of an admitted touch. Throws a Restart if a skipped operation may have written there.
  std::byte* known_bytes(const ByteAccess& touch);
  /// Copies from a memory into `bytes`, which are left unchanged if the range leaves the memory.
  void peek(MemoryId memory, int64_t offset_bytes, std::span<std::byte> bytes);
  void fill(MemoryId memory, isa::ByteRange bytes, std::byte value);
  /// Prepares a range of a memory for a vector function, and returns address 0. That holds until the next call, or op.
  std::byte* prepared(MemoryId memory, const isa::StridedRange& range) {
    Buffer& buffer = buffer_of(memory);
    buffer.prepare(range);
    return buffer.data();
  }
  const Allocation* allocation_of(int buffer) const { return buffers_[buffer].allocation(); }
  std::byte garbage() const { return call_.garbage; }
  /// Returns a number that rises with each write of GM.
  int64_t version() const { return version_; }
  void note_change() { ++version_; }

  /// Appends to the kernel's printed text. Text past the limit is dropped, with a line that says so.
  void print(std::string_view text);
  const std::string& printed() const { return printed_; }
  int rank_of(int buffer) const {
    return ranks_ == 1 || buffers_.empty() ? 0 : buffer / (static_cast<int>(buffers_.size()) / ranks_);
  }
  /// Returns the name of a buffer, with its rank if there are several ranks.
  std::string describe_buffer(int index) const;

 private:
  Buffer& buffer_of(MemoryId memory) {
    if (memory.space == isa::Space::Gm) return buffers_[memory.index];
    return memory.number() < on_chip_.size() && on_chip_[memory.number()] ? *on_chip_[memory.number()] : add(memory);
  }
  Buffer& add(MemoryId memory);
  bool overwrites(const isa::Operation& operation, const isa::Access& access) const;
  /// Returns whether the call that `resolved` has cached still points at the memories of the event.
  bool still_holds(const Resolved& resolved, const Event& event);
  /// Prepares the pages that an operation touches, and sets up `call_`.
  void prepare(const isa::Operation& operation, Event& event);
  /// Points the operand views of `call_` at this operation's bytes.
  void aim_call(const isa::Operation& operation, const Event& event);
  /// Finds the bytes that indices select for the access at `position`, prepares them, and adds them to the event.
  void add_picked(const isa::Operation& operation, std::size_t position, Event& event);
  /// Saves an access's bytes in isa::Access::kept, for the main step of a macro or an instruction that overwrites them.
  void keep(const isa::Access& access, MemoryId memory);

  std::vector<Buffer>& buffers_;
  int ranks_;
  isa::Capacities capacities_;
  std::vector<Probe*> probes_;
  isa::Call call_;      // The latest op's call.
  std::string output_;  // What the latest op printed.
  int64_t version_ = 0;
  std::vector<std::unique_ptr<Buffer>> on_chip_;  // By MemoryId::number.
  std::vector<bool> skipped_;                     // By MemoryId::number: a skipped operation wrote there.
  std::string printed_;
};

}  // namespace ptosim::sim

#pragma once

#include <memory>
#include <vector>

#include "sim/api/buffer.hpp"
#include "sim/api/probe.hpp"
#include "sim/memory/resolver.hpp"

namespace ptosim::sim {

/// The bytes of a launch: the GM buffers, each core's on-chip memories, and what the kernel prints.
class Memories {
 public:
  /// `garbage` is what ops leave in the bytes that the hardware does not define.
  Memories(std::vector<Buffer>& buffers, int ranks, const isa::Capacities& capacities, std::vector<Probe*> probes = {},
           std::byte garbage = isa::kGarbage)
      : buffers_(buffers),
        ranks_(ranks),
        capacities_(capacities),
        probes_(std::move(probes)),
        call_{.garbage = garbage} {}

  /// A kernel reaches another rank's buffer by adding the distance between the ranks to a pointer into its own.
  /// Returns the same address as a pointer into the buffer that it lies in.
  isa::Pointer settle(isa::Pointer pointer) const;

  /// Throws a Fault if a touch leaves its buffer or its memory. Otherwise the buffers take note of the touches.
  void admit(std::span<const ByteAccess> touches);
  /// Gives an admitted operation its effect, and adds to the event the touches that depend on indices. Throws a Fault
  /// for a bad index.
  void compute(Resolved& resolved, Event& event);
  /// Notes that what these touches write was not computed.
  void skip(const ByteAccesses& touches);
  /// The first byte of an admitted touch. Throws a Restart if a skipped operation may have written there.
  std::byte* known_bytes(const ByteAccess& touch);
  /// Leaves the bytes alone if they lie outside the memory.
  void peek(MemoryId memory, int64_t offset_bytes, std::span<std::byte> bytes);
  void fill(MemoryId memory, isa::ByteRange bytes, std::byte value);
  /// Rises with each write of GM.
  int64_t version() const { return version_; }
  void note_change() { ++version_; }

  /// Text past the limit is dropped, with a line that says so.
  void print(std::string_view text);
  const std::string& printed() const { return printed_; }
  int rank_of(int buffer) const {
    return ranks_ == 1 || buffers_.empty() ? 0 : buffer / (static_cast<int>(buffers_.size()) / ranks_);
  }
  /// Its name, with its rank if there are several.
  std::string describe_buffer(int index) const;

 private:
  Buffer& buffer_of(MemoryId memory) {
    if (memory.space == isa::Space::Gm) return buffers_[memory.index];
    return memory.number() < on_chip_.size() && on_chip_[memory.number()] ? *on_chip_[memory.number()] : add(memory);
  }
  Buffer& add(MemoryId memory);
  bool overwrites(const isa::Operation& operation, const isa::Access& access) const;
  bool still_holds(const Resolved& resolved, const Event& event);
  /// Makes the bytes real, and sets up `call_`.
  void prepare(const isa::Operation& operation, Event& event);
  void aim_call(const isa::Operation& operation, const Event& event);
  /// For the access that indices decide.
  void add_picked(const isa::Operation& operation, std::size_t position, Event& event);
  void keep(const isa::Access& access, MemoryId memory);

  std::vector<Buffer>& buffers_;
  int ranks_;
  isa::Capacities capacities_;
  std::vector<Probe*> probes_;
  isa::Call call_;  // These two are the latest op's.
  std::string output_;
  int64_t version_ = 0;
  std::vector<std::unique_ptr<Buffer>> on_chip_;  // These two by MemoryId::number.
  std::vector<bool> skipped_;
  std::string printed_;
};

}  // namespace ptosim::sim

#pragma once

#include <map>
#include <set>
#include <vector>

#include "sim/buffer.hpp"
#include "sim/event.hpp"

namespace ptosim::sim {

/// A launch that skips the arithmetic has come to a value that it cannot do without, and must start again.
class NeedsData : public std::exception {};

/// The bytes of a launch: the GM buffers, each core's on-chip memories, and what the kernel prints.
class Memories {
 public:
  static constexpr std::size_t kMaxPrintedBytes = std::size_t{16} << 20;

  explicit Memories(std::vector<Buffer>& buffers) : buffers_(buffers) {}

  /// Throws a Fault if a touch of GM leaves its buffer. Otherwise the buffers take note of the touches.
  void admit(std::span<const Touch> touches);
  /// Gives an admitted operation its effect, and adds to the event the touches that depend on indices. Throws a Fault
  /// for a bad index.
  void compute(const isa::Operation& operation, Event& event);
  /// Notes that what these touches write was not computed.
  void skip(const std::vector<Touch>& touches);
  /// The first byte of an admitted touch. Throws NeedsData if a skipped operation may have written there.
  std::byte* known_bytes(const Touch& touch);

  /// Text past the limit is dropped, with a line that says so.
  void print(std::string_view text);
  const std::string& printed() const { return printed_; }
  const Buffer& buffer(int index) const { return buffers_[index]; }

 private:
  Buffer& buffer_of(MemoryId memory);

  std::vector<Buffer>& buffers_;
  std::map<MemoryId, Buffer> on_chip_;
  std::set<MemoryId> skipped_;
  std::string printed_;
};

}  // namespace ptosim::sim

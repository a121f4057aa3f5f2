#pragma once

#include <array>
#include <memory>
#include <vector>

#include "isa/arch.hpp"

namespace ptosim::sim {

/// A vector clock over (physical core, pipe): how many operations of each pipe are known to have finished.
/// Nearly all synchronisation stays inside a core, so the other cores' entries are shared between copies.
class Clock {
 public:
  Clock() = default;
  explicit Clock(int core) : core_(core) {}

  /// Whether the pipe's operation of this number, counted from 1, is known to have finished.
  bool covers(int core, isa::Pipe pipe, uint32_t ordinal) const;
  /// Notes that a pipe of the clock's own core has finished this many operations.
  void advance(isa::Pipe pipe, uint32_t count) { own_[index_of(pipe)] = count; }
  void join(const Clock& other);

 private:
  using Counts = std::array<uint32_t, isa::kPipeCount>;

  int core_ = 0;
  Counts own_{};
  std::shared_ptr<const std::vector<Counts>> others_;  // By core.
};

}  // namespace ptosim::sim

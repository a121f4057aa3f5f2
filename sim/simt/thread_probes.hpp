// Shows the loads and stores of SIMT threads to the launch's probes, as if each were a tile op on one row.
#pragma once

#include <optional>

#include "sim/api/probe.hpp"

namespace ptosim::sim::simt {

/// A thread's arithmetic is not followed. Each thread has a cell instead, which all of its loads flow into and all of
/// its stores come from. A stored value counts as moved if the thread has just loaded it, and otherwise as approximate.
class ThreadProbes {
 public:
  ThreadProbes(const Event& launch, int threads, std::span<Probe* const> probes)
      : launch_(launch), probes_(probes), cells_(threads), loaded_(threads) {}

  /// Shows an access that has taken place, at `bytes`. C++ shows only bits, and so gives no `dtype`.
  void show(int thread, const ByteAccess& touch, std::byte* bytes, std::optional<isa::DType> dtype,
            const OpInstance& origin);

 private:
  /// A cell holds a NaN once its thread has loaded one. No access has its shape, so no message quotes it as a source.
  using Cell = std::array<float, 3>;
  /// The bits of the latest loads, with the latest first.
  using Loaded = std::array<uint64_t, 8>;

  const Event& launch_;
  std::span<Probe* const> probes_;
  std::vector<Cell> cells_;
  std::vector<Loaded> loaded_;
};

}  // namespace ptosim::sim::simt

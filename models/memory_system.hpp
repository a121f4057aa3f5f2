// The timing model of GM: transfers, and the L2 and HBM that serve them.
#pragma once

#include "isa/work.hpp"
#include "models/arbiter.hpp"
#include "models/l2_cache.hpp"
#include "models/wires.hpp"

namespace ptosim::models {

/// A load or a store in progress. It is served a piece at a time, so that the cores' transfers interleave.
struct Transfer {
  Transfer(const sim::Record& record, const isa::MoveWork& of, Cycles start);

  bool is_done() const { return bytes_left == 0; }

  const isa::MoveWork* move;
  const isa::StridedRanges* ranges;  // Empty if its addresses are unknown.
  uint64_t address;
  int64_t bytes_left;
  std::size_t range = 0;  // With `run` and `offset`, where in `ranges` the next piece starts.
  int64_t run = 0;
  int64_t offset = 0;

  double time;  // When its latest piece is complete.
  double l2_wait = 0;
  double hbm_wait = 0;
  int64_t hbm_bytes = 0;
  bool has_missed = false;
};

/// One rank's L2 and HBM, whose bandwidth all its cores share, first come first served.
class MemorySystem final : public sc_core::sc_module {
 public:
  MemorySystem(const sc_core::sc_module_name& name, const Replay& replay, int rank, Listener& listener, Wires& wires);

  Arbiter& arbiter() { return arbiter_; }
  /// Serves the transfer's next piece, which starts now, and reserves the bandwidth for it.
  void serve(Transfer& transfer);
  /// Returns the cycles that misses and the other cores' load add to the start-up of a finished transfer.
  Cycles latency_of(const Transfer& transfer) const;
  /// Updates the contents of L2 as the transfer would, without taking any time.
  void warm_with(Transfer transfer);
  const Timeline::Memory& totals() const { return totals_; }

 private:
  /// What one piece of a transfer asks of L2 and of HBM.
  struct Load {
    int64_t bytes = 0;
    double l2_bytes = 0;  // This and `hbm_bytes` include wasted bandwidth.
    double hbm_bytes = 0;
    int64_t fetched_bytes = 0;
    double missed_bytes = 0;
    int64_t missed_bursts = 0;  // The bursts for which L2 has to allocate a line.
    int64_t written_back_bytes = 0;
    Cycles data_arrives_in = 0;  // The wait for data that another core's read is still fetching.
  };
  /// The occupancy of L2 or of HBM.
  struct Server {
    double free_at = 0;
    double load = 0;  // The share of the recent past in which it was busy.
    double loaded_at = 0;
    std::unique_ptr<WireModel> busy;
  };

  Load next_piece(Transfer& transfer);
  void add_burst(const Transfer& transfer, uint64_t address, int64_t bytes, bool bypasses, Load& load);
  double own_cycles(const Transfer& transfer, const Load& load) const;
  Traffic book(bool is_hbm, double from, double cycles, int64_t bytes);

  const Replay& replay_;
  const Chip& chip_;
  int rank_;
  Listener& listener_;
  int line_shift_;
  /// The rates of L2 and of HBM in bytes a cycle, for reading and for writing.
  std::array<double, 2> l2_rates_;
  std::array<double, 2> hbm_rates_;
  Arbiter arbiter_{"arbiter"};
  L2Cache cache_;
  std::vector<std::pair<uint64_t, uint64_t>> fetching_;  // The ranges of lines that the current piece fetches from HBM.
  Server l2_;
  Server hbm_;
  Timeline::Memory totals_;
};

}  // namespace ptosim::models

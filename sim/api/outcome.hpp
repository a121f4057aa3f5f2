// What the executor gives back for a launch.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/api/difference.hpp"
#include "sim/api/finding.hpp"
#include "sim/api/flag.hpp"
#include "sim/api/gm_summary.hpp"
#include "sim/api/missing_sync.hpp"
#include "sim/api/ordering_rule.hpp"
#include "sim/api/recording.hpp"

namespace ptosim::sim {

/// The findings and the counts of one launch. Its data is in the buffers.
struct Outcome {
  std::vector<Finding> findings;
  bool completed = false;      // False after a deadlock or an error that stopped the launch.
  bool crosses_ranks = false;  // Some rank touched the memory of another.
  int64_t instructions = 0;
  std::string printed;
  Recording recording;
  std::vector<bool> entered_blocks;        // By SourceOp::block, up to the last block that was entered.
  std::set<Location> assumed_waits;        // The waits that passed only because of Launch::outside_signals.
  std::vector<MissingSync> missing_syncs;  // The synchronisation that would remove the races inside one core.
  FlagsInUse flags_in_use;
  GmRanges fifo_rings;   // The ranges of GM that hold FIFO slots.
  GmSummary gm_summary;  // Empty unless the buffers have allocations, which outlast the launch.
  RuleCounts passed_by_rule{};
  /// How the outputs of the launch's schedule differ from those of the eager one, if both were computed.
  std::optional<std::vector<Difference>> differences;
};

}  // namespace ptosim::sim

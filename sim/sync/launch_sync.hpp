// The synchronisation state that reaches beyond one core.
#pragma once

#include <map>
#include <vector>

#include "sim/check/access_log.hpp"
#include "sim/sync/cross_core.hpp"
#include "sim/sync/signal_word.hpp"

namespace ptosim::sim {

/// The counters and the signal words that all cores of a launch share.
struct LaunchSync {
  std::vector<Credits> credits;                                // By rank.
  std::map<std::pair<int, int64_t>, SignalWord> signal_words;  // By buffer and offset.
  AccessLog polled_writes;
};

}  // namespace ptosim::sim

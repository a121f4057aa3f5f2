#include "models/critical_path.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

namespace ptosim::testing {
namespace {

using models::Cause;
using models::Detail;

class Chains : public ::testing::TestWithParam<Detail> {};

// Beside each moment goes a plain list of all its legs.
TEST_P(Chains, LoseNothingByCompaction) {
  const std::array<sim::SourceOp, 5> sites;
  sim::Recording recording;
  for (const sim::SourceOp& site : sites) recording.keep({&site});
  using Step = std::tuple<const sim::Action*, Cause, int, models::Cycles>;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    std::mt19937_64 random(seed);
    models::Chains chains(recording, GetParam());
    std::array<models::Moment, 6> moments;
    std::array<std::vector<Step>, 6> histories;
    std::vector<models::Moment*> in_use;
    std::ranges::transform(moments, std::back_inserter(in_use), [](models::Moment& moment) { return &moment; });
    for (int step = 0; step < 1000; ++step) {
      const std::size_t own = random() % moments.size();
      const std::size_t other = random() % moments.size();
      if (random() % (2 + seed) == 0 && moments[other].time() > moments[own].time()) {
        moments[own].follow(moments[other]);
        histories[own] = histories[other];
      }
      const auto& [action, cause, core, cycles] = histories[own].emplace_back(
          &recording.actions()[random() % sites.size()], static_cast<Cause>(random() % 3), own, 1 + random() % 9);
      chains.spend(moments[own], cycles, cause, {action, core});
      if (random() % 40 == 0) chains.compact(in_use);
    }

    models::Timeline timeline;
    chains.trace_back(moments.front(), timeline);
    std::map<std::pair<const sim::Action*, Cause>, models::Cycles> want;
    for (const auto& [action, cause, core, cycles] : histories.front()) want[{action, cause}] += cycles;
    ASSERT_EQ(timeline.critical_path.size(), want.size());
    for (const auto& [action, cause, cycles] : timeline.critical_path) ASSERT_EQ(cycles, (want[{action, cause}]));
    std::vector<Step> legs;
    legs.reserve(timeline.legs.size());
    for (const models::Leg& leg : timeline.legs)
      legs.emplace_back(leg.action, leg.cause, leg.core, leg.end - leg.begin);
    ASSERT_EQ(legs, GetParam() == Detail::Legs ? histories.front() : std::vector<Step>());
  }
}

INSTANTIATE_TEST_SUITE_P(, Chains, ::testing::Values(Detail::Totals, Detail::Legs),
                         [](const auto& row) { return std::string(row.param == Detail::Legs ? "Legs" : "Totals"); });

}  // namespace
}  // namespace ptosim::testing

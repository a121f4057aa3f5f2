#include "sim/access_log.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace ptosim::testing {
namespace {

// The index may skip nothing that a scan of every earlier touch would find.
TEST(AccessLog, FindsWhatAFullScanFinds) {
  std::mt19937_64 random(3);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  std::vector<sim::CoreInfo> cores(1500);
  sim::AccessLog log;
  std::vector<sim::EventPtr> events;
  std::size_t conflicts = 0;
  for (sim::CoreInfo& core : cores) {
    // Each touch has a core of its own, so that none replaces another.
    core.index = static_cast<int>(events.size());
    isa::Stripe bytes{below(20'000), 1 + below(below(4) == 0 ? 600 : 40), 1 + below(2) * below(20)};
    if (bytes.count > 1) bytes.stride = std::max(std::array{48, 96, 100, 1024}[below(4)] + 0L, bytes.run + 1);
    const isa::Role role = below(2) == 0 ? isa::Role::Read : isa::Role::Write;
    const auto event = isa::Shared<sim::Event>::make(sim::Event{.core = &core, .touches = {{{}, bytes, role}}});

    std::multiset<sim::EventPtr> want;
    for (const sim::EventPtr& earlier : events) {
      const sim::Touch& touch = earlier->touches.front();
      if ((writes(role) || writes(touch.role)) && first_overlap(touch.bytes, bytes)) want.insert(earlier);
    }
    std::multiset<sim::EventPtr> found;
    log.for_each_conflict(*event, [&](const sim::Conflict& conflict) { found.insert(conflict.earlier); });
    ASSERT_EQ(found, want) << core.index;
    conflicts += want.size();
    log.add(event);
    events.push_back(event);
  }
  EXPECT_GT(conflicts, events.size());
}

}  // namespace
}  // namespace ptosim::testing

#include "sim/check/access_log.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace ptosim::testing {
namespace {

struct Setting {
  const char* name;
  isa::Space space;
  bool archives;
  int64_t ranges;  // How many different ones there are.
  sim::RowBudget budget;
};

class Log : public ::testing::TestWithParam<Setting> {};

// The index may skip nothing that a scan of every earlier access would find, and keeps one access of each identity.
TEST_P(Log, FindsWhatAFullScanFinds) {
  const Setting setting = GetParam();
  std::mt19937_64 random(3);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  std::vector<isa::StridedRange> ranges(setting.ranges);
  for (isa::StridedRange& bytes : ranges) {
    bytes = {below(30 * setting.ranges), below(2) == 0 ? 32 : 1 + below(below(4) == 0 ? 600 : 40),
             1 + below(2) * below(20)};
    if (bytes.count > 1) bytes.stride = std::max(std::array{48, 96, 100, 1024}[below(4)] + 0L, bytes.run + 1);
  }
  const sim::SourceOp site;
  const std::array<sim::CoreInfo, 2> cores{{{.index = 0}, {.index = 1}}};
  sim::EventArchive archive;
  sim::AccessLog log(setting.archives ? &archive : nullptr, setting.budget);
  std::vector<sim::EventPtr> events;
  std::size_t conflicts = 0;
  for (uint32_t number = 1; number <= 3000; ++number) {
    const sim::CoreInfo& core = cores[below(2)];
    const sim::ByteAccess own{
        {setting.space}, ranges[below(setting.ranges)], below(4) == 0 ? isa::Role::Write : isa::Role::Read};
    const auto event = isa::make_counted<sim::Event>(sim::Event{
        .origin = {&site}, .core = &core, .epoch = {core.index, sim::Track::Engine, number}, .touches = {own}});

    std::multiset<uint32_t> want;
    for (const sim::EventPtr& earlier : events) {
      const sim::ByteAccess& touch = earlier->touches.front();
      if ((writes(own.role) || writes(touch.role)) && first_overlap(touch.bytes, own.bytes))
        want.insert(earlier->epoch.count);
    }
    std::multiset<uint32_t> found;
    log.check_and_add(
        event,
        [&](const sim::Conflict& conflict) {
          found.insert(conflict.earlier.epoch.count);
          return true;
        },
        [](const sim::Epoch&) { return false; });
    ASSERT_EQ(found, want) << number;
    conflicts += want.size();
    std::erase_if(events, [&](const sim::EventPtr& earlier) {
      return earlier->core == &core && earlier->touches.front() == own;
    });
    events.emplace_back(event);
  }
  EXPECT_GT(conflicts, 1000U);
}

INSTANTIATE_TEST_SUITE_P(, Log,
                         ::testing::Values(Setting{"Kept", isa::Space::Gm, false, 3000},
                                           Setting{"Archived", isa::Space::Gm, true, 3000},
                                           Setting{"Packed", isa::Space::Gm, true, 3000, {.limit_bytes = 0}},
                                           Setting{"OnChip", isa::Space::Vec, true, 3000},
                                           Setting{"OnChipInALoop", isa::Space::Vec, true, 20}),
                         [](const auto& row) { return std::string(row.param.name); });

TEST(EventArchive, GivesBackEventsThatHaveGoneToDisk) {
  const sim::SourceOp outer;
  const sim::SourceOp inner;
  const auto event_at = [&](uint32_t count) {
    sim::Event event{.block = static_cast<int>(count % 7),
                     .epoch = {2, sim::Track::Engine, 3 * count},
                     .issued = 5L * count,
                     .record = 4L * count};
    event.origin.enter(&outer, -int64_t{count}, count / 2);
    event.origin.enter(&inner, INT64_MAX - count, count, event.origin.iteration);
    return event;
  };
  constexpr uint32_t kEvents = sim::SpillStore::kBudgetBytes / 32;
  sim::EventArchive archive;
  for (uint32_t count = 1; count <= kEvents; ++count) ASSERT_TRUE(archive.add(event_at(count)));
  EXPECT_FALSE(archive.add(event_at(kEvents)));
  const auto numbers_of = [](const sim::Event& event) {
    const sim::Iteration& trip = *event.origin.iteration;
    return std::tuple(event.block, event.issued, event.record, trip.loop, trip.value, trip.trip, trip.outer->loop,
                      trip.outer->value, trip.outer->trip, trip.outer->outer.get());
  };
  for (uint32_t count = 1; count <= kEvents; count += 997) {
    sim::Event event{.epoch = event_at(count).epoch};
    archive.complete(event);
    ASSERT_EQ(numbers_of(event), numbers_of(event_at(count)));
  }
}

}  // namespace
}  // namespace ptosim::testing

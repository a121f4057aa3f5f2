#include <map>
#include <nlohmann/json.hpp>

#include "tests/support/mixed_kernel.hpp"
#include "tests/support/workspace.hpp"

namespace ptosim::testing {
namespace {

using nlohmann::json;
using Track = std::pair<int, int>;

int64_t nanoseconds(const json& microseconds) { return std::llround(microseconds.get<double>() * 1000); }

/// A trace as a viewer reads it: slices by track and start, and arrows bound to the slices at their ends.
struct Trace {
  explicit Trace(const std::string& kernel) {
    const Workspace workspace;
    report = workspace.run(kernel, {.run = {.traces = {workspace.path("t.json")}}});
    const json document = json::parse(read_file(workspace.path("t.json")));
    for (const json& event : document.at("traceEvents")) {
      const Track track{event.at("pid"), event.at("tid")};
      if (event.at("name") == "thread_name") track_names[track] = event.at("args").at("name");
      if (event.at("ph") == "X") slices[track].emplace(nanoseconds(event.at("ts")), event);
      if (event.at("ph") == "s" || event.at("ph") == "f") {
        const auto slice = slices[track].find(nanoseconds(event.at("ts")));
        arrows[event.at("id")].push_back(slice == slices[track].end() ? json() : slice->second);
      }
    }
  }

  traces::Report report;
  std::map<Track, std::string> track_names;
  std::map<Track, std::multimap<int64_t, json>> slices;
  std::map<int, std::vector<json>> arrows;
};

void expect_well_formed(const Trace& trace) {
  int64_t last_end = 0;
  for (const auto& [track, slices] : trace.slices) {
    EXPECT_TRUE(trace.track_names.contains(track));
    int64_t free_from = 0;
    for (const auto& [begin, slice] : slices) {
      EXPECT_GE(begin, free_from) << slice;
      EXPECT_GT(nanoseconds(slice.at("dur")), 0) << slice;
      free_from = begin + nanoseconds(slice.at("dur"));
    }
    last_end = std::max(last_end, free_from);
  }
  EXPECT_NEAR(last_end, trace.report.time_us() * 1000, 1);
  for (const auto& [id, ends] : trace.arrows) {
    ASSERT_EQ(ends.size(), 2U);
    EXPECT_LT(ends[0].at("args").at("end_cycle"), ends[1].at("args").at("start_cycle"))
        << "a wait passed before its set";
  }
}

TEST(Perfetto, HasATrackForEachPipeAndAnArrowForEachFlag) {
  const Trace trace(example("double_buffer"));
  expect_well_formed(trace);
  std::vector<std::string> names;
  for (const auto& track : trace.track_names) names.push_back(track.second);
  EXPECT_EQ(names, (std::vector<std::string>{"S", "V", "MTE2", "MTE3"}));
  EXPECT_EQ(trace.arrows.size(), 4U + 16 * 4);
  for (const auto& [id, ends] : trace.arrows) {
    EXPECT_TRUE(contains(ends[0].at("name"), "set_flag"));
    EXPECT_TRUE(contains(ends[1].at("name"), "wait_flag"));
    EXPECT_TRUE(contains(ends[1].at("args").at("source"), "k.pto:"));
  }
}

TEST(Perfetto, DrawsArrowsBetweenCores) {
  for (const char* arch : {"a3", "a5"}) {
    const Trace trace(MixedKernel{.arch = arch}.text());
    expect_well_formed(trace);
    EXPECT_EQ(trace.track_names.size(), 6U + 2 * 4);
    const auto crosses = [](const auto& arrow) { return arrow.second[0].at("pid") != arrow.second[1].at("pid"); };
    // In each direction and for each vector core: 7 tiles, and a free for every second one.
    EXPECT_EQ(std::ranges::count_if(trace.arrows, crosses), 2 * 2 * (7 + 3));
  }
}

TEST(Perfetto, ShowsADeadlockedKernelUpToTheHang) {
  const Trace trace(example("matmul_broken"));
  expect_well_formed(trace);
  EXPECT_FALSE(trace.arrows.empty());
  EXPECT_EQ(trace.report.timing(), nullptr);
}

}  // namespace
}  // namespace ptosim::testing

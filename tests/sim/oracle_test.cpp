// The checker against a brute-force graph of the same rules, on seeded random programs.
#include <fmt/format.h>

#include <bitset>
#include <map>
#include <random>

#include "tests/support/sketch.hpp"
#include "tests/support/workspace.hpp"

namespace ptosim::testing {
namespace {

struct Step {
  std::string kind;
  std::string pipe;  // That runs it.
  std::string text;
  std::string flag;
  unsigned reads = 0;  // A bit for each KiB of UB, and one for y.
  unsigned writes = 0;
};

std::vector<Step> random_program(std::mt19937_64& random) {
  const std::vector<std::pair<std::string, unsigned>> tiles{{"a", 3}, {"h", 6}, {"b", 12}, {"c", 48}};
  const std::vector<std::string> pipes{"V", "MTE2", "MTE3", "S", "ALL"};
  constexpr unsigned kY = 64;
  std::vector<Step> steps;
  for (uint64_t count = 2 + random() % 3; count > 0; --count) {
    const auto& [tile, bytes] = tiles[random() % 4];
    const auto& [other, other_bytes] = tiles[random() % 4];
    steps.push_back(std::array<Step, 3>{
        {{"op", "MTE2", "load " + tile, "", 0, bytes},
         {"op", "MTE3", "store " + tile, "", bytes, kY},
         {"op", "V", fmt::format("neg {} {}", tile, other), "", bytes, other_bytes}}}[random() % 3]);
  }
  const auto insert = [&](std::size_t least, const Step& step) {
    const std::size_t at = least + random() % (steps.size() + 1 - least);
    steps.insert(steps.begin() + static_cast<long>(at), step);
    return at;
  };
  for (uint64_t id = random() % 8; id > 0; --id) {
    const std::string& from = pipes[random() % 4];
    const std::string& to = pipes[random() % 5];
    if (to == "ALL" || (from == to && to != "S")) insert(0, {"barrier", to, "barrier " + to});
    if (to == "ALL" || from == to) continue;
    const std::string flag = fmt::format("{} {} {}", from, to, id);
    const std::size_t set_at = insert(0, {"set", from, "set " + flag, flag});
    insert(random() % 4 == 0 ? 0 : set_at + 1, {"wait", to, "wait " + flag, flag});
  }
  return steps;
}

/// Each step is two nodes, its start and its end.
std::string verdict_of(const std::vector<Step>& steps, bool is_a5) {
  const std::size_t n = steps.size();
  std::vector<std::bitset<64>> before(2 * n);
  const auto start = [](std::size_t i) { return 2 * i; };
  const auto end = [](std::size_t i) { return 2 * i + 1; };
  for (std::size_t j = 0; j < n; ++j) {
    const Step& later = steps[j];
    before[end(j)].set(start(j));
    for (std::size_t i = 0; i < n; ++i) {
      const Step& earlier = steps[i];
      if (earlier.kind == "set" && later.kind == "wait" && earlier.flag == later.flag) before[end(j)].set(end(i));
      if (i >= j) continue;
      const bool same_pipe = earlier.pipe == later.pipe;
      const bool holds_pipe = earlier.kind == "wait" || earlier.kind == "barrier";
      if (holds_pipe && (same_pipe || earlier.pipe == "S" || earlier.pipe == "ALL")) before[start(j)].set(end(i));
      if (later.pipe == "ALL" || (same_pipe && (later.kind == "set" || later.kind == "barrier")))
        before[end(j)].set(end(i));
    }
  }
  for (std::size_t via = 0; via < 2 * n; ++via) {
    for (auto& row : before) row |= row[via] ? before[via] : 0;
  }
  for (std::size_t node = 0; node < 2 * n; ++node) {
    if (before[node][node]) return "deadlock";
  }
  for (std::size_t j = 0; j < n; ++j) {
    for (std::size_t i = 0; i < j; ++i) {
      const Step &a = steps[i], &b = steps[j];
      const bool conflict = ((a.writes & (b.reads | b.writes)) | (a.reads & b.writes)) != 0;
      const bool excused = a.pipe == b.pipe && (a.pipe == "MTE2" || (a.pipe == "V" && is_a5));
      if (conflict && !excused && !before[start(j)][end(i)] && !before[start(i)][end(j)]) return "race";
    }
  }
  return "clean";
}

TEST(Oracle, AgreesOnRandomPrograms) {
  std::mt19937_64 random(11);
  const Workspace workspace;
  std::map<std::string, int> seen;
  for (int trial = 0; trial < 3000; ++trial) {
    const std::vector<Step> steps = random_program(random);
    std::vector<std::string> texts(steps.size());
    std::ranges::transform(steps, texts.begin(), &Step::text);
    const bool is_a5 = trial % 2 == 1;
    const traces::Report report =
        workspace.run(sketch(texts, is_a5 ? "a5" : "a3"), {.sync = sim::SyncMode::AsWritten, .no_data = true});
    std::string verdict = "clean";
    for (const sim::Finding& finding : report.findings) {
      if (verdict != "deadlock") verdict = isa::name_of(finding.kind);
    }
    ASSERT_EQ(verdict, verdict_of(steps, is_a5)) << joined(texts) << as_text(report);
    ++seen[verdict];
  }
  for (const char* verdict : {"clean", "race", "deadlock"}) EXPECT_GT(seen[verdict], 100) << verdict;
}

TEST(Oracle, AutoSyncLeavesNoRaceInRandomPrograms) {
  std::mt19937_64 random(12);
  const Workspace workspace;
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<std::string> texts{"for 3"};
    for (int part = 0; part < 4; ++part) {
      for (const Step& step : random_program(random)) {
        if (step.kind == "op") texts.push_back(step.text);
      }
    }
    texts.emplace_back("end");
    const traces::Report report = workspace.check(sketch(texts), {.sync = sim::SyncMode::Auto});
    ASSERT_EQ(report.status(), traces::Status::Ok) << joined(texts) << as_text(report);
  }
}

}  // namespace
}  // namespace ptosim::testing

// Real compiler output, upstream's numpy goldens and model-labelled verdicts. None of them is in this repository.
#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/workspace.hpp"

namespace ptosim::testing {
namespace {

namespace fs = std::filesystem;
using driver::Command;
using Strings = std::vector<std::string>;

const fs::path kCorpus = PTOSIM_CORPUS_DIR;

Strings qwen3_decode(const std::string& folder) {
  Strings kernels = driver::find_kernels(kCorpus / folder / "Qwen3DecodeA3");
  std::ranges::copy(driver::find_kernels(kCorpus / folder / "Qwen3DecodeA5"), std::back_inserter(kernels));
  return kernels;
}

std::set<std::string> kinds_in(const traces::Report& report) {
  std::set<std::string> kinds;
  for (const sim::Finding& finding : report.findings) kinds.emplace(isa::name_of(finding.kind));
  return kinds;
}

void expect_golden(const traces::Report& report) {
  EXPECT_EQ(report.status(), traces::Status::Ok) << as_text(report);
  EXPECT_FALSE(report.comparisons.empty()) << report.file;
}

TEST(Qwen3, TheSyncedKernelsMatchTheSameGoldens) {
  const Workspace workspace;
  for (const fs::path path : qwen3_decode("cases")) {
    nlohmann::json launch = nlohmann::json::parse(read_file(path));
    const fs::path folder = path.parent_path();
    const nlohmann::json& entry = launch.at("entry");
    const std::string name = entry.is_string() ? entry.get<std::string>() : replaced(entry.at(0), "_aic", "");
    launch["kernel"] = kCorpus / "corpus/synced" / folder.parent_path().filename() / (name + ".pto");
    for (const char* list : {"args", "expect"}) {
      for (nlohmann::json& item : launch.at(list)) {
        if (item.contains("file")) item["file"] = folder / item["file"].get<std::string>();
      }
    }
    const traces::Report report = driver::process({.path = workspace.write("case.json", launch.dump())});
    expect_golden(report);
    EXPECT_FALSE(report.auto_sync);
  }
}

TEST(Qwen3, EverySyncedKernelGetsItsVerdict) {
  int kernels = 0;
  for (const std::string& row : lines_of(read_file(kCorpus / "corpus/VERDICTS.tsv"))) {
    if (!row.starts_with("Qwen3")) continue;
    const Strings fields = lines_of(replaced(row, "\t", "\n"));
    const traces::Report report =
        driver::process({.command = Command::Check, .path = kCorpus / "corpus/synced" / fields[0]});
    EXPECT_EQ(kinds_in(report), fields[1] == "error" ? std::set<std::string>{"race"} : std::set<std::string>{}) << row;
    ++kernels;
  }
  EXPECT_EQ(kernels, 132);
}

TEST(Qwen3, TheGraphSolversRaceIsFound) {
  const Strings found = summary(driver::process(
      {.command = Command::Check, .path = kCorpus / "corpus/synced/Qwen3DecodeOtherSyncA3/post_rmsnorm.graph.pto"}));
  EXPECT_EQ(std::ranges::count(found, "race 35 50"), 1) << joined(found);
}

TEST(Qwen3, DeletingAnySetDeadlocksAndDeletingEveryFlagRaces) {
  const Workspace workspace;
  int sets = 0;
  for (const std::string& path : qwen3_decode("corpus/synced")) {
    const Strings lines = lines_of(read_file(path));
    Strings without_flags = lines;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (lines[i].find("_flag[") != std::string::npos) without_flags[i].clear();
      if (lines[i].find("set_flag[") == std::string::npos) continue;
      Strings mutant = lines;
      mutant[i].clear();
      EXPECT_EQ(kinds_in(workspace.check(joined(mutant))), std::set<std::string>{"deadlock"}) << path << ":" << i + 1;
      ++sets;
    }
    EXPECT_EQ(kinds_in(workspace.check(joined(without_flags))), std::set<std::string>{"race"}) << path;
  }
  EXPECT_EQ(sets, 656);
}

// The other pairs need the findings uninitialized-read and stale-cache.
class SyncPair : public ::testing::TestWithParam<const char*> {};

TEST_P(SyncPair, HasItsFindingAndACleanTwin) {
  const fs::path folder = kCorpus / "sync" / GetParam();
  const nlohmann::json expected = nlohmann::json::parse(read_file(folder / "expect.json"));
  const auto check = [&](const char* file) {
    return driver::process(
        {.command = Command::Check, .path = folder / file, .block_dim = expected.at("block_dim").get<int>()});
  };
  EXPECT_EQ(summary(check("good.pto")), Strings{});
  const traces::Report bad = check("bad.pto");
  ASSERT_EQ(bad.findings.size(), 1U) << as_text(bad);
  EXPECT_EQ(isa::name_of(bad.findings[0].kind), expected.at("kind").get<std::string>());
  for (const int line : expected.at("lines")) {
    EXPECT_GT(std::ranges::count(bad.findings[0].locations, line, &sim::Location::line), 0) << as_text(bad);
  }
}
INSTANTIATE_TEST_SUITE_P(Corpus, SyncPair,
                         ::testing::Values("atomic_and_plain_store", "barrier_wrong_core", "blocks_share_output",
                                           "buf_id_mismatch", "cross_core_sync", "cube_chain", "double_set",
                                           "event_wrong_class", "gm_window_overrun", "gm_write_read",
                                           "intra_block_second_aiv", "l1_fill_pipe", "leftover_flag", "mgather_index",
                                           "notify_before_store", "push_pop_count", "raw_load_compute",
                                           "syncall_skipped", "tci_with_tmp", "tmp_reuse", "use_after_tfree",
                                           "vector_chain_a3", "vector_chain_a5", "wait_cycle", "war_double_buffer",
                                           "wrong_event_id", "zero_trip_loop"),
                         [](const auto& row) { return std::string(row.param); });

}  // namespace
}  // namespace ptosim::testing

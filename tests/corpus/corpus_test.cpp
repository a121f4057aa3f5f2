// Real compiler output, upstream's numpy goldens and model-labelled verdicts. None of them is in this repository.
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "frontends/driver/driver.hpp"
#include "frontends/driver/find_kernels.hpp"
#include "tests/corpus/corpus.hpp"
#include "tests/support/workspace.hpp"
#include "traces/report.hpp"

namespace ptosim::testing {
namespace {

namespace fs = std::filesystem;
using driver::Command;
using Strings = std::vector<std::string>;

Strings qwen3_decode(const std::string& folder) {
  Strings kernels = driver::find_kernels(kCorpus / folder / "Qwen3DecodeA3");
  std::ranges::copy(driver::find_kernels(kCorpus / folder / "Qwen3DecodeA5"), std::back_inserter(kernels));
  return kernels;
}

void expect_golden(const traces::Report& report) {
  EXPECT_EQ(report.status(), traces::Status::Ok) << as_text(report);
  EXPECT_FALSE(report.comparisons.empty()) << report.file;
}

/// Saves a copy of a case that runs another kernel.
std::string with_kernel(const Workspace& workspace, const fs::path& path, const fs::path& kernel) {
  nlohmann::json launch = nlohmann::json::parse(read_file(path));
  launch["kernel"] = kernel;
  launch.erase("sync");
  for (const char* list : {"args", "expect"}) {
    for (nlohmann::json& item : launch.at(list)) {
      if (item.contains("file")) item["file"] = path.parent_path() / item["file"].get<std::string>();
    }
  }
  return workspace.write("case.json", launch.dump());
}

/// The model kernel that a case runs, in corpus/raw or corpus/synced.
fs::path kernel_of(const fs::path& path, const std::string& folder) {
  const nlohmann::json entry = nlohmann::json::parse(read_file(path)).at("entry");
  const std::string name = entry.is_string() ? entry.get<std::string>() : replaced(entry.at(0), "_aic", "");
  return kCorpus / folder / path.parent_path().parent_path().filename() / (name + ".pto");
}

TEST(Qwen3, TheSyncedKernelsMatchTheSameGoldens) {
  const Workspace workspace;
  for (const fs::path path : qwen3_decode("cases")) {
    const traces::Report report =
        driver::process({.path = with_kernel(workspace, path, kernel_of(path, "corpus/synced"))});
    expect_golden(report);
    EXPECT_FALSE(report.auto_sync);
  }
}

TEST(Qwen3, TheRawKernelsMatchThemOnceFixedWithoutTheirArguments) {
  const Workspace workspace;
  const std::string fixed = workspace.path("fixed.pto");
  double log_ratios = 0;
  const Strings cases = qwen3_decode("cases");
  for (const fs::path path : cases) {
    const traces::Report repair = driver::process({.command = Command::Check,
                                                   .path = kernel_of(path, "corpus/raw"),
                                                   .check = {.fix = fixed},
                                                   .output = {.overwrites = true}});
    EXPECT_EQ(summary(repair), Strings{}) << as_text(repair);
    const traces::Report report =
        driver::process({.path = with_kernel(workspace, path, fixed),
                         .launch = {.sync = sim::SyncMode::AsWritten, .schedule = sim::Schedule::Lazy}});
    expect_golden(report);
    ASSERT_EQ(summary(report), Strings{});
    EXPECT_TRUE(contains(as_text(report), "gives the same bytes"));
    const traces::Report by_ptoas = driver::process(
        {.path = with_kernel(workspace, path, kernel_of(path, "corpus/synced")), .run = {.no_data = true}});
    log_ratios +=
        std::log(static_cast<double>(report.timing()->cycles) / static_cast<double>(by_ptoas.timing()->cycles));
  }
  EXPECT_EQ(cases.size(), 50U);
  const double ratio = std::exp(log_ratios / static_cast<double>(cases.size()));
  fmt::print("cycles against those with ptoas's flags, geometric mean: {:.3f}\n", ratio);
  EXPECT_LT(ratio, 1.1);
}

TEST(Corpus, EveryRawKernelCanBeFixed) {
  const Workspace workspace;
  for (const std::string& path : driver::find_kernels(kCorpus / "corpus/raw")) {
    const traces::Report report = driver::process({.command = Command::Check,
                                                   .path = path,
                                                   .check = {.fix = workspace.path("fixed.pto")},
                                                   .output = {.overwrites = true}});
    for (const sim::Finding& finding : report.findings) {
      EXPECT_TRUE(finding.severity == sim::Severity::Warning || is_known_mode_leak(path, finding)) << as_text(report);
    }
  }
}

/// In the words of VERDICTS.tsv.
std::set<std::string> verdict_of(const traces::Report& report) {
  std::set<std::string> labels;
  for (const sim::Finding& finding : report.findings) {
    std::string label(isa::name_of(finding.kind));
    if (finding.kind == sim::FindingKind::StaleCache) label += ":scalar-after-tstore";
    if (finding.kind == sim::FindingKind::UninitializedRead)
      label += finding.severity == sim::Severity::Error ? ":whole-operand" : ":padding";
    for (const sim::Note& note : finding.notes) {
      if (note.text.starts_with("a strict check")) label = "strict:row-expand-scratch";
      if (note.text.starts_with("the vendor demands")) label = contains(note.text, "matmuls") ? "race:matmuls" : "race";
    }
    labels.insert(label);
  }
  return labels;
}

TEST(Corpus, EverySyncedKernelGetsItsVerdictOrIsAKnownDifference) {
  std::multimap<std::string, std::string> differences;
  for (const std::string& row : lines_of(read_file(PTOSIM_SOURCE_DIR "/tests/corpus/differences.tsv"))) {
    if (row.starts_with('#')) continue;
    const Strings fields = lines_of(replaced(row, "\t", "\n"));
    differences.emplace(fields[0], fields[1]);
  }
  const Strings rows = lines_of(read_file(kCorpus / "corpus/VERDICTS.tsv"));
  EXPECT_EQ(rows.size(), 1U + 559);
  for (const std::string& row : std::span(rows).subspan(1)) {
    const Strings fields = lines_of(replaced(replaced(row + ",", ",", "\n"), "\t", "\n"));
    std::set<std::string> expected(fields.begin() + 2, fields.end());
    expected.erase("-");
    // The labels put these two among the strict checks, but the vendor's manual demands a barrier for both.
    if (expected.erase("strict:tload-tload") > 0) expected.insert("race");
    if (expected.erase("strict:matmul-matmul") > 0) expected.insert("race:matmuls");
    driver::Request request{
        .command = Command::Check, .path = kCorpus / "corpus/synced" / fields[0], .launch = {.strict = true}};
    for (auto [each, end] = differences.equal_range(fields[0]); each != end; ++each) {
      if (expected.erase(each->second) == 0) expected.insert(each->second);
    }
    EXPECT_EQ(verdict_of(driver::process(request)), expected) << row;

    request.launch.strict = false;
    std::erase_if(expected, [](const std::string& label) { return label.starts_with("strict"); });
    if (fields[1] != "clean") {
      EXPECT_EQ(verdict_of(driver::process(request)), expected) << row;
    }
  }
}

TEST(Qwen3, TheGraphSolversRaceIsFound) {
  const Strings found = summary(driver::process(
      {.command = Command::Check, .path = kCorpus / "corpus/synced/Qwen3DecodeOtherSyncA3/post_rmsnorm.graph.pto"}));
  EXPECT_EQ(std::ranges::count(found, "race 35 50"), 1) << joined(found);
}

class SyncPair : public ::testing::TestWithParam<std::string> {
 protected:
  traces::Report check(const char* file, driver::Request request = {}) const {
    request.command = Command::Check;
    request.path = folder / file;
    request.launch.block_dim = expected.at("block_dim").get<int>();
    return driver::process(request);
  }

  const fs::path folder = kCorpus / "sync" / GetParam();
  const nlohmann::json expected = nlohmann::json::parse(read_file(folder / "expect.json"));
};

TEST_P(SyncPair, HasItsFindingAndACleanTwin) {
  // Both twins give tci the 768 bytes that ptoas asks for, and the library writes 2,560.
  const bool has_short_tmp = GetParam() == "tci_with_tmp";
  for (const sim::Schedule schedule : {sim::Schedule::Lazy, sim::Schedule::Random}) {
    const traces::Report good = check("good.pto", {.launch = {.schedule = schedule}});
    EXPECT_EQ(summary(good), has_short_tmp ? Strings{"tile-overrun 15"} : Strings{});
    EXPECT_TRUE(contains(as_text(good), "gives the same bytes"));
  }
  traces::Report bad = check("bad.pto");
  // With the wrong id, nothing orders one trip's load before the next either, as a buffer id is no barrier.
  if (GetParam() == "buf_id_mismatch") {
    ASSERT_EQ(summary(bad), (Strings{"race 27", "race 27 32"}));
    bad.findings.erase(bad.findings.begin());
  }
  if (has_short_tmp)
    std::erase_if(bad.findings, [](const sim::Finding& each) { return each.kind == sim::FindingKind::TileOverrun; });
  ASSERT_EQ(bad.findings.size(), 1U) << as_text(bad);
  EXPECT_EQ(isa::name_of(bad.findings[0].kind), expected.at("kind").get<std::string>());
  for (const int line : expected.at("lines")) {
    EXPECT_GT(std::ranges::count(bad.findings[0].locations, line, &sim::Location::line), 0) << as_text(bad);
  }
  if (bad.findings[0].kind != sim::FindingKind::Race) return;

  // Each push of this one holds the same tile, so its race cannot show.
  EXPECT_EQ(static_cast<bool>(
                contains(as_text(check("bad.pto", {.launch = {.schedule = sim::Schedule::Lazy}})), "schedule changes")),
            GetParam() != "use_after_tfree");
  // No order that could be added mends these races between cores.
  const std::set<std::string> beyond_repair{"atomic_and_plain_store", "blocks_share_output", "use_after_tfree"};
  const Workspace workspace;
  const traces::Report fixed = check("bad.pto", {.check = {.fix = workspace.path("fixed.pto")}});
  EXPECT_EQ(fixed.findings.size(), beyond_repair.count(GetParam()) + (has_short_tmp ? 1 : 0)) << as_text(fixed);
}

Strings sync_pairs() {
  Strings names;
  for (const fs::directory_entry& entry : fs::directory_iterator(kCorpus / "sync"))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}
INSTANTIATE_TEST_SUITE_P(Corpus, SyncPair, ::testing::ValuesIn(sync_pairs()),
                         [](const auto& row) { return row.param; });

}  // namespace
}  // namespace ptosim::testing

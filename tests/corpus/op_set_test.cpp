// The whole op set, on upstream's model kernels, its cases and its compiler's own tests.
#include <map>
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

Strings fields_of(const std::string& row) { return lines_of(replaced(row, "\t", "\n")); }

traces::Report verify(const fs::path& path) {
  return driver::process({.command = Command::Verify,
                          .path = path,
                          .kernel = {.arch = isa::from_name<isa::Arch>(path.parent_path().filename().string())}});
}

TEST(OpSet, IsTheDialects) {
  const nlohmann::json listing = nlohmann::json::parse(Workspace().command({"ops", "--json"}).out);
  std::multiset<std::string> listed;
  for (const nlohmann::json& op : listing.at("ops")) listed.insert(op.at("name").get<std::string>());
  Strings dialect = lines_of(read_file(kCorpus / "corpus/OPS.txt"));
  EXPECT_EQ(dialect.size(), 228U);
  for (const std::string& row : lines_of(read_file(kCorpus / "micro/OPS_MICRO.txt"))) {
    if (row.starts_with("pto.")) dialect.push_back(row.substr(4, row.find('\t') - 4));
  }
  EXPECT_EQ(listed, std::multiset(dialect.begin(), dialect.end()));
  EXPECT_EQ(listed.size(), 682U);
}

TEST(OpSet, EveryRawKernelRunsBare) {
  const Strings kernels = driver::find_kernels(kCorpus / "corpus/raw");
  EXPECT_EQ(kernels.size(), 491U);
  for (const std::string& path : kernels) {
    const traces::Report report = driver::process({.path = path});
    for (const sim::Finding& finding : report.findings) {
      // A kernel with a barrier runs as written, though the compiler is yet to add its flags.
      const bool lacks_flags = finding.kind == sim::FindingKind::Race && !report.auto_sync;
      EXPECT_TRUE(lacks_flags || is_known_mode_leak(path, finding) || finding.severity == sim::Severity::Warning)
          << as_text(report);
    }
  }
}

TEST(OpSet, EveryCaseMatchesItsGolden) {
  const Strings cases = driver::find_kernels(kCorpus / "cases");
  EXPECT_EQ(cases.size(), 822U);
  std::map<std::string, Strings> findings;
  for (const fs::path path : cases) {
    const traces::Report report = driver::process({.path = path});
    EXPECT_FALSE(report.comparisons.empty()) << as_text(report);
    for (const traces::Comparison& comparison : report.comparisons)
      EXPECT_EQ(comparison.mismatches, 0) << as_text(report);
    if (!report.findings.empty()) findings[path.parent_path().filename()] = summary(report);
  }
  // As the index of the cases says, both vector cores of the first store the same bytes. The other gives trem less tmp
  // than the library writes, with nothing behind it.
  EXPECT_EQ(findings, (decltype(findings){{"movfp_fixpipe_reuse_a3", {"race 191", "race 197", "race 203"}},
                                          {"rem", {"tile-overrun 30"}}}));
}

TEST(OpSet, WhatPtoasAcceptsIsValid) {
  const Strings files = driver::find_kernels(kCorpus / "corpus/lit/valid");
  EXPECT_EQ(files.size(), 559U);
  for (const std::string& path : files) {
    const traces::Report report = verify(path);
    EXPECT_EQ(report.status(), traces::Status::Ok) << as_text(report);
  }
}

TEST(OpSet, WhatPtoasRefusesIsRefusedForItsReason) {
  std::map<std::string, Strings> refusals;
  for (const std::string& row : lines_of(read_file(PTOSIM_SOURCE_DIR "/tests/corpus/refusals.tsv"))) {
    if (!row.starts_with('#')) refusals[fields_of(row)[0] + ".pto"] = fields_of(row);
  }
  const Strings reasons = lines_of(read_file(kCorpus / "corpus/lit/invalid/REASONS.tsv"));
  EXPECT_EQ(reasons.size() - 1, driver::find_kernels(kCorpus / "corpus/lit/invalid").size());
  for (const std::string& row : std::span(reasons).subspan(1)) {
    const Strings reason = fields_of(row);
    const Strings& refusal = refusals.at(reason[0]);
    const traces::Report report = verify(kCorpus / "corpus/lit/invalid" / reason[0]);
    ASSERT_EQ(report.status(), traces::Status::Error) << row;
    EXPECT_TRUE(contains(report.findings[0].message, refusal[1])) << row;
    EXPECT_EQ(report.findings[0].locations.at(0).line, std::stoi(refusal.size() > 2 ? refusal[2] : reason[1])) << row;
  }
}

}  // namespace
}  // namespace ptosim::testing

// The program as a script sees it: exit status, streams, JSON and files.
#include <nlohmann/json.hpp>

#include "tests/support/workspace.hpp"

namespace ptosim::testing {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

class Cli : public ::testing::Test {
 protected:
  Cli() {
    workspace.write("all/good.pto", example("double_buffer"));
    workspace.write("all/racy.pto", example("double_buffer_broken"));
    workspace.write("all/sub/stuck.pto", example("matmul_broken"));
    workspace.write("all/sub/typo.pto", "modul {}");
    workspace.write("all/result.json", R"({"schema": 1, "kernels": []})");
  }

  Workspace workspace;
};

TEST_F(Cli, ExitStatusSaysWhatWentWrong) {
  for (const auto& [arguments, status] : std::vector<std::pair<std::vector<std::string>, int>>{
           {{"run", "all/good.pto"}, 0},
           {{"check", "--arch", "a2a3", "--entry", "silu", "--arg", "x=1", "all/good.pto"}, 0},
           {{"verify", "all/racy.pto"}, 0},
           {{"--help"}, 0},
           {{"check", "all/racy.pto"}, 1},
           {{"run", "all/sub/stuck.pto", "all/good.pto"}, 1},
           {{"check", "all"}, 2},
           {{"run", "gone.pto"}, 2},
           {{"run", "/dev/zero"}, 2},
           {{}, 2},
           {{"run", "all/good.pto", "--arch", "a7"}, 2},
           {{"run", "all/good.pto", "--block-dim", "0"}, 2},
           {{"run", "all/good.pto", "--arg", "v9=1"}, 2},
           {{"run", "all/good.pto", "--arg", "v1"}, 2},
           {{"run", "all/good.pto", "--arg", "v1=@gone.bin"}, 2},
           {{"run", "all/good.pto", "--kind", "cube"}, 2},
           {{"run", "all/good.pto", "--trace", "t.txt"}, 2},
           {{"run", "all/good.pto", "--out", "all/racy.pto"}, 2},
           {{"run", "all", "--trace", "t.json"}, 2}}) {
    const Workspace::Exit exit = workspace.command(arguments);
    EXPECT_EQ(exit.status, status) << joined(arguments) << exit.out << exit.err;
    EXPECT_EQ(exit.err.empty(), status != 2) << joined(arguments) << exit.err;
  }
}

TEST_F(Cli, JsonHasEveryKernelOfABatchAndNothingElse) {
  const Workspace::Exit exit = workspace.command({"run", "all", "--json"});
  EXPECT_EQ(exit.status, 2);
  EXPECT_EQ(exit.err, "");
  const json result = json::parse(exit.out);
  EXPECT_EQ(result.at("schema"), 1);
  const json& kernels = result.at("kernels");
  ASSERT_EQ(kernels.size(), 4U);

  const json& good = kernels[0];
  EXPECT_EQ(good.at("file"), "all/good.pto");
  EXPECT_EQ(good.at("entry"), json({"silu"}));
  EXPECT_EQ(good.at("arch"), "a3");
  EXPECT_EQ(good.at("status"), "ok");
  EXPECT_EQ(good.at("instructions"), 8 + 16 * 17);
  EXPECT_DOUBLE_EQ(good.at("time_us"), good.at("cycles").get<double>() / 1800);
  EXPECT_EQ(good.at("pipes").at(2).at("core"), "aiv0");
  EXPECT_EQ(good.at("pipes").at(2).at("pipe"), "MTE2");
  EXPECT_GT(good.at("pipes").at(2).at("busy"), 0);

  const json& race = kernels[1].at("findings").at(0);
  EXPECT_EQ(kernels[1].at("status"), "findings");
  EXPECT_EQ(race.at("kind"), "race");
  EXPECT_EQ(race.at("severity"), "error");
  EXPECT_EQ(race.at("locations").at(1), json({{"file", "all/racy.pto"}, {"line", 51}, {"column", 7}}));
  EXPECT_FALSE(kernels[2].contains("cycles")) << "a kernel that hangs has no run time";
  EXPECT_EQ(kernels[3].at("status"), "error");
  EXPECT_EQ(kernels[3].at("findings").at(0).at("kind"), "invalid-ir");
}

TEST_F(Cli, CheckLeavesOutTiming) {
  const json kernel = json::parse(workspace.command({"check", "all/good.pto", "--json"}).out).at("kernels").at(0);
  for (const char* field : {"cycles", "time_us", "pipes"}) EXPECT_FALSE(kernel.contains(field));
}

TEST_F(Cli, ACaseStandsForTheKernelThatItNames) {
  workspace.write("all/one/case.json", R"({"schema": 1, "kernel": "../good.pto"})");
  workspace.write("all/two.JSON", R"({"schema": 1, "note": "as Windows names it", "kernel": "good.pto"})");
  const Workspace::Exit exit = workspace.command({"run", "all", "--out", "out"});
  EXPECT_TRUE(contains(exit.out, "5 kernels: 2 ok, 2 with findings, 0 mismatched, 1 could not be run")) << exit.out;
  for (const char* folder : {"out/one", "out/two"}) {
    const std::vector<fs::path> files{fs::directory_iterator(workspace.path(folder)), {}};
    ASSERT_EQ(files, std::vector{fs::path(workspace.path(folder)) / "v2.bin"});
    EXPECT_EQ(fs::file_size(files[0]), 512U * 256 * 4);
  }
}

TEST_F(Cli, OddFileNamesStayText) {
  const std::string name = "内核 \"$(x)\" <b>.pto";
  workspace.write(name, example("double_buffer"));
  const Workspace::Exit exit = workspace.command({"run", name, "--json", "--trace", "t.json"});
  EXPECT_EQ(json::parse(exit.out).at("kernels").at(0).at("file"), name);
  EXPECT_TRUE(json::accept(read_file(workspace.path("t.json"))));
}

TEST_F(Cli, OpsListsPipesArchitecturesAndTypes) {
  const json listing = json::parse(workspace.command({"ops", "--json"}).out);
  EXPECT_EQ(listing.at("schema"), 1);
  std::map<std::string, json> ops;
  for (const json& op : listing.at("ops")) ops[op.at("name")] = op;
  EXPECT_EQ(ops.at("tstore").at("pipes"), json({"MTE3", "FIX"}));
  EXPECT_EQ(ops.at("get_buf").at("archs"), json({"a5"}));
  EXPECT_EQ(ops.at("tadd").at("types").at("a3"), json({"i16", "u16", "i32", "u32", "f16", "f32"}));
  EXPECT_TRUE(contains(workspace.command({"ops"}).out, "tmatmul.acc"));
}

TEST_F(Cli, TheOpManualIsCurrent) {
  EXPECT_TRUE(workspace.command({"ops", "--markdown"}).out == read_file(PTOSIM_SOURCE_DIR "/docs/ops.md"))
      << "run: ptosim ops --markdown > docs/ops.md";
}

}  // namespace
}  // namespace ptosim::testing

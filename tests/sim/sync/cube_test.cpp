// Matmuls after one another, and unit flags.
#include <fmt/format.h>

#include "tests/support/sync_case.hpp"

namespace ptosim::testing {
namespace {

/// Steps are "mul [PHASE]", "other" (a matmul into an accumulator one fractal further) and "store [PHASE]".
std::string cube_kernel(const Strings& steps, const std::string& arch, int side) {
  std::string text = fmt::format(
      "!mat = !pto.tile_buf<mat, {0}x{0}xf16, blayout=col_major, slayout=row_major> "
      "!left = !pto.tile_buf<left, {0}x{0}xf16, blayout={2}, slayout=row_major> "
      "!right = !pto.tile_buf<right, {0}x{0}xf16, slayout=col_major> "
      "!acc = !pto.tile_buf<acc, {0}x{0}xf32, blayout=col_major, slayout=row_major, fractal=1024> "
      "module attributes {{pto.target_arch = \"{1}\"}} {{ func.func @k(%y: !pto.ptr<f32>) {{ "
      "%at0 = arith.constant 0 : i64 %at1 = arith.constant 1024 : i64 %one = arith.constant 1.0 : f16 "
      "%c0 = arith.constant 0 : index %c1 = arith.constant 1 : index %n = arith.constant {0} : index "
      "%v = pto.make_tensor_view %y, shape = [%n, %n], strides = [%n, %c1] : !pto.tensor_view<?x?xf32> "
      "%w = pto.partition_view %v, offsets = [%c0, %c0], sizes = [%n, %n] : !pto.tensor_view<?x?xf32> "
      "%mat = pto.alloc_tile addr = %at0 : !mat %left = pto.alloc_tile addr = %at0 : !left "
      "%right = pto.alloc_tile addr = %at0 : !right %mul = pto.alloc_tile addr = %at0 : !acc "
      "%other = pto.alloc_tile addr = %at1 : !acc pto.texpands ins(%one : f16) outs(%mat : !mat) pto.barrier "
      "<PIPE_ALL> "
      "pto.tmov ins(%mat : !mat) outs(%left : !left) pto.tmov ins(%mat : !mat) outs(%right : !right) pto.barrier "
      "<PIPE_ALL>",
      side, arch, arch == "a3" ? "row_major" : "col_major");
  for (const std::string& step : steps) {
    const std::string op = step.substr(0, step.find(' '));
    const std::string phase = step.substr(op.size());
    if (op == "store") {
      text += fmt::format("\npto.tstore ins(%mul : !acc) outs(%w : !pto.partition_tensor_view<{0}x{0}xf32>)", side);
      if (!phase.empty()) text += fmt::format(" {{stPhase = #pto<st_phase{}>}}", phase);
    } else if (op == "mul" || op == "other") {
      text += fmt::format("\npto.tmatmul ins(%left, %right : !left, !right) outs(%{} : !acc)", op);
      if (!phase.empty()) text += fmt::format(" {{accPhase = #pto<acc_phase{}>}}", phase);
    } else {
      text += fmt::format("\n{}", step);
    }
  }
  return text + "\nreturn } }\n";
}

struct CubeCase {
  std::string name;
  Strings steps;
  Strings findings;
  std::string arch = "a3";
  int side = 64;
  Strings warnings;  // `findings` are the errors.
};

const std::string kFixBarrier = "pto.barrier <PIPE_FIX>";

const std::string kMove = "pto.tmov ins(%mat : !mat) outs(%left : !left)";

const CubeCase kCubeCases[] = {
    {"OneAccumulator", {"mul", "mul"}, {}},
    {"OneAccumulatorOnA5", {"mul", "mul"}, {}, "a5"},
    {"NineFractals", {"mul", "mul"}, {}, "a3", 48, {"race 1 2"}},
    {"NineFractalsOnA5", {"mul", "mul"}, {}, "a5", 48, {"race 1 2"}},
    {"NineFractalsWithBarrier", {"mul", "pto.barrier <PIPE_M>", "mul"}, {}, "a5", 48},
    {"MovesIntoOneTile", {kMove, kMove}, {}, "a3", 64, {"race 1 2"}},
    {"MovesWithBarrier", {kMove, "pto.barrier <PIPE_MTE1>", kMove}, {}},
    {"AccumulatorsThatOverlap", {"mul", "other"}, {"race 1 2"}, "a5"},
    {"VectorBarrier", {"pto.barrier <PIPE_V>"}, {"wrong-core 1"}},
    {"VectorBarrierOnA5", {"pto.barrier <PIPE_V>"}, {"wrong-core 1"}, "a5"},
    {"MeetingOfThePair", {"pto.sync.set <PIPE_FIX>, 1 {ffts_mode = 1 : i32}"}, {"wrong-core 1"}},

    {"NoPhases", {"mul", "store"}, {"race 1 2"}},
    {"Phases", {"mul partial", "mul final", "store final", "mul final", kFixBarrier, "store final"}, {}},
    {"StoreIssuedFirst", {"store final", "mul final"}, {}},
    {"MatmulIssuedBeforeTheStoreThatFreesIt",
     {"mul final", "mul final", "store final", kFixBarrier, "store final"},
     {}},
    {"NoFinalMatmul", {"mul partial", "store final"}, {"deadlock 2"}},
    {"NoFinalStore", {"mul final", "store partial", "mul final"}, {"deadlock 3"}},
    {"SecondStoreFindsItEmpty", {"mul final", "store final", kFixBarrier, "store final"}, {"deadlock 4"}},
    {"FinalMatmulOnOtherPieces", {"other final", "store final"}, {"deadlock 2"}},
    {"PlainMatmulDoesNotWait", {"mul final", "store final", "mul"}, {"race 2 3"}},
};

class Cube : public ::testing::TestWithParam<CubeCase> {};

TEST_P(Cube, GivesExactlyTheseFindings) {
  const CubeCase& c = GetParam();
  const traces::Report report =
      Workspace().run(cube_kernel(c.steps, c.arch, c.side), {.launch = {.sync = sim::SyncMode::AsWritten}});
  EXPECT_EQ(summary(report, sim::Severity::Error, kFirstSketchLine), c.findings) << as_text(report);
  EXPECT_EQ(summary(report, sim::Severity::Warning, kFirstSketchLine), c.warnings) << as_text(report);
}
INSTANTIATE_TEST_SUITE_P(Rules, Cube, ::testing::ValuesIn(kCubeCases), kByName);

TEST(SmallMatmuls, GetTheirBarrierFromARepairAndFromAutomaticSynchronisation) {
  const Workspace workspace;
  for (const char* arch : {"a3", "a5"}) {
    const std::string kernel = cube_kernel({"mul", "mul"}, arch, 48);
    EXPECT_TRUE(contains(as_text(workspace.check(kernel)), "fix: before this tmatmul, add pto.barrier <PIPE_M>"));
    EXPECT_EQ(summary(workspace.check(kernel, {.launch = {.sync = sim::SyncMode::Auto}})), Strings{});
    EXPECT_EQ(summary(workspace.check(kernel, {.check = {.fix = workspace.path(fmt::format("{}.pto", arch))}})),
              Strings{});
  }
}

TEST(SmallMatmuls, KeepTheirBarrierOutOfTheRedundantOnes) {
  const auto lists_it = [](int side) {
    const Strings steps{"mul", "pto.barrier <PIPE_M>", "mul"};
    const Strings listed =
        summary(Workspace().check(cube_kernel(steps, "a5", side), {.launch = {.redundant = true}}), kFirstSketchLine);
    return std::ranges::count(listed, "redundant-sync 2") > 0;
  };
  EXPECT_FALSE(lists_it(48));
  EXPECT_TRUE(lists_it(64));
}

}  // namespace
}  // namespace ptosim::testing

// --fix and --redundant.
#include <regex>

#include <fmt/format.h>

#include "tests/support/mixed_kernel.hpp"
#include "tests/support/random_sketch.hpp"
#include "tests/support/sync_case.hpp"

namespace ptosim::testing {
namespace {

/// Requires that the result is clean.
std::string fixed(const std::string& kernel, driver::Request request = {}) {
  const Workspace workspace;
  request.check.fix = workspace.path("fixed.pto");
  const traces::Report report = workspace.check(kernel, request);
  EXPECT_EQ(report.status(), traces::Status::Ok) << kernel << as_text(report);
  return read_file(workspace.path("fixed.pto"));
}

/// The bytes of a buffer, and what the run found.
std::pair<std::vector<uint32_t>, Strings> result_of(const std::string& kernel, const driver::Request& request,
                                                    const char* buffer = "v2") {
  const Workspace workspace;
  const Strings findings = summary(workspace.run(kernel, request));
  return {workspace.output<uint32_t>(buffer), findings};
}

/// In each loop of a sketch.
std::string with_trips(const std::string& kernel, int trips) {
  static const std::regex bound(R"((%n\d+) = arith\.constant \d+)");
  return std::regex_replace(kernel, bound, "$1 = arith.constant " + std::to_string(trips));
}

TEST(Fix, RandomKernelsThenComputeWhatTheirProgramOrderDoes) {
  std::mt19937_64 random(4);
  for (int trial = 0; trial < 300; ++trial) {
    const std::string arch = trial % 2 == 0 ? "a3" : "a5";
    const Strings steps = random_steps(random);
    Strings in_order;
    for (const std::string& step : steps) in_order.insert(in_order.end(), {step, "barrier ALL"});
    const std::string repaired = fixed(sketch(steps, arch, Start::Filled), {.launch = {.strict = true}});
    ASSERT_EQ(result_of(repaired, {.launch = {.schedule = sim::Schedule::Lazy}}),
              result_of(sketch(in_order, arch, Start::Filled), {}))
        << repaired;
    // A loop that runs less often must not unbalance a flag.
    const std::string shorter = with_trips(repaired, 0);
    if (shorter != repaired) {
      ASSERT_EQ(summary(Workspace().check(shorter)), Strings{}) << shorter;
    }
  }
}

TEST(Fix, TwoLoadsDoNotRelyOnTheFlagsOfALoopBetweenThem) {
  const Strings steps{"load b 0", "for 2", "load c 4", "poke c", "end", "poke h", "load h 16", "store h 32"};
  const std::string repaired = fixed(sketch(steps, "a3", Start::Filled));
  EXPECT_EQ(summary(Workspace().check(with_trips(repaired, 0))), Strings{}) << repaired;
}

TEST(Fix, MixedKernelsOnBothArchitectures) {
  for (const char* arch : {"a3", "a5"}) {
    const std::string raw = MixedKernel{arch}.text();
    EXPECT_EQ(result_of(fixed(raw), {.launch = {.schedule = sim::Schedule::Lazy}}, "v3"), result_of(raw, {}, "v3"));
  }
}

TEST(Fix, AddsNoFlagThatOthersImplyAndTakesAFreeId) {
  const std::string repaired = fixed(sketch({"set MTE2 V 0", "wait MTE2 V 0", "load a", "neg a a", "store a"}));
  EXPECT_TRUE(contains(repaired, "pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID1>]"));
  EXPECT_TRUE(contains(repaired, "pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]"));
  EXPECT_FALSE(contains(repaired, "<PIPE_MTE2>, <PIPE_MTE3>"));
}

TEST(Fix, PutsABarrierBetweenLoadsOnlyWhereNoFlagOrdersThem) {
  const std::string barrier = "pto.barrier <PIPE_MTE2>";
  EXPECT_TRUE(contains(fixed(sketch({"store a", "load a", "load a 8"}, "a3", Start::Filled)), barrier));
  const Strings lacks_flag_back{"for 3", "load a", "set MTE2 V 0", "wait MTE2 V 0", "neg a a", "end"};
  EXPECT_FALSE(contains(fixed(sketch(lacks_flag_back, "a5", Start::Filled)), barrier));
}

TEST(Fix, MakesDoWithFewIds) {
  for (const int taken : {6, 7, 8}) {
    Strings steps{"for 0"};
    for (int id = 0; id < taken; ++id) steps.push_back(fmt::format("set MTE2 V {}", id));
    steps.insert(steps.end(), {"end", "load a", "load b", "load c", "neg a a", "neg b b", "neg c c"});
    const std::string repaired = fixed(sketch(steps));
    EXPECT_EQ(repaired.find("PIPE_ALL") != std::string::npos, taken == 8);
    EXPECT_EQ(repaired.find("wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>"), std::string::npos);
  }
}

TEST(Fix, EditsACalleeOnceForAllItsCalls) {
  const std::string tile = "!pto.tile_buf<vec, 8x64xf32>";
  const auto call = [&](const char* name) { return fmt::format("func.call @twice(%{}) : ({}) -> ()", name, tile); };
  const std::string callee = fmt::format(
      "return }} func.func private @twice(%t: {0}) {{ pto.tneg ins(%t : {0}) outs(%t : {0}) pto.tabs ins(%t : {0}) "
      "outs(%t : {0})",
      tile);
  const std::string repaired =
      fixed(sketch({"load a", call("a"), "for 2", "load b", call("b"), "store b", "end", callee}));
  EXPECT_EQ(
      result_of(repaired, {.arguments = {.values = {{"x", "-1"}}}, .launch = {.schedule = sim::Schedule::Lazy}}).first,
      std::vector<uint32_t>(512, 0x3F800000));
}

TEST(Fix, KeepsFlagsInsideTheirSection) {
  const std::string kernel = replaced(
      sketch({"for 2", "pto.section.vector {", "load a y", "neg a b", "} pto.section.cube { } pto.section.vector {",
              "neg b a", "} %k = arith.constant 0 : i32", "end"}),
      "attributes {pto.kernel_kind = #pto.kernel_kind<vector>}", "");
  EXPECT_TRUE(contains(fixed(kernel), "pto.wait_flag[<PIPE_V>, <PIPE_MTE2>"));
}

TEST(Fix, CoversPathsThatOtherArgumentsTake) {
  const auto when = [](int value) {
    return fmt::format("%k{0} = arith.constant {0} : i32 %is{0} = arith.cmpi eq, %mode, %k{0} : i32 scf.if %is{0} {{",
                       value);
  };
  const std::string raw = replaced(sketch({"load a", "for 1", when(0), "neg a b", "store b", "end", when(1), "store a",
                                           "end", when(777), "neg a c", "store c", "end", "end"}),
                                   "%y: !pto.ptr<f32>", "%y: !pto.ptr<f32>, %mode: i32");
  const std::string repaired = fixed(raw);
  for (const char* mode : {"0", "1", "777"})
    EXPECT_EQ(summary(Workspace().check(repaired, {.arguments = {.values = {{"mode", mode}}}})), Strings{}) << mode;
}

TEST(Fix, CoversShapesAndOffsetsThatOtherArgumentsGive) {
  const std::string tile = "!pto.tile_buf<vec, 16x64xf32, valid=?x?>";
  const auto store_at = [](const char* row) {
    return fmt::format(
        "%to_{0} = pto.partition_view %yv, offsets = [%{0}, %c0], sizes = [%c8, %c64] : !pto.tensor_view<?x?xf32> "
        "pto.tstore ins(%a : !pto.tile_buf<vec, 8x64xf32>) outs(%to_{0} : !pto.partition_tensor_view<8x64xf32>)",
        row);
  };
  const std::string raw =
      replaced(sketch({"load a", "load A",
                       fmt::format("%t = pto.alloc_tile addr = %at_A valid_row = %rows valid_col = %c64 : {}", tile),
                       fmt::format("pto.tneg ins(%t : {0}) outs(%t : {0})", tile),
                       fmt::format("pto.tabs ins(%t : {0}) outs(%t : {0})", tile), "store A 32", store_at("c0"),
                       store_at("rows")}),
               "%y: !pto.ptr<f32>", "%y: !pto.ptr<f32>, %rows: index");
  // With 16 rows the chain is long and the stores are apart, and with none the vector ops touch nothing.
  for (const char* rows : {"16", "0"})
    EXPECT_EQ(summary(Workspace().check(fixed(raw, {.arguments = {.values = {{"rows", rows}}}}),
                                        {.arguments = {.values = {{"rows", "3"}}}})),
              Strings{})
        << rows;
}

TEST(Fix, CoversTheTripsThatThisRunLacks) {
  std::mt19937_64 random(5);
  for (int trial = 0; trial < 200; ++trial) {
    Strings steps{"load a", "load b", "load c"};
    for (const std::string& step : random_steps(random)) steps.push_back(step.starts_with("for") ? "for 1" : step);
    const std::string longer = with_trips(fixed(sketch(steps)), 3);
    ASSERT_EQ(summary(Workspace().check(longer)), Strings{}) << longer;
  }
}

TEST(Fix, DoesNotLeanOnAnOpInABranch) {
  const std::string repaired = fixed(sketch({"load a", "block 0", "fence", "end", "neg a b"}));
  EXPECT_EQ(summary(Workspace().check(repaired, {.launch = {.block_dim = 2}})), Strings{});
}

TEST(Fix, CoversTheTripsOfALoopOfJumps) {
  const std::string again =
      "%next = arith.addi %trip, %c1 : index %more = arith.cmpi slt, %trip, %trips : index "
      "cf.cond_br %more, ^loop(%next : index), ^done ^done:";
  const std::string raw =
      replaced(sketch({"fill a", "cf.br ^loop(%c1 : index) ^loop(%trip: index):", "load a", "store a", again}),
               "%y: !pto.ptr<f32>", "%y: !pto.ptr<f32>, %trips: index");
  EXPECT_EQ(summary(Workspace().check(fixed(raw, {.arguments = {.values = {{"trips", "1"}}}}),
                                      {.arguments = {.values = {{"trips", "3"}}}})),
            Strings{});
}

TEST(Fix, LeavesADynamicFlagEveryIdThatItCouldTake) {
  const auto fixed_with = [](const std::string& id) {
    const std::string flag = "_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %id]";
    return fixed(sketch({"for 1", "%c3 = arith.constant 3 : index %id = " + id, "pto.set" + flag, "pto.wait" + flag,
                         "end", "load a", "neg a b"}));
  };
  EXPECT_FALSE(contains(fixed_with("arith.addi %i, %c1 : index"), "EVENT_ID"));
  EXPECT_TRUE(contains(fixed_with("arith.remui %i, %c3 : index"), "EVENT_ID3"));
}

TEST(Fix, LeavesTheRestOfTheFileAsItWasSaved) {
  const std::string plain = example("double_buffer_broken");
  const auto as_saved = [](const std::string& text) { return "\xEF\xBB\xBF" + replaced(text, "\n", "\r\n"); };
  const std::string repaired = fixed(plain);
  EXPECT_EQ(fixed(as_saved(plain)), as_saved(repaired));
  Strings kept = lines_of(repaired);
  EXPECT_EQ(std::erase_if(
                kept, [](const std::string& line) { return line.ends_with("<PIPE_V>, <PIPE_MTE2>, <EVENT_ID2>]"); }),
            4U);
  EXPECT_EQ(kept, lines_of(plain));
  EXPECT_EQ(fixed(repaired), repaired);
}

TEST(Fix, SaysWhatItCannotRepairAndNeverReplacesItsInput) {
  const Workspace workspace;
  const std::string kernel = sketch({"load a", "store a"});
  workspace.write("k.pto", kernel);
  const Workspace::Exit exit = workspace.command({"check", "k.pto", "--block-dim", "2", "--fix", "out.pto"});
  EXPECT_EQ(exit.status, 1);
  for (const char* part : {"note: added after this op: pto.set_flag[<PIPE_MTE2>, <PIPE_MTE3>",
                           "out.pto:3:", "write/write race", "could not repair"})
    EXPECT_TRUE(contains(exit.out, part));
  EXPECT_EQ(workspace.command({"check", "k.pto", "--fix", "./k.pto"}).status, 2);
  EXPECT_EQ(workspace.command({"check", "k.pto", "out.pto", "--fix", "both.pto"}).status, 2);
  EXPECT_EQ(read_file(workspace.path("k.pto")), kernel);
}

// ---- Redundancy

const std::string kNotify =
    "%words = pto.castptr %x : !pto.ptr<f32> -> !pto.ptr<i32> %k = arith.constant 1 : i32 "
    "%word = pto.make_tensor_view %words, shape = [%c1], strides = [%c1] : !pto.tensor_view<1xi32> "
    "pto.comm.tnotify(%word, %k : !pto.tensor_view<1xi32>, i32) {notifyOp = #pto<notify_op set>}";

// clang-format off
const SyncCase kRedundant[] = {
    {"NeededFlag", {"load a", "set MTE2 V 0", "wait MTE2 V 0", "neg a b"}, {}},
    {"FlagBetweenStrangers", {"load a", "set MTE2 V 0", "wait MTE2 V 0", "neg b c"}, {"redundant-sync 2 3"}},
    {"OnlyOneOfTwins", {"neg a b", "barrier V", "barrier V", "neg b c"}, {"redundant-sync 2"}},
    {"FlagThatAChainImplies", {"load a", "set MTE2 MTE3 0", "set MTE2 V 0", "wait MTE2 V 0", "neg a b", "set V MTE3 0", "wait V MTE3 0",
                               "wait MTE2 MTE3 0", "store b", "store a 8"}, {"redundant-sync 2 8"}},
    {"WithItsPrimingAndItsLastWait", {"set V MTE2 0", "for 3", "wait V MTE2 0", "neg a b", "barrier V", "set V MTE2 0", "end", "wait V MTE2 0"},
     {"redundant-sync 1 3 6 8"}},
    {"VectorBarrierOnA5", {"neg a b", "barrier V", "neg b c"}, {"redundant-sync 2"}, "a5"},
    {"NothingThatIsInDoubt", {"load a", "barrier MTE2", "load a 8"}, {}},
    {"NotTheLastBarrier", {"load a", "barrier ALL"}, {}},
    {"NotWhatANotifyVouchesFor", {"store a", "barrier ALL", kNotify, "barrier ALL"}, {}},
    {"BesideARace", {"load a", "neg a b", "barrier MTE3", "barrier V", "neg b c"}, {"race 1 2", "redundant-sync 3"}},
};
// clang-format on

class Redundant : public ::testing::TestWithParam<SyncCase> {};

TEST_P(Redundant, ListsExactlyThese) {
  const SyncCase& c = GetParam();
  const traces::Report report =
      Workspace().check(sketch(c.steps, c.arch, Start::Filled), {.launch = {.redundant = true}});
  Strings found = summary(report, kFirstSketchLine);
  std::erase(found, "redundant-sync 0");  // Among the barriers that follow the filling.
  EXPECT_EQ(found, c.findings) << as_text(report);
}
INSTANTIATE_TEST_SUITE_P(Rules, Redundant, ::testing::ValuesIn(kRedundant), kByName);

TEST(RedundantReport, SavesTheCyclesThatRemovalDoes) {
  const Workspace workspace;
  const auto cycles_of = [&](const Strings& steps) {
    const traces::Report report = workspace.run(sketch(steps), {.launch = {.sync = sim::SyncMode::AsWritten}});
    return report.timing()->cycles;
  };
  const Strings steps{"load A", "barrier ALL", "fill B", "set V MTE2 0", "wait V MTE2 0", "load a"};
  const traces::Report report = workspace.check(sketch(steps), {.launch = {.redundant = true}});
  EXPECT_EQ(report.status(), traces::Status::Ok);
  ASSERT_EQ(report.findings.size(), 2U);
  const int64_t without_barrier = cycles_of({"load A", "fill B", "set V MTE2 0", "wait V MTE2 0", "load a"});
  EXPECT_EQ(report.findings[0].saved_cycles, cycles_of(steps) - without_barrier);
  EXPECT_EQ(report.redundant_cycles, cycles_of(steps) - cycles_of({"load A", "fill B", "load a"}));
  EXPECT_GT(report.redundant_cycles, 0);
}

}  // namespace
}  // namespace ptosim::testing

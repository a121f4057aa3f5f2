// No finding may hide another, as a user can accept each on its own.
#include <fmt/format.h>

#include "frontends/driver/launch/launches.hpp"
#include "frontends/ir/compile.hpp"
#include "frontends/ir/ir_kernel.hpp"
#include "models/description.hpp"
#include "sim/analysis/run.hpp"
#include "tests/support/mixed_kernel.hpp"
#include "tests/support/sync_case.hpp"

namespace ptosim::testing {
namespace {

// clang-format off
const SyncCase kPairs[] = {
    {"TwoReadersOfATile", {"neg a b", "neg a c", "load a"}, {"race 1 3", "race 2 3"}},
    {"OnlyThoseAfterTheFlag", {"neg a b", "set V MTE2 0", "neg a c", "wait V MTE2 0", "load a"}, {"race 3 5"}},
    {"TwoWritersOfATile", {"fill a", "barrier V", "neg b a", "store a"}, {"race 1 4", "race 3 4"}},
    {"TwoReadersOfGm", {"load a y", "load b y", "store c"}, {"race 1 3", "race 2 3"}},
    {"TwoReadersOnAnotherCore", {"block 0", "load a y", "load b y", "end", "block 1", "store c", "end"}, {"race 2 6", "race 3 6"}, "a3", 2},
    {"InALongLoop", {"for 1000", "neg a b", "neg a c", "end", "load a"}, {"race 2 5", "race 3 5"}, "a5"},
    {"TwoEarlierSets", {"for 2", "if", "set V MTE2 0", "end", "set V MTE2 0", "end", "wait V MTE2 0", "wait V MTE2 0", "wait V MTE2 0"},
     {"flag-overflow 3 5", "flag-overflow 5"}},
};
// clang-format on
INSTANTIATE_TEST_SUITE_P(Pairs, Sync, ::testing::ValuesIn(kPairs), kByName);

TEST(Pairs, AcceptingTheLatestLeavesTheEarlier) {
  const traces::Report report = Workspace().check(replaced(
      sketch({"neg a b", "neg a c", "load a"}, "a5", Start::Filled), "outs(%c : !pto.tile_buf<vec, 8x64xf32>)\n",
      "outs(%c : !pto.tile_buf<vec, 8x64xf32>)  // ptosim-ignore race: known\n"));
  EXPECT_EQ(summary(report, kFirstSketchLine), Strings{"race 1 3"});
  EXPECT_EQ(report.accepted.size(), 1U);
}

TEST(Pairs, EachOfManyReadersOfGmIsNamed) {
  constexpr int kReaders = 100;
  Strings steps;
  for (int i = 0; i < kReaders; ++i) steps.insert(steps.end(), {"load a y", "barrier MTE2"});
  steps.emplace_back("store b");
  EXPECT_EQ(Workspace().check(sketch(steps, "a3", Start::Filled)).findings.size(), kReaders);
}

TEST(Pairs, AnUnrolledKernelNamesEachOpButNotEachPair) {
  constexpr int kOps = 1500;
  const traces::Report report = Workspace().check(sketch(Strings(kOps, "store a"), "a3", Start::Filled));
  std::set<int> named;
  for (const sim::Finding& finding : report.findings) {
    for (const sim::Location& location : finding.locations) named.insert(location.line);
  }
  EXPECT_EQ(named.size(), kOps);
  EXPECT_LT(report.findings.size(), 10U * kOps);
  EXPECT_TRUE(std::ranges::any_of(report.findings.back().notes, [](const sim::Note& note) {
    return note.text.starts_with("this op races with more ops than are listed");
  }));
}

/// Runs a kernel, and then again as long as that brings a new deadlock or trap at a line that `is_known` accepts.
traces::Report passing_over(const std::string& text, int blocks, const std::function<bool(int line)>& is_known,
                            sim::SyncMode sync = sim::SyncMode::AsWritten) {
  const std::shared_ptr<const ir::Program> program = ir::compile(text, "k.pto", std::nullopt);
  const std::shared_ptr<const Kernel> kernel = ir::kernel_file(program)->only_kernel();
  const driver::Arguments arguments = driver::bind_arguments(*kernel, {}, {}, blocks, 1);
  sim::Launch launch = with_kernel(driver::launch_on(models::default_chip(program->arch)), *kernel, arguments, blocks);
  launch.sync = sync;
  traces::Report report;
  const auto adds_a_place = [&](const sim::Finding& finding) {
    const bool stops = finding.kind == sim::FindingKind::Deadlock || finding.kind == sim::FindingKind::Trap;
    return stops && is_known(finding.locations.front().line) &&
           launch.passes_over.insert(finding.locations.front()).second;
  };
  do {
    std::vector<sim::Buffer> buffers = pristine(arguments.buffers);
    const sim::Outcome outcome = sim::run(launch, buffers);
    report.findings = outcome.findings;
    report.completed = outcome.completed;
  } while (std::ranges::any_of(report.findings, adds_a_place));
  return report;
}

struct PassCase {
  std::string name;
  Strings steps;
  int known;  // The step that is passed over.
  Strings findings;
  int blocks = 1;
  bool completes = true;
};

const std::string kSpin =
    "%zero = arith.constant 0.0 : f32 scf.while : () -> () { pto.cmo.cacheinvalid all #pto.address_space<gm> "
    "%seen = pto.load_scalar %x[%c0] : !pto.ptr<f32> -> f32 %unset = arith.cmpf oeq, %seen, %zero : f32 "
    "scf.condition(%unset) } do { scf.yield }";

// clang-format off
const PassCase kPasses[] = {
    {"WaitOrdersWhatCameBefore", {"load a", "wait MTE2 V 0", "neg a b"}, 2, {"deadlock 2"}},
    {"ButNotWhatComesAfter", {"wait MTE2 V 0", "load a", "neg a b"}, 1, {"deadlock 1", "race 2 3"}},
    {"NorAnotherPipe", {"store b", "wait MTE2 V 0", "neg a b"}, 2, {"deadlock 2", "race 1 3"}},
    {"WaitOfTheIssuer", {"load a", "wait MTE2 S 0", "neg a b", "store b"}, 2, {"deadlock 2", "race 3 4"}},
    {"OnEveryTrip", {"for 50", "load a", "wait MTE2 V 0", "neg a b", "barrier ALL", "end"}, 3, {"deadlock 3"}},
    {"LoopThatIsNotPrimed",
     {"for 4", "wait V MTE2 0", "load a", "set MTE2 V 0", "wait MTE2 V 0", "neg a a", "set V MTE2 0", "end", "wait V MTE2 0"},
     2, {"deadlock 2 5"}},
    {"SetThatComesTooLate", {"wait MTE2 V 0", "barrier ALL", "set MTE2 V 0"}, 1, {"deadlock 1"}},
    {"LeakOfAnotherFlag", {"wait MTE2 V 0", "set V MTE3 0"}, 1, {"deadlock 1", "flag-leak 2"}},
    {"SecondDeadlock", {"wait MTE2 V 0", "barrier ALL", "wait V MTE3 0"}, 1, {"deadlock 1", "deadlock 3"}, 1, false},
    {"OtherPlace", {"wait MTE2 V 0", "load a", "neg a b"}, 2, {"deadlock 1"}, 1, false},
    {"MeetingThatOneCoreSkips", {"block 0", "store a", "xset MTE3 1 0", "end", "xwait 1", "block 1", "load a y", "end"},
     5, {"deadlock 5"}, 2},
    {"RaceBetweenCoresAfterIt", {"xwait 1", "store a"}, 1, {"deadlock 1", "race 2"}, 2},
    {"RaceInsideACoreAcrossIt", {"load a", "xwait 1", "neg a b"}, 2, {"deadlock 2", "race 1 3"}, 2},
    {"PollingLoop", {kSpin, "load a", "neg a b"}, 1, {"deadlock 1", "race 2 3"}},
    {"Trap", {"for 3", "pto.trap", "end", "load a", "neg a b"}, 2, {"race 4 5", "trap 2"}},
    {"SecondTrap", {"pto.trap", "pto.trap", "load a", "neg a b"}, 1, {"trap 1", "trap 2"}, 1, false},
};
// clang-format on

class PassingOver : public ::testing::TestWithParam<PassCase> {};

TEST_P(PassingOver, ReportsThePlaceAndChecksTheRest) {
  const PassCase& c = GetParam();
  const traces::Report report = passing_over(sketch(c.steps, "a3", Start::Filled), c.blocks,
                                             [&](int line) { return line - kFirstSketchLine + 1 == c.known; });
  EXPECT_EQ(summary(report, kFirstSketchLine), c.findings) << as_text(report);
  EXPECT_EQ(report.completed, c.completes);
}
INSTANTIATE_TEST_SUITE_P(Known, PassingOver, ::testing::ValuesIn(kPasses), kByName);

TEST(PassingOverAPop, LeadsToNothingButDeadlocks) {
  for (const char* arch : {"a3", "a5"}) {
    const traces::Report report = passing_over(
        MixedKernel{.arch = arch, .tiles = 3, .vector_tiles = 2}.text(), 1, [](int /*line*/) { return true; },
        sim::SyncMode::Auto);
    EXPECT_TRUE(report.completed);
    ASSERT_FALSE(report.findings.empty());
    for (const sim::Finding& finding : report.findings)
      EXPECT_EQ(finding.kind, sim::FindingKind::Deadlock) << as_text(report);
  }
}

}  // namespace
}  // namespace ptosim::testing

// The kernels in docs/examples do what the docs say of them.
#include "frontends/driver/find_kernels.hpp"
#include "tests/support/test_core.hpp"
#include "tests/support/workspace.hpp"

namespace ptosim::testing {
namespace {

TEST(Examples, DoubleBufferComputesSilu) {
  const Workspace workspace;
  std::vector<float> x(512 * 256);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i) / 8192 - 8;
  const traces::Report report =
      workspace.run(example("double_buffer"), {.arguments = {.values = {{"x", workspace.input("x", x)}}}});
  ASSERT_EQ(report.status(), traces::Status::Ok) << as_text(report);
  const std::vector<float> y = workspace.output<float>("v2");
  ASSERT_EQ(y.size(), x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double want = x[i] / (1 + std::exp(-static_cast<double>(x[i])));
    ASSERT_NEAR(y[i], want, 3 * 0x1p-24 * std::abs(want)) << i;  // Three roundings.
  }
}

TEST(Examples, MatmulComputesTheProduct) {
  constexpr int kM = 128, kN = 256, kK = 512;
  const auto whole = [](int i) { return i * 7 % 13 - 6; };
  const auto halves = [&](int count, int salt) {
    std::array<uint16_t, 13> bits{};
    for (int i = 0; i < 13; ++i) bits[i] = bits_of(isa::DType::F16, whole(i));
    std::vector<uint16_t> values(count);
    for (int i = 0; i < count; ++i) values[i] = bits[(i + salt) % 13];
    return values;
  };
  std::vector<float> want(kM * kN);
  for (int i = 0; i < kM * kN; ++i) {
    for (int k = 0; k < kK; ++k) want[i] += static_cast<float>(whole(i / kN * kK + k) * whole(k * kN + i % kN + 5));
  }
  const Workspace workspace;
  const traces::Report report =
      workspace.run(example("matmul"), {.arguments = {.values = {{"a", workspace.input("a", halves(kM * kK, 0))},
                                                                 {"b", workspace.input("b", halves(kK * kN, 5))}}}});
  ASSERT_EQ(report.status(), traces::Status::Ok) << as_text(report);
  EXPECT_EQ(workspace.output<float>("v3"), want);
}

TEST(Examples, EachBrokenTwinHasItsOneFinding) {
  const Workspace workspace;
  EXPECT_EQ(summary(workspace.check(example("double_buffer_broken"))), std::vector<std::string>{"race 39 51"});
  const traces::Report hang = workspace.check(example("matmul_broken"));
  EXPECT_EQ(summary(hang), std::vector<std::string>{"deadlock 38 54 60 79"});
  EXPECT_TRUE(contains(as_text(hang), "fix: add pto.set_flag[<PIPE_FIX>, <PIPE_M>, <EVENT_ID0>]"));
}

TEST(Examples, DoubleBufferingBeatsABarrierAfterEveryOp) {
  std::vector<std::string> serial;
  for (const std::string& line : lines_of(example("double_buffer"))) {
    if (line.find("_flag") != std::string::npos || line.find("pto.barrier") != std::string::npos) continue;
    serial.push_back(line);
    if (line.find(" ins(") != std::string::npos) serial.emplace_back("pto.barrier <PIPE_ALL>");
  }
  const Workspace workspace;
  for (const isa::Arch arch : isa::kEveryArch.members()) {
    const traces::Report overlapped =
        workspace.run(example("double_buffer"), {.kernel = {.arch = arch}, .run = {.no_data = true}});
    const traces::Report barriers = workspace.run(joined(serial), {.kernel = {.arch = arch}, .run = {.no_data = true}});
    ASSERT_EQ(barriers.status(), traces::Status::Ok);
    EXPECT_LT(overlapped.timeline.value().cycles, barriers.timeline.value().cycles * 6 / 10);
  }
}

TEST(FindingExamples, EachGivesTheOneThatItsLinesAreMarkedWith) {
  const std::string manual = read_file(PTOSIM_SOURCE_DIR "/docs/synchronization.md");
  std::set<std::string> kinds;
  for (const std::filesystem::path path : driver::find_kernels(PTOSIM_SOURCE_DIR "/docs/examples/findings")) {
    const std::string text = read_file(path);
    std::string kind;
    std::string numbers;
    int number = 0;
    for (const std::string& line : lines_of(text)) {
      ++number;
      if (const std::size_t mark = line.find("// <- "); mark != std::string::npos) {
        kind = line.substr(mark + 6);
        numbers.append(" ").append(std::to_string(number));
      }
    }
    const driver::Request request{.launch = {.strict = text.find("Options: --strict") != std::string::npos,
                                             .redundant = text.find("Options: --redundant") != std::string::npos}};
    EXPECT_EQ(summary(Workspace().check(text, request)), std::vector{kind + numbers}) << path;
    EXPECT_EQ(Workspace().check(text).findings.empty(), request.launch.strict || request.launch.redundant) << path;
    EXPECT_TRUE(contains(manual, "examples/findings/" + path.filename().string()));
    kinds.insert(kind);
  }
  // The kinds without an example are for bad input and for NVVM, or need C++, another command or a launch's options.
  kinds.insert({"invalid-ir", "invalid-input", "barrier-overflow", "barrier-misuse", "unfinished-work", "weak-golden",
                "too-slow", "too-many-blocks", "library-assertion", "runtime-misuse"});
  const auto& all = isa::kNames<sim::FindingKind>;
  EXPECT_EQ(kinds, std::set<std::string>(all.begin(), all.end()));
}

}  // namespace
}  // namespace ptosim::testing

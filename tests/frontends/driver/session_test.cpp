// The steps of a session's launch, seen by a launcher whose program calls the core directly.
#include "frontends/driver/session.hpp"

#include "sim/core/core.hpp"
#include "tests/support/workspace.hpp"

namespace ptosim::testing {
namespace {

/// Its program sets a flag that nothing waits for. It restarts until each of `unknown_buffers` has been learnt.
class LoggingLauncher final : public driver::Launcher {
 public:
  std::vector<sim::Buffer>& prepare(sim::Launch& launch) override {
    steps.emplace_back("prepare");
    const auto run = [this](sim::Core& core) {
      core.pipes().set_flag({isa::Pipe::V, isa::Pipe::MTE3, 0}, {&site_});
      if (!unknown_buffers.empty())
        throw sim::Restart::new_buffer_use(*unknown_buffers.begin(), sim::BufferUse::Awaited);
    };
    launch.programs = {{isa::CoreKind::Vector, &site_, run}};
    return buffers_;
  }

  void learn(const sim::Restart& restart) override {
    steps.push_back("learn " + std::to_string(restart.buffer));
    unknown_buffers.erase(restart.buffer);
  }

  void review(const sim::Launch& /*launch*/, sim::Outcome& /*outcome*/) override { steps.emplace_back("review"); }
  void describe(sim::Launch& /*launch*/, const sim::Outcome& /*outcome*/) override { steps.emplace_back("describe"); }
  void finish(const sim::Launch& /*launch*/, sim::Outcome& /*outcome*/) override { steps.emplace_back("finish"); }

  std::set<int> unknown_buffers;
  std::vector<std::string> steps;

 private:
  sim::SourceOp site_{.location = {"no_such_file.pto", 7, 1}, .op = "set_flag"};
  std::vector<sim::Buffer> buffers_;
};

TEST(Session, StartsAgainForEachNewUseOfABufferAndReportsOnlyTheLastRun) {
  LoggingLauncher launcher;
  launcher.unknown_buffers = {2, 5};
  traces::Report report;
  driver::Session({}, std::nullopt).launch(isa::Arch::A3, launcher, report);
  const std::vector<std::string> steps{"prepare", "learn 2", "prepare",  "learn 5",
                                       "prepare", "review",  "describe", "finish"};
  EXPECT_EQ(launcher.steps, steps);
  EXPECT_EQ(summary(report), std::vector<std::string>{"flag-leak 7"});
  EXPECT_EQ(report.instructions, 1);
}

}  // namespace
}  // namespace ptosim::testing

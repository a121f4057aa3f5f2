// How the cost grows with instructions and blocks, and falls with workers.
#include "frontends/support/process.hpp"
#include "tests/bench/suite.hpp"
#include "tests/bench/workload.hpp"

namespace ptosim::bench {
namespace {

constexpr double kTenfoldAtMost = 12;
constexpr double kTwoJobsAtLeast = 1.7;

Ratio add_tenfold(const std::string& name, const std::function<driver::Request(int)>& request_at) {
  for (const int scale : {1, 10}) {
    add(fmt::format("{}/x{}", name, scale),
        [request = request_at(scale)]() -> Work { return [request] { run_command(request); }; });
  }
  return {name + "/x10", name + "/x1", kTenfoldAtMost};
}

void check_corpus(const std::string& folder, int jobs) {
  ScratchFolder scratch;
  Process program({PTOSIM_PROGRAM, "check", folder, "-j", std::to_string(jobs)}, scratch);
  // Some of its kernels have findings, so the status says nothing.
  program.succeeds();
  if (program.output().find(" kernels: ") == std::string::npos) throw std::runtime_error("the batch did not end");
}

}  // namespace

Ratios add_scaling() {
  const auto in_blocks = [](int scale) {
    driver::Request request = request_for("small_add", 4);
    request.launch.block_dim = 2000 * scale;
    return request;
  };
  Ratios ratios{add_tenfold("instructions", [](int scale) { return request_for("small_add", 10'000L * scale); }),
                add_tenfold("blocks", in_blocks)};
  const std::string corpus = PTOSIM_CORPUS_DIR "/corpus/synced";
  if (!std::filesystem::exists(corpus)) return ratios;
  for (const int jobs : {1, 2})
    add(fmt::format("corpus/j{}", jobs), [=]() -> Work { return [=] { check_corpus(corpus, jobs); }; });
  ratios.push_back({"corpus/j2", "corpus/j1", 1 / kTwoJobsAtLeast});
  return ratios;
}

}  // namespace ptosim::bench

// Each stage by itself: reading IR, building C++, the checkers and the SystemC model.
#include "frontends/driver/io/files.hpp"
#include "frontends/ir/compile.hpp"
#include "tests/bench/bare_systemc.hpp"
#include "tests/bench/suite.hpp"
#include "tests/bench/workload.hpp"

namespace ptosim::bench {
namespace {

constexpr int64_t kTiles = 10'000;
constexpr int64_t kInstructions = 12 * kTiles;

Work parse() {
  const std::string path = request_for("gemm", 0).path;
  return [path, text = driver::read_text(path, {})] { ir::compile(text, path, std::nullopt); };
}

Work check() {
  return [workload = std::make_shared<Workload>(request_for("small_add", kTiles))] { workload->check(); };
}

Work replay(int blocks) {
  driver::Request request = request_for("small_add", kTiles / blocks);
  request.launch.block_dim = blocks;
  const auto workload = std::make_shared<Workload>(request);
  // The recording points to the workload's sites.
  return [workload, recorded = workload->record()] { simulate(recorded, models::Detail::Totals); };
}

Work build_cpp(bool is_cached) {
  setenv("PTOSIM_CACHE", PTOSIM_BENCH_CACHE, 1);
  return [is_cached] {
    if (!is_cached) std::filesystem::remove_all(PTOSIM_BENCH_CACHE);
    run_command({.path = PTOSIM_SOURCE_DIR "/docs/examples/double_buffer.cpp"});
  };
}

}  // namespace

Ratios add_stages() {
  add("stage/parse", parse);
  add("stage/check", check, kInstructions);
  for (const int blocks : {1, 40})
    add(
        fmt::format("stage/model_{}_cores", blocks), [blocks] { return replay(blocks); }, kInstructions);
  add(
      "stage/systemc_events", []() -> Work { return [] { run_bare_events(kInstructions); }; }, kInstructions);
  add("stage/cpp_built", [] { return build_cpp(false); });
  add("stage/cpp_cached", [] { return build_cpp(true); });
  return {{"stage/check", "stage/systemc_events"},
          {"stage/model_1_cores", "stage/systemc_events"},
          {"stage/model_40_cores", "stage/systemc_events"}};
}

}  // namespace ptosim::bench

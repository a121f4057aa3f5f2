// What each stage adds, on the example kernels. Compare the rows of one run, not the times of two machines.
#include <benchmark/benchmark.h>

#include "frontends/driver/driver.hpp"

namespace ptosim {
namespace {

using driver::Command;

void stage(benchmark::State& state, const std::string& example, Command command, bool no_data) {
  const driver::Request request{
      .command = command, .path = PTOSIM_SOURCE_DIR "/docs/examples/" + example + ".pto", .no_data = no_data};
  while (state.KeepRunning()) {
    if (driver::process(request).status() != traces::Status::Ok) state.SkipWithError("the example is not clean");
  }
}

void native(benchmark::State& state, bool is_cached) {
  const std::filesystem::path cache = PTOSIM_BENCH_CACHE;
  setenv("PTOSIM_CACHE", cache.c_str(), 1);
  const driver::Request request{.path = PTOSIM_SOURCE_DIR "/docs/examples/double_buffer.cpp"};
  if (is_cached) driver::process(request);
  while (state.KeepRunning()) {
    if (!is_cached) std::filesystem::remove_all(cache);
    if (driver::process(request).status() != traces::Status::Ok) state.SkipWithError("the example is not clean");
  }
}

BENCHMARK_CAPTURE(stage, vector_verify, "double_buffer", Command::Verify, false);
BENCHMARK_CAPTURE(stage, vector_check, "double_buffer", Command::Check, false);
BENCHMARK_CAPTURE(stage, vector_time, "double_buffer", Command::Run, true);
BENCHMARK_CAPTURE(stage, vector_run, "double_buffer", Command::Run, false);
BENCHMARK_CAPTURE(stage, matmul_verify, "matmul", Command::Verify, false);
BENCHMARK_CAPTURE(stage, matmul_check, "matmul", Command::Check, false);
BENCHMARK_CAPTURE(stage, matmul_time, "matmul", Command::Run, true);
BENCHMARK_CAPTURE(stage, matmul_run, "matmul", Command::Run, false);
// The compiler is another process, whose time only the clock on the wall shows.
BENCHMARK_CAPTURE(native, built, false)->UseRealTime();
BENCHMARK_CAPTURE(native, cached, true)->UseRealTime();

}  // namespace
}  // namespace ptosim

BENCHMARK_MAIN();

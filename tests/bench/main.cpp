// Runs the benchmarks, and then prints their ratios. Compare the rows of one run, not the times of two machines.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <map>
#include <memory>

#include "isa/simd/paths.hpp"
#include "tests/bench/suite.hpp"

namespace ptosim::bench {
namespace {

/// Prints and keeps the best repetition of each benchmark: a busy machine only ever adds time.
class BestTimes final : public benchmark::ConsoleReporter {
 public:
  BestTimes() : ConsoleReporter(OO_None) {}

  void ReportRuns(const std::vector<Run>& runs) override {
    const Run* best = &runs.front();
    for (const Run& run : runs) {
      if (run.GetAdjustedRealTime() < best->GetAdjustedRealTime()) best = &run;
    }
    if (best->run_type == Run::RT_Aggregate) return;
    times_[best->run_name.function_name] = best->GetAdjustedRealTime();
    ConsoleReporter::ReportRuns({*best});
  }

  void print(const Ratios& ratios) const {
    fmt::print("\nRatios of the best times, on the {} path\n", isa::simd::chosen_path().name);
    for (const auto& [over, under, at_most] : ratios) {
      if (!times_.contains(over) || !times_.contains(under)) continue;
      const double ratio = times_.at(over) / times_.at(under);
      fmt::print("{:<30} / {:<22} {:7.2f}", over, under, ratio);
      if (at_most) fmt::print("   target {:5.2f}   {}", *at_most, ratio <= *at_most ? "met" : "MISSED");
      fmt::print("\n");
    }
  }

 private:
  std::map<std::string, double> times_;
};

int run(int argc, char** argv) {
  // The repetitions of all benchmarks are shuffled, so that a slow minute does not fall on one side of a ratio.
  std::vector<std::string> words{argv[0], "--benchmark_repetitions=7", "--benchmark_min_time=0.1",
                                 "--benchmark_enable_random_interleaving=true"};
  words.insert(words.end(), argv + 1, argv + argc);
  std::vector<char*> arguments;
  arguments.reserve(words.size());
  for (std::string& word : words) arguments.push_back(word.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;

  Ratios ratios;
  for (const auto add_some : {add_workloads, add_scaling, add_stages, add_families}) {
    for (Ratio& ratio : add_some()) ratios.push_back(std::move(ratio));
  }
  BestTimes times;
  benchmark::RunSpecifiedBenchmarks(&times);
  times.print(ratios);
  return 0;
}

}  // namespace

void add(const std::string& name, const std::function<Work()>& prepare, int64_t items) {
  const auto measure = [prepare, items, work = std::make_shared<Work>()](benchmark::State& state) {
    if (!*work) {
      *work = prepare();
      (*work)();
    }
    while (state.KeepRunning()) (*work)();
    if (items > 0) state.SetItemsProcessed(items * static_cast<int64_t>(state.iterations()));
  };
  // Some of the work is in other processes, which only the clock on the wall sees.
  benchmark::RegisterBenchmark(name.c_str(), measure)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

}  // namespace ptosim::bench

int main(int argc, char** argv) {
  try {
    return ptosim::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 2;
  }
}

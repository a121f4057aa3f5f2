// The chip as a tree of SystemC modules, and the life of the SystemC kernel that runs it.
#include <algorithm>
#include <map>
#include <mutex>

#include "models/core_model.hpp"

// The SystemC library has a main() of its own, which refers to this. Nothing calls either.
extern "C" __attribute__((weak)) int sc_main(int /*argc*/, char** /*argv*/) { return 1; }

namespace ptosim::models {
namespace {

/// One cube core and two vector cores, as far as the launch uses them.
class ClusterModel final : public sc_core::sc_module {
 public:
  ClusterModel(const sc_core::sc_module_name& name, const Fabric& fabric, const std::vector<Timeline::Core*>& results)
      : sc_module(name) {
    for (Timeline::Core* result : results) {
      const std::vector<sim::Record>& records = fabric.recording.streams[result->info.index].records;
      cores.push_back(std::make_unique<CoreModel>(result->info.name.c_str(), fabric, records, *result));
    }
  }

  std::vector<std::unique_ptr<CoreModel>> cores;
};

class ChipModel final : public sc_core::sc_module {
 public:
  /// Each rank has L2 and HBM of its own. The links between them are not modelled.
  ChipModel(const sc_core::sc_module_name& name, const Chip& chip, const sim::Recording& recording, bool keep_slices,
            Timeline& timeline)
      : sc_module(name),
        signal_arrivals_(recording.signals.size(), kNever),
        cross_core_("cross_core", chip.cross_core_latency_cycles, signal_arrivals_) {
    std::map<int, std::vector<Timeline::Core*>> members;
    for (Timeline::Core& core : timeline.cores) members[core.info.cluster].push_back(&core);
    for (const auto& [cluster, results] : members) {
      if (const int rank = results.front()->info.rank; rank == std::ssize(fabrics_)) {
        memories_.emplace_back(fmt::format("memory{}", rank).c_str(), chip);
        fabrics_.push_back({chip, recording, signal_arrivals_, cross_core_, memories_.back(), keep_slices});
      }
      clusters_.push_back(
          std::make_unique<ClusterModel>(fmt::format("cluster{}", cluster).c_str(), fabrics_.back(), results));
    }
  }

  // SystemC looks for a process from the latest one, so any other order takes quadratic time.
  ~ChipModel() override {
    while (!clusters_.empty()) clusters_.pop_back();
  }
  ChipModel(const ChipModel&) = delete;
  ChipModel& operator=(const ChipModel&) = delete;

  /// Runs until nothing is left to do, and returns the time at which the last pipe finished.
  Cycles run() {
    Cycles finished = 0;
    // The depth of real queues is uncertain, so a wait issued far ahead of its set costs time but must not hang.
    for (bool relieved = true; relieved;) {
      sc_core::sc_start();
      relieved = false;
      for (const auto& cluster : clusters_) {
        for (const auto& core : cluster->cores) {
          relieved = core->relieve_full_queue() || relieved;
          finished = std::max(finished, core->finished_at());
        }
      }
    }
    return finished;
  }

 private:
  std::vector<Cycles> signal_arrivals_;
  SignalUnit cross_core_;
  std::deque<MemorySystem> memories_;
  std::deque<Fabric> fabrics_;
  std::vector<std::unique_ptr<ClusterModel>> clusters_;
};

/// SystemC elaborates once for each context and is not thread-safe, so every run takes a lock and a new context.
class FreshContext {
 public:
  FreshContext() : lock_(mutex()) {
    sc_core::sc_curr_simcontext = new sc_core::sc_simcontext;
    sc_core::sc_default_global_context = sc_core::sc_curr_simcontext;
  }
  ~FreshContext() {
    delete sc_core::sc_curr_simcontext;
    sc_core::sc_curr_simcontext = nullptr;
    sc_core::sc_default_global_context = nullptr;
  }
  FreshContext(const FreshContext&) = delete;
  FreshContext& operator=(const FreshContext&) = delete;

 private:
  static std::mutex& mutex() {
    static std::mutex instance;
    return instance;
  }

  std::scoped_lock<std::mutex> lock_;
};

}  // namespace

Timeline simulate(const sim::Recording& recording, const Chip& chip, bool keep_slices) {
  Timeline timeline{.chip = chip.name, .clock_mhz = chip.clock_mhz};
  for (const sim::Recording::Stream& stream : recording.streams) timeline.cores.push_back({stream.core});
  const FreshContext context;
  ChipModel model("chip", chip, recording, keep_slices, timeline);
  timeline.cycles = model.run();
  return timeline;
}

}  // namespace ptosim::models

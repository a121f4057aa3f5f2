// The chip as a tree of SystemC modules.
#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "models/context.hpp"
#include "models/core_model.hpp"
#include "models/cost.hpp"
#include "models/scope_model.hpp"
#include "models/simt_model.hpp"
#include "sim/support/progress.hpp"

// The SystemC library has a main() of its own, which refers to sc_main. Nothing calls either of them.
extern "C" __attribute__((weak)) int sc_main(int /*argc*/, char** /*argv*/) { return 1; }

namespace ptosim::models {
namespace {

std::vector<Price> prices_of(const Replay& replay) {
  const Chip& chip = replay.chip;
  std::vector<Price> prices;
  prices.reserve(replay.recording.actions().size());
  for (const sim::Action& action : replay.recording.actions()) {
    isa::Work work = work_of(action.profile);
    Cost cost = cost_of(chip, work);
    if (const sim::FunctionWork* function = action.function.get()) {
      work.flops = function->flops;
      work.unit.dtype = function->dtype;
      cost = {function->threads ? cycles_of_threads(chip, *function->threads)
                                : cycles_of_scope(chip.scope, function->steps)};
    }
    prices.push_back({work, static_cast<Cycles>(std::ceil(std::max(cost.interval, chip.control.sync_cycles))),
                      std::llround(cost.startup), cost.instructions * static_cast<Cycles>(chip.control.issue_cycles),
                      cycles_at_peak(chip, work)});
  }
  return prices;
}

/// One cube core and two vector cores, as far as the launch uses them.
class ClusterModel final : public sc_core::sc_module {
 public:
  ClusterModel(const sc_core::sc_module_name& name, const SharedModules& fabric,
               const std::vector<const sim::CoreInfo*>& members)
      : sc_module(name) {
    for (const sim::CoreInfo* core : members)
      cores.push_back(std::make_unique<CoreModel>(core->name.c_str(), fabric, core->index));
  }

  std::vector<std::unique_ptr<CoreModel>> cores;
};

/// The root module, which builds and runs the clusters and memories of all ranks.
class ChipModel final : public sc_core::sc_module {
 public:
  /// Each rank has L2 and HBM of its own. The links between them are not modelled.
  ChipModel(const sc_core::sc_module_name& name, const Replay& replay, Detail detail, Listener& listener,
            Timeline& timeline)
      : sc_module(name),
        replay_(replay),
        timeline_(timeline),
        prices_(prices_of(replay)),
        wires_(listener),
        chains_(replay.recording, detail),
        signal_places_(replay.recording.signals.size()),
        cross_core_("cross_core", replay.chip.control.cross_core_latency_cycles, Cause::CrossCore, chains_,
                    signal_places_) {
    std::map<int, std::vector<const sim::CoreInfo*>> members;
    for (const Timeline::Core& core : timeline.cores) members[core.info.cluster].push_back(&core.info);
    for (const auto& [cluster, cores] : members) {
      if (const int rank = cores.front()->rank; rank == std::ssize(fabrics_)) {
        memories_.emplace_back(fmt::format("memory{}", rank).c_str(), replay, rank, listener, wires_);
        fabrics_.push_back({replay, prices_, detail, listener, wires_, chains_, compact_chains_, signal_places_,
                            cross_core_, memories_.back(), timeline});
      }
      clusters_.push_back(
          std::make_unique<ClusterModel>(fmt::format("cluster{}", cluster).c_str(), fabrics_.back(), cores));
      for (const auto& core : clusters_.back()->cores) cores_.push_back(core.get());
    }
  }

  // Destroys the latest cluster first. SystemC searches its processes from the latest, so any other order takes
  // quadratic time.
  ~ChipModel() override {
    while (!clusters_.empty()) clusters_.pop_back();
  }
  ChipModel(const ChipModel&) = delete;
  ChipModel& operator=(const ChipModel&) = delete;

  /// Runs until nothing is left to do, and completes the timeline.
  void run() {
    if (replay_.is_warm) warm_l2();
    // The depth of real queues is uncertain, so a wait issued far ahead of its set costs time but must not hang.
    for (bool relieved = true; std::exchange(relieved, false);) {
      run_until_idle();
      Cycles idle_at = 0;
      for (const CoreModel* core : cores_) idle_at = std::max({idle_at, core->end().time(), core->issued_until()});
      for (CoreModel* core : cores_) relieved = core->relieve_full_queue(idle_at) || relieved;
    }
    Moment end;
    for (const CoreModel* core : cores_) end.follow(core->end());
    timeline_.cycles = end.time();
    for (CoreModel* core : cores_) core->finish();
    chains_.trace_back(end, timeline_);
    for (const MemorySystem& memory : memories_) timeline_.memories.push_back(memory.totals());
  }

 private:
  /// Runs SystemC until nothing is pending. The cores pause it now and then so that progress is reported from here,
  /// because a progress watcher's exception could not pass through SystemC.
  void run_until_idle() {
    const auto records = static_cast<double>(replay_.recording.size());
    for (sc_core::sc_start(); sc_core::sc_pending_activity(); sc_core::sc_start()) {
      int64_t issued = 0;
      for (const CoreModel* core : cores_) issued += core->records_issued();
      sim::ProgressWatcher::report({sim::Progress::Stage::Timing, static_cast<double>(issued) / records, issued});
    }
  }

  void compact_chains() {
    moments_.clear();
    cross_core_.list_moments(moments_);
    for (CoreModel* core : cores_) core->list_moments(moments_);
    chains_.compact(moments_);
  }

  /// Fills L2 as an earlier run of the same launch would have. The cores take turns, one transfer each.
  void warm_l2() {
    std::vector<sim::SpillingVector<sim::Record>::Reader> readers;
    readers.reserve(replay_.recording.streams.size());
    for (const sim::Recording::Stream& stream : replay_.recording.streams) readers.emplace_back(stream.records);
    for (bool any_left = true; std::exchange(any_left, false);) {
      for (std::size_t core = 0; core < readers.size(); ++core) {
        auto& next = readers[core];
        while (next != std::default_sentinel && !prices_[(*next).action->number].uses_gm()) ++next;
        if (next == std::default_sentinel) continue;
        memories_[timeline_.cores[core].info.rank].warm_with({*next, prices_[(*next).action->number].work.move, 0});
        ++next;
        any_left = true;
      }
    }
  }

  const Replay& replay_;
  Timeline& timeline_;
  std::vector<Price> prices_;
  Wires wires_;
  Chains chains_;
  std::function<void()> compact_chains_ = [this] { compact_chains(); };
  std::vector<Moment*> moments_;  // A member only so that compact_chains() reuses its storage.
  std::vector<uint32_t> signal_places_;
  SignalUnit cross_core_;
  std::deque<MemorySystem> memories_;
  std::deque<SharedModules> fabrics_;
  std::vector<std::unique_ptr<ClusterModel>> clusters_;
  std::vector<CoreModel*> cores_;
};

}  // namespace

Timeline simulate(const Replay& replay, Detail detail, Listener* listener) {
  Timeline timeline;
  for (const sim::Recording::Stream& stream : replay.recording.streams) timeline.cores.push_back({stream.core});
  Listener deaf;
  const FreshContext context;
  try {
    ChipModel model("chip", replay, detail, listener != nullptr ? *listener : deaf, timeline);
    model.run();
  } catch (const sc_core::sc_report& report) {
    // SystemC wraps whatever a process throws, such as a failure to read the recording back.
    throw std::system_error(std::make_error_code(std::errc::io_error), report.get_msg());
  }
  return timeline;
}

}  // namespace ptosim::models

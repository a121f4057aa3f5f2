#include "frontends/driver/explore/dry_run.hpp"

#include <algorithm>

#include "sim/analysis/trial.hpp"
#include "sim/api/observer.hpp"

namespace ptosim::driver {
namespace {

using sim::FindingKind;

/// This many trips of a loop are enough to use both halves of a double buffer again.
constexpr int64_t kTripsWanted = 4;
// A unit of work is the time of one instruction. These constants convert loop trips, computed bytes and the start of a
// launch to it.
constexpr int64_t kTripsPerWork = 4;
constexpr int64_t kComputedBytesPerWork = 2048;
constexpr int64_t kWorkOfLaunch = 200;

bool is_bad_operand(FindingKind kind) {
  return kind == FindingKind::OutOfBounds || kind == FindingKind::Misaligned || kind == FindingKind::FieldOverflow;
}

}  // namespace

bool is_bad_access(const sim::Finding& finding) {
  if (finding.severity != sim::Severity::Error) return false;
  return is_bad_operand(finding.kind) || finding.kind == FindingKind::InvalidIr || finding.kind == FindingKind::Trap;
}

sim::ArgumentMask causes_of(const sim::Finding& finding, const Arguments& arguments) {
  sim::ArgumentMask mask = finding.arguments;
  for (std::size_t i = 0; finding.from_data && i < arguments.list.size(); ++i) {
    if (arguments.list[i].is_buffer() && arguments.list[i].holds_integers()) mask |= sim::argument_bit(i);
  }
  return mask;
}

/// Notes what one dry run reaches, and how it uses each buffer.
class DryRunner::Watcher final : public sim::Observer, public PathRecorder {
 public:
  struct SiteUse {
    const sim::SourceOp* site = nullptr;
    bool has_operands = false;
    bool reads_indices = false;
    bool touches = false;
    bool pads = false;  // Its latest run padded a tile, which counts even if nothing was left to write.
    int64_t trips = 0;  // For a loop, the most trips seen, up to kTripsWanted.
  };
  struct BufferUse {
    std::optional<isa::DType> type;  // The element type of the buffer's first access.
    bool is_read = false;
    bool is_looked_up = false;
  };

  Watcher(std::size_t buffer_count, bool has_null) : buffers(buffer_count), has_null_(has_null) {}

  void on_operands(const sim::SourceOp& site, const isa::Instruction& instruction) override {
    PathRecorder::on_operands(site, instruction);
    use_of(site).has_operands = true;
    const auto* dst = std::get_if<isa::Tile>(&instruction.operands[isa::kDst]);
    use_of(site).pads =
        dst != nullptr && instruction.op->name.starts_with("tfillpad") && dst->valid_rows > 0 && dst->valid_cols > 0;
    use_of(site).reads_indices = instruction.op->traits.contains(isa::Trait::ReadsIndices);
    for (const isa::Operand& operand : instruction.operands) {
      const auto* window = std::get_if<isa::Window>(&operand);
      if (window == nullptr || window->base.space != isa::Space::Gm) continue;
      // The kernel uses the null buffer, so it cannot be null, and the rest of the run would show nothing more.
      if (window->base.buffer < 0 && has_null_) throw sim::Error(FindingKind::InvalidInput, site.location, "");
      if (window->base.buffer < 0 || window->base.buffer >= std::ssize(buffers)) continue;
      std::optional<isa::DType>& type = buffers[window->base.buffer].type;
      if (!type) type = instruction.op->cost == isa::CostClass::Scalar ? signed_like(window->dtype) : window->dtype;
    }
  }

  void on_event(const sim::EventPtr& event, const sim::Clock& /*before*/) override {
    if (!event->touches.empty() || use_of(*event->origin.site).pads) on_bounds_check(event->origin);
    for (const sim::ByteAccess& touch : event->touches) {
      writes = writes || isa::writes(touch.role);
      if (touch.memory.space != isa::Space::Gm) continue;
      stores = stores || isa::writes(touch.role);
      if (touch.role == isa::Role::Write) continue;
      buffers[touch.memory.index].is_read = true;
      if (event->pipe == isa::Pipe::S) buffers[touch.memory.index].is_looked_up = true;
    }
  }

  void on_bounds_check(const sim::OpInstance& origin) override {
    use_of(*origin.site).touches = true;
    for (const sim::Iteration* trip = origin.iteration.get(); trip != nullptr; trip = trip->outer.get()) {
      int64_t& most = use_of(*trip->loop).trips;
      most = std::clamp(trip->trip + 1, most, kTripsWanted);
    }
  }

  std::vector<SiteUse> sites;
  std::vector<BufferUse> buffers;
  bool writes = false;
  bool stores = false;

 private:
  /// Returns the signed type of the same width, since native code shows only the width of a scalar access.
  static isa::DType signed_like(isa::DType dtype) {
    using enum isa::DType;
    return dtype == U16 ? I16 : dtype == U32 ? I32 : dtype == U64 ? I64 : dtype;
  }

  SiteUse& use_of(const sim::SourceOp& site) {
    if (site.number >= std::ssize(sites)) sites.resize(2 * site.number + 1);
    sites[site.number].site = &site;
    return sites[site.number];
  }

  bool has_null_;
};

DryRunner::DryRunner(sim::Launch launch, Arguments& arguments)
    : launch_(std::move(launch)), arguments_(arguments), most_instructions_(launch_.max_instructions) {
  launch_.sync = sim::SyncMode::DryRun;
  launch_.computes = launch_.records = false;
  launch_.schedule = sim::Schedule::Eager;
  limit_instructions(kFirstInstructionLimit);
}

DryRunner::OpRecord& DryRunner::record_of(const sim::SourceOp& site) {
  if (site.number >= std::ssize(records_by_site_)) records_by_site_.resize(2 * site.number + 1);
  OpRecord*& record = records_by_site_[site.number];
  if (record == nullptr) record = &records_[site.location];
  return *record;
}

/// Makes one dry run. Returns nothing if the run revealed the type of a buffer whose contents were therefore wrong.
std::optional<DryRun> DryRunner::attempt(const Settings& settings) {
  Watcher watcher(arguments_.buffers.size(), std::ranges::count(settings, Setting::Form::Null, &Setting::form) > 0);
  sim::Launch launch = launch_;
  launch.observers = {&watcher};
  launch.tracer = &watcher;
  std::vector<sim::Buffer> buffers = pristine(arguments_.buffers);
  sim::Trial trial = run_trial(launch, {}, buffers);
  sim::Outcome& outcome = trial.outcome;
  work_ += kWorkOfLaunch + outcome.instructions + trial.loop_trips / kTripsPerWork +
           (trial.computed ? watcher.tile_bytes() / kComputedBytesPerWork : 0);

  DryRun result{.settings = settings,
                .score = {.completed = outcome.completed},
                .path = watcher.take_path(),
                .instructions = outcome.instructions,
                .instruction_limit = launch.max_instructions,
                .writes = watcher.writes,
                .stores = watcher.stores,
                .computed = trial.computed,
                .entered_blocks = std::move(outcome.entered_blocks)};
  bool has_new_contents = false;
  for (int i = 0; i < std::ssize(buffers); ++i) {
    const Watcher::BufferUse& use = watcher.buffers[i];
    if (!use.type) continue;
    const std::size_t position = arguments_.position_of(i);
    has_new_contents = arguments_.learn_type(position, *use.type) || has_new_contents;
    result.read |= use.is_read ? sim::argument_bit(position) : 0;
    result.looked_up |= use.is_looked_up ? sim::argument_bit(position) : 0;
  }
  if (has_new_contents) return std::nullopt;

  const std::size_t number = dry_runs_.size() + 1;
  const auto count = [&](OpRecord& record) {
    if (std::exchange(record.latest_count, number) != number) ++result.score.ops;
  };
  for (sim::Finding& finding : outcome.findings) {
    if (!is_bad_access(finding)) continue;
    OpRecord& record = records_[finding.locations.back()];
    if (finding.kind == FindingKind::OutOfBounds) count(record);
    if (std::exchange(record.latest_fault, number) != number) {
      if (record.faults++ == 0) record.fault = finding.message;
      record.fault_varies = record.fault_varies || record.fault != finding.message;
    }
    const sim::ArgumentMask causes = causes_of(finding, arguments_) & arguments_.assumed_integers();
    if (causes == 0 && finding.kind == FindingKind::InvalidIr) result.refusal = finding;
    if (causes == 0) continue;
    --result.score.minus_faults;
    result.suspects |= causes;
    result.faults.push_back(std::move(finding));
  }
  for (const Watcher::SiteUse& use : watcher.sites) {
    if (use.site == nullptr) continue;
    OpRecord& record = record_of(*use.site);
    result.score.trips += use.trips;
    record.has_operands = record.has_operands || use.has_operands;
    record.reads_indices = record.reads_indices || use.reads_indices;
    if (!use.touches) continue;
    count(record);
    record.has_run_well = record.has_run_well || record.latest_fault != number;
  }
  return result;
}

const DryRun& DryRunner::run(const Settings& settings) {
  const DryRun*& known = by_settings_[settings];
  if (known != nullptr && (known->score.completed || known->instruction_limit >= launch_.max_instructions))
    return *known;
  apply_settings(settings, arguments_);
  std::optional<DryRun> result;
  while (!result) result = attempt(settings);
  return *(known = &dry_runs_.emplace_back(std::move(*result)));
}

bool DryRunner::has_run_well(const sim::Location& op) const {
  const auto found = records_.find(op);
  return found != records_.end() && found->second.has_run_well;
}

bool DryRunner::is_kernels_own(const sim::Finding& fault) const {
  const auto found = records_.find(fault.locations.back());
  if (found == records_.end() || !is_bad_operand(fault.kind)) return false;
  const OpRecord& record = found->second;
  return record.has_operands && !record.has_run_well && !record.fault_varies;
}

bool DryRunner::reads_indices(const sim::Location& op) const {
  const auto found = records_.find(op);
  return found != records_.end() && found->second.reads_indices;
}

bool DryRunner::has_random_offsets(const DryRun& dry_run) const {
  return std::ranges::any_of(holds_offsets, [&](const auto& entry) {
    return entry.second && dry_run.settings[entry.first].form == Setting::Form::Random &&
           (dry_run.looked_up & sim::argument_bit(entry.first)) != 0;
  });
}

bool DryRunner::is_sound(const DryRun& dry_run) const {
  return dry_run.score.completed && !has_random_offsets(dry_run) &&
         std::ranges::all_of(dry_run.faults, [&](const sim::Finding& fault) { return is_kernels_own(fault); });
}

}  // namespace ptosim::driver

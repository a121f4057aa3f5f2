#include "sim/vector/scope_executor.hpp"

#include <algorithm>

#include "sim/check/unwritten_checker.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/vector/mem_bar_check.hpp"
#include "sim/vector/merged_footprint.hpp"
#include "sim/vector/needed_lanes.hpp"
#include "sim/vector/register_probes.hpp"

namespace ptosim::sim {
namespace {

namespace scope = isa::scope;

/// The place of kUnsetValue. The one before it is left out, so that probes find no register among the special ones.
constexpr uint32_t kUnsetPlace = 1;
constexpr int64_t kUbStepBytes = 16 << 10;

/// Clears the inactive lanes of an op's vector results, or takes them from its merged source.
void mask_results(const scope::Call& call, const scope::Mask& mask) {
  const scope::Form& form = call.form;
  for (std::size_t i = 0; i < form.results.size(); ++i) {
    if (form.results[i].kind != scope::Type::Kind::Vector) continue;
    const int64_t size = form.results[i].bytes() / mask.lanes();
    mask.for_each_run(false, [&](int64_t first, int64_t count) {
      if (form.merged == scope::Form::kNone) {
        std::memset(call.results[i] + first * size, 0, count * size);
      } else {
        std::memcpy(call.results[i] + first * size, call.sources[form.merged] + first * size, count * size);
      }
    });
  }
}

}  // namespace

void ScopeExecutor::report(const isa::Fault& fault) {
  const RegisterOp* op = stream_->instructions[instruction_].op;
  if (std::ranges::count(faulted_, op) > 0) return;
  faulted_.push_back(op);
  Finding finding = Finding::at({op->site, event_->origin.iteration}, fault);
  if (!state_.findings.has(finding)) finding.message += stream_->on_visit(instruction_);
  finding.from_data = op->form.reach_bytes == scope::kAnyReach && !op->form.has_scalar_stride;
  state_.findings.add(std::move(finding));
}

bool ScopeExecutor::extend_to(int64_t end) {
  const int64_t capacity = state_.launch.hardware.capacities[index_of(isa::Space::Vec)];
  if (end > capacity) return false;
  const MemoryId memory{isa::Space::Vec, event_->core->index};
  ready_bytes_ = std::min(isa::round_up(end, kUbStepBytes), capacity);
  if (state_.unwritten != nullptr) state_.unwritten->fill_up_to(memory, event_->block, ready_bytes_);
  ub_ = state_.memories.prepared(memory, {0, ready_bytes_});
  return true;
}

inline uint32_t ScopeExecutor::take(int32_t count) {
  std::vector<uint32_t>& free = count == 1 ? free_ : free_rows_[count];
  if (free.empty()) {
    registers_.resize(registers_.size() + count);
    return static_cast<uint32_t>(registers_.size() - count);
  }
  const uint32_t place = free.back();
  free.pop_back();
  return place;
}

inline void ScopeExecutor::give_back(uint32_t place, int32_t count) {
  (count == 1 ? free_ : free_rows_[count]).push_back(place);
}

inline void ScopeExecutor::compute(const scope::Call& call) {
  const scope::Form& form = call.form;
  ScopeRun::Activity& activity = activities_[instruction_];
  active_ = scope::kMaxLanes;
  form.compute(call);
  activity = {static_cast<uint16_t>(std::clamp(active_, 0, scope::kMaxLanes))};
  has_inactive_lanes_ = has_inactive_lanes_ || active_ != scope::kMaxLanes;
  if (form.mask == scope::Form::kNone) return;
  const scope::Mask mask = call.mask();
  if (mask.is_full()) return;
  has_inactive_lanes_ = true;
  const int32_t extent = mask.extent();
  if (active_ == scope::kMaxLanes) activity.span = static_cast<uint16_t>(extent * form.mask_stride);
  if (form.merged != scope::Form::kNone)
    activity.has_gaps = !scope::Mask(call.sources[form.mask], extent * form.mask_stride, form.mask_stride).is_full();
  if (form.clears_inactive) mask_results(call, mask);
}

isa::Shared<Event> ScopeExecutor::event_for(uint32_t instruction, std::span<const Access> accesses) const {
  const RegisterOp& op = *stream_->instructions[instruction].op;
  auto event = isa::make_counted<Event>(*event_);
  event->origin.site = op.site;
  event->touches.clear();
  for (const Access& access : accesses) {
    event->touches.push_back({{isa::Space::Vec, event->core->index},
                              {access.begin, access.end - access.begin},
                              is_store(*op.form.traffic) ? isa::Role::Write : isa::Role::Read,
                              static_cast<uint8_t>(op.form.op->operands.size() - 1)});
  }
  return event;
}

void ScopeExecutor::compute_watched(const scope::Call& call) {
  const OtherGarbage& other = state_.options.garbage;
  const SourceOp* site = stream_->instructions[instruction_].op->site;
  registers_[kUnsetPlace].bytes.fill(other.sites.contains(site) ? other.instead_of(garbage) : garbage);
  const std::size_t first = accesses_.size();
  compute(call);
  const isa::Shared<Event> event = event_for(instruction_, std::span(accesses_).subspan(first));
  if (!event->touches.empty() && state_.unwritten != nullptr && (other.is_everywhere || !other.sites.empty())) {
    // This puts the site's garbage into the unwritten bytes that a load has read, which it must then read again.
    state_.unwritten->on_pick(event, event->touches);
    if (!is_store(*call.form.traffic)) {
      accesses_.resize(first);
      compute(call);
    }
  }
  if (!state_.launch.probes.empty() && !call.form.op->operands.empty())
    show_to_probes({call, *event, registers_.front().bytes.data(), ub_}, state_.launch.probes);
}

void ScopeExecutor::run(const Stream& stream, uint64_t ctrl, const Event& event, bool is_complete) {
  event_ = &event;
  ready_bytes_ = 0;  // Another op may have moved UB since.
  if (std::exchange(stream_, &stream) == nullptr) {
    control = ctrl;
    garbage = state_.memories.garbage();
    instruction_ = 0;
    registers_.resize(kUnsetPlace + 1);
    registers_[kUnsetPlace].bytes.fill(garbage);
    free_.clear();
    free_rows_.clear();
    accesses_.clear();
    faulted_.clear();
    has_inactive_lanes_ = false;
  }
  places_.resize(stream.values.size());
  places_[kUnsetValue] = kUnsetPlace;
  activities_.resize(stream.instructions.size());
  const OtherGarbage& other = state_.options.garbage;
  const bool is_watched = !state_.launch.probes.empty() || other.is_everywhere || !other.sites.empty();
  std::array<std::byte*, scope::kMaxRegisterOperands> results{};
  std::array<const std::byte*, scope::kMaxRegisterOperands> sources{};
  for (; instruction_ < stream.instructions.size(); ++instruction_) {
    const Stream::Instruction& instruction = stream.instructions[instruction_];
    const scope::Form& form = instruction.op->form;
    const std::span<const ValueId> used = stream.sources_of(instruction);
    uint32_t* made = places_.data() + instruction.first_result;
    const std::size_t result_count = form.results.size();
    for (std::size_t i = 0; i < result_count; ++i) made[i] = take(form.results[i].registers());
    for (std::size_t i = 0; i < result_count; ++i) results[i] = registers_[made[i]].bytes.data();
    for (std::size_t i = 0; i < used.size(); ++i) sources[i] = registers_[places_[used[i]]].bytes.data();
    const scope::Call call{form, results.data(), sources.data(), instruction.scalars, *this};
    is_watched ? compute_watched(call) : compute(call);
    if (!is_complete) continue;
    const auto release = [&](ValueId value, const scope::Type& type) {
      if (stream.values[value].last_use == instruction_ && places_[value] != kUnsetPlace)
        give_back(std::exchange(places_[value], kUnsetPlace), type.registers());
    };
    for (std::size_t i = 0; i < used.size(); ++i) release(used[i], form.sources[i]);
    for (std::size_t i = 0; i < result_count; ++i) release(instruction.first_result + i, form.results[i]);
  }
}

uint64_t ScopeExecutor::run_so_far(const Stream& stream, uint64_t ctrl, const Event& event) {
  run(stream, ctrl, event, false);
  return scope::lane_at<uint64_t>(registers_[places_.back()].bytes.data(), 0);
}

bool ScopeExecutor::add_touches(const ScopeRun& run, Event& event) const {
  const auto key_of = [&](const Access& access) {
    return 2 * run.op_of(access).operand + (run.stores(access) ? 1 : 0);
  };
  isa::RecycledVector<MergedFootprint> footprints(2 * std::max<std::size_t>(event.origin.site->operands.size(), 1));
  for (const Access& access : run.accesses) footprints[key_of(access)].add(access.begin, access.end);
  isa::RecycledVector<std::pair<isa::ByteRange, bool>> hulls;
  bool shares_bytes = false;
  for (std::size_t key = 0; key < footprints.size(); ++key) {
    if (footprints[key].empty()) continue;
    const bool stores = key % 2 == 1;
    const isa::StridedRanges ranges = footprints[key].ranges();
    for (const isa::StridedRange& range : ranges) {
      event.touches.push_back({{isa::Space::Vec, event.core->index},
                               range,
                               stores ? isa::Role::Write : isa::Role::Read,
                               static_cast<uint8_t>(key / 2)});
    }
    const isa::ByteRange hull = hull_of(ranges);
    shares_bytes =
        shares_bytes || (stores && footprints[key].repeats()) || std::ranges::any_of(hulls, [&](const auto& other) {
          return (stores || other.second) && other.first.begin < hull.end && hull.begin < other.first.end;
        });
    hulls.emplace_back(hull, stores);
  }
  return shares_bytes;
}

void ScopeExecutor::check_unwritten(const ScopeRun& run) {
  UnwrittenChecker& checker = *state_.unwritten;
  const auto is_known = [&](const ByteAccess& touch) {
    return writes(touch.role) || checker.is_written(touch, run.event.block);
  };
  if (std::ranges::all_of(run.event.touches, is_known)) return;
  // Some load reads bytes that were unwritten when the scope began, so the order of the accesses matters.
  const MemoryId memory{isa::Space::Vec, run.event.core->index};
  for (std::span<const Access> rest = run.accesses; !rest.empty();) {
    const uint32_t instruction = rest.front().instruction;
    const auto end = std::ranges::find_if(rest, [&](const Access& other) { return other.instruction != instruction; });
    const std::span<const Access> own(rest.begin(), end);
    rest = {end, rest.end()};
    const auto touch_of = [&](const Access& access) {
      return ByteAccess{memory, {access.begin, access.end - access.begin}};
    };
    if (run.stores(own.front())) {
      for (const Access& access : own) checker.note_written(touch_of(access), run.event.block);
    } else if (!std::ranges::all_of(own, is_known, touch_of)) {
      checker.note_read_in_function(event_for(instruction, own));
    }
  }
}

void ScopeExecutor::note_unset_registers(const std::vector<uint32_t>& instructions) {
  for (const uint32_t instruction : instructions) {
    const SourceOp& site = *stream_->instructions[instruction].op->site;
    if (state_.unset_registers.contains(site.number)) continue;
    const std::string message = fmt::format("{} reads lanes of a register that nothing has set", site.op);
    state_.unset_registers[site.number] = {&site, Finding::at(site, FindingKind::UninitializedRead, message)};
  }
}

void ScopeExecutor::finish(const Stream& stream, uint64_t ctrl, Event& event) {
  run(stream, ctrl, event, true);
  const ScopeRun done{stream, accesses_, activities_, event};
  if (has_inactive_lanes_ || std::ranges::count(stream.sources, kUnsetValue) > 0)
    note_unset_registers(keep_needed_lanes(done));
  const bool shares_bytes = add_touches(done, event);
  if (state_.unwritten != nullptr && state_.options.checks) {
    if (shares_bytes) check_mem_bars(done, state_);
    check_unwritten(done);
  }
  stream_ = nullptr;
}

}  // namespace ptosim::sim

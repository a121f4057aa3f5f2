#include "sim/core/core.hpp"

#include <algorithm>
#include <utility>

#include "sim/check/tile_bounds.hpp"
#include "sim/check/whole_tile_checker.hpp"
#include "sim/engine/scheduler.hpp"
#include "sim/support/progress.hpp"
#include "sim/sync/auto_sync.hpp"

namespace ptosim::sim {
namespace {

using isa::Fault;
using isa::Pipe;

/// Indices may be overwritten once the first step has read them. Only a vast stride in GM makes a copy too large.
bool is_worth_keeping(const isa::Access& access) {
  constexpr int64_t kMaxKeptBytes = 1 << 20;
  if (access.role != isa::Role::Read || access.ranges.empty()) return false;
  const isa::ByteRange hull = hull_of(access.ranges);
  return hull.end - hull.begin <= kMaxKeptBytes;
}

ByteAccess whole_write(const isa::Tile& tile, const CoreInfo& core) {
  return {{tile.space, core.index}, {tile.address, tile.span_bytes()}, isa::Role::Write};
}

}  // namespace

Core::Core(LaunchState& state, Block& block, std::size_t position)
    : state_(state),
      block_(block),
      position_(position),
      scalar_unit_(*block.scalar_units[position]),
      flags_(scalar_unit_, state.findings, state.outcome.flags_in_use),
      buffer_ids_(scalar_unit_, state.findings),
      unit_flags_(scalar_unit_) {
  tracer = state.launch.tracer;
  if (state.launch.sync == SyncMode::Auto)
    auto_sync_ = std::make_unique<AutoSync>(arch(), state.launch.strictness(), scalar_unit_);
}

Core::~Core() = default;

isa::CoreKind Core::kind() const { return scalar_unit_.info().kind; }

int Core::rank() const { return scalar_unit_.info().rank; }

int Core::cluster() const { return scalar_unit_.info().cluster % hardware().cube_cores; }

void Core::enter(int block) {
  std::vector<bool>& entered = state_.outcome.entered_blocks;
  if (block >= std::ssize(entered)) entered.resize(block + 1);
  entered[block] = true;
}

void Core::count_instruction(const OpInstance& origin) {
  const int64_t limit = state_.launch.max_instructions;
  if (++state_.outcome.instructions > limit) refuse_more(limit, "instructions", origin);
  if (tracer != nullptr) tracer->on_issue(scalar_unit_.info().index, *origin.site);
  if (state_.outcome.instructions % kStepsBetweenReports == 0) report_progress();
}

void Core::report_progress() {
  state_.blocks_done += part_done_ - std::exchange(part_reported_, part_done_);
  const double blocks = static_cast<double>(block_.scalar_units.size()) * block_count() * rank_count();
  ProgressWatcher::report({Progress::Stage::Running, state_.blocks_done / blocks, state_.outcome.instructions});
}

void Core::count_trip(uint64_t trips_to_come, const OpInstance& origin) {
  const int64_t limit = state_.launch.max_instructions;
  // A dry run is meant to see the start of a long loop.
  const uint64_t ahead = state_.launch.sync == SyncMode::DryRun ? 0 : std::min<uint64_t>(trips_to_come, limit);
  if (++state_.loop_trips + static_cast<int64_t>(ahead) > limit) refuse_more(limit, "loop iterations", origin);
  if (trips_to_come > 0 && origin.iteration && !origin.iteration->outer) {
    const auto trip = static_cast<double>(origin.iteration->trip);
    part_done_ = trip / (trip + 1 + static_cast<double>(trips_to_come));
  }
  if (state_.loop_trips % kStepsBetweenReports == 0) report_progress();
}

void Core::place(const isa::Tile& tile, const OpInstance& origin) {
  check_address(tile, hardware(), origin, state_.findings);
}

ResolvedPtr Core::resolve(const isa::Instruction& instruction, const OpInstance& origin) {
  if (ResolvedPtr known = state_.resolver.find(instruction, *origin.site)) return known;
  const std::optional<Fault::Kind> fault = check_tiles(instruction, hardware(), origin, state_.findings);
  if (!fault) return state_.resolver.add(instruction, *origin.site);
  // A misaligned tile counts each time, so it is not remembered.
  return fault == Fault::Kind::OutOfBounds ? nullptr : resolved_from(isa::resolve(instruction));
}

isa::Shared<Event> Core::new_event(Pipe pipe, const OpInstance& origin) {
  auto event = isa::Shared<Event>::make();
  event->origin = origin;
  event->core = &scalar_unit_.info();
  event->block = block_.index;
  event->pipe = pipe;
  event->epoch = {scalar_unit_.info().index, track_of(pipe)};
  event->issued = scalar_unit_.next_issue();
  return event;
}

bool Core::reaches(const isa::Operation& operation, const OpInstance& origin) {
  const auto lacks = [&](const isa::Access& access) {
    return !has_memory(kind(), access.space) && (access.holder == isa::Holder::Self || block_.scalar_units.size() == 1);
  };
  const auto writes_to = [&](isa::Holder holder) {
    return std::ranges::count(operation.accesses, holder, &isa::Access::holder) > 0;
  };
  if (kind() == isa::CoreKind::Fused && writes_to(isa::Holder::Vector0) && writes_to(isa::Holder::Vector1)) {
    throw isa::invalid("a split needs two vector cores; put the function's ops in section.cube and section.vector");
  }
  const auto lacking = std::ranges::find_if(operation.accesses, lacks);
  if (lacking == operation.accesses.end()) return check_pipe(scalar_unit_, operation.pipe, origin, state_.findings);
  state_.findings.add(Finding::at(*origin.site, FindingKind::WrongCore,
                                  fmt::format("{} uses a {} tile, but a {} core has no {}", origin.site->op,
                                              name_of(lacking->space), name_of(kind()), memory_name(lacking->space))));
  return false;
}

void Core::note_memory(MemoryId memory) {
  if (memory.space == isa::Space::Gm && state_.memories.rank_of(memory.index) != rank())
    state_.outcome.crosses_ranks = true;
}

MemoryId Core::memory_of(const isa::Access& access) const {
  if (access.space == isa::Space::Gm) return {access.space, access.buffer};
  const bool own = has_memory(kind(), access.space);
  const ScalarUnit& holder =
      own ? scalar_unit_ : *block_.scalar_units[index_of(access.holder) - index_of(isa::Holder::Cube)];
  return {access.space, holder.info().index};
}

void Core::issue(const isa::Instruction& instruction, const OpInstance& origin, bool is_cached) {
  count_instruction(origin);
  if (instruction.op->traits.contains(isa::Trait::DrainsPipes)) scalar_unit_.drain(origin);
  execute(instruction, origin,
          is_cached && instruction.op->traits.contains(isa::Trait::SetsElement) ? Path::Cached : Path::Direct);
  if (instruction.op->traits.contains(isa::Trait::DrainsPipes)) scalar_unit_.drain(origin, true);
}

isa::Scalar Core::evaluate(const isa::Instruction& instruction, const OpInstance& origin, bool is_cached) {
  count_instruction(origin);
  const EventPtr read = execute(instruction, origin, is_cached ? Path::Cached : Path::Direct);
  // Native code does not show which op takes a value, so the next may be the one.
  if (origin.site->is_in_cpp) take_value_of(latest_read());
  return element_of(read, instruction);
}

uint32_t Core::latest_read() const { return scalar_unit_.pipe_queues()[index_of(Pipe::S)].issued_operations; }

void Core::take_value_of(uint32_t read) { scalar_unit_.await(Track::Reads, read); }

void Core::trap(Finding finding) {
  if (!state_.launch.passes_over.contains(finding.locations.front())) throw Error(std::move(finding));
  state_.findings.add(std::move(finding), 0);
}

void Core::peek(isa::Pointer pointer, std::span<std::byte> bytes) {
  const bool in_gm = pointer.space == isa::Space::Gm;
  if (!in_gm && pointer.offset_bytes + std::ssize(bytes) > hardware().capacities[index_of(pointer.space)]) return;
  state_.memories.peek({pointer.space, in_gm ? pointer.buffer : scalar_unit_.info().index}, pointer.offset_bytes,
                       bytes);
}

isa::Scalar Core::element_of(const EventPtr& event, const isa::Instruction& instruction) {
  // Nothing is ever queued on the scalar unit, so the op has run.
  const isa::DType dtype = instruction.dtype(isa::kDst);
  return event ? isa::Scalar::load(dtype, state_.memories.known_bytes(event->touches.front())) : isa::Scalar{dtype};
}

void Core::print(std::string_view text, const OpInstance& origin) {
  count_instruction(origin);
  state_.memories.print(text);
}

void Core::note_bounds_check(const OpInstance& origin) {
  for (Observer* observer : state_.observers) observer->on_bounds_check(origin);
}

void Core::order(const isa::Macro::Edges& edges, const OpInstance& origin, std::optional<int> id) {
  for (const auto& [from, to] : edges) {
    if (from == to) {
      scalar_unit_.barrier(from, origin, true);
      continue;
    }
    if (id) flags_.borrow({from, to, *id}, state_.launch.strict, origin);
    const auto signal = isa::Shared<Signal>::make();
    scalar_unit_.signal(from, signal, origin, true);
    scalar_unit_.wait(to, signal, origin, true);
  }
}

void Core::skip(const isa::Instruction& instruction, const OpInstance& origin) {
  const isa::Shared<Event> event = new_event(Pipe::S, origin);
  for (const ScalarUnit* holder : block_.scalar_units) {
    // An op can write its own core's memories, or those of a core of the other kind.
    if (holder == &scalar_unit_ || holder->info().kind != kind())
      std::ranges::copy(whole_tiles(instruction, holder->info()), std::back_inserter(event->touches));
  }
  for (Observer* observer : state_.observers) observer->on_skip(event);
}

EventPtr Core::execute(const isa::Instruction& instruction, const OpInstance& origin, Path path, bool on_engine) {
  if (!state_.launch.computes && instruction.op->traits.contains(isa::Trait::ReadsIndices)) throw NeedsData();
  if (tracer != nullptr) tracer->on_operands(*origin.site, instruction);
  const auto skipped = [&] {
    skip(instruction, origin);
    return nullptr;
  };
  try {
    ResolvedPtr resolved = resolve(instruction, origin);
    if (!resolved || (resolved->core != &scalar_unit_.info() && !reaches(resolved->operation, origin)))
      return skipped();
    if (state_.checks_whole_tiles) whole_tiles_ = whole_tiles(instruction, scalar_unit_.info());
    return resolved->operation.macro != nullptr ? run_macro(std::move(resolved), origin)
                                                : run(std::move(resolved), origin, path, on_engine);
  } catch (const Fault& fault) {
    if (fault.kind() == Fault::Kind::Invalid) throw;
    report(fault, origin);
    return skipped();
  }
}

EventPtr Core::run_macro(ResolvedPtr resolved, const OpInstance& origin) {
  const isa::Macro& macro = *resolved->operation.macro;
  if (macro.first_operand || macro.last_operand) resolved = resolved_from(resolved->operation);
  isa::Operation& operation = resolved->operation;
  const auto access_of = [&](std::optional<std::size_t> operand) -> isa::Access* {
    const auto found =
        std::ranges::find_if(operation.accesses, [&](const isa::Access& access) { return access.operand == operand; });
    return found != operation.accesses.end() ? &*found : nullptr;
  };
  order(macro.before, origin);
  if (isa::Access* first = access_of(macro.first_operand)) {
    if (is_worth_keeping(*first)) first->kept = std::make_shared<std::vector<std::byte>>();
    run(resolved_from({.pipe = macro.first_pipe, .accesses = {*first}}), origin);
    first->checked_apart = !macro.touches_it_again;
  }
  order(macro.between, origin);
  isa::Operation last_step;
  if (isa::Access* last = access_of(macro.last_operand)) {
    last_step.accesses = {*last};
    last->checked_apart = true;
  }
  EventPtr event = run(std::move(resolved), origin);
  order(macro.after, origin);
  if (!last_step.accesses.empty()) run(resolved_from(std::move(last_step)), origin);
  return event;
}

void Core::add_touches(Event& event, Resolved& resolved, ByteAccesses& possible) {
  bool stays_the_same = true;
  event.touches.reserve(resolved.operation.accesses.size());
  for (std::size_t i = 0; i < resolved.operation.accesses.size(); ++i) {
    isa::Access& access = resolved.operation.accesses[i];
    stays_the_same =
        stays_the_same && access.space != isa::Space::Gm && !access.indexed && access.role != isa::Role::Atomic;
    if (access.space == isa::Space::Gm && rank_count() > 1)
      move_to(access, state_.memories.settle({access.buffer, access.region.base_bytes}));
    const MemoryId memory = event.memories[i] = memory_of(access);
    note_memory(memory);
    if (access.role == isa::Role::Atomic) event.adds_to = memory;
    if (access.checked_apart) continue;
    for (const isa::StridedRange& range : access.ranges)
      (access.indexed ? possible : event.touches).push_back({memory, range, access.role, access.operand});
  }
  state_.memories.admit(event.touches);
  if (!stays_the_same) return;
  resolved.core = event.core;
  resolved.touches = event.touches;
  resolved.memories = event.memories;
}

EventPtr Core::run(ResolvedPtr resolved, const OpInstance& origin, Path path, bool on_engine) {
  isa::Operation& operation = resolved->operation;
  const isa::Shared<Event> event = new_event(operation.pipe, origin);
  event->path = path;
  event->pacing = operation.pacing;
  ends_in_barrier_[index_of(operation.pipe)] = false;
  if (state_.checks_whole_tiles && operation.op != nullptr) event->whole_tiles = whole_tiles_;
  if (on_engine) event->epoch.track = Track::Engine;
  ByteAccesses possible;
  if (resolved->core == &scalar_unit_.info()) {
    event->touches = resolved->touches;
    event->memories = resolved->memories;
  } else {
    add_touches(*event, *resolved, possible);
  }
  // A compiler cannot know which part of a table an op will touch, and orders all of it.
  isa::Shared<Event> ordered;
  if (auto_sync_) {
    ordered = possible.empty() ? event : isa::Shared<Event>::make(*event);
    std::ranges::copy(possible, std::back_inserter(ordered->touches));
    auto_sync_->order_before(*ordered);
  }
  if (path == Path::Polled) follow_writers(*event);
  const isa::Phase phase = operation.phase;
  if (phase != isa::Phase::Unspecified) unit_flags_.acquire(*event);
  scalar_unit_.run(event, std::move(resolved));
  if (event->epoch.track == track_of(Pipe::S)) {
    for (const ByteAccess& touch : event->touches)
      latest_scalar_access_[index_of(touch.memory.space)] = event->epoch.count;
  }
  if (phase == isa::Phase::Final) unit_flags_.hand_over(*event);
  if (auto_sync_) auto_sync_->publish(ordered);
  const auto is_signal = [&](const ByteAccess& touch) {
    return writes(touch.role) && touch.memory.space == isa::Space::Gm &&
           state_.launch.signal_buffers.contains(touch.memory.index);
  };
  if (!state_.launch.signal_buffers.empty() && !on_engine && possible.empty() &&
      std::ranges::any_of(event->touches, is_signal))
    show_to_polls(event);
  return event;
}

void Core::assume_written(const isa::Tile& tile, const OpInstance& origin) {
  if (tile.address < 0 || !state_.launch.passes_over.contains(origin.location())) return;
  const isa::Shared<Event> event = new_event(Pipe::S, origin);
  event->touches = {whole_write(tile, scalar_unit_.info())};
  for (Observer* observer : state_.observers) observer->on_skip(event);
}

void Core::hand_over(const isa::Tile& tile, Pipe pipe, const OpInstance& origin) {
  if (!auto_sync_ || tile.address < 0) return;
  const isa::Shared<Event> event = new_event(pipe, origin);
  event->touches = {whole_write(tile, scalar_unit_.info())};
  auto_sync_->order_before(*event);
  auto_sync_->publish(event);
}

}  // namespace ptosim::sim

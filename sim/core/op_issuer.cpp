#include "sim/core/op_issuer.hpp"

#include <algorithm>

#include "isa/library/rows/table.hpp"
#include "sim/api/path_tracer.hpp"
#include "sim/check/tile_bounds.hpp"
#include "sim/check/whole_tile_checker.hpp"
#include "sim/engine/core_context.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/engine/scalar_unit.hpp"
#include "sim/sync/auto_sync.hpp"

namespace ptosim::sim {
namespace {

using isa::Fault;
using isa::Pipe;

/// Returns whether to save a copy of what a macro's first step reads, as indices may be overwritten once that step has
/// read them. Only a vast stride in GM makes the copy too large.
bool is_worth_keeping(const isa::Access& access) {
  constexpr int64_t kMaxKeptBytes = 1 << 20;
  if (access.role != isa::Role::Read || access.ranges.empty()) return false;
  const isa::ByteRange hull = hull_of(access.ranges);
  return hull.end - hull.begin <= kMaxKeptBytes;
}

/// Returns how many records the flags and barriers before an op's main stage take.
int64_t records_before_main(std::span<const isa::Stage> stages) {
  int64_t count = 0;
  for (const isa::Stage& stage : stages) {
    for (const isa::Stage::Edge& edge : stage.before) count += !edge.takes_time ? 0 : edge.from == edge.to ? 1 : 2;
    if (stage.is_main) break;
  }
  return count;
}

ByteAccess whole_write(const isa::Tile& tile, const CoreInfo& core) {
  return {{tile.space, core.index}, {tile.address, tile.span_bytes()}, isa::Role::Write};
}

}  // namespace

OpIssuer::OpIssuer(CoreContext& core, PipeSync& pipes, Fences& fences, Polling& polling, LibraryChecks& library)
    : core_(core),
      pipes_(pipes),
      fences_(fences),
      polling_(polling),
      library_(library),
      unit_flags_(core.scalar_unit()) {
  const Launch& launch = core.state().launch;
  if (launch.sync == SyncMode::Auto)
    auto_sync_ = std::make_unique<AutoSync>(launch.arch, launch.strictness(), core.scalar_unit());
}

OpIssuer::~OpIssuer() = default;

void OpIssuer::place(const isa::Tile& tile, const OpInstance& origin) {
  check_address(tile, core_.hardware(), origin, core_.state().findings);
}

ResolvedPtr OpIssuer::resolve(const isa::Instruction& instruction, const OpInstance& origin) {
  if (ResolvedPtr known = core_.state().resolver.find(instruction, *origin.site)) return known;
  const std::optional<Fault::Kind> fault = check_tiles(instruction, core_.hardware(), origin, core_.state().findings);
  if (!fault) return core_.state().resolver.add(instruction, *origin.site);
  // An op on a misaligned tile is reported each time, so it is not cached.
  return fault == Fault::Kind::OutOfBounds ? nullptr : resolved_from(isa::library::resolve(instruction));
}

bool OpIssuer::reaches(const isa::Operation& operation, const OpInstance& origin) {
  const auto lacks = [&](const isa::Access& access) {
    return !has_memory(core_.kind(), access.space) &&
           (access.holder == isa::Holder::Self || core_.block().scalar_units.size() == 1);
  };
  const auto writes_to = [&](isa::Holder holder) {
    return std::ranges::count(operation.accesses, holder, &isa::Access::holder) > 0;
  };
  if (core_.kind() == isa::CoreKind::Fused && writes_to(isa::Holder::Vector0) && writes_to(isa::Holder::Vector1)) {
    throw isa::invalid("a split needs two vector cores; put the function's ops in section.cube and section.vector");
  }
  const auto lacking = std::ranges::find_if(operation.accesses, lacks);
  if (lacking == operation.accesses.end()) return core_.check_pipe(operation.pipe, origin);
  core_.state().findings.add(
      Finding::at(*origin.site, FindingKind::WrongCore,
                  fmt::format("{} uses a {} tile, but a {} core has no {}", origin.site->op, name_of(lacking->space),
                              name_of(core_.kind()), memory_name(lacking->space))));
  return false;
}

MemoryId OpIssuer::memory_of(const isa::Access& access) const {
  if (access.space == isa::Space::Gm) return {access.space, access.buffer};
  const bool own = has_memory(core_.kind(), access.space);
  const ScalarUnit& holder =
      own ? core_.scalar_unit() : *core_.block().scalar_units[index_of(access.holder) - index_of(isa::Holder::Cube)];
  return {access.space, holder.info().index};
}

void OpIssuer::issue(const isa::Instruction& instruction, const OpInstance& origin, bool is_cached) {
  core_.count_instruction(origin);
  if (instruction.op->traits.contains(isa::Trait::DrainsPipes)) core_.scalar_unit().drain(origin);
  execute(instruction, origin,
          is_cached && instruction.op->traits.contains(isa::Trait::SetsElement) ? GmPath::Cached : GmPath::Direct);
  if (instruction.op->traits.contains(isa::Trait::DrainsPipes)) core_.scalar_unit().drain(origin, true);
}

isa::Scalar OpIssuer::evaluate(const isa::Instruction& instruction, const OpInstance& origin, bool is_cached) {
  core_.count_instruction(origin);
  const EventPtr read = execute(instruction, origin, is_cached ? GmPath::Cached : GmPath::Direct);
  // C++ code does not show which op uses a value, so assume that the next op does.
  if (origin.site->is_in_cpp) take_value_of(latest_read());
  return element_of(read, instruction);
}

isa::Scalar OpIssuer::poll(const isa::Instruction& instruction, const OpInstance& origin) {
  core_.count_instruction(origin);
  return element_of(execute(instruction, origin, GmPath::Polled), instruction);
}

void OpIssuer::issue_function(std::shared_ptr<VectorFunction> function, std::shared_ptr<FunctionWork> work,
                              isa::ByteRange may_read, isa::ByteRange may_write, const OpInstance& origin) {
  static const isa::OpDef definition{.name = "vector function", .operands = {isa::out("dst"), isa::in("src")}};
  core_.count_instruction(origin);
  LaunchState& state = core_.state();
  const int64_t capacity = core_.hardware().capacities[index_of(isa::Space::Vec)];
  isa::Operation operation{.op = &definition, .arch = core_.arch(), .pipe = Pipe::V};
  operation.unit = {isa::CostClass::VectorBinary, isa::DType::F32, isa::Space::Vec, isa::Space::Vec};
  for (uint8_t operand = 0; const isa::ByteRange& bounds : {may_write, may_read}) {
    const int64_t bytes = std::min(bounds.end, capacity) - bounds.begin;
    isa::Access access{operand, definition.operands[operand].role, isa::Space::Vec, isa::Holder::Self, true};
    ++operand;
    if (bytes <= 0) continue;
    access.region = isa::Region::dense(isa::DType::U8, 1, bytes);
    access.region.base_bytes = bounds.begin;
    access.ranges = {{bounds.begin, bytes}};
    operation.accesses.push_back(std::move(access));
  }
  if (!core_.check_pipe(Pipe::V, origin)) return;
  if (!state.launch.computes) {
    // What it touches depends on its data. A dry run checks nothing, and so can do without.
    if (state.launch.sync != SyncMode::DryRun) throw Restart::needs_data();
    state.memories.skip({{{isa::Space::Vec, core_.scalar_unit().info().index}, {}, isa::Role::Write}});
  }
  ResolvedPtr resolved = resolved_from(std::move(operation));
  resolved->function = std::move(function);
  resolved->work = std::move(work);
  whole_tiles_.clear();
  run(std::move(resolved), origin);
}

uint32_t OpIssuer::latest_read() const {
  return core_.scalar_unit().pipe_queues()[index_of(Pipe::S)].issued_operations;
}

void OpIssuer::take_value_of(uint32_t read) { core_.scalar_unit().await(Track::Reads, read); }

void OpIssuer::peek(isa::Pointer pointer, std::span<std::byte> bytes) {
  const bool in_gm = pointer.space == isa::Space::Gm;
  if (!in_gm && pointer.offset_bytes < isa::FreeAddresses::kStart &&
      pointer.offset_bytes + std::ssize(bytes) > core_.hardware().capacities[index_of(pointer.space)])
    return;
  core_.state().memories.peek({pointer.space, in_gm ? pointer.buffer : core_.scalar_unit().info().index},
                              pointer.offset_bytes, bytes);
}

isa::Scalar OpIssuer::element_of(const EventPtr& event, const isa::Instruction& instruction) {
  // Nothing is ever queued on the scalar unit, so the op has run.
  const isa::DType dtype = instruction.dtype(isa::kDst);
  return event ? isa::Scalar::load(dtype, core_.state().memories.known_bytes(event->touches.front()))
               : isa::Scalar{dtype};
}

void OpIssuer::skip(const isa::Instruction& instruction, const OpInstance& origin) {
  const isa::Shared<Event> event = core_.new_event(Pipe::S, origin);
  for (const ScalarUnit* holder : core_.block().scalar_units) {
    // An op can write its own core's memories, or those of a core of the other kind.
    if (holder == &core_.scalar_unit() || holder->info().kind != core_.kind())
      std::ranges::copy(whole_tiles(instruction, holder->info()), std::back_inserter(event->touches));
  }
  for (Observer* observer : core_.state().observers) observer->on_skip(event);
}

EventPtr OpIssuer::execute(const isa::Instruction& instruction, const OpInstance& origin, GmPath path, bool on_engine) {
  if (!core_.state().launch.computes && instruction.op->traits.contains(isa::Trait::ReadsIndices))
    throw Restart::needs_data();
  if (core_.tracer != nullptr) core_.tracer->on_operands(*origin.site, instruction);
  const auto skipped = [&] {
    skip(instruction, origin);
    return nullptr;
  };
  try {
    ResolvedPtr resolved = resolve(instruction, origin);
    if (!resolved || (resolved->core != &core_.scalar_unit().info() && !reaches(resolved->operation, origin)))
      return skipped();
    library_.check(instruction, resolved->operation, origin);
    if (core_.state().options.checks_whole_tiles) whole_tiles_ = whole_tiles(instruction, core_.scalar_unit().info());
    if (resolved->operation.library && !resolved->operation.library->stages.empty())
      return run_in_stages(resolved, origin);
    return resolved->operation.built_in_sync != nullptr ? run_with_built_in_sync(std::move(resolved), origin)
                                                        : run(std::move(resolved), origin, path, on_engine);
  } catch (const Fault& fault) {
    if (fault.kind() == Fault::Kind::Invalid) throw;
    core_.report(fault, origin);
    return skipped();
  }
}

EventPtr OpIssuer::execute(const ResolvedPtr& resolved, const OpInstance& origin, GmPath path) {
  const isa::Operation& operation = resolved->operation;
  try {
    if (resolved->core == &core_.scalar_unit().info() || reaches(operation, origin)) {
      return operation.built_in_sync != nullptr ? run_with_built_in_sync(resolved, origin)
                                                : run(resolved, origin, path);
    }
  } catch (const Fault& fault) {
    if (fault.kind() == Fault::Kind::Invalid) throw;
    core_.report(fault, origin);
  }
  const isa::Shared<Event> event = core_.new_event(Pipe::S, origin);
  for (const isa::Access& access : operation.accesses) {
    if (access.space == isa::Space::Gm || !has_memory(core_.kind(), access.space)) continue;
    for (const isa::StridedRange& range : access.ranges)
      event->touches.push_back({memory_of(access), range, access.role, access.operand});
  }
  for (Observer* observer : core_.state().observers) observer->on_skip(event);
  return nullptr;
}

EventPtr OpIssuer::run_with_built_in_sync(ResolvedPtr resolved, const OpInstance& origin) {
  const isa::BuiltInSync& built_in_sync = *resolved->operation.built_in_sync;
  if (built_in_sync.first_operand || built_in_sync.last_operand) resolved = resolved_from(resolved->operation);
  isa::Operation& operation = resolved->operation;
  const auto access_of = [&](std::optional<std::size_t> operand) -> isa::Access* {
    const auto found =
        std::ranges::find_if(operation.accesses, [&](const isa::Access& access) { return access.operand == operand; });
    return found != operation.accesses.end() ? &*found : nullptr;
  };
  pipes_.order(built_in_sync.before, origin);
  if (isa::Access* first = access_of(built_in_sync.first_operand)) {
    if (is_worth_keeping(*first)) first->kept = std::make_shared<std::vector<std::byte>>();
    run(resolved_from({.pipe = built_in_sync.first_pipe, .accesses = {*first}}), origin);
    if (built_in_sync.between.empty()) take_value_of(latest_read());
    first->checked_apart = true;
  }
  pipes_.order(built_in_sync.between, origin);
  isa::Operation last_step;
  if (isa::Access* last = access_of(built_in_sync.last_operand)) {
    last_step.accesses = {*last};
    last->checked_apart = true;
  }
  EventPtr event = run(std::move(resolved), origin);
  pipes_.order(built_in_sync.after, origin);
  if (!last_step.accesses.empty()) run(resolved_from(std::move(last_step)), origin);
  return event;
}

EventPtr OpIssuer::run_in_stages(const ResolvedPtr& resolved, const OpInstance& origin) {
  const isa::Operation& operation = resolved->operation;
  ScalarUnit& scalar_unit = core_.scalar_unit();
  EventPtr main;
  const int64_t record = scalar_unit.next_record() + records_before_main(operation.library->stages);
  for (const isa::Stage& stage : operation.library->stages) {
    for (const isa::Stage::Edge& edge : stage.before) {
      edge.takes_time ? pipes_.order(edge.from, edge.to, origin)
                      : scalar_unit.order_unrecorded(edge.from, edge.to, origin);
    }
    // A compiler that inserts the flags orders whole ops.
    if (stage.is_main) main = run(resolved, origin, GmPath::Direct, false, auto_sync_ ? Facet::Whole : Facet::Effect);
    if (stage.touches.empty() || auto_sync_) continue;
    const isa::Shared<Event> event = core_.new_event(stage.pipe, origin);
    event->facet = Facet::Stage;
    count_repeats(*event, stage.repeats);
    event->record = record;
    if (stage.pipe == Pipe::V) event->barrier_facts = operation.barrier_facts;
    for (const isa::Stage::Touch& touch : stage.touches)
      event->touches.push_back({{isa::Space::Vec, event->core->index}, touch.bytes, touch.role, touch.operand});
    pipes_.note_operation(stage.pipe);
    scalar_unit.run_stage(event);
    // The later stages need what the scalar unit has read.
    if (stage.pipe == Pipe::S) take_value_of(latest_read());
  }
  return main;
}

void OpIssuer::count_repeats(Event& event, const isa::Repeats& repeats) {
  event.library_step.repeats = repeats.count;
  event.library_step.ascends = repeats.ascend;
  core_.library_step.repeats_before += repeats.count;
}

void OpIssuer::add_touches(Event& event, Resolved& resolved, ByteAccesses& possible) {
  bool stays_the_same = true;
  event.touches.reserve(resolved.operation.accesses.size());
  for (std::size_t i = 0; i < resolved.operation.accesses.size(); ++i) {
    isa::Access& access = resolved.operation.accesses[i];
    stays_the_same =
        stays_the_same && access.space != isa::Space::Gm && !access.indexed && access.role != isa::Role::Atomic;
    if (access.space == isa::Space::Gm && core_.rank_count() > 1)
      move_to(access, core_.state().memories.rebase_to_rank({access.buffer, access.region.base_bytes}));
    const MemoryId memory = event.memories[i] = memory_of(access);
    core_.note_memory(memory);
    if (access.role == isa::Role::Atomic) event.adds_to = memory;
    if (access.checked_apart) continue;
    const isa::Role role = access.is_hidden ? isa::Role::Hidden : access.role;
    for (const isa::StridedRange& range : access.ranges)
      (access.indexed ? possible : event.touches).push_back({memory, range, role, access.operand});
  }
  if (const isa::LibraryEffects* library = resolved.operation.library.get()) {
    for (const isa::Excess& excess : library->excess) {
      const isa::Role role = excess.content == isa::Excess::Content::Garbage ? isa::Role::Scratch : isa::Role::Write;
      event.touches.push_back({event.memories.front(), excess.bytes, role, excess.operand, true});
    }
  }
  core_.state().memories.admit(event.touches);
  if (!stays_the_same) return;
  resolved.core = event.core;
  resolved.touches = event.touches;
  resolved.memories = event.memories;
}

EventPtr OpIssuer::run(ResolvedPtr resolved, const OpInstance& origin, GmPath path, bool on_engine, Facet facet) {
  isa::Operation& operation = resolved->operation;
  const isa::Shared<Event> event = core_.new_event(operation.pipe, origin);
  event->path = path;
  event->facet = facet;
  if (operation.library && !auto_sync_) count_repeats(*event, operation.library->repeats);
  event->barrier_facts = operation.barrier_facts;
  pipes_.note_operation(operation.pipe);
  if (on_engine) event->epoch.track = Track::Engine;
  ByteAccesses possible;
  if (resolved->core == &core_.scalar_unit().info()) {
    event->touches = resolved->touches;
    event->memories = resolved->memories;
  } else {
    add_touches(*event, *resolved, possible);
  }
  if (core_.state().options.checks_whole_tiles && operation.op != nullptr)
    event->whole_tiles = operation.pieces ? event->touches : whole_tiles_;
  // A compiler cannot know which part of a table an op will touch, and orders all of it.
  isa::Shared<Event> ordered;
  if (auto_sync_) {
    ordered = possible.empty() ? event : isa::make_counted<Event>(*event);
    std::ranges::copy(possible, std::back_inserter(ordered->touches));
    auto_sync_->order_before(*ordered);
  }
  if (path == GmPath::Polled) polling_.follow_writers(*event);
  const isa::Phase phase = operation.phase;
  if (phase != isa::Phase::Unspecified) unit_flags_.acquire(*event);
  core_.scalar_unit().run(event, std::move(resolved));
  if (event->epoch.track == track_of(Pipe::S)) fences_.note_scalar_access(*event);
  if (phase == isa::Phase::Final) unit_flags_.hand_over(*event);
  if (auto_sync_) auto_sync_->publish(ordered);
  if (!core_.state().launch.signal_buffers.empty() && !on_engine && possible.empty()) polling_.show_to_polls(event);
  return event;
}

void OpIssuer::assume_written(const isa::Tile& tile, const OpInstance& origin) {
  if (tile.address < 0 || !core_.state().launch.passes_over.contains(origin.location())) return;
  const isa::Shared<Event> event = core_.new_event(Pipe::S, origin);
  event->touches = {whole_write(tile, core_.scalar_unit().info())};
  for (Observer* observer : core_.state().observers) observer->on_skip(event);
}

void OpIssuer::hand_over(const isa::Tile& tile, Pipe pipe, const OpInstance& origin) {
  if (!auto_sync_ || tile.address < 0) return;
  const isa::Shared<Event> event = core_.new_event(pipe, origin);
  event->touches = {whole_write(tile, core_.scalar_unit().info())};
  auto_sync_->order_before(*event);
  auto_sync_->publish(event);
}

}  // namespace ptosim::sim

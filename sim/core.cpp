#include "sim/core.hpp"

#include <algorithm>

#include "sim/auto_sync.hpp"
#include "sim/scheduler.hpp"

namespace ptosim::sim {
namespace {

using isa::Fault;
using isa::Pipe;

void enforce_limit(int64_t count, int64_t limit, std::string_view what, const Origin& origin) {
  if (count <= limit) return;
  throw Error(Finding::at(*origin.site, FindingKind::InvalidInput,
                          fmt::format("the launch runs more than {} {}; if it is not an endless loop, raise "
                                      "--max-instructions",
                                      limit, what)));
}

}  // namespace

Core::Core(LaunchState& state, Block& block, std::size_t position)
    : state_(state),
      block_(block),
      position_(position),
      issuer_(*block.issuers[position]),
      flags_(issuer_, state.findings, state.flags_in_use),
      buffer_ids_(issuer_),
      unit_flags_(issuer_) {
  if (state.launch.sync == SyncMode::Auto) auto_sync_ = std::make_unique<AutoSync>(arch(), issuer_);
}

Core::~Core() = default;

isa::CoreKind Core::kind() const { return issuer_.info().kind; }

void Core::count_instruction(const Origin& origin) {
  enforce_limit(++state_.instructions, state_.launch.max_instructions, "instructions", origin);
}

void Core::count_trip(uint64_t trips_to_come, const Origin& origin) {
  const int64_t limit = state_.launch.max_instructions;
  // A rehearsal is meant to see the start of a long loop.
  const uint64_t ahead = state_.launch.sync == SyncMode::Ignored ? 0 : std::min<uint64_t>(trips_to_come, limit);
  enforce_limit(++state_.loop_trips + static_cast<int64_t>(ahead), limit, "loop iterations", origin);
}

void Core::place(const isa::Tile& tile, const Origin& origin) {
  try {
    isa::verify_placement(tile, state_.launch.hardware.capacities, !tile.is_subview());
  } catch (const Fault& fault) {
    report(fault, origin);
  }
}

bool Core::tiles_fit(const isa::Instruction& instruction, const Origin& origin) {
  const Site& site = *origin.site;
  for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
    const auto* tile = std::get_if<isa::Tile>(&instruction.operands[i]);
    if (tile == nullptr) continue;
    try {
      isa::verify_placement(*tile, state_.launch.hardware.capacities, instruction.op->cost != isa::CostClass::Scalar);
    } catch (const Fault& fault) {
      if (fault.kind() == Fault::Kind::Invalid) throw;
      // One bad address is one finding, at the tile's definition, however many ops use the tile.
      Finding finding = Finding::at(origin, fault);
      if (i < site.operands.size() && !site.operands[i].name.empty()) finding.locations = {site.operands[i].defined_at};
      Finding& kept = state_.findings.add(std::move(finding), 0);
      if (kept.locations.size() == 1 && kept.locations.front() != site.location) {
        kept.locations.push_back(site.location);
        kept.notes.push_back({site.location, fmt::format("{} is the first to use it", site.op)});
      }
      if (fault.kind() == Fault::Kind::OutOfBounds) return false;
    }
  }
  return true;
}

std::shared_ptr<Event> Core::new_event(Pipe pipe, const Origin& origin) {
  return std::make_shared<Event>(Event{
      .origin = origin, .core = &issuer_.info(), .block = block_.index, .pipe = pipe, .issued = issuer_.next_issue()});
}

bool Core::reaches(const isa::Operation& operation, const Origin& origin) {
  const auto lacks = [&](const isa::Access& access) {
    return !has_memory(kind(), access.space) && (access.holder == isa::Holder::Self || block_.issuers.size() == 1);
  };
  const auto writes_to = [&](isa::Holder holder) {
    return std::ranges::count(operation.accesses, holder, &isa::Access::holder) > 0;
  };
  if (kind() == isa::CoreKind::Fused && writes_to(isa::Holder::Vector0) && writes_to(isa::Holder::Vector1)) {
    throw isa::invalid("a split needs two vector cores; put the function's ops in section.cube and section.vector");
  }
  const auto lacking = std::ranges::find_if(operation.accesses, lacks);
  if (lacking == operation.accesses.end()) return check_pipe(issuer_, operation.pipe, origin, state_.findings);
  state_.findings.add(Finding::at(*origin.site, FindingKind::WrongCore,
                                  fmt::format("{} uses a {} tile, but a {} core has no {}", origin.site->op,
                                              name_of(lacking->space), name_of(kind()), memory_name(lacking->space))));
  return false;
}

MemoryId Core::memory_of(const isa::Access& access) const {
  if (access.space == isa::Space::Gm) return {access.space, access.buffer};
  const bool own = has_memory(kind(), access.space);
  const Issuer& holder = own ? issuer_ : *block_.issuers[index_of(access.holder) - index_of(isa::Holder::Cube)];
  return {access.space, holder.info().index};
}

void Core::issue(const isa::Instruction& instruction, const Origin& origin) {
  count_instruction(origin);
  if (instruction.op->traits.contains(isa::Trait::DrainsPipes)) issuer_.drain(origin);
  execute(instruction, origin);
  if (instruction.op->traits.contains(isa::Trait::DrainsPipes)) issuer_.drain(origin, true);
}

isa::Scalar Core::evaluate(const isa::Instruction& instruction, const Origin& origin) {
  count_instruction(origin);
  // Nothing is ever queued on the scalar unit, so the op has run.
  const EventPtr event = execute(instruction, origin);
  const isa::DType dtype = instruction.dtype(isa::kDst);
  return event ? isa::Scalar::load(dtype, state_.memories.known_bytes(event->touches.front())) : isa::Scalar{dtype};
}

void Core::print(std::string_view text, const Origin& origin) {
  count_instruction(origin);
  state_.memories.print(text);
}

void Core::note_bounds_check(const Origin& origin) {
  for (Observer* observer : state_.launch.observers) observer->on_bounds_check(origin);
}

void Core::yield() { issuer_.yield(); }

void Core::order(const isa::Macro::Edges& edges, const Origin& origin) {
  for (const auto& [from, to] : edges) {
    if (from == to) {
      issuer_.barrier(from, origin, true);
      continue;
    }
    const auto signal = std::make_shared<Signal>();
    issuer_.signal(from, signal, origin, true);
    issuer_.wait(to, signal, origin, true);
  }
}

EventPtr Core::execute(const isa::Instruction& instruction, const Origin& origin) {
  if (!state_.launch.computes && instruction.op->traits.contains(isa::Trait::ReadsIndices)) throw NeedsData();
  if (!tiles_fit(instruction, origin)) return nullptr;
  try {
    isa::Operation operation = isa::resolve(instruction);
    if (!reaches(operation, origin)) return nullptr;
    const isa::Macro* macro = operation.macro;
    if (macro == nullptr) return run(std::move(operation), origin);

    order(macro->before, origin);
    const auto first = std::ranges::find(operation.accesses, macro->first_operand, [](const isa::Access& access) {
      return std::optional<std::size_t>(access.operand);
    });
    if (first != operation.accesses.end()) {
      run({.pipe = macro->first_pipe, .accesses = {*first}}, origin);
      first->checked_apart = !macro->touches_it_again;
    }
    order(macro->between, origin);
    EventPtr event = run(std::move(operation), origin);
    order(macro->after, origin);
    return event;
  } catch (const Fault& fault) {
    if (fault.kind() == Fault::Kind::Invalid) throw;
    report(fault, origin);
    return nullptr;
  }
}

EventPtr Core::run(isa::Operation operation, const Origin& origin) {
  const std::shared_ptr<Event> event = new_event(operation.pipe, origin);
  std::vector<Touch> possible;
  for (std::size_t i = 0; i < operation.accesses.size(); ++i) {
    const isa::Access& access = operation.accesses[i];
    event->memories[i] = memory_of(access);
    if (access.checked_apart) continue;
    for (const isa::Stripe& stripe : access.stripes) {
      (access.indexed ? possible : event->touches).push_back({event->memories[i], stripe, access.role, access.operand});
    }
  }
  state_.memories.admit(event->touches);
  // A compiler cannot know which part of a table an op will touch, and orders all of it.
  std::shared_ptr<Event> ordered = event;
  if (auto_sync_ && !possible.empty()) {
    ordered = std::make_shared<Event>(*event);
    std::ranges::copy(possible, std::back_inserter(ordered->touches));
  }
  if (auto_sync_) auto_sync_->order_before(*ordered);
  const isa::Phase phase = operation.phase;
  if (phase != isa::Phase::Unspecified) unit_flags_.acquire(*event);
  issuer_.run(event, std::move(operation));
  if (phase == isa::Phase::Final) unit_flags_.hand_over(*event);
  if (auto_sync_) auto_sync_->publish(ordered);
  return event;
}

void Core::hand_over(const isa::Tile& tile, Pipe pipe, const Origin& origin) {
  if (!auto_sync_ || tile.address < 0) return;
  const std::shared_ptr<Event> event = new_event(pipe, origin);
  event->touches = {{{tile.space, issuer_.info().index}, {tile.address, tile.span_bytes()}, isa::Role::Write}};
  auto_sync_->order_before(*event);
  auto_sync_->publish(event);
}

void Core::set_flag(Flag flag, const Origin& origin) {
  count_instruction(origin);
  flags_.set(flag, origin);
}

void Core::wait_flag(Flag flag, const Origin& origin) {
  count_instruction(origin);
  flags_.wait(flag, origin);
}

void Core::barrier(Pipe pipe, const Origin& origin) {
  count_instruction(origin);
  // A5's vector pipe runs in order, and the compiler deletes its barriers.
  if (pipe == Pipe::V && arch() == isa::Arch::A5) return;
  if (pipe == Pipe::S) {
    state_.findings.add(Finding::at(*origin.site, FindingKind::WrongCore, "a barrier on PIPE_S is a hardware error"));
  } else if (check_pipe(issuer_, pipe, origin, state_.findings)) {
    issuer_.barrier(pipe, origin);
  }
}

void Core::barrier_all(const Origin& origin) {
  count_instruction(origin);
  issuer_.drain(origin);
}

void Core::get_buffer(Pipe pipe, int id, bool waits, const Origin& origin) {
  count_instruction(origin);
  if (check_pipe(issuer_, pipe, origin, state_.findings) && waits) buffer_ids_.get(pipe, id, origin);
}

void Core::release_buffer(Pipe pipe, int id, const Origin& origin) {
  count_instruction(origin);
  if (check_pipe(issuer_, pipe, origin, state_.findings)) buffer_ids_.release(pipe, id, origin);
}

void Core::fence(const Origin& origin) {
  count_instruction(origin);
  if (kind() != isa::CoreKind::Cube) return issuer_.drain(origin);
  order({{Pipe::MTE2, Pipe::S}, {Pipe::MTE3, Pipe::S}, {Pipe::FIX, Pipe::S}}, origin);
}

Fifo& Core::open_fifo(const FifoSpec& spec, const Origin& origin) {
  if (block_.issuers.size() == 1) {
    throw isa::invalid(
        "a FIFO joins a cube core and its vector cores, but this launch has only {} cores; give both "
        "entries of the mixed kernel",
        name_of(kind()));
  }
  return fifos_.emplace_back(*this, spec, block_.fifo_channels, origin);
}

void Core::finish(const Origin& origin) {
  for (Fifo& fifo : fifos_) fifo.close();
  issuer_.drain(origin, true);
  if (state_.launch.sync != SyncMode::Ignored) flags_.report_leaks();
}

}  // namespace ptosim::sim

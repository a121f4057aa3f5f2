#include "sim/core.hpp"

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
      buffer_ids_(issuer_) {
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
    isa::verify_placement(tile, state_.launch.hardware.capacities);
  } catch (const Fault& fault) {
    state_.findings.add(Finding::at(origin, fault));
  }
}

bool Core::tiles_fit(const isa::Instruction& instruction, const Origin& origin) {
  const Site& site = *origin.site;
  for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
    const auto* tile = std::get_if<isa::Tile>(&instruction.operands[i]);
    if (tile == nullptr) continue;
    if (tile->holder == isa::Holder::Self && !has_memory(kind(), tile->space)) {
      state_.findings.add(Finding::at(site, FindingKind::WrongCore,
                                      fmt::format("{} uses a {} tile, but a {} core has no {}", site.op,
                                                  name_of(tile->space), name_of(kind()), memory_name(tile->space))));
      return false;
    }
    try {
      isa::verify_placement(*tile, state_.launch.hardware.capacities);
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

MemoryId Core::memory_of(const isa::Access& access) const {
  if (access.space == isa::Space::Gm) return {access.space, access.buffer};
  const bool own = access.holder == isa::Holder::Self;
  const Issuer& holder = own ? issuer_ : *block_.issuers[index_of(access.holder) - index_of(isa::Holder::Cube)];
  return {access.space, holder.info().index};
}

void Core::issue(const isa::Instruction& instruction, const Origin& origin) {
  count_instruction(origin);
  execute(instruction, origin);
}

void Core::execute(const isa::Instruction& instruction, const Origin& origin) {
  if (!tiles_fit(instruction, origin)) return;
  isa::Operation operation;
  std::shared_ptr<Event> event;
  try {
    operation = isa::resolve(instruction);
    event = new_event(operation.pipe, origin);
    for (const isa::Access& access : operation.accesses) {
      for (const isa::Stripe& stripe : access.stripes) {
        event->touches.push_back({memory_of(access), stripe, access.role, access.operand});
      }
    }
    state_.memories.admit(event->touches);
  } catch (const Fault& fault) {
    if (fault.kind() == Fault::Kind::Invalid) throw;
    state_.findings.add(Finding::at(origin, fault));
    return;
  }
  if (auto_sync_) auto_sync_->order_before(*event);
  issuer_.run(event, std::move(operation));
  if (auto_sync_) auto_sync_->publish(event);
}

void Core::hand_over(const isa::Tile& tile, Pipe pipe, const Origin& origin) {
  if (!auto_sync_ || tile.address < 0) return;
  const std::shared_ptr<Event> event = new_event(pipe, origin);
  event->touches = {{{tile.space, issuer_.info().index}, {tile.address, tile.size_bytes()}, isa::Role::Write}};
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

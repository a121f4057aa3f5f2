#include "sim/simt/thread_memory.hpp"

#include <algorithm>
#include <cstring>

#include "sim/check/unwritten_checker.hpp"
#include "sim/engine/core_context.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/simt/thread.hpp"

namespace ptosim::sim::simt {
namespace {

using isa::Space;

std::string_view verb_of(Touch touch) {
  return touch == Touch::Atomic ? "updates" : writes(touch) ? "writes" : "reads";
}

}  // namespace

ThreadMemory::ThreadMemory(CoreContext& core, Event& event, int threads, const Body& body)
    : core_(core),
      state_(core.state()),
      event_(event),
      body_(body),
      finds_races_(threads > 1 && state_.options.checks && state_.launch.sync != SyncMode::DryRun),
      counts_at_barrier_(threads) {
  if (!state_.launch.probes.empty()) probes_.emplace(event, threads, state_.launch.probes);
}

ByteAccess ThreadMemory::admit(const Access& access) {
  const bool in_gm = access.address.space == Space::Gm;
  if (!in_gm && access.address.space != Space::Vec)
    throw isa::invalid("a thread reaches only GM and UB, and not {}", memory_name(access.address.space));
  const int64_t offset = access.address.offset_bytes;
  const int64_t capacity = core_.hardware().capacities[index_of(Space::Vec)];
  if (offset > INT64_MAX / 2 || offset < INT64_MIN / 2)
    throw isa::out_of_bounds("the offset {} lies far outside {}", offset, memory_name(access.address.space));
  if (!in_gm && (offset < 0 || offset + access.bytes > capacity) && !body_.has_placed(offset)) {
    if (offset >= isa::FreeAddresses::kStart / 2)
      throw isa::out_of_bounds("its address lies neither in UB nor in a tile or a variable that is declared there");
    throw isa::out_of_bounds("bytes [{}, {}) leave UB, which has {} bytes", offset, offset + access.bytes, capacity);
  }
  const isa::Pointer place = in_gm ? state_.memories.rebase_to_rank(access.address) : access.address;
  const isa::Role role = access.touch == Touch::Atomic ? isa::Role::Atomic
                         : writes(access.touch)        ? isa::Role::Write
                                                       : isa::Role::Read;
  const ByteAccess touch{
      {place.space, in_gm ? place.buffer : event_.core->index}, {place.offset_bytes, access.bytes}, role};
  state_.memories.admit({&touch, 1});
  return touch;
}

std::byte* ThreadMemory::access(Thread& thread, const Access& access, const OpInstance& origin) {
  ByteAccess touch;
  try {
    touch = admit(access);
  } catch (const isa::Fault& fault) {
    if (fault.kind() == isa::Fault::Kind::Invalid) throw;
    thread.report(fault, origin);
    return nullptr;
  }
  if (touch.bytes.begin % access.alignment != 0) {
    thread.report(
        {isa::Fault::Kind::Misaligned,
         fmt::format("it needs an address that is a multiple of {} bytes, but has byte {} of {}", access.alignment,
                     touch.bytes.begin,
                     touch.memory.space == Space::Gm ? state_.memories.describe_buffer(touch.memory.index) : "UB")},
        origin);
  }
  std::byte* bytes = state_.memories.prepared(touch.memory, touch.bytes) + touch.bytes.begin;
  const bool changes_nothing = access.stored != nullptr && std::memcmp(bytes, access.stored, access.bytes) == 0;
  check_written(access, touch, bytes, origin);
  thread_ = &thread;
  origin_ = &origin;
  touch_ = touch;
  const Stamp stamp{thread.clock_.now().count, finds_races_ ? number_of(origin.site) : 0,
                    static_cast<uint32_t>(thread.id()), access.touch};
  if (access.touch != Touch::Read && access.touch != Touch::Write) synchronise(thread, touch, access.touch);
  history_.add(touch, stamp, changes_nothing, finds_races_ ? static_cast<Judge*>(this) : nullptr);
  return bytes;
}

void ThreadMemory::overwrite(std::byte* bytes, std::span<const std::byte> value) {
  if (std::memcmp(bytes, value.data(), value.size()) == 0) return;
  std::ranges::copy(value, bytes);
  ++version_;
}

void ThreadMemory::show(std::byte* bytes, std::optional<isa::DType> dtype) {
  if (probes_ && bytes != nullptr) probes_->show(thread_->id(), touch_, bytes, dtype, *origin_);
}

std::byte ThreadMemory::garbage_for(const SourceOp& site) const {
  const OtherGarbage& other = state_.options.garbage;
  return other.is_everywhere || other.sites.contains(&site) ? other.instead_of(state_.launch.fill) : state_.launch.fill;
}

EventPtr ThreadMemory::event_at(const OpInstance& origin, const ByteAccess& touch) const {
  const isa::Shared<Event> event = isa::make_counted<Event>(event_);
  event->origin = origin;
  event->touches = {touch};
  return event;
}

void ThreadMemory::check_written(const Access& access, const ByteAccess& touch, std::byte* bytes,
                                 const OpInstance& origin) {
  const bool reads = access.stored == nullptr;
  if (touch.memory.space == Space::Gm) {
    // Only a host's allocation has padding, or bytes that nothing has written.
    const Allocation* allocation = state_.memories.allocation_of(touch.memory.index);
    if (allocation == nullptr) return;
    if (touch.bytes.end() <= allocation->size_bytes() &&
        (!reads || allocation->written().is_complete() || history_.has_changed(touch)))
      return;
    const EventPtr event = event_at(origin, touch);
    for (Observer* observer : state_.observers) observer->on_pick(event, event->touches);
    return;
  }
  UnwrittenChecker* checker = state_.unwritten;
  if (checker == nullptr) return;
  if (reads && !checker->is_written(touch, event_.block)) {
    checker->note_read_in_function(event_at(origin, touch));
    for (int64_t i = 0; i < access.bytes; ++i) {
      if (!checker->is_written({touch.memory, {touch.bytes.begin + i, 1}}, event_.block))
        bytes[i] = garbage_for(*origin.site);
    }
  }
  if (writes(access.touch)) checker->note_written(touch, event_.block);
}

uint64_t ThreadMemory::undefined_value(const Thread& thread, std::string_view what, const OpInstance& origin) {
  const SourceOp& site = *origin.site;
  if (const auto [entry, is_new] = state_.unset_registers.try_emplace(site.number); is_new) {
    entry->second = {&site, Finding::at(site, FindingKind::UninitializedRead,
                                        fmt::format("{} of thread {} reads {}{}", site.op, thread.id(), what,
                                                    origin.in_iteration()))};
  } else {
    ++entry->second.finding.count;
  }
  return 0x0101'0101'0101'0101U * std::to_integer<uint64_t>(garbage_for(site));
}

void ThreadMemory::synchronise(Thread& thread, const ByteAccess& word, Touch touch) {
  const std::pair key(word.memory, word.bytes.begin);
  if (touch != Touch::Signal) {
    if (const auto found = published_.find(key); found != published_.end()) thread.clock_.join(found->second, true);
    if (const auto found = state_.published_by_threads.find(key); found != state_.published_by_threads.end())
      (acquired_ ? *acquired_ : acquired_.emplace(event_.core->index)).join(found->second);
  }
  if (touch == Touch::Poll || !thread.released_) return;
  if (const auto [entry, is_new] = published_.try_emplace(key, *thread.released_); !is_new)
    entry->second.join(*thread.released_, true);
}

void ThreadMemory::pass_barrier(Thread& thread) {
  counts_at_barrier_[thread.id()] = thread.clock_.now().count;
  thread.clock_.tick();
}

uint32_t ThreadMemory::number_of(const SourceOp* site) {
  const auto [entry, is_new] = numbers_.try_emplace(site, sites_.size());
  if (is_new) sites_.push_back(site);
  if (sites_.size() > kMaxSites) throw isa::invalid("a SIMT function has at most {} ops that touch memory", kMaxSites);
  return entry->second;
}

bool ThreadMemory::is_ordered(Stamp earlier) const {
  return earlier.count <= counts_at_barrier_[earlier.thread] ||
         thread_->clock_.sees(ThreadClock::epoch_of(earlier.thread, earlier.count));
}

void ThreadMemory::on_race(Stamp earlier, Stamp later, const ByteAccess& bytes, bool is_same_value) {
  const Severity severity = is_same_value ? Severity::Warning : Severity::Error;
  const auto [entry, is_new] = races_.try_emplace(std::minmax<uint32_t>({earlier.site, later.site}));
  Finding& finding = entry->second;
  if (!is_new && finding.severity <= severity) return static_cast<void>(++finding.count);
  const SourceOp& first = *sites_[earlier.site];
  const SourceOp& second = *origin_->site;
  const std::string memory =
      bytes.memory.space == Space::Gm ? state_.memories.describe_buffer(bytes.memory.index) : "UB";
  const auto step = [](const SourceOp& site, Stamp stamp) {
    return fmt::format("{} of thread {} {}", site.op, static_cast<int>(stamp.thread), verb_of(stamp.touch));
  };
  finding = Finding::at(second, FindingKind::Race,
                        fmt::format("race between threads on bytes {} of {} in {}",
                                    hex_range(bytes.bytes.begin, bytes.bytes.end()), memory, event_.core->name));
  finding.severity = severity;
  finding.arguments = first.arguments | second.arguments;
  if (first.location != second.location) finding.locations.push_back(first.location);
  finding.notes.push_back({second.location, fmt::format("{} them{}", step(second, later), origin_->in_iteration())});
  finding.notes.push_back({first.location, fmt::format("{} {}, and nothing orders the two", step(first, earlier),
                                                       is_same_value ? "the same value" : "them")});
  const bool in_cpp = second.is_in_cpp;
  std::string fix = fmt::format("add {} between them", in_cpp ? "asc_syncthreads()" : "pto.syncthreads");
  if (earlier.warp() == later.warp())
    fix += fmt::format(", or within one warp {}", in_cpp ? "asc_threadfence_block()" : "pto.threadfence_block");
  if (earlier.site == later.site) fix = "give each thread bytes of its own, or use an atomic";
  if (earlier.touch == Touch::Poll || later.touch == Touch::Poll) {
    fix += fmt::format("; if the word is a flag, add {} before the store, which must bypass the cache too",
                       in_cpp ? "asc_threadfence()" : "pto.threadfence");
  }
  finding.notes.push_back({second.location, "fix: " + fix});
}

void ThreadMemory::finish(isa::simt::Work& work) {
  for (auto& [sites, finding] : races_) {
    // A read that came before its write only in this run's order is a race, and no more than that.
    for (const uint32_t site : {sites.first, sites.second}) state_.unwritten->withdraw(sites_[site]);
    const int64_t count = finding.count;
    state_.findings.add(std::move(finding), count);
  }
  event_.touches = history_.merged();
  for (const ByteAccess& touch : event_.touches) core_.note_memory(touch.memory);
  history_.count_traffic(work);
  Clock own = acquired_.value_or(Clock(event_.core->index));
  own.advance(event_.epoch.track, event_.epoch.count);
  for (const auto& [word, clock] : published_) {
    if (word.first.space == Space::Gm) state_.published_by_threads[word].join(own);
  }
}

}  // namespace ptosim::sim::simt

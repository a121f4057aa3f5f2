#include "sim/check/cache_checker.hpp"

#include <algorithm>
#include <set>

namespace ptosim::sim {
namespace {

std::string_view flush_op(const SourceOp& site) { return site.is_in_cpp ? "dcci" : "pto.cmo.cacheinvalid"; }

constexpr int64_t kLineBytes = CacheChecker::kLineBytes;
/// If more ops of one core than this store to a line between two flushes, the oldest are merged into the latest.
constexpr int kMaxOpsOfALine = 16;

int64_t line_at(MemoryId memory, int64_t offset_bytes) {
  return static_cast<int64_t>(gm_address(memory.index, offset_bytes) / kLineBytes);
}

/// Returns the offset at which a line starts in its buffer.
int64_t start_of(int64_t line) { return line * kLineBytes % Buffer::kMaxBytes; }

template <typename Rows>
auto seek(Rows& rows, int64_t line) {
  return rows.first_not([line](const auto& row) { return row.line < line; });
}

/// Calls `visit(row)` for each row that belongs to the line.
template <typename Rows, typename Visit>
void for_line(Rows& rows, int64_t line, Visit visit) {
  for (auto at = seek(rows, line); rows.at(at) != nullptr && rows.at(at)->line == line; at = rows.after(at))
    visit(*rows.at(at));
}

/// Returns a mask with a bit for each byte of the line that lies in the range.
uint64_t bytes_in_line(const isa::StridedRange& range, int64_t line) {
  uint64_t bits = 0;
  const int64_t start = start_of(line);
  for (int64_t at = 0; at < kLineBytes;) {
    const std::optional<isa::ByteRange> run = first_overlap(range, {start + at, kLineBytes - at});
    if (!run) break;
    bits |= ~uint64_t{0} >> (kLineBytes - (run->end - run->begin)) << (run->begin - start);
    at = run->end - start;
  }
  return bits;
}

std::string name_for(const Event& event, const EventSummary& other) {
  return fmt::format("the {} of {} at {}", other.site->op, other.core->name,
                     other.site->location.seen_from(event.origin.location()));
}

}  // namespace

std::string CacheChecker::name_of(LineId line) const {
  return fmt::format("the cache line {} of {}", hex_range(start_of(line), start_of(line) + kLineBytes),
                     memories_.describe_buffer(buffer_at(line * kLineBytes)));
}

void CacheChecker::report(const Event& event, const EventSummary& other, bool loses_a_write, std::string message,
                          const SourceOp& fix_at, std::string_view fix) {
  Finding finding = Finding::at(*event.origin.site, FindingKind::StaleCache,
                                fmt::format("{} of {} {}{}", event.origin.site->op, event.core->name,
                                            std::move(message), event.origin.in_iteration()));
  finding.severity = loses_a_write ? Severity::Error : Severity::Warning;
  finding.locations.push_back(other.site->location);
  finding.notes.push_back({fix_at.location, fmt::format("fix: {}", fix)});
  findings_.add(std::move(finding));
}

bool CacheChecker::check_flushed(const WriteBack& stores, const Event& event, const ByteAccess& touch,
                                 const Clock& before) {
  // A poll sees a store only through its flush.
  if (stores.flush_count != 0 && (before.covers(stores.flush()) || event.path == GmPath::Polled)) return false;
  const LineId line = stores.line;
  const EventSummary store = stores.latest_store();
  const bool shares_bytes = (bytes_in_line(touch.bytes, line) & stores.bytes) != 0;
  const bool ordered = before.covers(store.epoch);
  // Unordered accesses to common bytes are reported as a race, which is the more useful finding.
  if (shares_bytes ? !ordered : !writes(touch.role)) return true;
  const std::string flush =
      fmt::format("flush the line after this store with {}, before any signal", flush_op(*store.site));
  if (writes(touch.role)) {
    report(event, store, store.core != event.core,
           fmt::format("writes {}, which is dirty from {}; writing a line back undoes what others wrote to it",
                       name_of(line), name_for(event, store)),
           *store.site, ordered ? flush : "give each writer 64-byte lines of its own");
  } else {
    report(event, store, false,
           fmt::format("reads {}, but {} may not have left its cache", name_of(line), name_for(event, store)),
           *store.site, flush);
  }
  return true;
}

void CacheChecker::check_copy(const Copy& copy, const EventSummary& writer, const Epoch& arrival, const Event& event) {
  const int core = event.core->index;
  const bool filled_in_time = arrival.core == core ? copy.own_counts[isa::index_of(arrival.track)] >= arrival.count
                                                   : cache_of(core).clocks[copy.clock].covers(arrival);
  if (filled_in_time && !copy.may_be_older) return;
  const bool stores = writes(event.touches.front().role);
  report(event, writer, stores && !filled_in_time && writer.core != event.core,
         fmt::format("{} {}, and {} a copy from before {}", stores ? "writes" : "reads", name_of(copy.line),
                     filled_in_time ? "nothing rules out that its cache holds" : "its cache may hold",
                     name_for(event, writer)),
         *event.origin.site,
         fmt::format("order this op after that write, and drop the line between them with {}",
                     flush_op(*event.origin.site)));
}

CacheChecker::Copy& CacheChecker::Cache::copy_of(LineId line) {
  const auto at = seek(copies, line);
  if (Copy* known = copies.at(at); known != nullptr && known->line == line) return *known;
  return copies.insert(at, {.line = line, .may_be_older = !all_dropped});
}

void CacheChecker::check_scalar(const Event& event, const Clock& before, LineId line) {
  const ByteAccess& touch = event.touches.front();
  const bool stores = writes(touch.role);
  const uint64_t bytes = bytes_in_line(touch.bytes, line);
  Cache& cache = cache_of(event.core->index);
  Copy& copy = cache.copy_of(line);
  if (!copy.is_held) {
    if (cache.clocks.empty() || !cache.clocks.back().shares_others_with(before)) cache.clocks.push_back(before);
    copy.own_counts = before.own_counts();
    copy.clock = cache.clocks.size() - 1;
    copy.is_held = true;
  }

  for_line(write_backs_, line, [&](const WriteBack& other) {
    if (other.core == event.core || check_flushed(other, event, touch, before)) return;
    const EventSummary writer = other.latest_store();
    if (other.flush_count != 0 && (stores || (bytes & other.bytes) != 0))
      check_copy(copy, writer, event.path == GmPath::Polled ? writer.epoch : other.flush(), event);
  });
  // A store writes the whole line back, so a write to any byte of it matters.
  const ByteAccess wanted{touch.memory, stores ? isa::StridedRange{start_of(line), kLineBytes} : touch.bytes};
  log_.for_each_conflict(wanted, [&](const Conflict& conflict) {
    const EventSummary& writer = conflict.earlier;
    const bool races = !before.covers(writer.epoch) && first_overlap(conflict.earlier_touch.bytes, touch.bytes);
    if ((writer.path == GmPath::Direct || writer.path == GmPath::Notify) && !races &&
        !writer.epoch.shares_track(event.epoch))
      check_copy(copy, writer, writer.epoch, event);
  });
  if (!stores) return;
  add_store(event, line, bytes);
  copy.is_dirty = true;
}

void CacheChecker::add_store(const Event& event, LineId line, uint64_t bytes) {
  const auto is_dirty = [&](const WriteBack& other) { return other.core == event.core && other.flush_count == 0; };
  int other_ops = 0;
  for_line(write_backs_, line, [&](const WriteBack& other) {
    if (is_dirty(other) && other.site == event.origin.site) bytes |= other.bytes;
    if (is_dirty(other) && other.site != event.origin.site) ++other_ops;
  });
  auto at = seek(write_backs_, line);
  for (const WriteBack* other = nullptr; (other = write_backs_.at(at)) != nullptr && other->line == line;) {
    const bool merges = is_dirty(*other) ? other->site == event.origin.site || other_ops-- >= kMaxOpsOfALine
                                         : other->core == event.core && (other->bytes & ~bytes) == 0;
    if (merges) bytes |= other->bytes;
    at = merges ? write_backs_.erase(at) : write_backs_.after(at);
  }
  write_backs_.insert(at, {line, bytes, event.origin.site, event.core, event.epoch.count, 0});
}

void CacheChecker::check_direct(const Event& event, const ByteAccess& touch, const Clock& before) {
  const isa::StridedRange& bytes = touch.bytes;
  const LineId last = line_at(touch.memory, bytes.end() - 1);
  auto at = seek(write_backs_, line_at(touch.memory, bytes.begin));
  for (const WriteBack* stores = nullptr; (stores = write_backs_.at(at)) != nullptr && stores->line <= last;) {
    const int64_t start = start_of(stores->line);
    const std::optional<isa::ByteRange> next = first_overlap(bytes, {start, bytes.end() - start});
    if (!next) break;
    if (next->begin >= start + kLineBytes) {
      at = seek(write_backs_, line_at(touch.memory, next->begin));
      continue;
    }
    if (!stores->latest_store().epoch.shares_track(event.epoch)) check_flushed(*stores, event, touch, before);
    at = write_backs_.after(at);
  }
}

void CacheChecker::on_event(const EventPtr& event, const Clock& before) {
  const bool is_direct = event->path == GmPath::Direct || event->path == GmPath::Notify;
  if (is_direct && write_backs_.empty()) return;
  for (const ByteAccess& touch : event->touches) {
    if (touch.memory.space != isa::Space::Gm) continue;
    keep_to_budget();
    if (is_direct) {
      check_direct(*event, touch, before);
    } else {
      check_scalar(*event, before, line_at(touch.memory, touch.bytes.begin));
    }
  }
}

void CacheChecker::keep_to_budget() {
  if (!budget_.is_spent()) return;
  write_backs_.pack();
  for (auto& entry : caches_) entry.second.copies.pack();
}

void CacheChecker::flush(LineId line, const Epoch& epoch) {
  for_line(write_backs_, line, [&](WriteBack& stores) {
    if (stores.core->index == epoch.core && stores.flush_count == 0) stores.flush_count = epoch.count;
  });
}

void CacheChecker::report_dirty_lines(Cache& cache, const SyncEvent& exit) {
  std::set<const SourceOp*> named;
  const auto report_stores = [&](const WriteBack& stores) {
    if (stores.core != exit.core || stores.flush_count != 0 || !named.insert(stores.site).second) return;
    Finding finding = Finding::at(*stores.site, FindingKind::StaleCache,
                                  fmt::format("{} of {} writes {}, which is still dirty when {} returns",
                                              stores.site->op, exit.core->name, name_of(stores.line), exit.site->op));
    finding.severity = Severity::Warning;
    finding.notes.push_back(
        {exit.site->location,
         fmt::format("{} is not __global__, so a runtime calls it, and may flush nothing after it", exit.site->op)});
    finding.notes.push_back(
        {stores.site->location, fmt::format("fix: flush the line with {} before the return", flush_op(*stores.site))});
    findings_.add(std::move(finding));
  };
  for (SortedRows<Copy>::Position at; const Copy* copy = cache.copies.at(at); at = cache.copies.after(at)) {
    if (copy->is_dirty) for_line(write_backs_, copy->line, report_stores);
    keep_to_budget();
  }
}

void CacheChecker::on_sync_event(const SyncEvent& sync_event) {
  // An exit counts as a flush: ptoas ends a function that stores scalars with one, and the device compiler does the
  // same for a __global__ function.
  if (sync_event.kind != SyncEvent::Kind::Flush && sync_event.kind != SyncEvent::Kind::Exit) return;
  Cache& cache = cache_of(sync_event.core->index);
  if (sync_event.kind == SyncEvent::Kind::Exit && sync_event.signal) report_dirty_lines(cache, sync_event);
  if (const std::optional<ByteAccess>& byte = sync_event.line) {
    // Nothing is cached outside the buffers.
    if (byte->memory.index < 0 || byte->bytes.begin < 0 || byte->bytes.begin >= Buffer::kMaxBytes) return;
    keep_to_budget();
    Copy& copy = cache.copy_of(line_at(byte->memory, byte->bytes.begin));
    if (copy.is_dirty) flush(copy.line, sync_event.epoch);
    copy = {.line = copy.line};
    return;
  }
  for (SortedRows<Copy>::Position at; const Copy* copy = cache.copies.at(at); at = cache.copies.after(at)) {
    if (copy->is_dirty) flush(copy->line, sync_event.epoch);
    keep_to_budget();
  }
  cache.copies.clear();
  cache.clocks.clear();
  cache.all_dropped = sync_event.kind == SyncEvent::Kind::Flush;
}

}  // namespace ptosim::sim

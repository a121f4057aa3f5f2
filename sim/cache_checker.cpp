#include "sim/cache_checker.hpp"

#include <algorithm>

namespace ptosim::sim {
namespace {

std::string_view flush_op(const Site& site) { return site.is_in_cpp ? "dcci" : "pto.cmo.cacheinvalid"; }

constexpr int64_t kLineBytes = CacheChecker::kLineBytes;

/// A bit for each byte of the line that the stripe holds.
uint64_t bytes_in_line(const isa::Stripe& stripe, int64_t line) {
  uint64_t bits = 0;
  const int64_t start = line * kLineBytes;
  for (int64_t at = 0; at < kLineBytes;) {
    const std::optional<isa::ByteRange> run = first_overlap(stripe, {start + at, kLineBytes - at});
    if (!run) break;
    bits |= ~uint64_t{0} >> (kLineBytes - (run->end - run->begin)) << (run->begin - start);
    at = run->end - start;
  }
  return bits;
}

std::string op_at_line(const Actor& actor) {
  return fmt::format("the {} of {} at line {}", actor.site->op, actor.core->name, actor.site->location.line);
}

}  // namespace

std::string CacheChecker::name_of(LineId line) const {
  return fmt::format("the cache line {} of {}", hex_range(line.second * kLineBytes, (line.second + 1) * kLineBytes),
                     memories_.describe_buffer(line.first));
}

void CacheChecker::warn(const Event& event, const Actor& other, std::string message, const Site& fix_at,
                        std::string_view fix) {
  Finding finding = Finding::at(*event.origin.site, FindingKind::StaleCache,
                                fmt::format("{} of {} {}{}", event.origin.site->op, event.core->name,
                                            std::move(message), event.origin.in_iteration()));
  finding.severity = Severity::Warning;
  finding.locations.push_back(other.site->location);
  finding.notes.push_back({fix_at.location, fmt::format("fix: {}", fix)});
  findings_.add(std::move(finding));
}

bool CacheChecker::check_flushed(const WriteBack& stores, const Event& event, const Touch& touch, const Clock& before,
                                 LineId line) {
  // A poll sees a store only through its flush.
  if (stores.flush && (before.covers(*stores.flush) || event.path == Path::Polled)) return false;
  const Actor& store = stores.latest_store;
  const bool shares_bytes = (bytes_in_line(touch.bytes, line.second) & stores.bytes) != 0;
  const bool ordered = before.covers(store.mark);
  // Common bytes without an order are a race, which says more.
  if (shares_bytes ? !ordered : !writes(touch.role)) return true;
  const std::string flush =
      fmt::format("flush the line after this store with {}, before any signal", flush_op(*store.site));
  if (writes(touch.role)) {
    warn(event, store,
         fmt::format("writes {}, which is dirty from {}; writing a line back undoes what others wrote to it",
                     name_of(line), op_at_line(store)),
         *store.site, ordered ? flush : "give each writer 64-byte lines of its own");
  } else {
    warn(event, store, fmt::format("reads {}, but {} may not have left its cache", name_of(line), op_at_line(store)),
         *store.site, flush);
  }
  return true;
}

void CacheChecker::check_copy(const Copy& copy, const Actor& writer, const Mark& arrival, const Event& event,
                              LineId line) {
  const bool filled_in_time = copy.filled_after.covers(arrival);
  if (filled_in_time && !copy.may_be_older) return;
  warn(event, writer,
       fmt::format("{} {}, and {} a copy from before {}", writes(event.touches.front().role) ? "writes" : "reads",
                   name_of(line), filled_in_time ? "nothing rules out that its cache holds" : "its cache may hold",
                   op_at_line(writer)),
       *event.origin.site,
       fmt::format("order this op after that write, and drop the line between them with {}",
                   flush_op(*event.origin.site)));
}

void CacheChecker::check_scalar(const EventPtr& event, const Clock& before, LineId line) {
  const Touch& touch = event->touches.front();
  const bool stores = writes(touch.role);
  const uint64_t bytes = bytes_in_line(touch.bytes, line.second);
  Cache& cache = caches_[event->core->index];
  Copy& copy =
      cache.copies.try_emplace(line, Copy{before, !cache.all_dropped && !cache.dropped.contains(line)}).first->second;

  const auto found = write_backs_.find(line);
  for (const WriteBack& other : found != write_backs_.end() ? found->second : std::span<const WriteBack>()) {
    const Actor& writer = other.latest_store;
    if (writer.core == event->core || check_flushed(other, *event, touch, before, line)) continue;
    if (other.flush && (stores || (bytes & other.bytes) != 0))
      check_copy(copy, writer, event->path == Path::Polled ? writer.mark : *other.flush, *event, line);
  }
  // A store writes the whole line back, so a write to any byte of it matters.
  const Touch wanted{touch.memory, stores ? isa::Stripe{line.second * kLineBytes, kLineBytes} : touch.bytes};
  log_.for_each_conflict(wanted, [&](const Conflict& conflict) {
    const Actor& writer = conflict.earlier;
    const bool races = !before.covers(writer.mark) && first_overlap(conflict.earlier_touch.bytes, touch.bytes);
    if ((writer.path == Path::Direct || writer.path == Path::Notify) && !races &&
        !writer.mark.shares_track(event->mark))
      check_copy(copy, writer, writer.mark, *event, line);
  });
  if (!stores) return;

  std::vector<WriteBack>& write_backs = write_backs_[line];
  const auto is_own = [&](const WriteBack& other) { return other.latest_store.core == event->core; };
  const auto open = std::ranges::find_if(write_backs, [&](const WriteBack& w) { return is_own(w) && !w.flush; });
  const uint64_t dirty = bytes | (open != write_backs.end() ? open->bytes : 0);
  std::erase_if(write_backs, [&](const WriteBack& other) { return is_own(other) && (other.bytes & ~dirty) == 0; });
  write_backs.push_back({event->actor(), dirty});
  copy.is_dirty = true;
}

void CacheChecker::check_direct(const Event& event, const Touch& touch, const Clock& before) {
  const isa::Stripe& bytes = touch.bytes;
  auto entry = write_backs_.lower_bound({touch.memory.index, bytes.begin / kLineBytes});
  while (entry != write_backs_.end() && entry->first.first == touch.memory.index) {
    const int64_t start = entry->first.second * kLineBytes;
    const auto next = start < bytes.end() ? first_overlap(bytes, {start, bytes.end() - start}) : std::nullopt;
    if (!next) break;
    if (next->begin >= start + kLineBytes) {
      entry = write_backs_.lower_bound({touch.memory.index, next->begin / kLineBytes});
      continue;
    }
    for (const WriteBack& stores : entry->second) {
      if (!stores.latest_store.mark.shares_track(event.mark)) check_flushed(stores, event, touch, before, entry->first);
    }
    ++entry;
  }
}

void CacheChecker::on_event(const EventPtr& event, const Clock& before) {
  for (const Touch& touch : event->touches) {
    if (touch.memory.space != isa::Space::Gm) continue;
    if (event->path == Path::Direct || event->path == Path::Notify) {
      check_direct(*event, touch, before);
    } else {
      check_scalar(event, before, {touch.memory.index, touch.bytes.begin / kLineBytes});
    }
  }
}

void CacheChecker::flush(int core, LineId line, const Mark& mark) {
  for (WriteBack& stores : write_backs_[line]) {
    if (stores.latest_store.core->index == core && !stores.flush) stores.flush = mark;
  }
}

void CacheChecker::on_milestone(const Milestone& milestone) {
  // ptoas ends a function that stores scalars with a flush.
  if (milestone.kind != Milestone::Kind::Flush && milestone.kind != Milestone::Kind::Exit) return;
  const int core = milestone.core->index;
  Cache& cache = caches_[core];
  if (const std::optional<Touch>& byte = milestone.line) {
    const LineId line{byte->memory.index, byte->bytes.begin / kLineBytes};
    const auto copy = cache.copies.extract(line);
    if (copy && copy.mapped().is_dirty) flush(core, line, milestone.mark);
    cache.dropped.insert(line);
    return;
  }
  for (const auto& [line, copy] : cache.copies) {
    if (copy.is_dirty) flush(core, line, milestone.mark);
  }
  cache = {.all_dropped = milestone.kind == Milestone::Kind::Flush};
}

}  // namespace ptosim::sim

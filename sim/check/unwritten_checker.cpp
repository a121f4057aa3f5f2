#include "sim/check/unwritten_checker.hpp"

#include <algorithm>
#include <boost/icl/interval_set.hpp>

#include "isa/support/hash.hpp"

namespace ptosim::sim {
namespace {

using isa::Role;
using Interval = boost::icl::right_open_interval<int64_t>;
using Bytes = boost::icl::interval_set<int64_t, std::less, Interval, isa::Recycling>;

Interval hull_of(const isa::StridedRange& range) { return {range.begin, range.end()}; }

Interval run_of(const isa::StridedRange& range, int64_t i) {
  return {range.begin + i * range.stride, range.begin + i * range.stride + range.run};
}

bool is_on_chip(const ByteAccess& touch) { return touch.memory.space != isa::Space::Gm; }

}  // namespace

/// The bytes of one on-chip memory that the running block has written.
struct UnwrittenChecker::Written {
  static constexpr int kKnownBits = 6;

  isa::StridedRange& known_for(const isa::StridedRange& range) {
    return known[isa::slot_of_hash(range.begin + (range.run << 24), kKnownBits)];
  }
  bool holds(const isa::StridedRange& range) { return known_for(range) == range || look_up(range); }
  [[gnu::noinline]] bool look_up(const isa::StridedRange& range) {
    bool is_held = true;
    if (!contains(bytes, hull_of(range))) {
      for (int64_t i = 0; is_held && i < range.count; ++i) is_held = contains(bytes, run_of(range, i));
    }
    if (is_held) known_for(range) = range;
    return is_held;
  }
  void add(const isa::StridedRange& range) {
    if (holds(range)) return;
    for (int64_t i = 0; i < range.count; ++i) bytes.add(run_of(range, i));
    known_for(range) = range;
  }
  void spoil(const isa::StridedRange& range) {
    if (!contains(ever_scratch, hull_of(range))) ever_scratch.add(hull_of(range));
    if (!intersects(bytes, hull_of(range))) return;
    for (int64_t i = 0; i < range.count; ++i) bytes.subtract(run_of(range, i));
    for (isa::StridedRange& other : known) {
      if (other.begin < range.end() && range.begin < other.end()) other = {};
    }
  }

  int block = 0;
  int64_t filled_up_to = 0;
  Bytes bytes;
  Bytes ever_scratch;
  std::array<isa::StridedRange, 1 << kKnownBits>
      known;  // Some ranges known to lie in `bytes`, as a loop asks about the same ones again.
};

Finding describe(const UnwrittenRead& read) {
  const OpInstance& origin = read.event->origin;
  const SourceOp& site = *origin.site;
  const bool is_named = read.touch.operand < site.operands.size() && !site.operands[read.touch.operand].name.empty();
  const std::string name = is_named ? site.operands[read.touch.operand].name : "a tile";
  const std::string message = read.is_whole() ? fmt::format("{} reads {}, which nothing has written", site.op, name)
                                              : fmt::format("{} reads {} bytes of {}, of which nothing has written {}",
                                                            site.op, read.operand_bytes, name, read.unwritten_bytes);
  Finding finding = Finding::at(site, FindingKind::UninitializedRead, message + origin.in_iteration());
  finding.severity = read.is_whole() ? Severity::Error : Severity::Warning;
  finding.count = read.count;
  finding.notes.push_back({is_named ? site.operands[read.touch.operand].defined_at : site.location,
                           fmt::format("the first unwritten bytes of {} are {} in {} of {}{}", name,
                                       hex_range(read.first_unwritten.begin, read.first_unwritten.end),
                                       memory_name(read.touch.memory.space), read.event->core->name,
                                       read.was_scratch ? ", which an op has used as scratch" : "")});
  return finding;
}

UnwrittenChecker::UnwrittenChecker(Memories* memories, std::byte fill, OtherGarbage other)
    : memories_(memories), fill_(fill), other_(std::move(other)) {}

UnwrittenChecker::~UnwrittenChecker() = default;

inline UnwrittenChecker::Written& UnwrittenChecker::written_in(MemoryId memory, int block) {
  Written* written = memory.number() < written_.size() ? written_[memory.number()].get() : nullptr;
  return written != nullptr && written->block == block ? *written : start_block(memory, block);
}

UnwrittenChecker::Written& UnwrittenChecker::start_block(MemoryId memory, int block) {
  if (memory.number() >= written_.size()) written_.resize(memory.number() + 1);
  return *(written_[memory.number()] = std::make_unique<Written>(Written{block}));
}

void UnwrittenChecker::check_operand(const EventPtr& event, std::span<const ByteAccess> touches, bool is_in_function) {
  const MemoryId memory = touches.front().memory;
  Written& state = written_in(memory, event->block);
  if (std::ranges::all_of(touches, [&](const ByteAccess& touch) { return state.holds(touch.bytes); })) return;
  Bytes unwritten;
  for (const ByteAccess& touch : touches) {
    for (int64_t i = 0; i < touch.bytes.count; ++i) unwritten.add(run_of(touch.bytes, i));
  }
  const auto operand_bytes = static_cast<int64_t>(length(unwritten));
  unwritten -= state.bytes;

  const SourceOp* site = event->origin.site;
  const UnwrittenRead read{event,
                           touches.front(),
                           {unwritten.begin()->lower(), unwritten.begin()->upper()},
                           static_cast<int64_t>(length(unwritten)),
                           operand_bytes,
                           0,
                           contains(state.ever_scratch, unwritten.begin()->lower()),
                           unwritten.rbegin()->upper(),
                           is_in_function};
  UnwrittenRead& kept = reads_.try_emplace(site, read).first->second;
  if (read.is_whole() && !kept.is_whole()) kept = read;
  latest_issued_ = std::max(latest_issued_, kept.event->issued);
  if (read.is_whole() == kept.is_whole() && read.touch.operand == kept.touch.operand) ++kept.count;
  if (memories_ == nullptr || is_in_function) return;
  const std::byte garbage = other_.is_everywhere || other_.sites.contains(site) ? other_.instead_of(fill_) : fill_;
  for (const Interval& bytes : unwritten) memories_->fill(memory, {bytes.lower(), bytes.upper()}, garbage);
}

void UnwrittenChecker::on_start(const EventPtr& event) {
  // Once a loop has run, nearly every op stays within bytes that are written, and changes nothing here.
  const auto is_settled = [&](const ByteAccess& touch) {
    return !is_on_chip(touch) || (!leaves_garbage(touch.role) &&
                                  (touch.is_excess || written_in(touch.memory, event->block).holds(touch.bytes)));
  };
  if (std::ranges::all_of(event->touches, is_settled)) return;
  for (std::span<const ByteAccess> rest = event->touches; !rest.empty();) {
    const ByteAccess& first = rest.front();
    const auto end = std::ranges::find_if(rest, [&](const ByteAccess& touch) {
      return touch.operand != first.operand || touch.is_excess != first.is_excess;
    });
    const bool reads = first.role == Role::Read || first.role == Role::Update || first.role == Role::Clobber;
    if (reads && is_on_chip(first)) check_operand(event, {rest.begin(), end});
    rest = {end, rest.end()};
  }
  for (const ByteAccess& touch : event->touches) {
    if (is_on_chip(touch) && leaves_garbage(touch.role)) written_in(touch.memory, event->block).spoil(touch.bytes);
  }
  // Results come last, as one may share bytes with the scratch.
  on_skip(event);
}

void UnwrittenChecker::on_pick(const EventPtr& event, std::span<const ByteAccess> picked) {
  if (!is_on_chip(picked.front())) return;
  if (picked.front().role == Role::Read) return check_operand(event, picked);
  on_skip(event);
}

void UnwrittenChecker::on_event(const EventPtr& event, const Clock& before) {
  if (reads_.empty()) return;
  for (const ByteAccess& touch : event->touches) {
    if (!is_on_chip(touch) || !writes(touch.role) || leaves_garbage(touch.role)) continue;
    // A write that is later in the reader's own program cannot have been meant as its source.
    const bool is_own = touch.memory.index == event->core->index;
    if (is_own && event->issued >= latest_issued_) continue;
    std::erase_if(reads_, [&](const auto& entry) {
      const UnwrittenRead& read = entry.second;
      const isa::StridedRange unwritten{read.first_unwritten.begin, read.unwritten_end - read.first_unwritten.begin};
      return read.touch.memory == touch.memory && (!is_own || event->issued < read.event->issued) &&
             !before.covers(read.event->epoch) && first_overlap(unwritten, touch.bytes);
    });
  }
}

void UnwrittenChecker::on_skip(const EventPtr& event) {
  for (const ByteAccess& touch : event->touches) {
    if (is_on_chip(touch) && writes(touch.role) && !leaves_garbage(touch.role) && !touch.is_excess)
      written_in(touch.memory, event->block).add(touch.bytes);
  }
}

void UnwrittenChecker::fill_up_to(MemoryId memory, int block, int64_t end) {
  Written& state = written_in(memory, block);
  if (memories_ == nullptr || end <= state.filled_up_to) return;
  Bytes unwritten(Interval(std::exchange(state.filled_up_to, end), end));
  unwritten -= state.bytes;
  const std::byte garbage = other_.is_everywhere ? other_.instead_of(fill_) : fill_;
  for (const Interval& bytes : unwritten) memories_->fill(memory, {bytes.lower(), bytes.upper()}, garbage);
}

bool UnwrittenChecker::is_written(const ByteAccess& touch, int block) {
  return written_in(touch.memory, block).holds(touch.bytes);
}

void UnwrittenChecker::note_written(const ByteAccess& touch, int block) {
  written_in(touch.memory, block).add(touch.bytes);
}

void UnwrittenChecker::note_read_in_function(const EventPtr& event) { check_operand(event, event->touches, true); }

std::vector<UnwrittenRead> UnwrittenChecker::reads() const {
  std::vector<UnwrittenRead> result;
  result.reserve(reads_.size());
  for (const auto& entry : reads_) result.push_back(entry.second);
  std::ranges::sort(result, {}, [](const UnwrittenRead& read) { return read.event->origin.site->number; });
  return result;
}

}  // namespace ptosim::sim

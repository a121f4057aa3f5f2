#include "sim/check/unwritten_checker.hpp"

#include <algorithm>
#include <boost/icl/interval_set.hpp>

#include "isa/support/hash.hpp"

namespace ptosim::sim {
namespace {

using isa::Role;
using Interval = boost::icl::right_open_interval<int64_t>;
using Bytes = boost::icl::interval_set<int64_t, std::less, Interval, isa::Recycling>;

Interval hull_of(const isa::Stripe& stripe) { return {stripe.begin, stripe.end()}; }

Interval run_of(const isa::Stripe& stripe, int64_t i) {
  return {stripe.begin + i * stripe.stride, stripe.begin + i * stripe.stride + stripe.run};
}

bool is_on_chip(const Touch& touch) { return touch.memory.space != isa::Space::Gm; }

}  // namespace

struct UnwrittenChecker::Written {
  static constexpr int kKnownBits = 6;

  isa::Stripe& known_for(const isa::Stripe& stripe) {
    return known[isa::slot_of_hash(stripe.begin + (stripe.run << 24), kKnownBits)];
  }
  bool holds(const isa::Stripe& stripe) { return known_for(stripe) == stripe || look_up(stripe); }
  [[gnu::noinline]] bool look_up(const isa::Stripe& stripe) {
    bool is_held = true;
    if (!contains(bytes, hull_of(stripe))) {
      for (int64_t i = 0; is_held && i < stripe.count; ++i) is_held = contains(bytes, run_of(stripe, i));
    }
    if (is_held) known_for(stripe) = stripe;
    return is_held;
  }
  void add(const isa::Stripe& stripe) {
    if (holds(stripe)) return;
    for (int64_t i = 0; i < stripe.count; ++i) bytes.add(run_of(stripe, i));
    known_for(stripe) = stripe;
  }
  void spoil(const isa::Stripe& stripe) {
    if (!contains(ever_scratch, hull_of(stripe))) ever_scratch.add(hull_of(stripe));
    if (!intersects(bytes, hull_of(stripe))) return;
    for (int64_t i = 0; i < stripe.count; ++i) bytes.subtract(run_of(stripe, i));
    for (isa::Stripe& other : known) {
      if (other.begin < stripe.end() && stripe.begin < other.end()) other = {};
    }
  }

  int block = 0;
  Bytes bytes;
  Bytes ever_scratch;
  std::array<isa::Stripe, 1 << kKnownBits> known;  // Some that `bytes` holds, as a loop asks about the same again.
};

Finding describe(const UnwrittenRead& read) {
  const Origin& origin = read.event->origin;
  const Site& site = *origin.site;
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

UnwrittenChecker::UnwrittenChecker(Memories* memories, OtherGarbage other)
    : memories_(memories), other_(std::move(other)) {}

UnwrittenChecker::~UnwrittenChecker() = default;

inline UnwrittenChecker::Written& UnwrittenChecker::written_in(MemoryId memory, int block) {
  Written* written = memory.number() < written_.size() ? written_[memory.number()].get() : nullptr;
  return written != nullptr && written->block == block ? *written : start_block(memory, block);
}

UnwrittenChecker::Written& UnwrittenChecker::start_block(MemoryId memory, int block) {
  if (memory.number() >= written_.size()) written_.resize(memory.number() + 1);
  return *(written_[memory.number()] = std::make_unique<Written>(Written{block}));
}

void UnwrittenChecker::check_operand(const EventPtr& event, std::span<const Touch> touches) {
  const MemoryId memory = touches.front().memory;
  Written& state = written_in(memory, event->block);
  if (std::ranges::all_of(touches, [&](const Touch& touch) { return state.holds(touch.bytes); })) return;
  Bytes unwritten;
  for (const Touch& touch : touches) {
    for (int64_t i = 0; i < touch.bytes.count; ++i) unwritten.add(run_of(touch.bytes, i));
  }
  const auto operand_bytes = static_cast<int64_t>(length(unwritten));
  unwritten -= state.bytes;

  const Site* site = event->origin.site;
  const UnwrittenRead read{event,
                           touches.front(),
                           {unwritten.begin()->lower(), unwritten.begin()->upper()},
                           static_cast<int64_t>(length(unwritten)),
                           operand_bytes,
                           0,
                           contains(state.ever_scratch, unwritten.begin()->lower()),
                           unwritten.rbegin()->upper()};
  UnwrittenRead& kept = reads_.try_emplace(site, read).first->second;
  if (read.is_whole() && !kept.is_whole()) kept = read;
  latest_issued_ = std::max(latest_issued_, kept.event->issued);
  if (read.is_whole() == kept.is_whole() && read.touch.operand == kept.touch.operand) ++kept.count;
  if (memories_ == nullptr) return;
  const std::byte garbage = other_.is_everywhere || other_.sites.contains(site) ? other_.value : isa::kGarbage;
  for (const Interval& bytes : unwritten) memories_->fill(memory, {bytes.lower(), bytes.upper()}, garbage);
}

void UnwrittenChecker::on_start(const EventPtr& event) {
  // Once a loop has run, nearly every op stays within bytes that are written, and changes nothing here.
  const auto is_settled = [&](const Touch& touch) {
    return !is_on_chip(touch) ||
           (!leaves_garbage(touch.role) && written_in(touch.memory, event->block).holds(touch.bytes));
  };
  if (std::ranges::all_of(event->touches, is_settled)) return;
  for (std::span<const Touch> rest = event->touches; !rest.empty();) {
    const Touch& first = rest.front();
    const auto end = std::ranges::find_if(rest, [&](const Touch& touch) { return touch.operand != first.operand; });
    const bool reads = first.role == Role::Read || first.role == Role::Update || first.role == Role::Clobber;
    if (reads && is_on_chip(first)) check_operand(event, {rest.begin(), end});
    rest = {end, rest.end()};
  }
  for (const Touch& touch : event->touches) {
    if (is_on_chip(touch) && leaves_garbage(touch.role)) written_in(touch.memory, event->block).spoil(touch.bytes);
  }
  // Results come last, as one may share bytes with the scratch.
  on_skip(event);
}

void UnwrittenChecker::on_event(const EventPtr& event, const Clock& before) {
  if (reads_.empty()) return;
  for (const Touch& touch : event->touches) {
    if (!is_on_chip(touch) || !writes(touch.role) || leaves_garbage(touch.role)) continue;
    // A write that is later in the reader's own program cannot have been meant as its source.
    const bool is_own = touch.memory.index == event->core->index;
    if (is_own && event->issued >= latest_issued_) continue;
    std::erase_if(reads_, [&](const auto& entry) {
      const UnwrittenRead& read = entry.second;
      const isa::Stripe unwritten{read.first_unwritten.begin, read.unwritten_end - read.first_unwritten.begin};
      return read.touch.memory == touch.memory && (!is_own || event->issued < read.event->issued) &&
             !before.covers(read.event->mark) && first_overlap(unwritten, touch.bytes);
    });
  }
}

void UnwrittenChecker::on_skip(const EventPtr& event) {
  for (const Touch& touch : event->touches) {
    if (is_on_chip(touch) && writes(touch.role) && !leaves_garbage(touch.role))
      written_in(touch.memory, event->block).add(touch.bytes);
  }
}

std::vector<UnwrittenRead> UnwrittenChecker::reads() const {
  std::vector<UnwrittenRead> result;
  result.reserve(reads_.size());
  for (const auto& entry : reads_) result.push_back(entry.second);
  std::ranges::sort(result, {}, [](const UnwrittenRead& read) { return read.event->origin.site->number; });
  return result;
}

}  // namespace ptosim::sim

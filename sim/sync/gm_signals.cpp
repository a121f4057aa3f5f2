#include "sim/sync/gm_signals.hpp"

#include <algorithm>

#include "sim/engine/core_context.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/engine/scalar_unit.hpp"
#include "sim/sync/launch_sync.hpp"

namespace ptosim::sim {
namespace {

using isa::Pipe;
using isa::Window;

constexpr int64_t kMaxSignalWords = 1 << 16;

/// Returns whether some word from `least` to `most` passes the test against `value`.
bool can_pass(SignalTest test, int64_t value, int64_t least, int64_t most) {
  const std::array outcomes{least <= value && value <= most,
                            least != value || most != value,
                            (most > value),
                            most >= value,
                            (least < value),
                            least <= value};
  return outcomes[isa::index_of(test)];
}

}  // namespace

ByteAccesses GmSignals::words_of(const Window& signal, isa::Role role, const OpInstance& origin) {
  core_.count_instruction(origin);
  core_.note_bounds_check(origin);
  const isa::Rect rect = writes(role) ? isa::Rect{1, 1} : folded_shape(signal, isa::Layout::Nd);
  if (!writes(role) && signal.count() > kMaxSignalWords)
    throw isa::invalid("a signal has at most {} words", kMaxSignalWords);
  ByteAccesses words;
  try {
    const isa::Region region = isa::Region::of(signal, isa::Layout::Nd, rect, "the signal");
    for (int64_t i = 0; i < rect.rows * rect.cols; ++i) {
      const isa::Pointer word = core_.state().memories.rebase_to_rank(
          {signal.base.buffer, region.offset_bytes(i / rect.cols, i % rect.cols)});
      if (word.offset_bytes % kSignalWordBytes != 0)
        throw isa::Fault(isa::Fault::Kind::Misaligned,
                         fmt::format("the signal is at byte {}, no multiple of 4", word.offset_bytes));
      words.push_back({{isa::Space::Gm, word.buffer}, {word.offset_bytes, kSignalWordBytes}, role});
    }
    core_.state().memories.admit(words);
  } catch (const isa::Fault& fault) {
    core_.report(fault, origin);
    words.clear();
  }
  // The library drops the line of each word from the data cache.
  for (const ByteAccess& word : words)
    core_.announce({.kind = SyncEvent::Kind::Flush, .site = origin.site, .line = word});
  core_.scalar_unit().catch_up();
  return words;
}

int64_t GmSignals::read(const ByteAccess& word) {
  return isa::Scalar::load(isa::DType::I32, core_.state().memories.known_bytes(word)).integer();
}

int64_t GmSignals::write(const ByteAccess& word, int32_t value, bool adds, const OpInstance& origin) {
  const int64_t found = read(word);
  isa::Scalar::from_integer(isa::DType::I32, value + (adds ? found : 0))
      .store(core_.state().memories.known_bytes(word));
  const Epoch epoch = core_.announce({.kind = SyncEvent::Kind::Notify, .site = origin.site});
  const isa::Shared<Event> event = core_.new_event(Pipe::S, origin);
  event->path = GmPath::Notify;
  event->touches = {{word.memory, word.bytes, isa::Role::Atomic}};
  core_.note_memory(word.memory);
  core_.scalar_unit().run(event, resolved_from({}));
  const auto written = event->finished = isa::make_counted<Signal>();
  core_.scalar_unit().signal(Pipe::S, written, origin);
  shared_.signal_words[{word.memory.index, word.bytes.begin}].notify(found, value, adds, written, epoch);
  shared_.polled_writes.add(event);
  return found;
}

void GmSignals::notify(const Window& signal, int32_t value, bool adds, const OpInstance& origin) {
  for (const ByteAccess& word : words_of(signal, isa::Role::Write, origin)) write(word, value, adds, origin);
  // The library's fence and barrier come after the write, so it publishes nothing that is still in flight.
  core_.announce_fence(origin);
  core_.scalar_unit().drain(origin);
}

bool GmSignals::passes(const ByteAccesses& words, SignalTest test, int32_t value) {
  return std::ranges::all_of(words, [&](const ByteAccess& word) {
    const int64_t found = read(word);
    return can_pass(test, value, found, found);
  });
}

void GmSignals::follow_notifiers(const ByteAccesses& words, SignalTest test, int32_t value, const OpInstance& origin) {
  if (core_.state().launch.sync == SyncMode::DryRun) return;
  const auto test_range = [&](int64_t least, int64_t most) { return can_pass(test, value, least, most); };
  for (const ByteAccess& word : words) {
    SignalWord& history = shared_.signal_words[{word.memory.index, word.bytes.begin}];
    for (const SignalPtr& notify : history.needed_by(read(word), core_.scalar_unit().known(), test_range))
      core_.scalar_unit().wait(Pipe::S, notify, origin, true);
    // At least one candidate has arrived, so the wait is ordered after what all their clocks have in common.
    const std::vector<SignalPtr> candidates = history.one_needed_of(core_.scalar_unit().known(), test_range);
    if (!candidates.empty()) {
      std::vector<const Clock*> clocks(candidates.size());
      std::ranges::transform(candidates, clocks.begin(), [](const SignalPtr& notify) { return &notify->clock; });
      const Clock common = Clock::least_join(clocks, 1);
      core_.scalar_unit().wait(Pipe::S, candidates.front(), origin, true, &common);
    }
    // A plain store may have given the word its value.
    if (history.is_empty()) {
      const isa::Shared<Event> poll = core_.new_event(Pipe::S, origin);
      poll->touches = {word};
      polling_.follow_writers(*poll);
    }
  }
}

bool GmSignals::comes_from_outside(const ByteAccesses& words, const OpInstance& origin) {
  if (words.empty() || !core_.state().launch.outside_signals.contains(words.front().memory.index)) return false;
  core_.state().outcome.assumed_waits.insert(origin.location());
  return true;
}

bool GmSignals::test(const Window& signal, SignalTest test, int32_t value, bool is_heeded, const OpInstance& origin) {
  core_.yield();
  const ByteAccesses words = words_of(signal, isa::Role::Read, origin);
  if (!passes(words, test, value)) return comes_from_outside(words, origin);
  if (is_heeded) follow_notifiers(words, test, value, origin);
  return true;
}

void GmSignals::wait(const Window& signal, SignalTest test, int32_t value, const OpInstance& origin) {
  constexpr std::array kRelations{"equal to", "other than", "greater than", "at least", "less than", "at most"};
  const ByteAccesses words = words_of(signal, isa::Role::Read, origin);
  if (words.empty()) return;
  const bool may_be_assumed = core_.state().launch.outside_signals.contains(words.front().memory.index);
  const bool has_come = core_.scalar_unit().wait_until(
      [&] { return may_be_assumed || passes(words, test, value); }, origin,
      fmt::format("a signal in {} to be {} {}{}", core_.state().memories.describe_buffer(words.front().memory.index),
                  kRelations[isa::index_of(test)], value,
                  core_.rank_count() > 1 ? "" : "; if another rank is to notify it, use --ranks"),
      ScalarUnit::Stall::Patient);
  if ((passes(words, test, value) || !comes_from_outside(words, origin)) && has_come)
    follow_notifiers(words, test, value, origin);
}

void GmSignals::meet(isa::Pointer counter, int64_t cores, const OpInstance& origin) {
  const ByteAccesses words = words_of(Window::matrix(isa::DType::I32, counter, 1, 1, 1), isa::Role::Write, origin);
  if (words.empty()) return;
  const auto goal = static_cast<int32_t>((write(words.front(), 1, true, origin) / cores + 1) * cores);
  if (core_.scalar_unit().wait_until([&] { return passes(words, SignalTest::GreaterOrEqual, goal); }, origin,
                                     fmt::format("all {} cores of this syncall", cores), ScalarUnit::Stall::Patient))
    follow_notifiers(words, SignalTest::GreaterOrEqual, goal, origin);
}

}  // namespace ptosim::sim

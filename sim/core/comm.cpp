#include "sim/core/comm.hpp"

#include <algorithm>

#include "sim/core/core.hpp"
#include "sim/engine/scheduler.hpp"

namespace ptosim::sim {
namespace {

using isa::Pipe;
using isa::Tile;
using isa::Window;

constexpr int64_t kMaxSignalWords = 1 << 16;

/// A piece of a window that fits a staging tile: its place in each dimension, and its rows and columns.
struct Chunk {
  std::array<int64_t, isa::kMaxRank> start{};
  int64_t rows = 0;
  int64_t cols = 0;

  Tile of(Tile tile) const {
    tile.valid_rows = rows;
    tile.valid_cols = cols;
    return tile;
  }

  Window of(Window window, int64_t rows_down = 0) const {
    const std::size_t last = window.rank - 1;
    for (std::size_t dim = 0; dim <= last; ++dim) {
      window.dims[dim].start += start[last - dim] + (dim + 1 == last ? rows_down : 0);
      window.dims[dim].size = dim == last ? cols : dim + 1 == last ? rows : 1;
    }
    return window;
  }
};

/// A window of one dimension becomes a row, below which more rows of its length may follow.
Window with_rows(const Window& window, int64_t row_length) {
  if (window.rank > 1) return window;
  Window matrix = Window::matrix(window.dtype, window.corner(), 1, row_length, row_length);
  matrix.dims[0].view_size =
      std::min(window.dims[0].size, window.dims[0].view_size - window.dims[0].start) / std::max<int64_t>(row_length, 1);
  return matrix;
}

int64_t side(const Window& window, std::size_t from_last) {
  return from_last < window.rank ? window.dims[window.rank - 1 - from_last].size : 1;
}

template <typename Visit>
void for_each_chunk(const Window& shape, const Tile& tile, Visit visit) {
  if (shape.count() <= 0) return;
  if (tile.valid_rows <= 0 || tile.valid_cols <= 0) throw isa::invalid("the staging tile has no valid element");
  const std::array<int64_t, isa::kMaxRank> steps{tile.valid_cols, tile.valid_rows, 1, 1, 1};
  Chunk chunk;
  for (std::size_t dim = 0; dim < isa::kMaxRank;) {
    chunk.cols = std::min(tile.valid_cols, side(shape, 0) - chunk.start[0]);
    chunk.rows = std::min(tile.valid_rows, side(shape, 1) - chunk.start[1]);
    visit(chunk);
    for (dim = 0; dim < isa::kMaxRank && (chunk.start[dim] += steps[dim]) >= side(shape, dim); ++dim)
      chunk.start[dim] = 0;
  }
}

bool can_pass(SignalTest test, int64_t value, int64_t least, int64_t most) {
  const std::array outcomes{least <= value && value <= most,
                            least != value || most != value,
                            (most > value),
                            most >= value,
                            (least < value),
                            least <= value};
  return outcomes[isa::index_of(test)];
}

/// What the engine behind the asynchronous ops does. It is timed as work of the scalar unit.
const isa::OpDef& engine_copy() {
  static const isa::OpDef op{.name = "copy",
                             .operands = {isa::out("dst"), isa::in("src")},
                             .routes = {{isa::Space::Gm, isa::Space::Gm, Pipe::S}},
                             .compute = [](const isa::Call& call) { copy(call.views[0], call.views[1]); }};
  return op;
}

}  // namespace

void Comm::run(std::string_view op, std::initializer_list<isa::Operand> operands, const OpInstance& origin, bool adds) {
  isa::Instruction instruction = isa::Instruction::of(*isa::find_op(op), core_.arch(), operands);
  if (adds) instruction.choose("atomicType", "atomic_add");
  core_.issue(instruction, origin);
}

void Comm::relay(const Window& shape, const Window& dst, int64_t dst_rows, const Window& src, int64_t src_rows,
                 const Staging& staging, bool adds, const OpInstance& origin) {
  std::size_t turn = 0;
  for_each_chunk(shape, staging.front(), [&](const Chunk& chunk) {
    const auto id = static_cast<int>(turn++ % staging.size());
    const Tile tile = chunk.of(staging[id]);
    run("tload", {tile, chunk.of(with_rows(src, side(shape, 0)), src_rows)}, origin);
    core_.order({{Pipe::MTE2, Pipe::MTE3}}, origin, id);
    run("tstore", {chunk.of(with_rows(dst, side(shape, 0)), dst_rows), tile}, origin, adds);
    core_.order({{Pipe::MTE3, Pipe::MTE2}}, origin, id);
  });
}

void Comm::copy(const Window& dst, const Window& src, const Staging& staging, bool adds, const OpInstance& origin) {
  relay(src, dst, 0, src, 0, staging, adds, origin);
}

void Comm::broadcast(const Window& src, const std::vector<Window>& group, const Staging& staging,
                     const OpInstance& origin) {
  for (const Window& member : group) relay(src, member, 0, src, 0, staging, false, origin);
}

void Comm::gather(const Window& whole, const std::vector<Window>& group, const Staging& staging,
                  const OpInstance& origin) {
  for (int64_t rank = 0; rank < std::ssize(group); ++rank)
    relay(group[0], whole, rank * side(group[0], 1), group[rank], 0, staging, false, origin);
}

void Comm::scatter(const Window& whole, const std::vector<Window>& group, const Staging& staging,
                   const OpInstance& origin) {
  for (int64_t rank = 0; rank < std::ssize(group); ++rank)
    relay(group[0], group[rank], 0, whole, rank * side(group[0], 1), staging, false, origin);
}

void Comm::reduce(const Window& dst, const std::vector<Window>& group, std::size_t root, const isa::OpDef& combine,
                  const Tile& sums, const Staging& staging, const OpInstance& origin) {
  const auto part = [&](const Chunk& chunk, const Window& window) {
    return chunk.of(with_rows(window, side(group[0], 0)));
  };
  for_each_chunk(group[0], sums, [&](const Chunk& chunk) {
    run("tload", {chunk.of(sums), part(chunk, group[root])}, origin);
    for (std::size_t rank = 0; rank < group.size(); ++rank) {
      if (rank == root) continue;
      const Tile received = chunk.of(staging[rank % staging.size()]);
      run("tload", {received, part(chunk, group[rank])}, origin);
      core_.order({{Pipe::MTE2, Pipe::V}}, origin);
      run(combine.name, {chunk.of(sums), chunk.of(sums), received}, origin);
      core_.order({{Pipe::V, Pipe::MTE2}}, origin);
    }
    core_.order({{Pipe::MTE2, Pipe::MTE3}}, origin);
    run("tstore", {part(chunk, dst), chunk.of(sums)}, origin);
    core_.order({{Pipe::MTE3, Pipe::MTE2}}, origin);
  });
}

uint32_t Comm::copy_async(const Window& dst, const Window& src, const OpInstance& origin) {
  const auto flat = [&](const Window& window) {
    return Window::matrix(window.dtype, window.corner(), 1, src.count(), 0);
  };
  core_.count_instruction(origin);
  const EventPtr copy = core_.execute(isa::Instruction::of(engine_copy(), core_.arch(), {flat(dst), flat(src)}), origin,
                                      Path::Direct, true);
  return copy ? copy->epoch.count : 0;
}

void Comm::finish_async(uint32_t copy, const OpInstance& origin) {
  core_.count_instruction(origin);
  const auto done = isa::Shared<Signal>::make();
  core_.scalar_unit_.signal(Pipe::S, done, origin, true);
  core_.scalar_unit_.wait(Pipe::S, done, origin);
  core_.scalar_unit_.await(Track::Engine, copy);
}

ByteAccesses Comm::words_of(const Window& signal, isa::Role role, const OpInstance& origin) {
  core_.count_instruction(origin);
  core_.note_bounds_check(origin);
  const isa::Rect rect = writes(role) ? isa::Rect{1, 1} : folded_shape(signal, isa::Layout::Nd);
  if (!writes(role) && signal.count() > kMaxSignalWords)
    throw isa::invalid("a signal has at most {} words", kMaxSignalWords);
  ByteAccesses words;
  try {
    const isa::Region region = isa::Region::of(signal, isa::Layout::Nd, rect, "the signal");
    for (int64_t i = 0; i < rect.rows * rect.cols; ++i) {
      const isa::Pointer word =
          core_.state_.memories.settle({signal.base.buffer, region.offset_bytes(i / rect.cols, i % rect.cols)});
      if (word.offset_bytes % kSignalWordBytes != 0)
        throw isa::Fault(isa::Fault::Kind::Misaligned,
                         fmt::format("the signal is at byte {}, no multiple of 4", word.offset_bytes));
      words.push_back({{isa::Space::Gm, word.buffer}, {word.offset_bytes, kSignalWordBytes}, role});
    }
    core_.state_.memories.admit(words);
  } catch (const isa::Fault& fault) {
    core_.report(fault, origin);
    words.clear();
  }
  // The library drops the line of each word from the data cache.
  for (const ByteAccess& word : words) core_.reach({.kind = SyncEvent::Kind::Flush, .site = origin.site, .line = word});
  core_.scalar_unit_.catch_up();
  return words;
}

const isa::OpDef& reduction(std::size_t kind, isa::Arch arch, isa::DType dtype) {
  constexpr std::array<std::string_view, 3> kOps{"tadd", "tmax", "tmin"};
  const isa::OpDef& op = *isa::find_op(kOps[kind % kOps.size()]);
  if (!op.dtypes[index_of(arch)].contains(dtype))
    throw isa::invalid("{} cannot reduce {}", name_of(arch), name_of(dtype));
  return op;
}

int64_t Comm::read(const ByteAccess& word) {
  return isa::Scalar::load(isa::DType::I32, core_.state_.memories.known_bytes(word)).integer();
}

int64_t Comm::write(const ByteAccess& word, int32_t value, bool adds, const OpInstance& origin) {
  const int64_t found = read(word);
  isa::Scalar::from_integer(isa::DType::I32, value + (adds ? found : 0)).store(core_.state_.memories.known_bytes(word));
  const Epoch epoch = core_.reach({.kind = SyncEvent::Kind::Notify, .site = origin.site});
  const isa::Shared<Event> event = core_.new_event(Pipe::S, origin);
  event->path = Path::Notify;
  event->touches = {{word.memory, word.bytes, isa::Role::Atomic}};
  core_.note_memory(word.memory);
  core_.scalar_unit_.run(event, resolved_from({}));
  const auto written = event->finished = isa::Shared<Signal>::make();
  core_.scalar_unit_.signal(Pipe::S, written, origin);
  core_.state_.signal_words[{word.memory.index, word.bytes.begin}].notify(found, value, adds, written, epoch);
  core_.state_.polled_writes.add(event);
  return found;
}

void Comm::notify(const Window& signal, int32_t value, bool adds, const OpInstance& origin) {
  for (const ByteAccess& word : words_of(signal, isa::Role::Write, origin)) write(word, value, adds, origin);
  // The library's fence and barrier come after the write, so it publishes nothing that is still in flight.
  core_.reach_fence(origin);
  core_.scalar_unit_.drain(origin);
}

bool Comm::passes(const ByteAccesses& words, SignalTest test, int32_t value) {
  return std::ranges::all_of(words, [&](const ByteAccess& word) {
    const int64_t found = read(word);
    return can_pass(test, value, found, found);
  });
}

void Comm::follow_notifiers(const ByteAccesses& words, SignalTest test, int32_t value, const OpInstance& origin) {
  if (core_.state_.launch.sync == SyncMode::DryRun) return;
  const auto test_range = [&](int64_t least, int64_t most) { return can_pass(test, value, least, most); };
  for (const ByteAccess& word : words) {
    SignalWord& history = core_.state_.signal_words[{word.memory.index, word.bytes.begin}];
    for (const SignalPtr& notify : history.needed_by(read(word), core_.scalar_unit_.known(), test_range))
      core_.scalar_unit_.wait(Pipe::S, notify, origin, true);
    // What all of the candidates vouch for holds whichever of them came.
    const std::vector<SignalPtr> candidates = history.one_needed_of(core_.scalar_unit_.known(), test_range);
    if (!candidates.empty()) {
      std::vector<const Clock*> clocks(candidates.size());
      std::ranges::transform(candidates, clocks.begin(), [](const SignalPtr& notify) { return &notify->clock; });
      const Clock common = Clock::least_join(clocks, 1);
      core_.scalar_unit_.wait(Pipe::S, candidates.front(), origin, true, &common);
    }
    // A plain store may have given the word its value.
    if (history.is_empty()) {
      const isa::Shared<Event> poll = core_.new_event(Pipe::S, origin);
      poll->touches = {word};
      core_.follow_writers(*poll);
    }
  }
}

bool Comm::comes_from_outside(const ByteAccesses& words, const OpInstance& origin) {
  if (words.empty() || !core_.state_.launch.outside_signals.contains(words.front().memory.index)) return false;
  core_.state_.outcome.assumed_waits.insert(origin.location());
  return true;
}

bool Comm::test(const Window& signal, SignalTest test, int32_t value, bool is_heeded, const OpInstance& origin) {
  core_.yield();
  const ByteAccesses words = words_of(signal, isa::Role::Read, origin);
  if (!passes(words, test, value)) return comes_from_outside(words, origin);
  if (is_heeded) follow_notifiers(words, test, value, origin);
  return true;
}

void Comm::wait(const Window& signal, SignalTest test, int32_t value, const OpInstance& origin) {
  constexpr std::array kRelations{"equal to", "other than", "greater than", "at least", "less than", "at most"};
  const ByteAccesses words = words_of(signal, isa::Role::Read, origin);
  if (words.empty()) return;
  const bool may_be_assumed = core_.state_.launch.outside_signals.contains(words.front().memory.index);
  const bool has_come = core_.scalar_unit_.wait_until(
      [&] { return may_be_assumed || passes(words, test, value); }, origin,
      fmt::format("a signal in {} to be {} {}{}", core_.state_.memories.describe_buffer(words.front().memory.index),
                  kRelations[isa::index_of(test)], value,
                  core_.rank_count() > 1 ? "" : "; if another rank is to notify it, use --ranks"),
      ScalarUnit::Stall::Patient);
  if ((passes(words, test, value) || !comes_from_outside(words, origin)) && has_come)
    follow_notifiers(words, test, value, origin);
}

void Comm::meet(isa::Pointer counter, int64_t cores, const OpInstance& origin) {
  const ByteAccesses words = words_of(Window::matrix(isa::DType::I32, counter, 1, 1, 1), isa::Role::Write, origin);
  if (words.empty()) return;
  const auto goal = static_cast<int32_t>((write(words.front(), 1, true, origin) / cores + 1) * cores);
  if (core_.scalar_unit_.wait_until([&] { return passes(words, SignalTest::GreaterOrEqual, goal); }, origin,
                                    fmt::format("all {} cores of this syncall", cores), ScalarUnit::Stall::Patient))
    follow_notifiers(words, SignalTest::GreaterOrEqual, goal, origin);
}

}  // namespace ptosim::sim

#include "sim/comm.hpp"

#include <algorithm>

#include "sim/core.hpp"
#include "sim/scheduler.hpp"

namespace ptosim::sim {
namespace {

using isa::Pipe;
using isa::Tile;
using isa::Window;

constexpr int64_t kWordBytes = 4;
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

/// The engine behind the asynchronous ops, which is no pipe. It stands in for the scalar unit.
const isa::OpDef& engine_copy() {
  static const isa::OpDef op{.name = "copy",
                             .operands = {isa::out("dst"), isa::in("src")},
                             .routes = {{isa::Space::Gm, isa::Space::Gm, Pipe::S}},
                             .compute = [](const isa::Call& call) { copy(call.views[0], call.views[1]); }};
  return op;
}

}  // namespace

void Comm::run(std::string_view op, std::initializer_list<isa::Operand> operands, const Origin& origin, bool adds) {
  isa::Instruction instruction = isa::Instruction::of(*isa::find_op(op), core_.arch(), operands);
  if (adds) instruction.choose("atomicType", "atomic_add");
  core_.issue(instruction, origin);
}

void Comm::relay(const Window& shape, const Window& dst, int64_t dst_rows, const Window& src, int64_t src_rows,
                 const Staging& staging, bool adds, const Origin& origin) {
  std::size_t turn = 0;
  for_each_chunk(shape, staging.front(), [&](const Chunk& chunk) {
    const Tile tile = chunk.of(staging[turn++ % staging.size()]);
    run("tload", {tile, chunk.of(with_rows(src, side(shape, 0)), src_rows)}, origin);
    core_.order({{Pipe::MTE2, Pipe::MTE3}}, origin);
    run("tstore", {chunk.of(with_rows(dst, side(shape, 0)), dst_rows), tile}, origin, adds);
    core_.order({{Pipe::MTE3, Pipe::MTE2}}, origin);
  });
}

void Comm::copy(const Window& dst, const Window& src, const Staging& staging, bool adds, const Origin& origin) {
  relay(src, dst, 0, src, 0, staging, adds, origin);
}

void Comm::broadcast(const Window& src, const std::vector<Window>& group, const Staging& staging,
                     const Origin& origin) {
  for (const Window& member : group) relay(src, member, 0, src, 0, staging, false, origin);
}

void Comm::gather(const Window& whole, const std::vector<Window>& group, const Staging& staging, const Origin& origin) {
  for (int64_t rank = 0; rank < std::ssize(group); ++rank)
    relay(group[0], whole, rank * side(group[0], 1), group[rank], 0, staging, false, origin);
}

void Comm::scatter(const Window& whole, const std::vector<Window>& group, const Staging& staging,
                   const Origin& origin) {
  for (int64_t rank = 0; rank < std::ssize(group); ++rank)
    relay(group[0], group[rank], 0, whole, rank * side(group[0], 1), staging, false, origin);
}

void Comm::reduce(const Window& dst, const std::vector<Window>& group, std::size_t root, const isa::OpDef& combine,
                  const Tile& sums, const Staging& staging, const Origin& origin) {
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

void Comm::copy_async(const Window& dst, const Window& src, const Origin& origin) {
  const auto flat = [&](const Window& window) {
    return Window::matrix(window.dtype, window.corner(), 1, src.count(), 0);
  };
  core_.issue(isa::Instruction::of(engine_copy(), core_.arch(), {flat(dst), flat(src)}), origin);
}

void Comm::finish_async(const Origin& origin) {
  core_.count_instruction(origin);
  const auto done = std::make_shared<Signal>();
  core_.issuer_.signal(Pipe::S, done, origin, true);
  core_.issuer_.wait(Pipe::S, done, origin);
}

// Signal words make no event, so they never race.
std::vector<Touch> Comm::words_of(const Window& signal, isa::Role role, const Origin& origin) {
  core_.count_instruction(origin);
  core_.note_bounds_check(origin);
  const isa::Rect rect = writes(role) ? isa::Rect{1, 1} : folded_shape(signal, isa::Layout::Nd);
  if (!writes(role) && signal.count() > kMaxSignalWords)
    throw isa::invalid("a signal has at most {} words", kMaxSignalWords);
  std::vector<Touch> words;
  try {
    const isa::Region region = isa::Region::of(signal, isa::Layout::Nd, rect, "the signal");
    for (int64_t i = 0; i < rect.rows * rect.cols; ++i) {
      words.push_back({{isa::Space::Gm, signal.base.buffer},
                       {region.offset_bytes(i / rect.cols, i % rect.cols), kWordBytes},
                       role});
    }
    core_.state_.memories.admit(words);
  } catch (const isa::Fault& fault) {
    core_.report(fault, origin);
    words.clear();
  }
  return words;
}

void Comm::notify(const Window& signal, int32_t value, bool adds, const Origin& origin) {
  for (const Touch& word : words_of(signal, isa::Role::Write, origin)) {
    std::byte* bytes = core_.state_.memories.known_bytes(word);
    isa::Scalar::from_integer(isa::DType::I32, value + (adds ? isa::Scalar::load(isa::DType::I32, bytes).integer() : 0))
        .store(bytes);
    const auto written = std::make_shared<Signal>();
    core_.state_.notifications[{word.memory.index, word.bytes.begin}][core_.issuer_.info().index] = written;
    core_.issuer_.signal(Pipe::S, written, origin);
  }
  // The library's barrier comes after the write, so it publishes nothing that is still in flight.
  core_.issuer_.drain(origin);
}

bool Comm::passes(const std::vector<Touch>& words, SignalTest test, int32_t value) {
  return std::ranges::all_of(words, [&](const Touch& word) {
    const int64_t found = isa::Scalar::load(isa::DType::I32, core_.state_.memories.known_bytes(word)).integer();
    const std::array outcomes{found == value, found != value,  (found > value),
                              found >= value, (found < value), found <= value};
    return outcomes[isa::index_of(test)];
  });
}

void Comm::follow_notifiers(const std::vector<Touch>& words, const Origin& origin) {
  for (const Touch& word : words) {
    for (const auto& notifier : core_.state_.notifications[{word.memory.index, word.bytes.begin}])
      core_.issuer_.wait(Pipe::S, notifier.second, origin, true);
  }
}

bool Comm::test(const Window& signal, SignalTest test, int32_t value, const Origin& origin) {
  core_.yield();
  const std::vector<Touch> words = words_of(signal, isa::Role::Read, origin);
  const bool passed = passes(words, test, value);
  if (passed) follow_notifiers(words, origin);
  return passed;
}

void Comm::wait(const Window& signal, SignalTest test, int32_t value, const Origin& origin) {
  constexpr std::array kRelations{"equal to", "other than", "greater than", "at least", "less than", "at most"};
  const std::vector<Touch> words = words_of(signal, isa::Role::Read, origin);
  if (words.empty()) return;
  core_.issuer_.wait_until(
      [&] { return passes(words, test, value); }, origin,
      fmt::format("a signal in {} to be {} {}; if another rank is to notify it, note that ptosim runs one device",
                  core_.state_.memories.buffer(signal.base.buffer).name(), kRelations[isa::index_of(test)], value));
  follow_notifiers(words, origin);
}

}  // namespace ptosim::sim

#include "sim/core/comm.hpp"

#include <algorithm>

#include "isa/ops/table.hpp"
#include "sim/core/op_issuer.hpp"
#include "sim/engine/core_context.hpp"
#include "sim/engine/scalar_unit.hpp"

namespace ptosim::sim {
namespace {

using isa::Pipe;
using isa::Tile;
using isa::Window;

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

/// Returns a window with at least two dimensions. A window of one dimension becomes a single row of `row_length`
/// elements, in a view that holds as many such rows as fit in the window.
Window with_rows(const Window& window, int64_t row_length) {
  if (window.rank > 1) return window;
  Window matrix = Window::matrix(window.dtype, window.corner(), 1, row_length, row_length);
  matrix.dims[0].view_size =
      std::min(window.dims[0].size, window.dims[0].view_size - window.dims[0].start) / std::max<int64_t>(row_length, 1);
  return matrix;
}

/// Returns the size of a dimension, counted from the last, or 1 if the window has no such dimension.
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

/// Returns the op that stands for an asynchronous copy from GM to GM. It is timed as work of the scalar unit.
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
  ops_.issue(instruction, origin);
}

void Comm::relay(const Window& shape, const Window& dst, int64_t dst_rows, const Window& src, int64_t src_rows,
                 const Staging& staging, bool adds, const OpInstance& origin) {
  std::size_t turn = 0;
  for_each_chunk(shape, staging.front(), [&](const Chunk& chunk) {
    const auto id = static_cast<int>(turn++ % staging.size());
    const Tile tile = chunk.of(staging[id]);
    run("tload", {tile, chunk.of(with_rows(src, side(shape, 0)), src_rows)}, origin);
    pipes_.order({{Pipe::MTE2, Pipe::MTE3}}, origin, id);
    run("tstore", {chunk.of(with_rows(dst, side(shape, 0)), dst_rows), tile}, origin, adds);
    pipes_.order({{Pipe::MTE3, Pipe::MTE2}}, origin, id);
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
      pipes_.order({{Pipe::MTE2, Pipe::V}}, origin);
      run(combine.name, {chunk.of(sums), chunk.of(sums), received}, origin);
      pipes_.order({{Pipe::V, Pipe::MTE2}}, origin);
    }
    pipes_.order({{Pipe::MTE2, Pipe::MTE3}}, origin);
    run("tstore", {part(chunk, dst), chunk.of(sums)}, origin);
    pipes_.order({{Pipe::MTE3, Pipe::MTE2}}, origin);
  });
}

uint32_t Comm::copy_async(const Window& dst, const Window& src, const OpInstance& origin) {
  const auto flat = [&](const Window& window) {
    return Window::matrix(window.dtype, window.corner(), 1, src.count(), 0);
  };
  core_.count_instruction(origin);
  const EventPtr copy = ops_.execute(isa::Instruction::of(engine_copy(), core_.arch(), {flat(dst), flat(src)}), origin,
                                     GmPath::Direct, true);
  return copy ? copy->epoch.count : 0;
}

void Comm::finish_async(uint32_t copy, const OpInstance& origin) {
  core_.count_instruction(origin);
  const auto done = isa::make_counted<Signal>();
  core_.scalar_unit().signal(Pipe::S, done, origin, true);
  core_.scalar_unit().wait(Pipe::S, done, origin);
  core_.scalar_unit().await(Track::Engine, copy);
}

const isa::OpDef& reduction(std::size_t kind, isa::Arch arch, isa::DType dtype) {
  constexpr std::array<std::string_view, 3> kOps{"tadd", "tmax", "tmin"};
  const isa::OpDef& op = *isa::find_op(kOps[kind % kOps.size()]);
  if (!op.dtypes[index_of(arch)].contains(dtype))
    throw isa::invalid("{} cannot reduce {}", name_of(arch), name_of(dtype));
  return op;
}

}  // namespace ptosim::sim

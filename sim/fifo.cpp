#include "sim/fifo.hpp"

#include "sim/core.hpp"
#include "sim/scheduler.hpp"

namespace ptosim::sim {

using isa::Pipe;
using isa::Tile;

bool Fifo::on_cube() const { return core_.kind() == isa::CoreKind::Cube; }

Pipe Fifo::consumer_wait_pipe() const {
  if (spec_.gm) return Pipe::S;
  return on_cube() ? Pipe::MTE1 : Pipe::V;
}

std::vector<Channel*> Fifo::channels(bool producing, Meaning meaning, Split split) {
  const bool to_vector = producing == on_cube();
  if (!(to_vector ? spec_.cube_to_vector : spec_.vector_to_cube)) {
    throw isa::invalid("the FIFO's dir_mask does not let a {} core {}", name_of(core_.kind()),
                       producing ? "push" : "pop");
  }
  // A3 always signals both vector cores. On A5 an unsplit tile concerns the first alone.
  const int peers = on_cube() && (spec_.gm || split != Split::None) ? 2 : 1;
  const bool ready = meaning == Meaning::Ready;
  std::vector<Channel*> result;
  for (int peer = 0; peer < peers; ++peer) {
    const int vector_core = on_cube() ? peer : core_.subblock_index();
    const auto key = std::tuple(spec_.id, to_vector, vector_core, ready);
    auto channel = channels_.find(key);
    if (channel == channels_.end()) {
      const std::string vector_name = fmt::format("vector core {}", vector_core);
      const std::string name =
          fmt::format("a {} slot of the FIFO from {} to {}", ready ? "filled" : "free",
                      to_vector ? "the cube core" : vector_name, to_vector ? vector_name : "the cube core");
      channel = channels_.try_emplace(key, name, "push, pop and free the same number of tiles", true).first;
    }
    result.push_back(&channel->second);
  }
  return result;
}

void Fifo::wait_for_free(const Origin& origin) {
  ++frees_awaited_;
  for (Channel* channel : channels(true, Meaning::Free, push_split_)) {
    core_.issuer_.wait(producer_wait_pipe(), channel->next_wait(), origin);
  }
}

void Fifo::signal_free(Pipe pipe, Split split, const Origin& origin) {
  const std::vector<Channel*> targets = channels(false, Meaning::Free, split);
  if (pops_ == 0 || pops_ % period() != 0) return;
  for (Channel* channel : targets) core_.issuer_.signal(pipe, channel->next_set(), origin);
}

isa::Window Fifo::gm_slot(const Tile& tile, bool producing, int64_t transfer, Split split) const {
  const bool second_ring = spec_.cube_to_vector && producing != on_cube();
  isa::Pointer start = *spec_.gm;
  start.offset_bytes += ((second_ring ? spec_.slots : 0) + transfer % spec_.slots) * spec_.slot_bytes;
  // A slot holds the whole valid region, densely by rows. Each vector core has its half of that.
  const int64_t half = on_cube() || split == Split::None ? 0 : core_.subblock_index();
  const bool by_cols = !on_cube() && split == Split::Cols;
  start.offset_bytes += half * (by_cols ? 1 : tile.valid_rows) * tile.valid_cols * size_of(tile.dtype);
  return isa::Window::matrix(tile.dtype, start, tile.valid_rows, tile.valid_cols, tile.valid_cols * (by_cols ? 2 : 1));
}

void Fifo::copy_to_neighbour(const Tile& tile, Split split, const Origin& origin) {
  const int64_t slot_offset = pushes_ % spec_.slots * spec_.slot_bytes;
  const auto copy = [&](const Tile& target, const Tile& half, int64_t which) {
    const auto index = [&](Split axis, int64_t side) {
      return isa::Scalar::from_integer(isa::DType::I64, split == axis ? which * side : 0);
    };
    core_.execute(
        {.op = &isa::neighbour_copy_op(),
         .arch = core_.arch(),
         .operands = {target, tile, index(Split::Rows, half.valid_rows), index(Split::Cols, half.valid_cols)}},
        origin);
  };
  const int64_t row_parts = split == Split::Rows ? 2 : 1;
  const int64_t col_parts = split == Split::Cols ? 2 : 1;
  if (!on_cube()) {
    const Tile whole{.space = isa::Space::Mat,
                     .dtype = tile.dtype,
                     .rows = tile.rows * row_parts,
                     .cols = tile.cols * col_parts,
                     .valid_rows = tile.valid_rows * row_parts,
                     .valid_cols = tile.valid_cols * col_parts,
                     .address = spec_.l1_address + slot_offset,
                     .order = isa::Order::ColMajor,
                     .boxing = isa::Boxing::RowMajor,
                     .holder = isa::Holder::Cube};
    isa::verify_shape(whole);
    return copy(whole, tile, core_.subblock_index());
  }
  for (int64_t which = 0; which < row_parts * col_parts; ++which) {
    const Tile half{.dtype = tile.dtype,
                    .rows = tile.rows / row_parts,
                    .cols = tile.cols / col_parts,
                    .valid_rows = tile.valid_rows / row_parts,
                    .valid_cols = tile.valid_cols / col_parts,
                    .address = spec_.ub_address + slot_offset,
                    .holder = which == 0 ? isa::Holder::Vector0 : isa::Holder::Vector1};
    copy(half, half, which);
  }
}

void Fifo::push(const Tile& tile, Split split, const Origin& origin) {
  core_.count_instruction(origin);
  isa::verify_valid_shape(tile, "the tile");
  const std::vector<Channel*> ready = channels(true, Meaning::Ready, split);
  push_split_ = split;
  if (pushes_ >= spec_.slots && pushes_ % period() == 0) wait_for_free(origin);
  if (spec_.gm) {
    static const isa::OpDef* const store = isa::find_op("tstore");
    core_.execute({.op = store, .arch = core_.arch(), .operands = {gm_slot(tile, true, pushes_, split), tile}}, origin);
  } else {
    copy_to_neighbour(tile, split, origin);
  }
  ++pushes_;
  for (Channel* channel : ready) core_.issuer_.signal(producer_pipe(), channel->next_set(), origin);
}

void Fifo::pop(Tile& tile, Split split, const Origin& origin) {
  core_.count_instruction(origin);
  isa::verify_valid_shape(tile, "the tile");
  for (Channel* channel : channels(false, Meaning::Ready, split)) {
    core_.issuer_.wait(consumer_wait_pipe(), channel->next_wait(), origin);
  }
  const int64_t transfer = pops_++;
  tile.address = (on_cube() ? spec_.l1_address : spec_.ub_address) + transfer % spec_.local_slots * spec_.slot_bytes;
  if (spec_.gm) {
    static const isa::OpDef* const load = isa::find_op("tload");
    core_.execute({.op = load, .arch = core_.arch(), .operands = {tile, gm_slot(tile, false, transfer, split)}},
                  origin);
    signal_free(Pipe::MTE2, split, origin);
  } else {
    core_.hand_over(tile, consumer_wait_pipe(), origin);
    held_.push_back(tile);
  }
}

void Fifo::free(Split split, const Origin& origin) {
  core_.count_instruction(origin);
  if (spec_.gm) return;  // The pop has already copied the tile out and freed its slot.
  for (const Tile& tile : held_) core_.hand_over(tile, consumer_wait_pipe(), origin);
  held_.clear();
  signal_free(consumer_wait_pipe(), split, origin);
}

void Fifo::close() {
  while (frees_awaited_ < pushes_ / period()) wait_for_free(opened_at_);
}

}  // namespace ptosim::sim

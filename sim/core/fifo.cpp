#include "sim/core/fifo.hpp"

#include "isa/ops/table.hpp"
#include "sim/core/op_issuer.hpp"
#include "sim/engine/core_context.hpp"
#include "sim/engine/launch_state.hpp"
#include "sim/engine/scalar_unit.hpp"

namespace ptosim::sim {

using isa::Pipe;
using isa::Tile;

bool Fifo::on_cube() const { return core_.kind() == isa::CoreKind::Cube; }

bool Fifo::on_a3() const { return core_.arch() == isa::Arch::A3; }

Pipe Fifo::consumer_wait_pipe() const {
  if (spec_.gm) return on_a3() ? Pipe::S : Pipe::MTE2;
  return on_cube() ? Pipe::MTE1 : Pipe::V;
}

std::vector<CountedChannel*> Fifo::channels(bool producing, Meaning meaning, Split split) {
  const bool to_vector = producing == on_cube();
  if (!(to_vector ? spec_.cube_to_vector : spec_.vector_to_cube)) {
    throw isa::invalid("the FIFO's dir_mask does not let a {} core {}", name_of(core_.kind()),
                       producing ? "push" : "pop");
  }
  // A3 always signals both vector cores. On A5 an unsplit tile involves only the first vector core.
  const int peers = on_cube() && (on_a3() || split != Split::None) ? 2 : 1;
  const bool ready = meaning == Meaning::Ready;
  std::vector<CountedChannel*> result;
  for (int peer = 0; peer < peers; ++peer) {
    const int vector_core = on_cube() ? peer : core_.subblock_index();
    const auto key = std::tuple(spec_.id, to_vector, vector_core, ready);
    auto channel = channels_.signals.find(key);
    if (channel == channels_.signals.end()) {
      const std::string vector_name = fmt::format("vector core {}", vector_core);
      const std::string name =
          fmt::format("a {} slot of the FIFO from {} to {}", ready ? "filled" : "free",
                      to_vector ? "the cube core" : vector_name, to_vector ? vector_name : "the cube core");
      channel = channels_.signals
                    .try_emplace(
                        key, name,
                        vector_core == 1 && !on_a3()
                            ? "push, pop and free the same number of tiles; split 0 is for the first vector core alone"
                            : "push, pop and free the same number of tiles")
                    .first;
    }
    result.push_back(&channel->second);
  }
  return result;
}

void Fifo::wait_for_free(const OpInstance& origin) {
  ++frees_awaited_;
  for (CountedChannel* channel : channels(true, Meaning::Free, push_split_)) {
    channel->wait(core_, producer_wait_pipe(), origin);
  }
}

void Fifo::signal_free(Pipe pipe, Split split, const OpInstance& origin) {
  const std::vector<CountedChannel*> targets = channels(false, Meaning::Free, split);
  if (pops_ == 0 || pops_ % period() != 0) return;
  for (CountedChannel* channel : targets) channel->set(core_, pipe, origin);
}

int64_t Fifo::await_space(const Transfer& transfer, const OpInstance& origin) {
  push_split_ = transfer.split;
  pushes_ = transfer.number.value_or(pushes_);
  if (transfer.waits && pushes_ >= spec_.slots && pushes_ % period() == 0) wait_for_free(origin);
  return pushes_++;
}

int64_t Fifo::await_ready(const Transfer& transfer, const OpInstance& origin) {
  for (CountedChannel* channel : channels(false, Meaning::Ready, transfer.split)) {
    if (transfer.waits) channel->wait(core_, consumer_wait_pipe(), origin);
  }
  pops_ = transfer.number.value_or(pops_);
  return pops_++;
}

void Fifo::take_step(Step step, Split split, const OpInstance& origin) {
  core_.count_instruction(origin);
  const bool of_producer = step == Step::Allocate || step == Step::Record;
  // As in the library, a step that belongs to the other end of the FIFO does nothing.
  if (!(of_producer == on_cube() ? spec_.cube_to_vector : spec_.vector_to_cube)) return;
  if (step == Step::Record) return signal_ready(split, origin);
  if (step == Step::Allocate) push_split_ = split;
  if (step == Step::Allocate) return wait_for_free(origin);
  for (CountedChannel* channel : channels(false, step == Step::Wait ? Meaning::Ready : Meaning::Free, split)) {
    if (step == Step::Wait) channel->wait(core_, consumer_wait_pipe(), origin);
    if (step == Step::Free) channel->set(core_, spec_.gm ? Pipe::MTE2 : consumer_wait_pipe(), origin);
  }
}

void Fifo::signal_ready(Split split, const OpInstance& origin) {
  for (CountedChannel* channel : channels(true, Meaning::Ready, split)) channel->set(core_, producer_pipe(), origin);
}

int64_t Fifo::own_half(const Transfer& transfer) const {
  if (on_cube() || transfer.split == Split::None) return 0;
  const int64_t half = transfer.half.value_or(core_.subblock_index());
  if (half != 0 && half != 1) throw isa::invalid("aiv_subblockid is {}; expected 0 or 1", half);
  return half;
}

isa::Window Fifo::gm_slot(isa::DType dtype, isa::Rect part, bool producing, int64_t number,
                          const Transfer& transfer) const {
  if (!spec_.gm) throw isa::invalid("the FIFO has no slots in GM");
  const bool second_ring = spec_.cube_to_vector && producing != on_cube();
  isa::Pointer start = *spec_.gm;
  start.offset_bytes += transfer.offset_bytes.value_or(second_ring ? spec_.slots * spec_.slot_bytes : 0) +
                        number % spec_.slots * spec_.slot_bytes;
  // A slot holds the whole valid region, densely by rows. Each vector core has its half of that.
  const int64_t half = own_half(transfer);
  const int64_t odd = transfer.split >= Split::OddRows ? 1 : 0;
  const bool by_cols = !on_cube() && (transfer.split == Split::Cols || transfer.split == Split::OddCols);
  start.offset_bytes += half * (by_cols ? part.cols + odd : (part.rows + odd) * part.cols) * size_of(dtype);
  const int64_t stride = by_cols ? 2 * part.cols + odd * (2 * half - 1) : part.cols;
  if (!spec_.epilogue || spec_.epilogue->layout != isa::Layout::Nz)
    return isa::Window::matrix(dtype, start, part.rows, part.cols, stride);
  const int64_t block = isa::elements_per_block(dtype);
  const int64_t across = isa::ceil_div(part.cols, block);
  const int64_t down = isa::ceil_div(part.rows, isa::kFractalRows);
  const int64_t fractal = isa::kFractalRows * block;
  return {dtype,
          start,
          4,
          {{{across, down * fractal, 0, across},
            {down, fractal, 0, down},
            {isa::kFractalRows, block, 0, isa::kFractalRows},
            {block, 1, 0, block}}},
          isa::Layout::Nz};
}

void Fifo::send(std::string_view op, std::initializer_list<isa::Operand> operands, const OpInstance& origin) {
  isa::Instruction instruction = isa::Instruction::of(*isa::find_op(op), core_.arch(), operands);
  const PushEpilogue epilogue = spec_.epilogue.value_or(PushEpilogue{});
  if (epilogue.relu) instruction.choose("reluPreMode", "normal_relu");
  const isa::Phase phase = spec_.has_unit_flag && !spec_.epilogue ? isa::Phase::Final : epilogue.phase;
  if (op == "tstore" && phase != isa::Phase::Unspecified)
    instruction.choose("stPhase", phase == isa::Phase::Final ? "final" : "partial");
  if (epilogue.scale == PushEpilogue::Scale::Vector) instruction.operands[operands.size()] = scale_;
  if (const auto* scale = std::get_if<isa::Scalar>(&scale_)) {
    constexpr uint64_t kSignedResult = uint64_t{1} << 46;
    instruction.operands[operands.size() + 1] =
        isa::Scalar{isa::DType::U64, scale->bits | (epilogue.dtype == isa::DType::I8 ? kSignedResult : 0)};
  }
  ops_.execute(instruction, origin);
}

void Fifo::copy_to_neighbour(const Tile& tile, int64_t number, const Transfer& transfer, const OpInstance& origin) {
  const int64_t slot_offset = number % spec_.slots * spec_.slot_bytes + transfer.offset_bytes.value_or(0);
  const auto copy = [&](std::string_view op, const Tile& target, const Tile& half, int64_t which) {
    const auto index = [&](Split axis, int64_t side) {
      return isa::Scalar::from_integer(isa::DType::I64, transfer.split == axis ? which * side : 0);
    };
    send(op, {target, tile, index(Split::Rows, half.valid_rows), index(Split::Cols, half.valid_cols)}, origin);
  };
  const int64_t row_parts = transfer.split == Split::Rows ? 2 : 1;
  const int64_t col_parts = transfer.split == Split::Cols ? 2 : 1;
  if (!on_cube()) {
    const Tile whole{.space = isa::Space::Mat,
                     .dtype = tile.dtype,
                     .rows = tile.rows * row_parts,
                     .cols = tile.cols * col_parts,
                     .valid_rows = tile.valid_rows * row_parts,
                     .valid_cols = tile.valid_cols * col_parts,
                     .address = spec_.l1_address + slot_offset,
                     .order = tile.order,
                     .boxing = tile.boxing,
                     .holder = isa::Holder::Cube,
                     .auto_placed = spec_.auto_placed};
    isa::verify_layout(whole);
    channels_.layouts.note(core_, {spec_.id, false, number}, true, whole, origin);
    return copy("tinsert", whole, tile, own_half(transfer));
  }
  const PushEpilogue epilogue = spec_.epilogue.value_or(PushEpilogue{tile.dtype});
  for (int64_t which = 0; which < row_parts * col_parts; ++which) {
    const Tile half{.dtype = epilogue.dtype,
                    .rows = tile.rows / row_parts,
                    .cols = tile.cols / col_parts,
                    .valid_rows = tile.valid_rows / row_parts,
                    .valid_cols = tile.valid_cols / col_parts,
                    .address = spec_.ub_address + slot_offset,
                    .order = epilogue.layout == isa::Layout::Nd ? isa::Order::RowMajor : isa::Order::ColMajor,
                    .boxing = epilogue.layout == isa::Layout::Nz ? isa::Boxing::RowMajor : isa::Boxing::None,
                    .holder = which == 0 ? isa::Holder::Vector0 : isa::Holder::Vector1,
                    .auto_placed = spec_.auto_placed};
    if (which == 0) channels_.layouts.note(core_, {spec_.id, true, number}, true, half, origin);
    copy("textract", half, half, which);
  }
}

void Fifo::check_fit(int64_t bytes, Split split, const OpInstance& origin) {
  // A slot in GM or in L1 holds both halves, and one in UB holds one.
  const bool is_halved = split == Split::Rows || split == Split::Cols;
  if (is_halved && !on_cube()) bytes *= 2;
  if (split != Split::None && on_cube() && !spec_.gm) bytes /= 2;
  if (bytes > spec_.slot_bytes)
    core_.report(isa::out_of_bounds("{} bytes leave a slot of {}", bytes, spec_.slot_bytes), origin);
}

void Fifo::push(const Tile& tile, const Transfer& transfer, const OpInstance& origin) {
  core_.count_instruction(origin);
  isa::verify_valid_shape(tile, "the tile");
  const int64_t number = await_space(transfer, origin);
  const isa::DType dtype = spec_.epilogue ? spec_.epilogue->dtype : tile.dtype;
  check_fit(tile.valid_rows * tile.valid_cols * size_of(dtype), transfer.split, origin);
  if (spec_.gm) {
    send("tstore", {gm_slot(dtype, {tile.valid_rows, tile.valid_cols}, true, number, transfer), tile}, origin);
  } else {
    copy_to_neighbour(tile, number, transfer, origin);
  }
  if (transfer.signals) signal_ready(transfer.split, origin);
}

void Fifo::pop(Tile& tile, const Transfer& transfer, const OpInstance& origin) {
  core_.count_instruction(origin);
  isa::verify_valid_shape(tile, "the tile");
  const int64_t number = await_ready(transfer, origin);
  // A5 packs the tiles that it copies out of GM.
  const int64_t stride = spec_.gm && !on_a3() ? tile.size_bytes() : spec_.slot_bytes;
  tile.address = (on_cube() ? spec_.l1_address : spec_.ub_address) + number % spec_.local_slots * stride +
                 (spec_.gm ? 0 : transfer.offset_bytes.value_or(0));
  tile.auto_placed = spec_.auto_placed;
  if (spec_.gm) {
    const isa::Window slot = gm_slot(tile.dtype, {tile.valid_rows, tile.valid_cols}, false, number, transfer);
    ops_.execute(isa::Instruction::of(*isa::find_op("tload"), core_.arch(), {tile, slot}), origin);
    if (transfer.signals) signal_free(Pipe::MTE2, transfer.split, origin);
  } else {
    ops_.hand_over(tile, consumer_wait_pipe(), origin);
    ops_.assume_written(tile, origin);
    channels_.layouts.note(core_, {spec_.id, !on_cube(), number}, false, tile, origin);
    held_.push_back(tile);
  }
}

void Fifo::allocate_view(isa::Window& view, const Transfer& transfer, const OpInstance& origin) {
  core_.count_instruction(origin);
  view.base =
      gm_slot(view.dtype, folded_shape(view, isa::Layout::Nd), true, await_space(transfer, origin), transfer).base;
}

void Fifo::push_view(Split split, const OpInstance& origin) {
  core_.count_instruction(origin);
  signal_ready(split, origin);
}

void Fifo::pop_view(isa::Window& view, const Transfer& transfer, const OpInstance& origin) {
  core_.count_instruction(origin);
  view.base =
      gm_slot(view.dtype, folded_shape(view, isa::Layout::Nd), false, await_ready(transfer, origin), transfer).base;
}

void Fifo::free_view(Split split, const OpInstance& origin) {
  core_.count_instruction(origin);
  signal_free(Pipe::MTE2, split, origin);
}

void Fifo::free(Split split, const OpInstance& origin) {
  core_.count_instruction(origin);
  if (spec_.gm) return;  // The pop has already copied the tile out and freed its slot.
  for (const Tile& tile : held_) ops_.hand_over(tile, consumer_wait_pipe(), origin);
  held_.clear();
  signal_free(consumer_wait_pipe(), split, origin);
}

void Fifo::close() {
  // A kernel may set any count of pushes, and in a dry run no wait would stop the loop.
  if (core_.state().launch.sync == SyncMode::DryRun) return;
  while (frees_awaited_ < pushes_ / period()) wait_for_free(opened_at_);
}

}  // namespace ptosim::sim

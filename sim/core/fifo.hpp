// The ring of slots behind tpush, tpop and tfree, between the cube core and the vector cores of a block.
#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "isa/op.hpp"
#include "sim/core/slot_layouts.hpp"
#include "sim/sync/counter.hpp"

namespace ptosim::sim {

class OpIssuer;

/// What the fixpipe does to each tile that the cube core pushes.
struct PushEpilogue {
  /// How the values are scaled: not at all, by one scalar, or by a factor for each column.
  enum class Scale : uint8_t { None, Scalar, Vector };

  isa::DType dtype = isa::DType::F32;
  isa::Layout layout = isa::Layout::Nd;
  Scale scale = Scale::None;
  bool relu = false;
  isa::Phase phase = isa::Phase::Unspecified;
};

/// The configuration of a FIFO: its directions, and the size, number and place of its slots.
struct FifoSpec {
  int64_t id = 0;                    // The same on the cores at both ends.
  std::optional<int> first_flag_id;  // The first of its cross-core flags; absent if the compiler chooses.
  bool cube_to_vector = false;
  bool vector_to_cube = false;
  int64_t slot_bytes = 0;
  int64_t slots = 0;
  int64_t local_slots = 0;         // The slots that the consumer of a GM ring keeps on chip.
  std::optional<isa::Pointer> gm;  // The ring in GM. If absent, the producer writes the consumer's memory (A5 only).
  int64_t ub_address = 0;          // The start of the vector cores' slots.
  int64_t l1_address = 0;          // The start of the cube core's slots.
  bool auto_placed = false;        // ptosim chose both addresses.
  std::optional<PushEpilogue> epilogue;
  bool has_unit_flag = false;  // A push from the accumulator to GM is the last step of a hand-over by unit flags.
};

/// How a tile is shared between the two vector cores. With an odd number of rows or columns, the first core gets the
/// larger part.
enum class Split : uint8_t { None, Rows, Cols, OddRows, OddCols };

/// The options of one push or pop.
struct Transfer {
  Split split = Split::None;
  std::optional<int64_t> half;  // The half that this vector core takes. The default is its sub-block index.
  // Only a C++ kernel can set the remaining members.
  std::optional<int64_t> number;        // The transfer's number. The default is one more than the last.
  std::optional<int64_t> offset_bytes;  // An offset from the start of the slot in the first ring.
  bool waits = true;
  bool signals = true;
};

/// What the ends of a block's FIFOs share.
struct FifoChannels {
  /// By FIFO id, direction (true if towards the vector cores), vector core, and meaning (true for "ready").
  std::map<std::tuple<int64_t, bool, int, bool>, CountedChannel> signals;
  SlotLayouts layouts;
};

/// One core's end of a FIFO.
class Fifo {
 public:
  Fifo(CoreContext& core, OpIssuer& ops, const FifoSpec& spec, FifoChannels& channels, OpInstance opened_at)
      : core_(core), ops_(ops), spec_(spec), channels_(channels), opened_at_(std::move(opened_at)) {}

  void push(const isa::Tile& tile, const Transfer& transfer, const OpInstance& origin);
  /// Waits for the next filled slot, and gives the tile the address of that slot on the chip.
  void pop(isa::Tile& tile, const Transfer& transfer, const OpInstance& origin);
  void free(Split split, const OpInstance& origin);
  /// Sets the scale of later pushes: a float, or a tile with a word for each column.
  void set_scale(const isa::Operand& scale) { scale_ = scale; }
  void set_epilogue(const std::optional<PushEpilogue>& epilogue) { spec_.epilogue = epilogue; }

  /// One step of the handshake. The producer waits for a free slot (Allocate) and signals a filled one (Record). The
  /// consumer waits for a filled slot (Wait) and signals a free one (Free).
  enum class Step : uint8_t { Allocate, Record, Wait, Free };
  /// Issues a single wait or signal, however many transfers there have been.
  void take_step(Step step, Split split, const OpInstance& origin);

  // A FIFO of views copies nothing: its users read and write the slots in GM themselves.
  /// Both allocate_view() and pop_view() point the view at its slot.
  void allocate_view(isa::Window& view, const Transfer& transfer, const OpInstance& origin);
  void pop_view(isa::Window& view, const Transfer& transfer, const OpInstance& origin);
  void push_view(Split split, const OpInstance& origin);
  void free_view(Split split, const OpInstance& origin);

  /// Waits for the "free" signals that are still due for this core's pushes. A producer does that when it exits.
  void close();

 private:
  /// What a signal says about a slot: that it is filled, or that it is free.
  enum class Meaning { Ready, Free };

  bool on_cube() const;
  /// Returns how many slots one "free" signal stands for, as frees are batched.
  int64_t period() const { return spec_.slots <= 2 ? spec_.slots : spec_.slots / 2; }
  isa::Pipe producer_pipe() const { return on_cube() ? isa::Pipe::FIX : isa::Pipe::MTE3; }
  bool on_a3() const;
  /// Returns the pipe that the producer's waits hold. On A3 a wait stops the scalar unit.
  isa::Pipe producer_wait_pipe() const { return on_a3() ? isa::Pipe::S : producer_pipe(); }
  isa::Pipe consumer_wait_pipe() const;

  /// Returns the channels between this core and each of its peers.
  std::vector<CountedChannel*> channels(bool producing, Meaning meaning, Split split);
  void wait_for_free(const OpInstance& origin);
  void signal_free(isa::Pipe pipe, Split split, const OpInstance& origin);
  /// Both await_space() and await_ready() wait for a slot if need be, and return the number of the transfer.
  int64_t await_space(const Transfer& transfer, const OpInstance& origin);
  int64_t await_ready(const Transfer& transfer, const OpInstance& origin);
  void signal_ready(Split split, const OpInstance& origin);

  void check_fit(int64_t bytes, Split split, const OpInstance& origin);
  int64_t own_half(const Transfer& transfer) const;
  /// Returns the window of this core's part of a slot in GM. `part` gives the rows and columns of that part.
  isa::Window gm_slot(isa::DType dtype, isa::Rect part, bool producing, int64_t number, const Transfer& transfer) const;
  /// Runs a move out of the producer's tile, with the epilogue's operands after the given ones.
  void send(std::string_view op, std::initializer_list<isa::Operand> operands, const OpInstance& origin);
  /// Pushes a tile straight into the consumer's on-chip memory, for a FIFO without slots in GM.
  void copy_to_neighbour(const isa::Tile& tile, int64_t number, const Transfer& transfer, const OpInstance& origin);

  CoreContext& core_;
  OpIssuer& ops_;
  FifoSpec spec_;
  FifoChannels& channels_;
  OpInstance opened_at_;
  int64_t pushes_ = 0;
  int64_t frees_awaited_ = 0;
  int64_t pops_ = 0;
  isa::Operand scale_;
  Split push_split_ = Split::None;
  std::vector<isa::Tile> held_;  // Popped from an on-chip ring, and not yet freed.
};

}  // namespace ptosim::sim

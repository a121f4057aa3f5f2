// The ring of slots behind tpush, tpop and tfree, between the cube core and the vector cores of a block.
#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "isa/op.hpp"
#include "sim/sync/counter.hpp"

namespace ptosim::sim {

class OpIssuer;

/// What the fixpipe does to each tile that the cube core pushes.
struct PushEpilogue {
  enum class Scale : uint8_t { None, Scalar, Vector };

  isa::DType dtype = isa::DType::F32;
  isa::Layout layout = isa::Layout::Nd;
  Scale scale = Scale::None;
  bool relu = false;
  isa::Phase phase = isa::Phase::Unspecified;
};

struct FifoSpec {
  int64_t id = 0;                    // The same on the cores at both ends.
  std::optional<int> first_flag_id;  // Of the cross-core flags that it takes, unless the compiler chooses.
  bool cube_to_vector = false;
  bool vector_to_cube = false;
  int64_t slot_bytes = 0;
  int64_t slots = 0;
  int64_t local_slots = 0;         // The slots that the consumer of a GM ring keeps on chip.
  std::optional<isa::Pointer> gm;  // Without it, the producer writes the consumer's memory, which only A5 can.
  int64_t ub_address = 0;          // Of the vector cores' slots.
  int64_t l1_address = 0;          // Of the cube core's slots.
  bool auto_placed = false;        // Both addresses are ptosim's.
  std::optional<PushEpilogue> epilogue;
  bool has_unit_flag = false;  // A push from the accumulator to GM is the last step of a hand-over by unit flags.
};

/// How a tile is shared between the two vector cores. Of an odd number, the first gets the larger part.
enum class Split : uint8_t { None, Rows, Cols, OddRows, OddCols };

/// One push or pop.
struct Transfer {
  Split split = Split::None;
  std::optional<int64_t> half;  // Which part is this vector core's, if not that of its own number.
  // C++ lets a kernel take these in hand.
  std::optional<int64_t> number;        // If not one more than the last.
  std::optional<int64_t> offset_bytes;  // From the start of the slot in the first ring.
  bool waits = true;
  bool signals = true;
};

/// The signals of a block's FIFOs, by FIFO id, direction (true if towards the vector cores), vector core, and
/// meaning (true for "ready", false for "free").
using FifoChannels = std::map<std::tuple<int64_t, bool, int, bool>, CountedChannel>;

/// One core's end of a FIFO.
class Fifo {
 public:
  Fifo(CoreContext& core, OpIssuer& ops, const FifoSpec& spec, FifoChannels& channels, OpInstance opened_at)
      : core_(core), ops_(ops), spec_(spec), channels_(channels), opened_at_(std::move(opened_at)) {}

  void push(const isa::Tile& tile, const Transfer& transfer, const OpInstance& origin);
  /// Gives the tile the address of its slot.
  void pop(isa::Tile& tile, const Transfer& transfer, const OpInstance& origin);
  void free(Split split, const OpInstance& origin);
  /// The scale of later pushes: a float, or a tile with a word for each column.
  void set_scale(const isa::Operand& scale) { scale_ = scale; }
  void set_epilogue(const std::optional<PushEpilogue>& epilogue) { spec_.epilogue = epilogue; }

  enum class Step : uint8_t { Allocate, Record, Wait, Free };
  /// One wait or one signal, whatever the count of transfers.
  void take_step(Step step, Split split, const OpInstance& origin);

  // A FIFO of views copies nothing: its users read and write the slots in GM themselves.
  /// Each of these two points the view at its slot.
  void allocate_view(isa::Window& view, const Transfer& transfer, const OpInstance& origin);
  void pop_view(isa::Window& view, const Transfer& transfer, const OpInstance& origin);
  void push_view(Split split, const OpInstance& origin);
  void free_view(Split split, const OpInstance& origin);

  /// At exit a producer collects the "free" signals that are still due for its pushes.
  void close();

 private:
  enum class Meaning { Ready, Free };

  bool on_cube() const;
  /// Frees are batched: one signal stands for this many slots.
  int64_t period() const { return spec_.slots <= 2 ? spec_.slots : spec_.slots / 2; }
  isa::Pipe producer_pipe() const { return on_cube() ? isa::Pipe::FIX : isa::Pipe::MTE3; }
  bool on_a3() const;
  /// The pipes that the waits hold. On A3 a wait stops the scalar unit.
  isa::Pipe producer_wait_pipe() const { return on_a3() ? isa::Pipe::S : producer_pipe(); }
  isa::Pipe consumer_wait_pipe() const;

  /// The channels between this core and each of its peers.
  std::vector<CountedChannel*> channels(bool producing, Meaning meaning, Split split);
  void wait_for_free(const OpInstance& origin);
  void signal_free(isa::Pipe pipe, Split split, const OpInstance& origin);
  /// These return the number of the transfer.
  int64_t await_space(const Transfer& transfer, const OpInstance& origin);
  int64_t await_ready(const Transfer& transfer, const OpInstance& origin);
  void signal_ready(Split split, const OpInstance& origin);

  void check_fit(int64_t bytes, Split split, const OpInstance& origin);
  int64_t own_half(const Transfer& transfer) const;
  /// This core's part of a slot in GM, which has these rows and columns.
  isa::Window gm_slot(isa::DType dtype, isa::Rect part, bool producing, int64_t number, const Transfer& transfer) const;
  /// Runs a move out of the producer's tile, with the epilogue's operands after the given ones.
  void send(std::string_view op, std::initializer_list<isa::Operand> operands, const OpInstance& origin);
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

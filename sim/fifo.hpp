// The ring of slots behind tpush, tpop and tfree, between the cube core and the vector cores of a block.
#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "isa/op.hpp"
#include "sim/signal.hpp"

namespace ptosim::sim {

class Core;

struct FifoSpec {
  int id = 0;  // The same on the cores at both ends.
  bool cube_to_vector = false;
  bool vector_to_cube = false;
  int64_t slot_bytes = 0;
  int64_t slots = 0;
  int64_t local_slots = 0;         // The slots that the consumer of a GM ring keeps on chip.
  std::optional<isa::Pointer> gm;  // A3 passes tiles through GM; A5 writes the consumer's memory.
  int64_t ub_address = 0;          // Of the vector cores' slots.
  int64_t l1_address = 0;          // Of the cube core's slots.
};

/// How a tile is shared between the two vector cores.
enum class Split : uint8_t { None, Rows, Cols };

/// The signals of a block's FIFOs, by FIFO id, direction (true if towards the vector cores), vector core, and
/// meaning (true for "ready", false for "free").
using FifoChannels = std::map<std::tuple<int, bool, int, bool>, Channel>;

/// One core's end of a FIFO.
class Fifo {
 public:
  Fifo(Core& core, const FifoSpec& spec, FifoChannels& channels, Origin opened_at)
      : core_(core), spec_(spec), channels_(channels), opened_at_(std::move(opened_at)) {}

  void push(const isa::Tile& tile, Split split, const Origin& origin);
  /// Gives the tile the address of its slot.
  void pop(isa::Tile& tile, Split split, const Origin& origin);
  void free(Split split, const Origin& origin);
  /// At exit a producer collects the "free" signals that are still due for its pushes.
  void close();

 private:
  enum class Meaning { Ready, Free };

  bool on_cube() const;
  /// Frees are batched: one signal stands for this many slots.
  int64_t period() const { return spec_.slots <= 2 ? spec_.slots : spec_.slots / 2; }
  isa::Pipe producer_pipe() const { return on_cube() ? isa::Pipe::FIX : isa::Pipe::MTE3; }
  /// The pipes that the waits hold. Through GM a wait stops the issuer.
  isa::Pipe producer_wait_pipe() const { return spec_.gm ? isa::Pipe::S : producer_pipe(); }
  isa::Pipe consumer_wait_pipe() const;

  /// The channels between this core and each of its peers.
  std::vector<Channel*> channels(bool producing, Meaning meaning, Split split);
  void wait_for_free(const Origin& origin);
  void signal_free(isa::Pipe pipe, Split split, const Origin& origin);
  isa::Window gm_slot(const isa::Tile& tile, bool producing, int64_t transfer, Split split) const;
  void copy_to_neighbour(const isa::Tile& tile, Split split, const Origin& origin);

  Core& core_;
  FifoSpec spec_;
  FifoChannels& channels_;
  Origin opened_at_;
  int64_t pushes_ = 0;
  int64_t frees_awaited_ = 0;
  int64_t pops_ = 0;
  Split push_split_ = Split::None;
  std::vector<isa::Tile> held_;  // Popped from an on-chip ring, and not yet freed.
};

}  // namespace ptosim::sim

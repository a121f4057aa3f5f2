// The communication ops, which move data between ranks. Every address that they name, even that of another rank, lies
// in one of the launch's buffers.
#pragma once

#include <optional>
#include <vector>

#include "sim/api/event.hpp"

namespace ptosim::sim {

class CoreContext;
class OpIssuer;
class PipeSync;

/// The UB tiles that a transfer passes through. Its chunks use them in turn.
using Staging = std::vector<isa::Tile>;

/// Returns the op with which a reduction combines tiles: `kind` is 0 for a sum, 1 for a maximum and 2 for a minimum.
/// Throws a Fault if the op does not support the element type.
const isa::OpDef& reduction(std::size_t kind, isa::Arch arch, isa::DType dtype);

/// Issues one core's communication ops, as the loads, stores and flags that they consist of.
class Comm {
 public:
  Comm(CoreContext& core, OpIssuer& ops, PipeSync& pipes) : core_(core), ops_(ops), pipes_(pipes) {}

  void copy(const isa::Window& dst, const isa::Window& src, const Staging& staging, bool adds,
            const OpInstance& origin);
  void broadcast(const isa::Window& src, const std::vector<isa::Window>& group, const Staging& staging,
                 const OpInstance& origin);
  /// Copies the window of each member of the group into `whole`, where their rows follow one another.
  void gather(const isa::Window& whole, const std::vector<isa::Window>& group, const Staging& staging,
              const OpInstance& origin);
  void scatter(const isa::Window& whole, const std::vector<isa::Window>& group, const Staging& staging,
               const OpInstance& origin);
  /// Combines the windows of the group into `dst` with the binary op `combine`, starting with the root's data.
  void reduce(const isa::Window& dst, const std::vector<isa::Window>& group, std::size_t root,
              const isa::OpDef& combine, const isa::Tile& sums, const Staging& staging, const OpInstance& origin);

  /// Starts an asynchronous copy, and returns its number. Nothing is ordered after the copy until finish_async() is
  /// called with that number or a later one.
  uint32_t copy_async(const isa::Window& dst, const isa::Window& src, const OpInstance& origin);
  void finish_async(uint32_t copy, const OpInstance& origin);

 private:
  void run(std::string_view op, std::initializer_list<isa::Operand> operands, const OpInstance& origin,
           bool adds = false);
  /// Copies a region of the size of `shape` through the staging tiles, a chunk at a time. `dst_rows` and `src_rows` are
  /// the rows of each window at which the region starts.
  void relay(const isa::Window& shape, const isa::Window& dst, int64_t dst_rows, const isa::Window& src,
             int64_t src_rows, const Staging& staging, bool adds, const OpInstance& origin);

  CoreContext& core_;
  OpIssuer& ops_;
  PipeSync& pipes_;
};

}  // namespace ptosim::sim

// The comm ops. Every address that they name, another rank's too, lies in one of the launch's buffers.
#pragma once

#include <optional>
#include <vector>

#include "sim/api/event.hpp"

namespace ptosim::sim {

class CoreContext;
class OpIssuer;
class PipeSync;

/// The UB tiles that a transfer passes through, taking turns.
using Staging = std::vector<isa::Tile>;

/// The op that a sum, a maximum or a minimum combines with, by that position. Throws a Fault if it lacks the type.
const isa::OpDef& reduction(std::size_t kind, isa::Arch arch, isa::DType dtype);

/// One core's side of them.
class Comm {
 public:
  Comm(CoreContext& core, OpIssuer& ops, PipeSync& pipes) : core_(core), ops_(ops), pipes_(pipes) {}

  void copy(const isa::Window& dst, const isa::Window& src, const Staging& staging, bool adds,
            const OpInstance& origin);
  void broadcast(const isa::Window& src, const std::vector<isa::Window>& group, const Staging& staging,
                 const OpInstance& origin);
  /// The members' rows follow one another in `whole`.
  void gather(const isa::Window& whole, const std::vector<isa::Window>& group, const Staging& staging,
              const OpInstance& origin);
  void scatter(const isa::Window& whole, const std::vector<isa::Window>& group, const Staging& staging,
               const OpInstance& origin);
  /// `combine` is a binary op. The root's data comes first.
  void reduce(const isa::Window& dst, const std::vector<isa::Window>& group, std::size_t root,
              const isa::OpDef& combine, const isa::Tile& sums, const Staging& staging, const OpInstance& origin);

  /// Returns the copy's number. Nothing is ordered after it until finish_async of that number, or of a later one.
  uint32_t copy_async(const isa::Window& dst, const isa::Window& src, const OpInstance& origin);
  void finish_async(uint32_t copy, const OpInstance& origin);

 private:
  void run(std::string_view op, std::initializer_list<isa::Operand> operands, const OpInstance& origin,
           bool adds = false);
  /// `dst_rows` and `src_rows` say how far down each window the copy of `shape` starts.
  void relay(const isa::Window& shape, const isa::Window& dst, int64_t dst_rows, const isa::Window& src,
             int64_t src_rows, const Staging& staging, bool adds, const OpInstance& origin);

  CoreContext& core_;
  OpIssuer& ops_;
  PipeSync& pipes_;
};

}  // namespace ptosim::sim

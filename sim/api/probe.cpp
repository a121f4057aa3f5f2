#include "sim/api/probe.hpp"

namespace ptosim::sim {

using isa::Role;

std::vector<const isa::Access*> ProbedOp::sources() const {
  std::vector<const isa::Access*> found;
  for (const isa::Access& access : operation.accesses) {
    if (access.role != Role::Write && access.role < Role::Scratch && !view(access).empty()) found.push_back(&access);
  }
  return found;
}

std::vector<const isa::Access*> ProbedOp::results() const {
  std::vector<const isa::Access*> found;
  for (const isa::Access& access : operation.accesses) {
    if (writes(access.role) && !leaves_garbage(access.role) && !view(access).empty()) found.push_back(&access);
  }
  return found;
}

isa::StridedRanges ProbedOp::ranges(const isa::Access& access) const {
  if (!access.indexed && operation.piece_count() == 1) return access.ranges;
  if (!access.indexed) {
    isa::Region piece = view(access).region;
    if (access.kept) piece.base_bytes += hull_of(access.ranges).begin;
    return footprint(piece);
  }
  isa::StridedRanges found;
  for (const ByteAccess& touch : event.touches) {
    if (touch.operand == access.operand) found.push_back(touch.bytes);
  }
  return found;
}

}  // namespace ptosim::sim

#include "isa/profile.hpp"

#include <algorithm>

namespace ptosim::isa {
namespace {

/// A scalar access on the chip is widened to an aligned range of this size. A scalar loop touches every element of a
/// tile, and should not need a profile for each.
constexpr int64_t kScalarGrainBytes = 1024;

Profile::Part part_of(const Access& access, CostClass cost) {
  const Region& region = access.region;
  const int64_t element = size_of(region.dtype);
  const bool by_columns =
      region.col_axis.digit(0).stride_bytes != element && region.row_axis.digit(0).stride_bytes == element;
  const Axis& along = by_columns ? region.row_axis : region.col_axis;
  const Axis& across = by_columns ? region.col_axis : region.row_axis;
  const bool is_scratch = access.role >= Role::Scratch;
  Profile::Part part{.operand = access.operand,
                     .role = access.role,
                     .space = access.space,
                     .holder = access.holder,
                     .dtype = region.dtype,
                     .sizes_work = !access.indexed && !access.is_table && !is_scratch,
                     .is_fractal = along.digit_count() > 1,
                     .by_columns = by_columns,
                     .is_dense = access.ranges.size() == 1 && access.ranges.front().count == 1,
                     .rows = region.rect.rows,
                     .cols = region.rect.cols,
                     .pitch_bytes = across.digit(0).stride_bytes};
  if (access.space == Space::Gm || access.ranges.empty()) return part;
  part.on_chip = hull_of(access.ranges);
  if (cost == CostClass::Scalar && part.rows * part.cols == 1) {
    part.on_chip.begin -= part.on_chip.begin % kScalarGrainBytes;
    part.on_chip.end = part.on_chip.begin + kScalarGrainBytes;
  }
  return part;
}

}  // namespace

const Access* Profile::placed_access(const Operation& operation) {
  const Access* placed = nullptr;
  for (const Access& access : operation.accesses) {
    if (access.indexed) return nullptr;
    if (placed == nullptr && access.space == Space::Gm && !access.ranges.empty()) placed = &access;
  }
  return placed;
}

void Profile::describe(const Operation& operation) {
  op = operation.op;
  arch = operation.arch;
  attributes = operation.attributes;
  unit = operation.unit;
  parts.clear();
  in_gm.clear();
  effort = operation.pieces ? std::optional(operation.pieces->effort) : std::nullopt;
  for (const Access& access : operation.accesses) {
    if (access.space != Space::Spr) parts.push_back(part_of(access, unit.cost));
  }
  const Access* placed = placed_access(operation);
  if (placed == nullptr) return;
  in_gm = placed->ranges;
  for (StridedRange& range : in_gm) range.begin -= placed->ranges.front().begin;
}

bool Profile::chooses(std::string_view attribute, std::string_view choice) const {
  const auto found = std::ranges::find(op->attributes, attribute, &AttributeDef::name);
  return found != op->attributes.end() && found->choices.at(attributes[found - op->attributes.begin()]) == choice;
}

}  // namespace ptosim::isa

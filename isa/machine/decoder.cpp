#include "isa/machine/decoder.hpp"

#include <algorithm>
#include <tuple>

namespace ptosim::isa::machine {
namespace {

/// Joins the ranges that continue each other. The pieces of one operand often do.
void join_neighbours(StridedRanges& ranges) {
  if (ranges.size() < 2) return;
  std::ranges::sort(ranges, {}, [](const StridedRange& range) { return std::tuple(range.begin, range.run); });
  std::size_t kept = 0;
  for (const StridedRange& range : std::span(ranges).subspan(1)) {
    StridedRange& last = ranges[kept];
    if (last.count == 1 && range.count == 1 && range.begin <= last.end()) {
      last.run = std::max(last.end(), range.end()) - last.begin;
    } else if (range != last) {
      ranges[++kept] = range;
    }
  }
  ranges.resize(kept + 1);
}

}  // namespace

Region region_of(DType dtype, int64_t address, std::initializer_list<Axis::Digit> rows,
                 std::initializer_list<Axis::Digit> cols) {
  Region region{.dtype = dtype, .base_bytes = address, .rect = {1, 1}};
  for (const auto& [radix, stride_bytes] : rows) {
    region.row_axis.add(std::max<int64_t>(radix, 1), stride_bytes);
    region.rect.rows *= radix;
  }
  for (const auto& [radix, stride_bytes] : cols) {
    region.col_axis.add(std::max<int64_t>(radix, 1), stride_bytes);
    region.rect.cols *= radix;
  }
  return region;
}

Decoder::Decoder(const Instruction& issued, const Configuration& configuration, const Capacities& capacities)
    : Arguments(issued),
      registers(configuration),
      operation{.op = &row.op, .arch = issued.arch, .pipe = row.pipe, .attributes = row.attributes},
      capacities_(capacities) {
  operation.unit = {.cost = row.op.cost, .dtype = src_type(), .from = Space::Vec, .to = Space::Vec};
  for (const Parameter& each : row.parameters) {
    if (!each.is_operand()) continue;
    roles_[each.operand] = each.role;
    if (each.kind == Parameter::Kind::Value) operation.scalars[each.operand] = value(each.name);
    if (each.kind != Parameter::Kind::Pointer) continue;
    if (each.operand == kDst) operation.unit.to = each.space;
    if (each.operand <= 1) operation.unit.from = each.space;
  }
}

const Parameter& Decoder::parameter_of(uint8_t operand) const {
  return *std::ranges::find_if(row.parameters,
                               [&](const Parameter& each) { return each.is_operand() && each.operand == operand; });
}

Access* Decoder::access_of(uint8_t operand) {
  const auto found = std::ranges::find(operation.accesses, operand, &Access::operand);
  return found != operation.accesses.end() ? &*found : nullptr;
}

Decoder::Part Decoder::anywhere(uint8_t operand) {
  mark_indexed(operand);
  return {operand, matrix_at(DType::U8, 0, 1, capacities_[index_of(parameter_of(operand).space)], 0)};
}

void Decoder::touch(const Part& part) {
  if (part.region.rect.empty()) return;
  const Parameter& own = parameter_of(part.operand);
  const StridedRanges ranges = footprint(part.region);
  const ByteRange hull = hull_of(ranges);
  const int64_t capacity = capacities_[index_of(own.space)];
  const bool is_picked = indexed_ == part.operand;
  const int64_t segment =
      own.space == Space::Scaling && instruction.arch == Arch::A5 && hull.begin >= kSlopeSegment ? kSlopeSegment : 0;
  if (own.space != Space::Gm && (hull.begin < 0 || (is_picked ? hull.begin : hull.end) > segment + capacity)) {
    throw out_of_bounds("{} takes the bytes [{}, {}) of {}, which has {}", own.name, hull.begin, hull.end,
                        memory_name(own.space), capacity);
  }
  Access* access = access_of(part.operand);
  if (access == nullptr) {
    access = &operation.accesses.emplace_back(Access{.operand = part.operand,
                                                     .space = own.space,
                                                     .is_hidden = ((instruction.hidden >> part.operand) & 1) != 0,
                                                     .region = part.region});
  }
  access->ranges.insert(access->ranges.end(), ranges.begin(), ranges.end());
}

void Decoder::add_untouched(std::span<const Part> parts) {
  if (!parts.front().region.rect.empty()) pieces_->each.emplace_back(parts.begin(), parts.end());
}

void Decoder::add(std::span<const Part> parts) {
  if (parts.front().region.rect.empty()) return;
  for (const Part& part : parts) touch(part);
  add_untouched(parts);
}

bool Decoder::overlap(uint8_t a, uint8_t b) const {
  const auto first = std::ranges::find(operation.accesses, a, &Access::operand);
  const auto second = std::ranges::find(operation.accesses, b, &Access::operand);
  if (first == operation.accesses.end() || second == operation.accesses.end() || first->space != second->space)
    return false;
  return std::ranges::any_of(first->ranges, [&](const StridedRange& range) {
    return std::ranges::any_of(second->ranges,
                               [&](const StridedRange& other) { return first_overlap(range, other).has_value(); });
  });
}

void Decoder::take_repeats_in_turn() {
  RecycledVector<Pieces::Piece> repeats;
  for (const Pieces::Piece& piece : pieces_->each) {
    for (int64_t repeat = 0; repeat < piece.front().region.rect.rows; ++repeat) {
      for (Part& part : repeats.emplace_back(piece)) {
        if (indexed_ == part.operand) continue;
        part.region.rect.rows = 1;
        part.region.rect.first_row += repeat;
      }
    }
  }
  std::ranges::stable_sort(repeats, {}, [](const Pieces::Piece& piece) { return piece.front().region.rect.first_row; });
  pieces_->each = std::move(repeats);
}

Decoded Decoder::finish() && {
  RecycledVector<Pieces::Piece>& each = pieces_->each;
  if (each.empty()) operation.accesses.clear();
  std::ranges::sort(operation.accesses, {}, &Access::operand);
  for (Access& access : operation.accesses) {
    access.role = roles_[access.operand];
    access.indexed = indexed_ == access.operand;
    join_neighbours(access.ranges);
    const auto part = std::ranges::find(each.front(), access.operand, &Part::operand);
    if (part != each.front().end()) access.region = part->region;
  }
  const uint16_t result_fractals = operation.barrier_facts.result_fractals;
  if (each.size() == 1) {
    each.clear();
    operation.barrier_facts = barrier_facts_of(operation);
  }
  operation.barrier_facts.result_fractals = result_fractals;
  for (Pieces::Piece& piece : each) {
    std::erase_if(piece, [&](const Part& part) { return part.region.rect.empty(); });
    for (Part& part : piece) part.region.base_bytes -= access_of(part.operand)->region.base_bytes;
  }
  operation.pieces = pieces_;
  return {std::move(operation), std::move(faults), modes, lanes};
}

Decoded decode(const Instruction& instruction, const Configuration& registers, const Capacities& capacities) {
  Decoder decoder(instruction, registers, capacities);
  instruction.row->decode(decoder);
  return std::move(decoder).finish();
}

}  // namespace ptosim::isa::machine

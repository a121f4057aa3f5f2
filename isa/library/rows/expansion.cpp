#include "isa/library/rows/expansion.hpp"

#include <algorithm>
#include <stdexcept>

namespace ptosim::isa::library {

StridedRange Step::Span::range(int64_t rows) const {
  if (rows == 1 || pitch <= bytes) return {address, (rows - 1) * pitch + bytes};
  return {address, bytes, rows, pitch};
}

Area Expansion::area(std::size_t operand) const {
  const Tile& tile = op.tile(op.has(operand) ? operand : op.op->leading_source());
  const int64_t size = size_of(tile.dtype);
  return {.operand = static_cast<uint8_t>(operand),
          .address = tile.address,
          .pitch = tile.order == Order::RowMajor ? declared(operand).cols * size : size,
          .bits = is_packed(tile.dtype) ? 4 : 8 * size};
}

std::size_t Expansion::position_of(std::string_view operand) const {
  return std::ranges::find(op.op->operands, operand, &OperandDef::name) - op.op->operands.begin();
}

Part Expansion::valid(std::size_t operand, Masking masking) const {
  const Tile& tile = op.tile(op.has(operand) ? operand : op.op->leading_source());
  return {{tile.valid_rows, tile.valid_cols * (is_packed(tile.dtype) ? 2 : 1)}, masking};
}

Rect Expansion::declared(std::size_t operand) const {
  const Tile& tile = op.tile(op.has(operand) ? operand : op.op->leading_source());
  return tile.is_subview() ? Rect{tile.parent_rows, tile.parent_cols} : Rect{tile.rows, tile.cols};
}

bool Expansion::has_full_cols(std::size_t operand) const {
  return has_static_cols(operand) && op.tile(operand).valid_cols == declared(operand).cols;
}

bool Expansion::is_statically_full(std::size_t operand) const {
  return has_full_cols(operand) && has_static_rows(operand) && op.tile(operand).valid_rows == declared(operand).rows;
}

Step& Expansion::add(Pipe pipe, const Rect& part, const std::optional<Area>& dst, Areas sources) {
  Step& step = steps.emplace_back(Step{.pipe = pipe, .rows = part.rows, .cols = part.cols});
  const auto exists = [&](const Area& area) { return is_hidden(area.operand) || op.has(area.operand); };
  const auto span_of = [&](const Area& area) {
    const bool is_fixed = area.fixed_bytes != 0;
    return Step::Span{area.operand, area.at(part.first_row, is_fixed ? 0 : part.first_col).address, area.pitch,
                      is_fixed ? area.fixed_bytes : ceil_div(part.cols * area.bits, 8), is_fixed};
  };
  if (part.rows <= 0 || part.cols <= 0) return step;
  if (dst && exists(*dst)) step.dst = span_of(*dst);
  for (const Area& source : sources) {
    if (exists(source)) step.sources.push_back(span_of(source));
  }
  return step;
}

void Expansion::use_mask(const Part& part, int64_t lanes) {
  // In counter mode, even an instruction of no repeats runs.
  if (part.masking != Masking::Own && part.masking != Masking::Unused && !mask.leaves_counting) mask.obeys_mode = true;
  if (part.masking == Masking::Inherited && !part.empty() && !mask.leaves_mask)
    mask.obeyed_lanes = std::max(mask.obeyed_lanes, lanes);
  if (part.masking == Masking::Own) set_normal_mode();
  if (part.masking == Masking::Own || part.masking == Masking::Bits) set_full_mask();
}

void Expansion::vector(const Part& part, const Area& dst, Areas sources) {
  int64_t widest = dst.bits;
  for (const Area& source : sources) widest = std::max(widest, source.bits);
  Step& step = add(Pipe::V, part, dst, sources);
  step.grain = dst.fixed_bytes != 0 ? part.cols : 8 * kBlockBytes / widest;
  step.lanes = 8 * kRepeatBytes / std::max<int64_t>(widest, 16);
  use_mask(part, step.lanes);
}

void Expansion::by_repeats(const Part& part, const Area& dst, Areas sources) {
  vector(part, dst, sources);
  steps.back().grain = steps.back().lanes;
}

void Expansion::look_at(const Part& part, Areas sources) {
  add(Pipe::V, part, std::nullopt, sources).grain = part.cols;
  use_mask(part, 8 * kRepeatBytes / std::max<int64_t>(sources.begin()->bits, 16));
}

void Expansion::registers(const Rect& part, const std::optional<Area>& dst, Areas sources, int64_t lanes) {
  int64_t widest = dst ? dst->bits : 8;
  for (const Area& source : sources) widest = std::max(widest, source.bits);
  const bool writes_once = dst && dst->fixed_bytes != 0;
  add(Pipe::V, part, dst, sources).grain = writes_once ? part.cols : lanes != 0 ? lanes : 8 * kRepeatBytes / widest;
}

void Expansion::scalar(const Rect& part, const std::optional<Area>& dst, Areas sources) {
  add(Pipe::S, part, dst, sources).grain = dst && dst->fixed_bytes != 0 ? part.cols : 1;
}

Area Expansion::table(std::size_t operand) const {
  const Tile& tile = op.tile(operand);
  const Area rows = area(operand);
  if (!is_in_full_ || tile.layout() != Layout::Nd || valid(operand).empty()) return rows.shared(tile.span_bytes());
  return rows.shared(rows.at(tile.valid_rows - 1, tile.valid_cols).address - rows.address);
}

void Expansion::copy(const Rect& part, const Area& dst, const Area& src, int64_t row_bytes) {
  const int64_t used = part.cols * dst.bits / 8;
  const int64_t moved = round_up(std::max(used, row_bytes), kBlockBytes);
  const auto in_bytes = [&](const Area& area) { return area.at(0, part.first_col).with_bits(8); };
  Step& step = add(Pipe::V, {part.rows, moved, part.first_row}, in_bytes(dst), {in_bytes(src)});
  step.grain = kBlockBytes;
  step.copies = true;
  if (!step.dst || moved == used || role_of(dst.operand) != Role::Write) return;
  const auto rest_of = [&](const Step::Span& span) {
    return StridedRange{span.address + used, moved - used, part.rows, part.rows > 1 ? span.pitch : 0};
  };
  if (role_of(src.operand) != Role::Read) return effects.excess.push_back({dst.operand, rest_of(*step.dst)});
  effects.excess.push_back({dst.operand, rest_of(*step.dst), Excess::Content::Copy, rest_of(step.sources.front())});
}

void Expansion::spill(const Rect& part, const Area& dst) {
  const Step& step = add(Pipe::V, part, dst, {});
  if (step.dst) effects.excess.push_back({dst.operand, step.dst->range(step.rows)});
}

void Expansion::leave_count(int64_t count) {
  mask.leaves_counting = true;
  mask.leaves_mask = VectorMask{static_cast<uint64_t>(count), 0};
}

void Expansion::leave_lanes(int64_t lanes) {
  const auto first = [](int64_t count) {
    return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << std::max<int64_t>(count, 0)) - 1;
  };
  mask.leaves_mask = VectorMask{first(lanes), first(lanes - 64)};
}

void Expansion::add_breach(const Precondition& precondition, std::string effect) {
  if (std::ranges::count(row_.preconditions, &precondition) == 0)
    throw std::logic_error(fmt::format("the row of {} lacks the precondition: {}", op.op->name, precondition.text));
  if (std::ranges::count(effects.breaches, &precondition, &Breach::precondition) == 0)
    effects.breaches.push_back({&precondition, std::move(effect)});
}

}  // namespace ptosim::isa::library

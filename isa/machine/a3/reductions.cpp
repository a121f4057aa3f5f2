// The vector instructions that fold each group of neighbouring lanes into one value. A group is a pair, a block or a
// whole repeat.
#include <algorithm>

#include "isa/machine/families.hpp"
#include "isa/machine/repeats.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::machine::reductions {
namespace {

using enum DType;

constexpr uint8_t kSrc = 1;
constexpr uint8_t kIndex = 2;

enum class Group : uint8_t { Pair, Block, Repeat };
/// What vcmax and vcmin write for each repeat.
enum class Order : uint8_t { ValueIndex, IndexValue, OnlyValue, OnlyIndex };

/// The constants of an operation: the lanes in a group, and then the vector mask.
enum Constant : std::size_t { kGroupLanes, kMaskLow, kMaskHigh };

int64_t lanes_in(Group group, DType dtype) {
  return group == Group::Pair ? 2 : group == Group::Block ? elements_per_block(dtype) : lanes_of(dtype);
}

/// Returns the active lanes as rectangles that start where a group starts. Each holds a run of groups that all have an
/// active lane. A group without one writes nothing.
RecycledVector<Rect> runs_of_groups(const ActiveLanes& active, int64_t group) {
  RecycledVector<Rect> runs;
  for (const Rect& rect : active.rects) {
    const int64_t first = rect.first_col / group * group;
    const int64_t end = rect.first_col + rect.cols;
    Rect* last = runs.empty() ? nullptr : &runs.back();
    if (last != nullptr && last->first_row == rect.first_row &&
        first <= round_up(last->first_col + last->cols, group)) {
      last->cols = end - last->first_col;
    } else {
      runs.push_back({rect.rows, end - first, rect.first_row, first});
    }
  }
  return runs;
}

void add_groups(Decoder& decoder, Group group, Order order) {
  const DType dtype = decoder.src_type();
  const int64_t size = size_of(dtype);
  const ActiveLanes active = active_lanes(decoder, lanes_of(dtype));
  if (active.count == 0) return;
  const VectorOperand source = vector_operand(decoder, "src", dtype, active);
  const int64_t width = lanes_in(group, dtype);
  const VectorMask mask = decoder.registers.counts_lanes() ? VectorMask{} : decoder.registers.vector_mask;
  decoder.constants() = {width, static_cast<int64_t>(mask.low), static_cast<int64_t>(mask.high)};
  // The unit of dst's stride is what one repeat writes.
  const int64_t unit = order == Order::OnlyValue   ? active.lanes / width * size
                       : order == Order::OnlyIndex ? 4
                                                   : 2 * size;
  const int64_t address = decoder.address("dst", std::min(unit, kBlockBytes));
  const int64_t pitch = decoder.stride("dstRepeatStride", active.repeats) * unit;
  for (const Rect& rect : active.rects) decoder.touch(source.under(rect));
  for (const Rect& lanes : runs_of_groups(active, width)) {
    const Rect results{lanes.rows, ceil_div(lanes.cols, width), lanes.first_row, lanes.first_col / width};
    const auto written = [&](uint8_t operand, DType type, int64_t offset) {
      const Decoder::Part part{operand, cut(matrix_at(type, address + offset, 2, 2, pitch), results)};
      decoder.touch(part);
      return part;
    };
    Pieces::Piece parts{written(kDst, order == Order::OnlyIndex ? U32 : dtype, order == Order::IndexValue ? size : 0),
                        source.under(lanes)};
    if (order < Order::OnlyValue)
      parts.push_back(written(kIndex, unsigned_of_size(size), order == Order::ValueIndex ? size : 0));
    decoder.add_untouched(parts);
  }
  check_overlap(decoder, active, true);
}

template <Group Of>
void decode_fold(Decoder& decoder) {
  add_groups(decoder, Of, Order::OnlyValue);
}

void decode_sum(Decoder& decoder) {
  if (decoder["mode"] != 0) throw lacks("the mode that sums all repeats into a register");
  decode_fold<Group::Repeat>(decoder);
}

void decode_extreme(Decoder& decoder) { add_groups(decoder, Group::Repeat, static_cast<Order>(decoder["order"])); }

VectorMask mask_of(const Call& call) {
  return {static_cast<uint64_t>(call.constants[kMaskLow]), static_cast<uint64_t>(call.constants[kMaskHigh])};
}

/// Returns whether each row of a piece's source is one whole group, all of whose lanes are active.
bool has_groups_as_rows(const Call& call) {
  const View& src = call.views[kSrc];
  return src.cols() == call.constants[kGroupLanes] && mask_of(call).is_full(src.region.rect.first_col + src.cols());
}

/// Returns a piece's source with a row for each group. A lane that is not active holds `neutral`.
Lanes<float> groups_of(const Call& call, float neutral) {
  const View& src = call.views[kSrc];
  const int64_t width = call.constants[kGroupLanes];
  const int64_t padded = round_up(src.cols(), width);
  const VectorMask mask = mask_of(call);
  Lanes<float> groups(src.rows() * padded / width, width);
  widen_into({reinterpret_cast<std::byte*>(groups.data()), padded * int64_t{sizeof(float)}, src.rows(), src.cols()},
             src);
  const int64_t first = src.region.rect.first_col;
  for (int64_t col = mask.is_full(first + src.cols()) ? src.cols() : 0; col < padded; ++col) {
    if (col < src.cols() && mask.has(first + col)) continue;
    for (int64_t row = 0; row < src.rows(); ++row) groups.data()[row * padded + col] = neutral;
  }
  return groups;
}

void write_groups(const View& dst, const float* results) {
  narrow_into(dst, {reinterpret_cast<const std::byte*>(results), dst.cols() * int64_t{sizeof(float)}});
}

/// Sums each group as the vendor describes it: in a tree of neighbouring pairs, with each sum rounded to the type.
void sum_groups(const Call& call) {
  const View& dst = call.views[kDst];
  const View& src = call.views[kSrc];
  const int64_t groups = dst.rows() * dst.cols();
  const int64_t lanes = groups * call.constants[kGroupLanes];
  const bool is_read_in_place = src.dtype() == F32 && has_groups_as_rows(call) && is_one_run(src);
  const Lanes<float> staged = is_read_in_place ? Lanes<float>(0, 0) : groups_of(call, 0);
  const std::byte* from = is_read_in_place ? src.at(0, 0) : reinterpret_cast<const std::byte*>(staged.data());
  // Each level of the tree follows the one before it.
  const RecycledBytes levels(lanes * size_of(F32));
  std::byte* to = levels.data();
  for (int64_t count = lanes / 2; count >= groups; from = to, to += count * size_of(F32), count /= 2) {
    simd::loops().add_pairs(to, from, count);
    if (dst.dtype() == F32) continue;
    const TempMatrix halves(dst.dtype(), 1, count, TempMatrix::kUndefined);
    narrow_into(*halves, {to, 0});
    widen_into({to, 0, 1, count}, *halves);
  }
  narrow_into(dst, {from, dst.cols() * size_of(F32)});
}

template <bool Greatest>
void take_extremes(const Call& call) {
  static constexpr std::string_view kPosition = Greatest ? "trowargmax" : "trowargmin";
  const View& dst = call.views[kDst];
  constexpr simd::Binary kLoop = Greatest ? Maximum::kLoop : Minimum::kLoop;
  const bool has_value = is_float(dst.dtype());
  if (has_value && !call.touches(kIndex) && has_groups_as_rows(call)) return fold_floats(dst, kLoop, call.views[kSrc]);
  Lanes<float> groups = groups_of(call, Greatest ? -INFINITY : INFINITY);
  const View values = View::dense(groups.data(), F32, groups.rows(), groups.cols());
  if (has_value) {
    Lanes<float> extremes(groups.rows(), 1);
    fold_floats(View::dense(extremes.data(), F32, groups.rows(), 1), kLoop, values);
    write_groups(dst, extremes.data());
  }
  if (has_value && !call.touches(kIndex)) return;
  const View& index = call.views[has_value ? kIndex : kDst];
  compute_as<kPosition>({.views = {index, values}});
  // If every active lane is infinite, the first of them wins over the lanes before it.
  const VectorMask mask = mask_of(call);
  int64_t first = 0;
  while (!mask.has(first)) ++first;
  if (first > 0) write(index, Lanes<int64_t>(read<int64_t>(index).max(first)));
}

Row fold(Row row) {
  row.parameters = Parameters{dst(),
                              src(),
                              field("repeat", 8),
                              field("dstRepeatStride", 16),
                              field("srcBlockStride", 16),
                              field("srcRepeatStride", 16)} +
                   row.parameters;
  row.types = alike({F16, F32});
  row.pipe = Pipe::V;
  row.op.traits = {row.op.compute == sum_groups ? Trait::Reduces : Trait::KeepsValues};
  return row;
}

}  // namespace

std::vector<Row> rows() {
  using enum CostClass;
  using enum Group;
  const Parameters order{field("order", 2), implicit("the index", kIndex, Role::Write, Space::Vec)};
  constexpr std::string_view kUnit = "dstRepeatStride counts the bytes that one repeat writes.";
  constexpr std::string_view kOrder =
      "order is VALUE_INDEX, INDEX_VALUE, ONLY_VALUE or ONLY_INDEX. The index counts within the repeat, and has the "
      "size of a value, or 32 bits if it stands alone. dstRepeatStride counts the bytes that one repeat writes.";
  // clang-format off
  return {
      fold({.name = "vcadd", .summary = "the sum of each repeat", .parameters = {field("mode", 1).optional()},
            .decode = decode_sum, .op = {.compute = sum_groups, .cost = VectorSum}, .note = kUnit}),
      fold({.name = "vcmax", .summary = "the greatest of each repeat, and its first lane", .parameters = order,
            .decode = decode_extreme, .op = {.compute = take_extremes<true>, .cost = VectorReduce}, .note = kOrder}),
      fold({.name = "vcmin", .summary = "the least of each repeat, and its first lane", .parameters = order,
            .decode = decode_extreme, .op = {.compute = take_extremes<false>, .cost = VectorReduce}, .note = kOrder}),
      fold({.name = "vcgadd", .summary = "the sum of each block", .decode = decode_fold<Block>,
            .op = {.compute = sum_groups, .cost = VectorBlockReduce}, .note = kUnit}),
      fold({.name = "vcgmax", .summary = "the greatest of each block", .decode = decode_fold<Block>,
            .op = {.compute = take_extremes<true>, .cost = VectorBlockReduce}, .note = kUnit}),
      fold({.name = "vcgmin", .summary = "the least of each block", .decode = decode_fold<Block>,
            .op = {.compute = take_extremes<false>, .cost = VectorBlockReduce}, .note = kUnit}),
      fold({.name = "vcpadd", .summary = "the sum of each two neighbours", .decode = decode_fold<Pair>,
            .op = {.compute = sum_groups, .cost = VectorUnary}, .note = kUnit}),
  };
  // clang-format on
}

}  // namespace ptosim::isa::machine::reductions

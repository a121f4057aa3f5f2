// What A3's library makes of the ops that transpose, join, pad and combine the parts of tiles.
#include "isa/library/rows/a3/walks.hpp"
#include "isa/ops/padding.hpp"

namespace ptosim::isa::library::a3_rearrangements {
namespace {

using enum Pipe;

constexpr Precondition kHasColumns{
    .text = "src is not empty.", .remedy = "skip the op for an empty tile", .is_warning = true};
constexpr Precondition kAllByRows{.text = "The tiles are row-major, without fractals.",
                                  .remedy = "reshape them to row-major tiles"};
constexpr Precondition kTransposedInFields{.kind = Fault::Kind::FieldOverflow,
                                           .text =
                                               "src has at most 4,095 valid columns and, unless its valid rows are a "
                                               "multiple of 16 (32 for bytes), at most 8,160 bytes in a valid row.",
                                           .remedy = "transpose the tile in parts"};
constexpr Precondition kOneSourceIsFull{.text = "One source has dst's valid shape, and the other has no more.",
                                        .remedy = "give dst the valid shape of the larger source"};
constexpr Precondition kIndicesOfOneRepeat{
    .text = "With f16 values and 32-bit indices, the sources have at most 64 valid columns in common.",
    .remedy = "use 16-bit indices"};
constexpr Precondition kHasRoomForParts{.text =
                                            "No part is empty, unless it follows one that ends inside a block. A last "
                                            "part of more than 256 bytes is whole repeats.",
                                        .remedy = "skip the op for an empty tile"};
constexpr Precondition kPartsApart{.kind = Fault::Kind::OperandOverlap,
                                   .text = "No result overlaps another operand, except that dst may be src0 itself.",
                                   .remedy = "give each result bytes of its own"};
constexpr Precondition kPaddedRows{
    .kind = Fault::Kind::FieldOverflow,
    .text = "If src's valid rows end inside a block, and the tiles differ in their pad, there are at most 510 of them.",
    .remedy = "pad the tile in parts"};

bool require_plain_rows(Expansion& e, std::initializer_list<std::size_t> operands) {
  return std::ranges::all_of(operands, [&](std::size_t i) {
    const Tile& tile = e.op.tile(i);
    const int64_t first_run = tile.layout() == Layout::Nz ? elements_per_block(tile.dtype) : 1;
    return e.require(
        kAllByRows,
        tile.layout() == Layout::Nd || e.valid(i).empty() || (tile.valid_rows <= 1 && tile.valid_cols <= first_run),
        "the library takes {} for a row-major tile, so a board gives wrong values", e.op.name(i));
  });
}

void transpose(Expansion& e) {
  constexpr std::size_t kTmp = 2;
  const Rect region = e.valid(kSrc);
  const Area dst = e.area(kDst);
  const Area src = e.area(kSrc);
  const int64_t size = src.bits / 8;
  const int64_t unit = std::max(kFractalRows, kBlockBytes / size);
  const bool is_one_column = e.op.tile(kDst).layout() == Layout::Dn && region.rows == 1;
  if (!region.empty() && !is_one_column && !require_plain_rows(e, {kDst})) return;
  if (dst.pitch / size % unit != 0) {
    e.flag(V, S);
    for (int64_t row = 0; row < region.rows; ++row)
      e.scalar({region.cols, 1}, dst.at(0, row), {src.at(row).with_pitch(size)});
    return e.flag(S, V);
  }
  e.require(kHasColumns, region.cols != 0,
            "the library issues a copy of no bursts, which the vendor forbids, and which has hung a core");
  const int64_t blocks = ceil_div(region.cols * size, kBlockBytes);
  e.require(kTransposedInFields,
            region.empty() || (region.cols <= 4095 && (region.rows % unit == 0 || blocks <= kMaxRepeats)),
            "the {} columns do not fit the fields of the library's instructions", region.cols);
  const int64_t pitch = round_up(region.rows, unit) * size;
  const Area tmp = e.area(kTmp).with_bits(src.bits).with_pitch(pitch);
  // Each instruction takes one block of some rows, so the order of the rows does not matter here.
  for (int64_t block = 0; block < blocks; ++block) {
    const int64_t col = block * kBlockBytes / size;
    const Area turned = tmp.at(col).shared(kBlockBytes / size * pitch);
    e.vector({{region.rows, std::min(region.cols - col, kBlockBytes / size), 0, col}, Masking::Unused}, turned, {src});
  }
  e.barrier();
  e.copy({region.cols, region.rows}, dst, tmp);
}

void concatenate(Expansion& e) {
  if (!e.valid(kDst).empty() && !require_plain_rows(e, {0, 1, 2})) return;
  const int64_t rows = e.valid(kDst).rows;
  const Area rest = e.area(kDst).at(0, e.valid(1).cols);
  e.copy({rows, e.valid(1).cols}, e.area(kDst), e.area(1));
  if ((rest.address - e.area(kDst).address) % kBlockBytes == 0) return e.copy({rows, e.valid(2).cols}, rest, e.area(2));
  e.flag(V, S);
  e.flag(MTE2, S);
  e.scalar({rows, e.valid(2).cols}, rest, {e.area(2)});
}

/// The scalar unit reads the lengths. As the copies depend on those, they are taken to cover the valid region.
void concatenate_by_counts(Expansion& e) {
  if (e.valid(kDst).rows == 0) return;
  e.mask.obeys_mode = true;
  e.set_full_mask();
  const Rect region = e.valid(kDst);
  const int64_t lanes = lanes_of(e.op.dtype(kDst));
  if (region.cols > lanes) e.mask.obeyed_lanes = std::min(lanes, lanes_of(DType::I16));
  e.require(kHasRoomForParts, region.cols != 0,
            "dst has no valid columns, so the library copies 255 repeats for each row");
  if (!require_plain_rows(e, {0, 1, 2})) return;
  for (const std::size_t i : {3, 4}) {
    if (e.op.tile(i).layout() != Layout::Dn && !require_plain_rows(e, {i})) return;
  }
  constexpr std::size_t kTotals = 5;
  const auto bytes_of = [&](std::size_t i) {
    const Area area = e.area(i);
    return StridedRange{area.address, (i <= 2 ? std::min(region.cols, e.op.tile(i).cols) : 1) * area.bits / 8,
                        region.rows, area.pitch};
  };
  for (const std::size_t written : {kDst, kTotals}) {
    for (std::size_t i = 1; e.op.has(written) && i <= kTotals; ++i) {
      if (i == written || !e.op.has(i)) continue;
      // A row's lengths are read first, and its first part stays where it is.
      const bool is_aligned = e.area(i).address == e.area(written).address &&
                              (e.area(i).pitch == e.area(written).pitch || region.rows == 1);
      const bool is_length = i == 3 || i == 4;
      const bool is_safe = is_length ? is_aligned || region.rows == 1 : is_aligned && written == kDst && i == 1;
      e.require(kPartsApart, is_safe || region.empty() || !first_overlap(bytes_of(written), bytes_of(i)),
                "{0} overlaps {1}, which the library may need after it has written {0}", e.op.name(written),
                e.op.name(i));
    }
  }
  e.flag(MTE2, S);
  e.scalar({region.rows, 1}, e.op.has(kTotals) ? std::optional(e.area(kTotals)) : std::nullopt, {e.area(3), e.area(4)});
  e.flag(S, V);
  for (const std::size_t i : {1, 2})
    e.look_at({{region.rows, std::min(region.cols, e.op.tile(i).cols)}, Masking::Unused}, {e.area(i)});
  e.vector({region, Masking::Unused}, e.area(kDst));
}

void pad(Expansion& e) {
  if (e.op.space(kDst) != Space::Vec || e.valid(kDst).empty()) return;
  const Area dst = e.area(kDst);
  const Rect kept = e.valid(kSrc);
  const int64_t cols = e.declared(kDst).cols;
  const int64_t block_end = round_up(kept.cols, 8 * kBlockBytes / dst.bits);
  if (!pads_in_place(e.op)) e.copy({kept.rows, e.declared(kSrc).cols}, dst, e.area(kSrc));
  if (!has_the_same_pad(e.op)) {
    const Part rest{{kept.rows, block_end - kept.cols, 0, kept.cols}};
    e.require(kPaddedRows, dst.bits == 8 || rest.empty() || kept.rows <= 2 * kMaxRepeats,
              "the library passes the rows after the first 255 in 8 bits, so a board pads the last block of only {}",
              kMaxRepeats + (kept.rows - kMaxRepeats) % 256);
    if (dst.bits == 8) {
      e.flag(V, S);
      e.scalar(rest, dst);
      // A dsb puts every later op after the scalar unit's writes.
      for (const Pipe pipe : {V, MTE2, MTE3}) e.flag(S, pipe);
    } else {
      e.vector(rest, dst);
      e.barrier();
    }
  }
  e.vector({{1, cols - block_end, 0, block_end}}, dst);
  e.barrier();
  e.vector({{kept.rows - 1, cols - block_end, 1, block_end}}, dst, {dst.at(0, block_end).shared(kBlockBytes)});
  e.vector({{e.valid(kDst).rows - kept.rows, cols, kept.rows}}, dst);
}

/// Copies the rows from `first_row` on. Between tiles of one pitch, the library copies the gaps too.
void copy_rows(Expansion& e, std::size_t dst, std::size_t src, int64_t first_row) {
  const Rect region = e.valid(kDst);
  const Area to = e.area(dst);
  const Area from = e.area(src);
  e.copy({region.rows - first_row, region.cols, first_row}, to, from, to.pitch == from.pitch ? to.pitch : 0);
  e.vector({}, {});
}

/// Returns the source that has dst's valid shape, out of this one and the next.
std::optional<std::size_t> full_source(Expansion& e, std::size_t first) {
  const Rect region = e.valid(kDst);
  for (const std::size_t i : {first, first + 1}) {
    const Rect other = e.valid(2 * first + 1 - i);
    if (e.valid(i).rows == region.rows && e.valid(i).cols == region.cols && other.rows <= region.rows &&
        other.cols <= region.cols)
      return i;
  }
  e.require(kOneSourceIsFull, false,
            "neither source has dst's valid shape and holds the other's, so the library does nothing at all");
  return std::nullopt;
}

void combine_partly(Expansion& e) {
  const Rect region = e.valid(kDst);
  const std::optional<std::size_t> full = region.empty() ? std::nullopt : full_source(e, 1);
  if (!full || !require_plain_rows(e, {0, 1, 2})) return;
  const Rect common = e.valid(3 - *full);
  const bool is_narrower = common.cols < region.cols;
  const Area dst = e.area(kDst);
  const Area other = e.area(3 - *full);
  const Area first = is_narrower ? dst : e.area(*full);
  if (is_narrower) copy_rows(e, kDst, *full, 0);
  if (is_narrower && common.cols != 0) e.barrier();
  const int64_t lanes = lanes_of(e.op.dtype(kDst));
  const bool counts = std::max({dst.pitch, first.pitch, other.pitch}) > kMaxRepeatStrideBytes ||
                      common.rows < ceil_div(common.cols, lanes) * ceil_div(common.rows, kMaxRepeats);
  if (!common.empty())
    for_each_part(e, counts ? Walk::RowsCounted : Walk::Strips, common, lanes, [&](const Part& part) {
      e.vector(part, dst, {first, other});
    });
  if (!is_narrower && common.rows < region.rows) copy_rows(e, kDst, *full, common.rows);
}

void choose_partly(Expansion& e) {
  constexpr std::size_t kFirst = 2;
  const Rect region = e.valid(kDst);
  const std::optional<std::size_t> full = region.empty() ? std::nullopt : full_source(e, kFirst);
  if (!full || !require_plain_rows(e, {0, 1, 2, 3, 4, 5})) return;
  for (const auto& [values, indices] : {std::pair(0, 1), {2, 4}, {3, 5}}) {
    e.require(kOneSourceIsFull,
              e.valid(values).rows == e.valid(indices).rows && e.valid(values).cols == e.valid(indices).cols,
              "{} and {} differ in their valid shapes, so the library does nothing at all", e.op.name(values),
              e.op.name(indices));
  }
  const Rect common = e.valid(2 * kFirst + 1 - *full);
  e.require(kIndicesOfOneRepeat,
            e.area(1).bits == e.area(kDst).bits || common.cols <= lanes_of(DType::I32) || common.empty(),
            "the library selects only 64 indices for each 128 values, so a board leaves the others out");
  const auto copy_both = [&](int64_t first_row) {
    copy_rows(e, kDst, *full, first_row);
    copy_rows(e, 1, *full + 2, first_row);
  };
  if (common.cols < region.cols) copy_both(0);
  for_each_part(e, Walk::Strips, common, lanes_of(e.op.dtype(kDst)), [&](const Part& strip) {
    e.each_row({strip, Masking::Own}, [&](const Part& row) {
      e.look_at(row, {e.area(2), e.area(3)});
      e.barrier();
      e.vector(row, e.area(kDst), {e.area(2), e.area(3)});
      e.vector(row, e.area(1), {e.area(4), e.area(5)});
      e.barrier();
    });
  });
  if (common.cols == region.cols && common.rows < region.rows) copy_both(common.rows);
}

void transposable(const CallForm& call) { require_row_major(call, kSrc); }

}  // namespace

std::vector<Row> rows() {
  const std::vector<const Precondition*> of_parts{&kOneSourceIsFull, &kAllByRows};
  // clang-format off
  return {
      {.ops = {"ttrans"}, .dtypes = kUpTo32Bits, .forms = {one_size, transposable}, .expand = transpose,
       .preconditions = {&kHasColumns, &kAllByRows, &kTransposedInFields},
       .tmp = "if dst's columns are a multiple of 16 (32 for bytes), src's valid region, with its rows rounded up to "
              "that and its columns to a block; otherwise none, as the scalar unit moves each element"},
      {.ops = {"tconcat"}, .dtypes = kUpTo32Bits, .forms = {one_type}, .expand = concatenate,
       .preconditions = {&kAllByRows}},
      {.ops = {"tconcatidx"}, .dtypes = kUpTo32Bits, .forms = {one_type}, .expand = concatenate_by_counts,
       .preconditions = {&kHasRoomForParts, &kPartsApart, &kAllByRows}},
      {.ops = {"tfillpad", "tfillpad.inplace"}, .dtypes = kUpTo32Bits, .forms = {one_size, paddable}, .expand = pad,
       .preconditions = {&kPaddedRows}, .in_place = {"src"}},
      {.ops = {"tpartadd", "tpartmul", "tpartmax", "tpartmin"}, .dtypes = kSignedArithmetic,
       .forms = {one_type, by_rows}, .expand = combine_partly, .preconditions = of_parts},
      {.ops = {"tpartargmax", "tpartargmin"}, .dtypes = kHalfAndFloat, .forms = {one_type, indices_alike},
       .expand = choose_partly,
       .preconditions = {&kOneSourceIsFull, &kAllByRows, &kIndicesOfOneRepeat}},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a3_rearrangements

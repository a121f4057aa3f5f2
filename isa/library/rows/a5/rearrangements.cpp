// What A5's library makes of the ops that transpose, join, interleave and pad tiles.
#include "isa/library/rows/a5/loops.hpp"
#include "isa/ops/padding.hpp"

namespace ptosim::isa::library::a5_rearrangements {
namespace {

constexpr Precondition kScatteredOffsetsFit{
    .kind = Fault::Kind::FieldOverflow,
    .text = "The elements have 32 bits, or 16 if src1's part ends within 65,536 of them from dst's start.",
    .remedy = "join fewer rows at a time, or use tinsert"};
constexpr Precondition kEvenColumns{.text = "The valid columns are even.", .remedy = "make one more column valid"};
constexpr Precondition kPadsDownwards{.text = "dst has at least src's valid rows.",
                                      .remedy = "make all of dst's rows valid"};

/// A wide tile is scattered row by row, and a tall one gathered column by column.
void transpose(Expansion& e) {
  if (is_packed(e.op.dtype(kSrc))) return;
  const Rect region = e.valid(kSrc);
  const bool scatters = e.declared(kSrc).rows < e.declared(kSrc).cols;
  if (!require_last_register(e, scatters ? region.rows : region.cols, scatters ? region.cols : region.rows)) return;
  const bool is_one_column = scatters && e.op.tile(kDst).layout() == Layout::Dn && region.rows == 1;
  if (!is_one_column && !require_row_steps(e, {region.cols, region.rows}, {kDst})) return;
  const Area src = e.area(kSrc);
  const Area dst = e.area(kDst);
  const int64_t lanes = 8 * kRepeatBytes / std::max<int64_t>(src.bits, 16);
  const Rect lines = scatters ? region : Rect{region.cols, region.rows};
  // Only an overlap needs the order of the steps.
  if (!e.is_in_full()) {
    e.registers(region, std::nullopt, {src});
    return e.registers({region.cols, region.rows}, dst, {});
  }
  for (int64_t line = 0; line < lines.rows; ++line) {
    e.each_strip({1, lines.cols, line}, lanes, [&](const Rect& along) {
      const Rect across{along.cols, 1, along.first_col, line};
      e.registers(scatters ? along : across, std::nullopt, {src});
      e.registers(scatters ? across : along, dst, {});
    });
  }
}

void require_near_offsets(Expansion& e, const Rect& region) {
  const int64_t end = (region.rows - 1) * e.declared(kDst).cols + region.cols;
  const int64_t bits = e.area(kDst).bits;
  e.require(kScatteredOffsetsFit, region.empty() || bits == 32 || (bits == 16 && end <= 1 << 16),
            "the library scatters src1 by offsets of {} bits, which {}", bits,
            bits == 8 ? "the instruction does not take" : "do not reach its end");
}

void concatenate(Expansion& e) {
  const int64_t first = e.valid(1).cols;
  const int64_t second = e.valid(2).cols;
  if (second > 0) require_near_offsets(e, {e.valid(kDst).rows, first + second});
  e.each_row({{e.valid(kDst).rows, 1}}, [&](const Part& row) {
    move_rows(e, {row.rows, first, row.first_row}, kDst, 1);
    e.registers({row.rows, second, row.first_row}, e.area(kDst).at(0, first), {e.area(2)});
  });
}

/// As the copies depend on the lengths, each is taken to cover the valid region.
void concatenate_by_counts(Expansion& e) {
  constexpr std::size_t kTotals = 5;
  require_near_offsets(e, e.valid(kDst));
  e.each_row(e.valid(kDst), [&](const Part& row) {
    const auto part_of = [&](std::size_t i) {
      return Rect{row.rows, std::min(row.cols, e.op.tile(i).cols), row.first_row};
    };
    e.registers({row.rows, 1, row.first_row}, e.op.has(kTotals) ? std::optional(e.area(kTotals)) : std::nullopt,
                {e.area(3), e.area(4)});
    move_rows(e, part_of(1), kDst, 1);
    e.registers(part_of(2), std::nullopt, {e.area(2)});
  });
}

// The operands of these two are dst1, dst0, src1 and src0.

void interleave(Expansion& e) {
  const Rect region = e.valid(1);
  const int64_t half = region.cols / 2;
  const int64_t lanes = lanes_of(e.op.dtype(kDst));
  e.require(kEvenColumns, region.cols % 2 == 0 || half % lanes != 0 || region.rows == 0,
            "the library counts the registers of {} pairs, so a board leaves the last column out", half);
  e.each_row({region}, [&](const Part& row) {
    for (const std::size_t dst : {1, 0}) {
      const auto from = [&](std::size_t i) {
        return e.area(i).at(0, dst == 0 ? half : 0).with_bits(e.area(i).bits / 2);
      };
      e.registers(row, e.area(dst), {from(2), from(3)}, 2 * lanes);
    }
  });
}

void deinterleave(Expansion& e) {
  const bool has_two = e.op.has(3);
  const Rect region = e.valid(has_two ? 1 : 2);
  const int64_t half = region.cols / 2;
  e.require(kEvenColumns, !has_two || region.cols != 1 || region.rows == 0 || size_of(e.op.dtype(kDst)) == 1,
            "the library counts back from 0 registers, so a board fills a register's worth of bytes before each row");
  e.each_row({{region.rows, half}}, [&](const Part& row) {
    for (std::size_t src = has_two ? 3 : 2; src >= 2; --src) {
      const int64_t first = has_two && src == 2 ? half : 0;
      e.each_strip(row, lanes_of(e.op.dtype(kDst)), [&](const Rect& strip) {
        e.registers(strip, std::nullopt, {e.area(src).with_bits(2 * e.area(src).bits)});
        for (const std::size_t dst : {1, 0}) e.registers(strip, e.area(dst).at(0, first), {});
      });
    }
  });
}

void pad(Expansion& e) {
  if (e.op.space(kDst) != Space::Vec || is_packed(e.op.dtype(kDst))) return;
  const Rect kept = e.valid(kSrc);
  const int64_t cols = e.declared(kDst).cols;
  if (!e.require(kPadsDownwards, e.valid(kDst).rows >= kept.rows,
                 "the library takes the {} rows to pad for an unsigned number, so a board pads far past the tile",
                 e.valid(kDst).rows - kept.rows))
    return;
  if (!pads_in_place(e.op)) move_rows(e, kept, kDst, kSrc);
  e.registers({kept.rows, cols - kept.cols, 0, kept.cols}, e.area(kDst), {});
  e.registers({e.valid(kDst).rows - kept.rows, cols, kept.rows}, e.area(kDst), {});
}

void count_bytes(Expansion& e) {
  constexpr int64_t kBins = 256;
  e.each_row(e.valid(kSrc), [&](const Part& row) {
    e.registers(row, std::nullopt, {e.area(kSrc)});
    e.registers({row.rows, kBins, row.first_row}, e.area(kDst).with_pitch(4 * kBins), {});
  });
}

void transposable(const CallForm& call) {
  require_same_size(call, kSrc, kDst);
  require_row_major(call, kSrc);
  const Tile& src = call.tile(kSrc);
  const Tile& dst = call.tile(kDst);
  if (dst.cols * size_of(dst.dtype) % kBlockBytes != 0) throw invalid("dst's columns must be a multiple of 32 bytes");
  const Tile& indexed = src.rows < src.cols ? dst : src;
  if (size_of(src.dtype) < 4 && indexed.order == Order::RowMajor && indexed.rows * indexed.cols > 1 << 16)
    throw invalid("the library indexes a tile of such elements in 16 bits, so it has at most 65,536");
}

void in_pairs_alike(const CallForm& call) {
  require_same_tile_type(call, 0, 1);
  require_same_tile_type(call, 2, 3);
}

}  // namespace

std::vector<Row> rows() {
  // clang-format off
  return {
      {.ops = {"ttrans"}, .dtypes = kMovableTypes[1], .forms = {transposable}, .expand = transpose,
       .preconditions = {&kHasLastRegister, &kStepsByRows}},
      {.ops = {"tconcat"}, .dtypes = kUpTo32Bits, .forms = {one_type, by_rows}, .expand = concatenate,
       .preconditions = {&kScatteredOffsetsFit}},
      {.ops = {"tconcatidx"}, .dtypes = kUpTo32Bits, .expand = concatenate_by_counts,
       .preconditions = {&kScatteredOffsetsFit}},
      {.ops = {"tinterleave"}, .dtypes = kUpTo32Bits, .forms = {one_type, by_rows, in_pairs_alike},
       .expand = interleave, .preconditions = {&kEvenColumns}},
      {.ops = {"tdeinterleave"}, .dtypes = kUpTo32Bits, .forms = {one_type, by_rows, in_pairs_alike},
       .expand = deinterleave, .preconditions = {&kEvenColumns}},
      {.ops = {"tfillpad", "tfillpad.inplace"}, .dtypes = kMovableTypes[1], .forms = {paddable}, .expand = pad,
       .preconditions = {&kPadsDownwards}, .in_place = {"src"}},
      {.ops = {"thistogram"}, .dtypes = {DType::U16, DType::U32}, .forms = {by_rows}, .expand = count_bytes},
      {.ops = {"trandom"}, .dtypes = kInt32, .forms = {by_rows}},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a5_rearrangements

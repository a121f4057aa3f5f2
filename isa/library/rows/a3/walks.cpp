#include "isa/library/rows/a3/walks.hpp"

namespace ptosim::isa::library {
namespace {

Walk flat_walk(const Rect& shape, int64_t lanes, bool counts_ragged_rows) {
  const bool is_ragged = counts_ragged_rows && shape.cols > lanes && shape.cols % lanes != 0;
  return is_ragged || ceil_div(shape.rows * shape.cols, lanes) > kMaxRepeats ? Walk::FlatCounted : Walk::Flat;
}

bool have_short_pitches(const Expansion& expansion, std::size_t a, std::size_t b) {
  return std::max(expansion.area(a).pitch, expansion.area(b).pitch) <= kMaxRepeatStrideBytes;
}

void require_one_pitch(Expansion& expansion, const Rect& region, std::size_t dst, std::size_t src) {
  const bool is_alike =
      expansion.area(dst).pitch == expansion.area(src).pitch && region.cols == expansion.declared(dst).cols;
  expansion.require(kEqualValidShapes, is_alike || region.rows <= 1 || region.empty(),
                    "the library takes {} and {} each for one run, although their rows differ in length",
                    expansion.op.name(dst), expansion.op.name(src));
}

/// Returns the walk of a region with gaps. Strips need repeats and strides that `fit` their fields. Without that, the
/// library forgets the whole repeats of a tile of few rows, which shows from `lost_from` columns on.
Walk gapped_walk(Expansion& expansion, const Rect& region, const Rect& type, int64_t most_rows, int64_t lanes,
                 bool fits, int64_t lost_from) {
  const int64_t repeats = type.cols / lanes;
  if (repeats > 1 && most_rows * repeats < 4) return Walk::RowsCounted;
  if (most_rows <= repeats) {
    if (region.cols % lanes != 0) return Walk::RowsCounted;
    expansion.require(kRepeatsOfARow, region.cols / lanes <= kMaxRepeats || region.empty(),
                      "the library passes {} repeats in 8 bits, so a board leaves most of each row out",
                      region.cols / lanes);
    return Walk::RowsThenTails;
  }
  if (fits) return Walk::Strips;
  expansion.require(kFewRowsOfWideTiles, type.rows > lanes || region.cols < lost_from || region.empty(),
                    "the library does at most one repeat of each row, so a board leaves most of the {} columns out",
                    region.cols);
  return Walk::RowsThenTails;
}

}  // namespace

void require_rows_of(Expansion& expansion, const Area& tmp, int64_t bytes) {
  expansion.require(
      kRowsOfTmpAreLongEnough, tmp.pitch >= bytes && tmp.pitch % kBlockBytes == 0,
      "the library keeps {} bytes of each row in tmp, but steps {} from row to row, so a board gives wrong values",
      bytes, tmp.pitch);
}

Walk binary_walk(Expansion& expansion, const Rect& region, std::size_t dst, std::size_t src0, std::size_t src1) {
  const int64_t pitch = expansion.area(dst).pitch;
  if (pitch != expansion.area(src0).pitch || pitch != expansion.area(src1).pitch) return Walk::RowsThenTails;
  const Rect type = expansion.declared(dst);
  const int64_t lanes = lanes_of(expansion.op.dtype(kDst));
  if (type.rows <= kMaxRepeats && type.cols < lanes) {
    expansion.vector({{}, Masking::Bits}, {});
    return Walk::Strips;
  }
  if (expansion.has_full_cols(dst) || type.rows == 1) return flat_walk(type, lanes, true);
  if (type.cols == region.cols || region.rows == 1) return flat_walk(region, lanes, true);
  return gapped_walk(expansion, region, type, type.rows, lanes,
                     type.rows <= kMaxRepeats && pitch <= kMaxRepeatStrideBytes, lanes + 1);
}

Walk scalar_walk(Expansion& expansion, const Rect& region, std::size_t dst, std::size_t src) {
  const Rect type = expansion.declared(dst);
  const int64_t lanes = lanes_of(expansion.op.dtype(kDst));
  const int64_t most_rows = std::max(type.rows, expansion.declared(src).rows);
  if ((expansion.has_full_cols(dst) && expansion.has_full_cols(src)) || most_rows == 1) {
    require_one_pitch(expansion, region, dst, src);
    return flat_walk(type, lanes, true);
  }
  const bool is_by_rows =
      expansion.op.tile(kDst).order == Order::RowMajor && expansion.op.tile(src).order == Order::RowMajor;
  expansion.require(
      kRowsOrNoGaps, is_by_rows || region.rows * region.cols <= 1,
      "the library steps one element from row to row, which no vector instruction can, so a board gives wrong values");
  return gapped_walk(expansion, region, type, most_rows, lanes,
                     type.rows <= kMaxRepeats && have_short_pitches(expansion, dst, src), lanes + 1);
}

Walk unary_walk(Expansion& expansion, const Rect& region, std::size_t dst, std::size_t src, int64_t lanes) {
  const Rect source = expansion.declared(src);
  const bool is_alike = source.rows == expansion.declared(dst).rows && source.cols == expansion.declared(dst).cols;
  const Rect type{expansion.declared(dst).rows, expansion.area(dst).pitch * lanes / kRepeatBytes};
  if ((expansion.has_full_cols(dst) && expansion.has_full_cols(src)) || (type.rows == 1 && source.rows == 1)) {
    require_one_pitch(expansion, region, dst, src);
    return flat_walk(type, lanes, false);
  }
  if (is_alike && (region.cols == type.cols || region.rows == 1)) return flat_walk(region, lanes, false);
  const bool fits = std::max(type.rows, source.rows) <= kMaxRepeats && have_short_pitches(expansion, dst, src);
  return gapped_walk(expansion, region, type, type.rows, lanes, fits, lanes);
}

void binary_steps(Expansion& expansion, std::size_t dst, std::size_t src0, std::size_t src1, bool is_bitwise) {
  const Rect region = expansion.valid(dst);
  const bool reads_dst = expansion.op.op->operands[dst].role == Role::Update;
  const int64_t size = size_of(expansion.op.dtype(kDst));
  // Bitwise instructions take only 16-bit elements, so a whole repeat needs all lanes of the mask.
  if (is_bitwise && size != 2 && ceil_div(region.cols * size, 2) >= lanes_of(DType::I16))
    expansion.use_mask({region, Masking::Inherited}, lanes_of(DType::I16));
  const Walk walk = is_bitwise && size != 2 ? Walk::RowsThenTails : binary_walk(expansion, region, dst, src0, src1);
  for_each_part(expansion, walk, region, kRepeatBytes / size, [&](const Part& part) {
    const Area out = expansion.area(dst);
    const Area a = expansion.area(src0);
    expansion.vector(part, out, {a, expansion.area(src1), reads_dst ? out : a});
  });
  spill_odd_byte(expansion, region, expansion.area(dst));
}

void unary_steps(Expansion& expansion, std::size_t dst, std::size_t src) {
  const Rect region = expansion.valid(dst);
  const int64_t lanes = lanes_of(expansion.op.dtype(kDst));
  // The library takes bytes in pairs, so a row that lacks only its last byte counts as full.
  const Rect walked{region.rows, size_of(expansion.op.dtype(kDst)) == 1 ? round_up(region.cols, 2) : region.cols};
  for_each_part(expansion, unary_walk(expansion, walked, dst, src, lanes), region, lanes,
                [&](const Part& part) { expansion.vector(part, expansion.area(dst), {expansion.area(src)}); });
  spill_odd_byte(expansion, region, expansion.area(dst));
}

void fill_steps(Expansion& expansion, std::size_t dst) {
  Part region = expansion.valid(dst);
  Rect type = expansion.declared(dst);
  Area area = expansion.area(dst);
  bool is_static = expansion.has_static_cols(dst);
  if (expansion.op.has(dst) && expansion.op.tile(dst).order == Order::ColMajor) {
    std::swap(region.rows, region.cols);
    std::swap(type.rows, type.cols);
    area.pitch *= type.cols;
    is_static = expansion.has_static_rows(dst);
  }
  expansion.require(kFillHasNoStaticGaps, !is_static || region.rows <= 1 || region.cols == type.cols || region.empty(),
                    "the library fills {} elements in one run, across the gaps between the rows of {}",
                    region.rows * region.cols, expansion.op.name(dst));
  expansion.vector(region, area);
  spill_odd_byte(expansion, region, area);
}

void move_steps(Expansion& expansion) {
  const Tile& dst = expansion.op.tile(kDst);
  const Tile& src = expansion.op.tile(kSrc);
  const Rect region{std::min(dst.valid_rows, src.valid_rows), std::min(dst.valid_cols, src.valid_cols)};
  if (region.empty()) return;
  const Rect type = expansion.declared(kDst);
  const int64_t row_bytes = type.cols * size_of(dst.dtype);
  const bool is_one_run =
      type.cols == expansion.declared(kSrc).cols && (expansion.has_full_cols(kDst) || region.cols == type.cols);
  if (dst.layout() == Layout::Nd)
    return expansion.copy(region, expansion.area(kDst), expansion.area(kSrc), is_one_run ? row_bytes : 0);
  const bool has_adjoining_rows = type.cols == 1 || (dst.layout() == Layout::Nz && row_bytes == kBlockBytes);
  const bool is_whole = is_one_run && region.cols == type.cols && (region.rows == type.rows || has_adjoining_rows);
  const bool stays_put = dst == src && (is_one_run || region.rows == 1);
  if (expansion.require(kMovedByRows, is_whole || stays_put,
                        "the library takes the tiles for row-major ones, so a board copies other bytes"))
    expansion.copy({1, region.rows * type.cols}, expansion.area(kDst), expansion.area(kSrc));
}

void spread_to_blocks(Expansion& expansion, const Area& blocks, const Area& values, int64_t count) {
  const int64_t size = values.bits / 8;
  const Area groups = blocks.with_pitch(kRepeatBytes).holding(kRepeatBytes);
  expansion.vector({{ceil_div(count, 8), 1}, Masking::Unused}, groups,
                   {values.with_pitch(8 * size).holding(std::min<int64_t>(count, 8) * size)});
}

void row_broadcast_steps(Expansion& expansion, std::size_t dst, std::size_t full, const Area& values,
                         const std::optional<Area>& scratch) {
  constexpr int64_t kSpreadRows = 240;
  const Rect region = expansion.valid(dst);
  const Area out = expansion.area(dst);
  const int64_t lanes = 8 * kRepeatBytes / out.bits;
  const bool is_short = region.rows <= kMaxRepeats;
  const bool counts = is_short && (!have_short_pitches(expansion, dst, full) || region.cols / lanes > region.rows);
  expansion.require(kBlocksOfValuesAdjoin, scratch || values.pitch == kBlockBytes || region.rows <= 1 || region.empty(),
                    "the library steps 32 bytes through {}, whose rows lie {} apart", expansion.op.name(values.operand),
                    values.pitch);
  const int64_t most = is_short || !scratch ? kMaxRepeats : kSpreadRows;
  int64_t row = 0;
  do {
    const int64_t rows = std::min(region.rows - row, most);
    Area blocks = values;
    if (scratch) {
      spread_to_blocks(expansion, *scratch, values.at(row), rows);
      expansion.barrier();
      blocks = scratch->moved(-row * kBlockBytes);
    }
    if (!counts && std::min(out.pitch, expansion.area(full).pitch) < kRepeatBytes)
      expansion.vector({{}, Masking::Bits}, {});
    for_each_part(
        expansion, counts ? Walk::RowsCounted : Walk::Strips, {rows, region.cols, row}, lanes, [&](const Part& part) {
          expansion.vector(part, out,
                           {expansion.area(full),
                            blocks.with_pitch(kBlockBytes).holding(std::min(region.cols * out.bits / 8, kBlockBytes))});
        });
    row += most;
    if (is_short || !scratch || round_up(rows, 8) < most) continue;
    // A last pass that fills the scratch takes all its rows, valid or not.
    expansion.spill({most - rows, region.cols, region.rows}, out);
    expansion.barrier();
  } while (row < region.rows);
}

void scalar_loop(Expansion& expansion, const Rect& region, const Area& dst, Expansion::Areas sources) {
  expansion.flag(Pipe::V, Pipe::S);
  expansion.scalar(region, dst, sources);
  expansion.flag(Pipe::S, Pipe::V);
}

void spill_odd_byte(Expansion& expansion, const Rect& region, const Area& dst) {
  if (dst.bits == 8 && region.cols % 2 != 0) expansion.spill({region.rows, 1, region.first_row, region.cols}, dst);
}

}  // namespace ptosim::isa::library

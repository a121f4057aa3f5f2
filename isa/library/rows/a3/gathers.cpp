// What A3's library makes of gathers, scatters and sorts inside UB.
#include "isa/library/rows/a3/walks.hpp"
#include "isa/library/rows/sorted_runs.hpp"
#include "isa/ops/pattern.hpp"

namespace ptosim::isa::library::a3_gathers {
namespace {

using enum Pipe;

constexpr std::size_t kIndices = 2;
constexpr std::size_t kTmp = 3;

constexpr Precondition kIndicesByRows{.text = "dst and the indices are row-major.",
                                      .remedy = "reshape them to row-major tiles"};
constexpr Precondition kOffsetsOfWholeRepeats{
    .text = "If several rows are valid, each is whole repeats of 256 bytes, or else the offsets have rows of 32 bytes.",
    .remedy = "gather whole repeats, or one row at a time"};

constexpr Precondition kPatternRows{.kind = Fault::Kind::FieldOverflow,
                                    .text = "With the axis col, the rows that are taken start within 65,536 elements.",
                                    .remedy = "work on fewer rows at a time"};

constexpr Precondition kScattersWideRows{.text = "With the axis col, the elements have 16 or 32 bits.",
                                         .remedy = "reshape both tiles to elements of 16 bits"};

constexpr Precondition kPatternInsideUb{.text =
                                            "With the axis col, UB does not end before src would if it had two or four "
                                            "times its valid rows, as the pattern steps.",
                                        .remedy = "place src lower in UB, or work on fewer rows at a time"};

/// The library turns each row of indices into byte offsets: in dst itself if its elements are wide enough.
void gather_by_index(Expansion& e) {
  const Area dst = e.area(kDst);
  const Part region = e.valid(kDst);
  const auto is_by_rows = [&](std::size_t i) {
    return e.op.tile(i).order == Order::RowMajor || e.op.tile(i).rows == 1;
  };
  if (!e.require(
          kIndicesByRows, (is_by_rows(kDst) && is_by_rows(kIndices)) || region.rows * region.cols <= 1,
          "the library takes the rows to be as long as the tiles have columns, so a board gathers into other places"))
    return;
  const Area offsets = dst.bits == 32 ? dst : e.area(kTmp).with_bits(32).with_pitch(2 * dst.pitch);
  e.vector({}, {});
  e.each_row(region, [&](const Part& row) {
    e.vector(row, offsets, {e.area(kIndices)});
    e.barrier();
    e.by_repeats(row, dst, {offsets, e.table(kSrc)});
  });
}

void require_near_rows(Expansion& e, std::size_t sparse, int64_t last_row) {
  e.require(kPatternRows, last_row * e.declared(sparse).cols <= UINT16_MAX,
            "the library keeps the offset of row {} in 16 bits", last_row);
}

void gather_by_pattern(Expansion& e) {
  const Pattern pattern(e.op.attributes);
  const Part region = e.valid(kSrc);
  const Area src = e.area(kSrc);
  if (!pattern.of_rows) {
    const int64_t bytes = pattern.count_in(region.cols) * src.bits / 8;
    if (bytes == 0) return e.vector({}, {});
    return e.vector(region, e.area(kDst).with_pitch(bytes).with_bits(src.bits / pattern.step), {src});
  }
  // The library takes as many rows as src has, and not only those that the pattern leaves.
  const int64_t rows = pattern.count_in(region.rows);
  require_near_rows(e, kSrc, (rows - 1) * pattern.step + pattern.first);
  const int64_t last_row = (region.rows - 1) * pattern.step + pattern.first;
  e.require(
      kPatternInsideUb,
      region.empty() ||
          src.at(0, std::min<int64_t>(last_row * e.declared(kSrc).cols, UINT16_MAX) + region.cols).address <= kEndOfUb,
      "the library reads up to row {} of src, which lies past the end of UB", last_row);
  e.vector({{rows, region.cols}}, e.area(kDst), {src.at(pattern.first).with_pitch(pattern.step * src.pitch)});
  e.spill({region.rows - rows, region.cols, rows}, e.area(kDst));
  e.reads_less = true;
}

/// tmp holds the bits of the comparisons. Behind its end follow the position of each element, and the thresholds.
void gather_by_comparison(Expansion& e) {
  constexpr std::size_t kCompared = 2;
  constexpr std::size_t kBits = 4;
  if (!e.op.has(kBits)) return;
  const Part region = e.valid(kCompared);
  const Rect type = e.declared(kCompared);
  const Area src = e.area(kCompared);
  const Area bits = e.area(kBits).with_pitch(e.declared(kBits).cols).with_bits(1);
  const Area positions = bits.at(e.declared(kBits).rows).with_bits(32).with_pitch(4 * type.cols);
  const int64_t size = src.bits / 8;
  const Area thresholds = positions.at(type.rows).with_bits(src.bits).with_pitch(size);
  const bool has_tile = std::holds_alternative<Tile>(e.op.operands[3]);

  e.scalar(type, positions);
  e.flag(S, V);
  const Area given = has_tile ? e.area(3).with_pitch(size) : thresholds;
  if (is_float(e.op.dtype(kCompared))) {
    e.vector({{1, region.rows}, Masking::Inherited}, thresholds, {given});
    e.vector({{1, round_up(region.rows, kRepeatBytes / size) - region.rows, 0, region.rows}, Masking::Inherited},
             thresholds);
  } else {
    e.scalar({1, type.rows}, thresholds, {given});
  }
  e.vector({}, {});
  e.each_row(region, [&](const Part& row) {
    e.flag(V, S);
    e.scalar({row.rows, 1, row.first_row}, std::nullopt, {thresholds});
    e.flag(S, V);
    e.vector(row, bits.holding(round_up(region.cols, kRepeatBytes / size) / 8), {src});
  });
  e.barrier();
  e.each_row(region, [&](const Part& row) {
    e.vector(row, e.area(kDst).holding(4 * std::min(region.cols, e.declared(kDst).cols)), {positions, bits});
    e.scalar({row.rows, 1, row.first_row}, e.area(1).with_pitch(e.area(1).bits / 8));
  });
}

void gather_blocks(Expansion& e) {
  const Area dst = e.area(kDst).with_bits(8);
  const Area offsets = e.area(kIndices).with_bits(1);
  const Rect region{e.valid(kDst).rows, e.valid(kDst).cols * size_of(e.op.dtype(kDst))};
  const int64_t rest = region.cols % kRepeatBytes;
  e.require(kOffsetsOfWholeRepeats, rest == 0 || region.rows <= 1 || offsets.pitch == kBlockBytes,
            "for the rest of each row, the library gathers a whole repeat, by eight offsets that follow those of the "
            "row before");
  e.require(kIndicesByRows, e.op.tile(kIndices).layout() == Layout::Nd || region.rows * region.cols <= kBlockBytes,
            "the library takes the offsets for a row-major tile");
  e.by_repeats({region, Masking::Unused}, dst, {offsets, e.table(kSrc)});
  if (rest == 0 || region.empty()) return;
  // What a row writes into the next ones, they overwrite.
  e.spill({region.rows - 1, std::min(kRepeatBytes - rest, dst.pitch - region.cols), 0, region.cols}, dst);
  e.spill({1, kRepeatBytes - rest, region.rows - 1, region.cols}, dst);
}

void clear_then_wait(Expansion& e) {
  e.vector({{1, 1}}, e.area(kDst).shared(e.op.tile(kDst).span_bytes()));
  e.flag(V, S);
}

void scatter_by_index(Expansion& e) {
  clear_then_wait(e);
  // Any element may go anywhere, so the first is taken to change all of dst.
  const Rect region = e.valid(kIndices);
  e.scalar({std::min<int64_t>(region.rows, 1), std::min<int64_t>(region.cols, 1)},
           e.area(kDst).shared(e.op.tile(kDst).span_bytes()));
  e.scalar(region, std::nullopt, {e.area(kSrc), e.area(kIndices)});
  e.flag(S, V);
}

void scatter_by_pattern(Expansion& e) {
  const Pattern pattern(e.op.attributes);
  const Part region = e.valid(kSrc);
  if (pattern.step == 1) {
    const Rect room = e.valid(kDst);
    e.require(kEqualValidShapes, region.empty() || (room.rows >= region.rows && room.cols >= region.cols),
              "the library moves only what is valid in both tiles");
    return move_steps(e);
  }
  const Area dst = e.area(kDst);
  clear_then_wait(e);
  if (pattern.of_rows) {
    const Area rows = dst.at(pattern.first).with_pitch(pattern.step * dst.pitch);
    require_near_rows(e, kDst, (region.rows - 1) * pattern.step + pattern.first);
    e.require(kScattersWideRows, dst.bits > 8 || region.empty(),
              "the library takes the bytes for 16-bit elements, so a board writes {} of each row", 2 * region.cols);
    e.vector(region, rows, {e.area(kSrc)});
  } else {
    e.scalar(region, dst.with_bits(dst.bits * pattern.step), {e.area(kSrc)});
  }
  e.flag(S, V);
}

void indices_of_words(const CallForm& call) {
  require_dtype(call, kIndices, kInt32 | DTypes{DType::F32});
  require_one_type(call, kTmp, kIndices);
}

void moves_whole_tiles(const CallForm& call) {
  const bool takes_all = !call.option("MaskPattern") || Pattern(call.attributes).step == 1;
  takes_all ? require_same_shape(call, kSrc, kDst) : one_type(call);
}

void orders_only_floats(const CallForm& call) {
  if (call.attributes[0] != 0) require_dtype(call, call.op->leading_source(), kHalfAndFloat);
}
}  // namespace

std::vector<Row> rows() {
  using enum DType;
  constexpr DTypes kWords = kInt16 | kInt32 | kFloats;
  // clang-format off
  return {
      {.ops = {"tgather"}, .with = "indices", .dtypes = kWords, .forms = {one_type, indices_of_words},
       .expand = gather_by_index, .preconditions = {&kIndicesByRows}, .in_place = {"indices"},
       .tmp = "for 16-bit elements, 4 bytes for each of dst's, with twice dst's pitch"},
      {.ops = {"tgather"}, .with = "maskPattern", .dtypes = kWords, .forms = {one_size, by_rows},
       .expand = gather_by_pattern, .preconditions = {&kPatternRows, &kPatternInsideUb}},
      {.ops = {"tgather"}, .dtypes = {F16, F32, I32}, .forms = {gives_words, orders_only_floats},
       .expand = gather_by_comparison,
       .tmp = "a bit for each element and, behind the tile's end, 4 bytes for each element of src and 256 for each "
              "repeat of thresholds"},
      {.ops = {"tgatherb"}, .forms = {dst_by_rows}, .expand = gather_blocks,
       .preconditions = {&kOffsetsOfWholeRepeats, &kIndicesByRows}},
      {.ops = {"tscatter"}, .with = "indices", .dtypes = kUpTo32Bits, .forms = {one_type, indices_as_wide},
       .expand = scatter_by_index},
      {.ops = {"tscatter"}, .dtypes = kUpTo32Bits, .forms = {one_size, moves_whole_tiles}, .expand = scatter_by_pattern,
       .preconditions = {&kPatternRows, &kScattersWideRows, &kMovedByRows, &kEqualValidShapes}},
      {.ops = {"tsort32"}, .dtypes = kHalfAndFloat, .forms = {one_type, by_rows, unsigned_indices},
       .expand = [](Expansion& e) { sort_runs(e, kMaxRepeats * kSortedRun); },
      
       .preconditions = {&kWholeRunsOrTmp},
       .tmp = "if src's valid columns are no multiple of 32, one row of them, rounded up to that"},
      {.ops = {"tmrgsort"}, .with = "blockLen", .dtypes = kHalfAndFloat, .forms = {one_row_each},
       .expand = merge_blocks},
      {.ops = {"tmrgsort.count"}, .expand = [](Expansion& /*e*/) {}},
      {.ops = {"tmrgsort"}, .dtypes = kHalfAndFloat, .forms = {one_row_each}, .expand = merge_lists,
       .tmp = "the valid columns of all the lists"},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a3_gathers

// What A5's library makes of gathers, scatters and sorts inside UB.
#include "isa/library/rows/a5/loops.hpp"
#include "isa/library/rows/sorted_runs.hpp"
#include "isa/ops/pattern.hpp"

namespace ptosim::isa::library::a5_gathers {
namespace {

using enum Pipe;

constexpr std::size_t kIndices = 2;

constexpr Precondition kPatternOffsetFits{
    .kind = Fault::Kind::FieldOverflow,
    .text = "With the axis col, the rows that are taken start within 65,536 elements.",
    .remedy = "work on fewer rows at a time"};
constexpr Precondition kComparesWholeRegisters{
    .text = "src's valid columns are a multiple of 64 for 16-bit elements, and of 128 for 8-bit ones.",
    .remedy = "pad src with values that do not match, and make the padding valid"};
constexpr Precondition kWholeGroups{
    .text = "The valid columns of 64-bit elements are a multiple of the pattern's step.",
    .remedy = "round src's valid columns up"};
constexpr Precondition kMovedWhole{.text = "With the pattern P1111, dst's valid shape holds src's.",
                                   .remedy = "give both tiles one valid shape"};
constexpr Precondition kLastRunsFit{
    .text = "A row of 255 or more runs of 32 values does not have a multiple of 255, unless it is 255 whole ones.",
    .remedy = "sort the row in parts"};

void gather_by_index(Expansion& e) {
  const Rect region = e.valid(kDst);
  require_one_register(e, kDst, region);
  if (require_row_steps(e, region, {kDst, kIndices}))
    compute_rows(e, region, e.area(kDst), {e.area(kIndices), e.table(kSrc)}, lanes_of(e.op.dtype(kIndices)));
}

void require_near_rows(Expansion& e, std::size_t sparse, int64_t last_row) {
  e.require(kPatternOffsetFits, last_row * e.declared(sparse).cols <= UINT16_MAX,
            "the library keeps the offset of row {} in 16 bits", last_row);
}

void gather_by_pattern(Expansion& e) {
  const Pattern pattern(e.op.attributes);
  const Rect region = e.valid(kSrc);
  const Area src = e.area(kSrc);
  if (!pattern.of_rows) {
    const int64_t count = pattern.count_in(region.cols);
    require_one_register(e, kDst, {region.rows, count});
    e.require(kWholeGroups, src.bits < 64 || region.empty() || count == region.cols / pattern.step,
              "the library rounds the number of results down, so a board leaves the last out");
    const int64_t pitch = src.bits < 64 ? count * src.bits / 8 : e.area(kDst).pitch / pattern.step;
    return compute_rows(e, {region.rows, count}, e.area(kDst).with_pitch(pitch),
                        {src.with_bits(src.bits * pattern.step)});
  }
  // The library takes as many rows as src has, and not only those that the pattern leaves.
  const int64_t rows = pattern.count_in(region.rows);
  require_near_rows(e, kSrc, (rows - 1) * pattern.step + pattern.first);
  e.registers({rows, region.cols}, e.area(kDst), {src.at(pattern.first).with_pitch(pattern.step * src.pitch)});
  e.spill({region.rows - rows, region.cols, rows}, e.area(kDst));
  e.reads_less = true;
}

void gather_by_comparison(Expansion& e) {
  constexpr std::size_t kCounts = 1;
  constexpr std::size_t kCompared = 2;
  const Rect region = e.valid(kCompared);
  const Area src = e.area(kCompared);
  const int64_t lanes = src.bits == 8 ? 128 : 64;
  e.require(kComparesWholeRegisters, src.bits == 32 || region.cols % lanes == 0 || region.rows == 0,
            "the library compares {} elements past the valid ones in each row, and a board counts their matches",
            lanes - region.cols % lanes);
  const Area counts = e.area(kCounts).with_pitch(e.area(kCounts).bits / 8);
  e.each_row({region}, [&](const Part& row) {
    const Rect first{row.rows, 1, row.first_row};
    if (std::holds_alternative<Tile>(e.op.operands[3]))
      e.registers(first, std::nullopt, {e.area(3).with_pitch(e.area(3).bits / 8)});
    // Every element is taken to match.
    e.registers({row.rows, std::min(row.cols, e.declared(kDst).cols), row.first_row}, e.area(kDst), {src}, lanes);
    e.registers(first, counts, {});
  });
}

void gather_blocks(Expansion& e) {
  const Rect region{e.valid(kDst).rows, e.valid(kDst).cols * size_of(e.op.dtype(kDst))};
  if (!require_last_register(e, region.rows, region.cols) || !require_row_steps(e, e.valid(kDst), {kDst}) ||
      !require_row_steps(e, {region.rows, ceil_div(region.cols, kBlockBytes)}, {kIndices}))
    return;
  const Area dst = e.area(kDst).with_bits(8);
  const auto step = [&](const Rect& part) {
    e.registers(part, dst, {e.area(kIndices).with_bits(1), e.table(kSrc)}, kRepeatBytes);
  };
  if (ceil_div(dst.pitch, kRepeatBytes) <= e.declared(kDst).rows) return e.each_strip(region, kRepeatBytes, step);
  // Along long rows, the mask of the last register counts in words.
  step(region);
  e.spill({region.rows, round_up(region.cols, 4) - region.cols, 0, region.cols}, dst);
}

Area all_of_dst(const Expansion& e) { return e.area(kDst).shared(e.op.tile(kDst).span_bytes()); }

/// The library clears dst before it reads anything.
void scatter_by_index(Expansion& e) {
  require_one_register(e, kDst, e.valid(kIndices));
  e.registers({1, 1}, all_of_dst(e), {});
  e.registers(e.valid(kIndices), std::nullopt, {e.area(kSrc), e.area(kIndices)});
}

void scatter_by_pattern(Expansion& e) {
  const Pattern pattern(e.op.attributes);
  const Rect region = e.valid(kSrc);
  if (pattern.step == 1) {
    const Rect room = e.valid(kDst);
    e.require(kMovedWhole, region.empty() || (room.rows >= region.rows && room.cols >= region.cols),
              "the library moves only what is valid in both tiles");
    return move_rows(e, region, kDst, kSrc);
  }
  require_one_register(e, kDst, region);
  if (pattern.of_rows) require_near_rows(e, kDst, (region.rows - 1) * pattern.step + pattern.first);
  e.registers({1, 1}, all_of_dst(e), {});
  e.registers(region, std::nullopt, {e.area(kSrc)});
}

void sort_rows(Expansion& e) {
  const int64_t cols = e.valid(kSrc).cols;
  const int64_t runs = ceil_div(cols, kSortedRun);
  e.require(kLastRunsFit, runs % kMaxRepeats != 0 || runs == 0 || cols == kMaxRepeats * kSortedRun,
            "the library takes the last 255 of the {} runs for none", runs);
  sort_runs(e, kMaxRepeats * kBlockBytes / size_of(e.op.dtype(kSrc)));
}

void index_fits(const CallForm& call) {
  require_dtype(call, kIndices, size_of(call.dtype(kDst)) == 8 ? kInt32 : kInt16 | kInt32 | kFloats);
}

void wide_along_rows(const CallForm& call) {
  if (size_of(call.dtype(kDst)) == 8 && call.option("GatherAxis") == 1)
    throw invalid("64-bit elements need GATHER_ROW");
}

}  // namespace

std::vector<Row> rows() {
  // clang-format off
  return {
      {.ops = {"tgather"}, .with = "indices", .forms = {one_type, index_fits}, .expand = gather_by_index,
       .preconditions = {&kOneRegisterOfPairs, &kStepsByRows}, .in_place = {"indices"}},
      {.ops = {"tgather"}, .with = "maskPattern", .forms = {one_size, by_rows, wide_along_rows},
       .expand = gather_by_pattern, .preconditions = {&kOneRegisterOfPairs, &kWholeGroups, &kPatternOffsetFits}},
      {.ops = {"tgather"}, .dtypes = kHalfAndFloat | kIntegers, .forms = {gives_words}, .expand = gather_by_comparison,
       .preconditions = {&kComparesWholeRegisters}},
      {.ops = {"tgatherb"}, .expand = gather_blocks, .preconditions = {&kHasLastRegister, &kStepsByRows}},
      {.ops = {"tscatter"}, .with = "indices", .dtypes = kAnyNumber, .forms = {one_type, indices_as_wide},
       .expand = scatter_by_index, .preconditions = {&kOneRegisterOfPairs}},
      {.ops = {"tscatter"}, .expand = scatter_by_pattern,
       .preconditions = {&kOneRegisterOfPairs, &kPatternOffsetFits, &kMovedWhole}},
      {.ops = {"tsort32"}, .dtypes = kHalfAndFloat, .forms = {one_type, by_rows, unsigned_indices}, .expand = sort_rows,
       .preconditions = {&kWholeRunsOrTmp, &kLastRunsFit},
       .tmp = "if src's valid columns are no multiple of 32, one row of them, rounded up to that; of a row above 8,160 "
              "bytes, only the last 32 values"},
      {.ops = {"tmrgsort"}, .with = "blockLen", .dtypes = kHalfAndFloat, .forms = {one_row_each},
       .expand = merge_blocks},
      {.ops = {"tmrgsort.count"}, .expand = [](Expansion& /*e*/) {}},
      {.ops = {"tmrgsort"}, .dtypes = kHalfAndFloat, .forms = {one_row_each}, .expand = merge_lists,
       .tmp = "the valid columns of all the lists"},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a5_gathers

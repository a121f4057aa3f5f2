// What A3's library makes of comparisons and selections, and of the ops that make a tile from scalars.
#include "isa/library/rows/a3/walks.hpp"
#include "isa/library/rows/views.hpp"

namespace ptosim::isa::library::a3_selections {
namespace {

using enum Pipe;

constexpr std::size_t kSecond = 2;

constexpr Precondition kMaskByRows{.text = "The mask is row-major.", .remedy = "give the mask a row-major type"};
constexpr Precondition kComparedByRows{.text = "src1 is row-major, without fractals.",
                                       .remedy = "reshape it to a row-major tile"};
constexpr Precondition kComparedWithScalar{.text = "The value to compare with is a scalar, not an element of a tile.",
                                           .remedy = "read the element with GetValue, and pass that",
                                           .is_warning = true};
constexpr Precondition kDescendsFromZero{.text = "With tmp, a descending count starts at 0.",
                                         .remedy = "count down from 0 and add the start, or leave tmp out"};
constexpr Precondition kDescentOfWholeRepeats{
    .text = "With tmp, a descending count of 16-bit elements has at most 128 of them, or a multiple of 128.",
    .remedy = "leave tmp out"};

void require_mask_by_rows(Expansion& e, std::size_t mask, std::size_t values) {
  const Rect region = e.valid(values);
  e.require(kMaskByRows, e.op.tile(mask).order == Order::RowMajor || region.rows * ceil_div(region.cols, 8) <= 1,
            "the library takes the rows of the mask to be one element apart, and the bytes of each to adjoin");
}

/// Adds a comparison that writes the bits of whole repeats.
void compare_into(Expansion& e, const Area& mask, std::size_t src, std::size_t other) {
  const Part region = e.valid(src);
  const int64_t lanes = lanes_of(e.op.dtype(src));
  const Area bits = mask.with_bits(1);
  const int64_t used = round_up(region.cols, 8);
  e.vector({}, {});
  e.each_row(region, [&](const Part& row) {
    e.by_repeats(row, bits, {e.area(src), e.area(other)});
    e.vector({{row.rows, round_up(region.cols, lanes) - used, row.first_row, used}}, bits);
  });
}

void compare(Expansion& e) {
  const bool has_tile = std::holds_alternative<Tile>(e.op.operands[kSecond]);
  const bool takes_element = has_tile && e.op.op->name == "tcmps";
  if (!e.require(kComparedWithScalar, !takes_element,
                 "the library waits for a flag from MTE1, which a vector core does not have")) {
    for (const Pipe pipe : {V, MTE2}) e.flag(pipe, S);
    e.scalar({1, 1}, std::nullopt, {e.area(kSecond)});
  }
  e.require(kComparedByRows,
            !has_tile || takes_element || e.op.tile(kSecond).layout() == Layout::Nd ||
                e.valid(kSrc).rows * e.valid(kSrc).cols <= 1,
            "the library takes src1 for a row-major tile");
  require_mask_by_rows(e, kDst, kSrc);
  const Area mask = e.area(kDst);
  compare_into(e, mask, kSrc, has_tile && !takes_element ? kSecond : kSrc);
  // For ne, the library tests equality, and then inverts whole rows.
  constexpr int32_t kNotEqual = 1;
  if (e.op.attributes[0] != kNotEqual) return;
  e.barrier();
  e.vector({{e.valid(kSrc).rows, mask.pitch}}, mask.with_bits(8));
}

/// Adds a selection, for which the address of each row of the mask passes through `tmp`.
void select_rows(Expansion& e, const Area& mask, const Area& chosen, const Area& other, const Area& tmp) {
  const Area address = tmp.shared(chosen.bits == 16 ? 16 : 8);
  e.vector({}, {});
  e.each_row(e.valid(kDst), [&](const Part& row) {
    e.vector({{row.rows, 1, row.first_row}}, address);
    e.barrier();
    e.look_at({{1, 1}}, {address});
    e.barrier();
    e.by_repeats(row, e.area(kDst), {mask.with_bits(1), chosen, other});
  });
}

void select(Expansion& e) {
  require_mask_by_rows(e, 1, kDst);
  select_rows(e, e.area(1), e.area(2), e.area(3), e.area(4));
}

void select_scalar(Expansion& e) {
  require_mask_by_rows(e, 1, kDst);
  const Area out = e.area(kDst);
  const Area value = e.area(3).shared(out.bits / 8);
  e.scalar({1, 1}, value);
  e.flag(S, V);
  e.look_at({{1, 1}}, {value});
  e.barrier();
  e.by_repeats(e.valid(kDst), out, {e.area(1).with_bits(1), e.area(2)});
}

void parametric_relu(Expansion& e) {
  constexpr std::size_t kTmp = 3;
  const Area mask = e.op.has(kTmp) ? e.area(kTmp) : Area{.operand = kTmp};
  const Rect own = e.valid(kDst);
  const Rect given = e.valid(kSrc);
  e.require(kEqualValidShapes, own.empty() || (given.rows >= own.rows && given.cols >= own.cols),
            "the library tests the signs of only the {}x{} valid elements of src0", given.rows, given.cols);
  if (e.op.has(kTmp) && !own.empty()) require_rows_of(e, mask, ceil_div(own.cols, 8));
  binary_steps(e, kDst, kSrc, kSecond);
  e.barrier();
  compare_into(e, mask, kSrc, kSrc);
  e.barrier();
  select_rows(e, mask, e.area(kSrc), e.area(kDst), mask.at(e.valid(kDst).rows));
}

void fill(Expansion& e) {
  if (e.op.space(kDst) == Space::Vec) return fill_steps(e, kDst);
  require_fill_of_bytes(e);
}

void triangle(Expansion& e) {
  e.vector({}, {});
  e.each_row(e.valid(kDst), [&](const Part& row) {
    e.vector(row, e.area(kDst));
    e.barrier();
  });
}

/// Adds the steps that build the numbers of one repeat in tmp, and returns where they are.
Area first_repeat(Expansion& e, const Area& tmp, int64_t cols) {
  const bool is_wide = size_of(e.op.dtype(kDst)) == 4;
  const auto write = [&](int64_t offset, int64_t bytes) { e.vector({{1, 1}}, tmp.moved(offset).shared(bytes)); };
  write(0, is_wide ? 256 : 512);
  e.barrier();
  // For a long row, eight repeats of an addition go to tmp, of which only the first is needed.
  write(512, !is_wide ? 64 : cols >= 64 ? 8 * kRepeatBytes : std::max(cols * 4, kBlockBytes));
  if (!is_wide) write(1024, 128);
  if (!is_wide) write(1536, kRepeatBytes);
  e.barrier();
  return tmp.moved(is_wide ? 512 : 1536).shared(std::min(cols * size_of(e.op.dtype(kDst)), kRepeatBytes));
}

void count(Expansion& e) {
  constexpr std::size_t kTmp = 2;
  const Part row{{1, e.valid(kDst).cols}};
  const Area out = e.area(kDst);
  // ptoas gives the op a tmp if the IR does not.
  if (!e.op.has(kTmp) && e.op.in_library()) return e.scalar(row, out);
  const bool descends = e.op.attributes[0] != 0;
  const int64_t lanes = lanes_of(e.op.dtype(kDst));
  const int64_t rest = row.cols % lanes;
  const int64_t start = e.op.scalar(1).as(e.op.dtype(kDst)).integer();
  e.require(kDescendsFromZero, !descends || start == 0 || row.empty(),
            "the library counts up and negates, so a board starts at {}", -start);
  e.vector(row, out, {first_repeat(e, e.area(kTmp), row.cols)});
  e.barrier();
  if (descends) e.vector(row, out, {out});
  if (row.cols < lanes || (descends && out.bits == 32)) return e.leave_count(row.cols);
  if (!descends && rest != 0) e.leave_lanes(rest);
  e.require(kDescentOfWholeRepeats, !descends || rest == 0 || e.declared(kDst).cols % lanes != 0,
            "the library negates the numbers under the mask of the last {}, so a board leaves the others positive",
            rest);
}

void compared_types(const CallForm& call) {
  require_dtype(call, kDst, {DType::U8});
  if (std::holds_alternative<Tile>(call.operands[kSecond])) require_one_type(call, kSecond, kSrc);
}

void mask_by_rows(const CallForm& call) { require_row_major(call, kDst); }

void tmp_holds_mask(const CallForm& call) {
  require_dtype(call, 3, {DType::U8});
  require_row_major(call, 3);
}

void sources_like_dst(const CallForm& call) {
  for (const std::size_t i : {2, 3}) require_same_tile_type(call, i, kDst);
}

void one_row_of_starts(const CallForm& call) {
  require_equal(call.rows(kDst), 1);
  if (!call.has(2)) return;
  require_dtype(call, 2, {DType::F32});
  require_dtype(call, kDst, kSignedArithmetic);
}

}  // namespace

std::vector<Row> rows() {
  using enum DType;
  constexpr DTypes kWords = kInt16 | kInt32 | kFloats;
  // clang-format off
  return {
      {.ops = {"tcmp"}, .dtypes = {I32, F16, F32}, .forms = {compared_types}, .expand = compare,
       .preconditions = {&kComparedByRows, &kMaskByRows}},
      {.ops = {"tcmps"}, .dtypes = {I32, F16, F32}, .forms = {compared_types, mask_by_rows},
       .expand = compare, .preconditions = {&kComparedWithScalar, &kMaskByRows}},
      {.ops = {"tsel"}, .dtypes = kWords, .forms = {by_rows, sources_like_dst}, .expand = select,
       .preconditions = {&kMaskByRows}, .in_place = {"src0", "src1"}, .tmp = "8 bytes, or 16 for 16-bit elements"},
      {.ops = {"tsels"}, .dtypes = kWords, .forms = {one_type, by_rows}, .expand = select_scalar,
       .preconditions = {&kMaskByRows}, .in_place = {"src"}, .tmp = "one element, which the scalar unit writes"},
      {.ops = {"tprelu"}, .dtypes = kHalfAndFloat, .forms = {one_type, by_rows, tmp_holds_mask},
       .expand = parametric_relu,
       .preconditions = {&kRepeatsOfARow, &kFewRowsOfWideTiles, &kEqualValidShapes, &kRowsOfTmpAreLongEnough},
       .in_place = {"src1"},
       .tmp = "a bit for each element of whole repeats, in dst's valid rows, and 16 bytes of the next row"},
      {.ops = {"texpands"}, .dtypes = kUpTo32Bits, .expand = fill,
       .preconditions = {&kFillHasNoStaticGaps, &kFillOfBytes}},
      {.ops = {"ttri"}, .dtypes = kA3Arithmetic, .forms = {by_rows}, .expand = triangle},
      {.ops = {"tci"}, .dtypes = kWords, .forms = {one_row_of_starts}, .expand = count,
       .preconditions = {&kDescendsFromZero, &kDescentOfWholeRepeats},
       .tmp = "1,792 bytes for 16-bit elements; for 32-bit ones 768, or 2,560 from 64 valid columns on"},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a3_selections

// What A3's library makes of the ops that change the element type.
#include "isa/library/rows/a3/walks.hpp"

namespace ptosim::isa::library::a3_conversions {
namespace {

using enum Pipe;
using enum DType;

constexpr Precondition kQuantisedShapes{.text = "src and dst have the same valid shape.",
                                        .remedy = "give both one valid shape"};

int64_t lanes_between(const Area& a, const Area& b) { return 8 * kRepeatBytes / std::max(a.bits, b.bits); }

void convert_region(Expansion& e, const Rect& region, const Area& dst, const Area& src) {
  for_each_part(e, Walk::RowsThenTails, region, lanes_between(dst, src),
                [&](const Part& part) { e.vector(part, dst, {src}); });
}

/// A conversion of floats that wraps goes through i32 in tmp.
void wrap_through_tmp(Expansion& e, const Part& part) {
  constexpr std::size_t kTmp = 2;
  constexpr int64_t kLanes = lanes_of(I32);
  const Area dst = e.area(kDst);
  const Area src = e.area(kSrc);
  if (src.bits == 32) {
    // The rest of each row keeps the pitch of src.
    const Area tmp = e.area(kTmp).with_bits(32).with_pitch(part.masking == Masking::Bits ? src.pitch : 0);
    const Area words = tmp.at(-part.first_row, -part.first_col);
    e.vector(part, words, {src});
    e.barrier();
    return e.vector(part, dst, {words});
  }
  e.each_row(part, [&](const Part& row) {
    for (int64_t col = row.first_col; col < row.first_col + row.cols; col += kLanes) {
      const Part piece{{row.rows, std::min(row.first_col + row.cols - col, kLanes), row.first_row, col}, Masking::Bits};
      const Area tmp = e.area(kTmp).with_pitch(0);
      Area result = tmp.with_bits(32).at(0, -col);
      e.vector(piece, result, {src});
      e.barrier();
      if (dst.bits == 8) {
        const Area halves = tmp.moved(2 * kLanes).with_bits(16).at(0, -col);
        e.vector(piece, halves, {result.with_bits(16).moved(2 * col)});
        e.barrier();
        result = halves;
      }
      e.vector(piece, dst, {result});
      e.barrier();
    }
  });
}

void convert(Expansion& e) {
  constexpr std::size_t kTmp = 2;
  const Rect region = e.valid(kDst);
  const Area dst = e.area(kDst);
  const Area src = e.area(kSrc);
  const int64_t lanes = lanes_between(dst, src);
  const DType from = e.op.dtype(kSrc);
  const DType to = e.op.dtype(kDst);
  const bool wraps = e.op.has(kTmp) && e.op.attributes[1] == 0 && kHalfAndFloat.contains(from) &&
                     (to == I16 || (to == I8 && from == F16));

  for_each_part(e, Walk::RowsThenTails, region, lanes, [&](const Part& part) {
    if (wraps) return wrap_through_tmp(e, part);
    // The scale of this conversion is set first.
    if (from == I32 && to == F16) e.barrier();
    e.vector(part, dst, {src});
  });
}

void combine_and_narrow(Expansion& e) {
  const Area dst = e.area(kDst);
  for_each_part(e, Walk::RowsThenTails, e.valid(kDst), lanes_between(dst, e.area(kSrc)), [&](const Part& part) {
    e.vector(part, dst, {e.area(1), e.area(2)});
  });
}

void add_and_dequantise(Expansion& e) {
  const Area first = e.area(1);
  const Area second = e.area(2);
  const Area tmp = e.area(4);
  for_each_part(e, Walk::RowsThenTails, e.valid(kDst), lanes_of(I32), [&](const Part& part) {
    e.each_row(part, [&](const Part& row) {
      const auto then = [&](const Area& dst, Expansion::Areas sources) {
        e.vector(row, dst, sources);
        e.barrier();
      };
      then(tmp, {first, second});
      then(first, {tmp});
      then(tmp, {});
      then(second, {first, tmp});
      then(e.area(kDst), {second});
    });
  });
}

void dequantise(Expansion& e) {
  const Area dst = e.area(kDst);
  const Part region = e.valid(kDst);
  e.vector({}, {});
  e.each_row(region, [&](const Part& row) {
    e.vector(row, dst, {e.area(kSrc)});
    e.barrier();
  });
  e.each_row(region, [&](const Part& row) {
    e.flag(V, S);
    e.scalar({row.rows, 1, row.first_row}, std::nullopt, {e.area(2), e.area(3)});
    e.flag(S, V);
    e.vector(row, dst, {dst});
    e.barrier();
  });
}

/// The library scales src in place, rounds it to i32 in tmp, and narrows that by way of f16 in src.
void quantise(Expansion& e) {
  constexpr std::size_t kTmp = 1;
  constexpr std::size_t kValues = 2;
  const Rect region = e.valid(kValues);
  const Rect own = e.valid(kDst);
  e.require(kQuantisedShapes, (own.rows == region.rows && own.cols == region.cols) || (own.empty() && region.empty()),
            "the library rounds src's valid {}x{}, and then narrows dst's {}x{}", region.rows, region.cols, own.rows,
            own.cols);
  const Area values = e.area(kValues);
  const Area words = e.area(kTmp).with_bits(32).with_pitch(values.pitch);
  const Area halves = values.with_bits(16).with_pitch(round_up(values.pitch / 2, kBlockBytes));
  for (const std::size_t factors : {3, 4}) {
    if (!e.op.has(factors)) continue;
    const bool in_blocks = e.op.tile(factors).order == Order::RowMajor;
    row_broadcast_steps(e, kValues, kValues, e.area(factors), in_blocks ? std::nullopt : std::optional(words));
    e.barrier();
  }
  for (const auto& [dst, src] : {std::pair(words, values), {halves, words}, {e.area(kDst), halves}}) {
    convert_region(e, region, dst, src);
    e.barrier();
  }
}

void narrowing_types(const CallForm& call) {
  require_one_type(call, 2, 1);
  require_dtype(call, kDst, {call.dtype(1) == F32 || call.dtype(1) == I32 ? F16 : I8});
}

void tmp_of_words(const CallForm& call) {
  require_dtype(call, 4, {I32});
  require_row_major(call, 4);
}

void dequantised_types(const CallForm& call) {
  for (const std::size_t i : {0, 2}) require_dtype(call, i, {F32});
  require_same_tile_type(call, 2, 3);
}

void quantised_types(const CallForm& call) {
  if (!call.has(1)) throw invalid("on a3, the library has no form of it without a tmp tile");
  require_dtype(call, kDst, {call.attributes[0] == 0 ? I8 : U8});
  require_dtype(call, 3, {F32});
  require_row_major(call, 2);
  require_same_tile_type(call, 3, 4);
}

}  // namespace

std::vector<Row> rows() {
  // clang-format off
  return {
      {.ops = {"tcvt"}, .expand = convert,  .in_place = {"src"},
       .tmp = "to wrap f16, 256 bytes; to wrap f32, the whole repeats of a row, and the rest of each row with src's "
              "pitch"},
      {.ops = {"taddreluconv", "tsubreluconv"}, .dtypes = {F32, F16, I16}, .forms = {narrowing_types, by_rows},
       .expand = combine_and_narrow},
      {.ops = {"tadddeqrelu"}, .dtypes = {I32}, .forms = {narrowing_types, by_rows, tmp_of_words},
       .expand = add_and_dequantise, .tmp = "dst's valid shape, with its own pitch"},
      {.ops = {"tdequant"}, .dtypes = {I8, I16}, .forms = {dequantised_types, by_rows}, .expand = dequantise},
      {.ops = {"tquant"}, .dtypes = {F32}, .forms = {quantised_types}, .expand = quantise,
       .preconditions = {&kQuantisedShapes, &kBlocksOfValuesAdjoin}, .tmp = "src's valid region, with src's pitch"},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a3_conversions

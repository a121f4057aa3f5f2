// What A5's library makes of comparisons, of selections, and of the ops on sources whose valid regions differ.
#include "isa/library/rows/a5/loops.hpp"

namespace ptosim::isa::library::a5_selections {
namespace {

constexpr Precondition kComparedAlike{
    .text = "If several rows of 32-bit elements are valid, src0 and src1 have the same number of columns.",
    .remedy = "give both sources one type"};
constexpr Precondition kMaskOfBytes{.text = "If several rows are valid, the mask has 8-bit elements.",
                                    .remedy = "reshape the mask to u8"};
constexpr Precondition kOneRegisterOfBytes{.text = "A row of 8-bit elements has at most 256 valid columns.",
                                           .remedy = "work on 256 columns at a time"};
constexpr Precondition kSourcesNest{.text = "One source's valid region holds the other's, and dst's holds both.",
                                    .remedy = "give one source the valid shape of dst"};

void compare(Expansion& e) {
  const Rect region = e.valid(kSrc);
  const Area src0 = e.area(kSrc);
  const bool has_tile = std::holds_alternative<Tile>(e.op.operands[2]);
  const bool is_whole = has_tile && (e.op.op->name == "tcmp" || src0.bits == 64);
  const Area src1 = is_whole ? e.area(2) : src0;
  require_one_register(e, kSrc, region);
  if (is_whole && !require_row_steps(e, region, {2})) return;
  e.require(kComparedAlike, src0.bits != 32 || src0.pitch == src1.pitch || region.rows <= 1 || region.empty(),
            "the library mixes up the pitches of {} and {} bytes, so a board compares other rows", src0.pitch,
            src1.pitch);
  if (has_tile && !is_whole && !region.empty()) e.registers({1, 1}, std::nullopt, {e.area(2)});
  // Each store writes half a mask register, or a whole one.
  const int64_t lanes = src0.bits == 16 || src0.bits == 32 ? kRepeatBytes / 2 : kRepeatBytes;
  const int64_t whole = region.cols / lanes * lanes;
  const int64_t rest = src0.bits == 64 ? std::max<int64_t>(region.cols - whole, 1) : region.cols - whole;
  const Area dst = e.area(kDst).with_bits(1);
  e.each_row({region}, [&](const Part& row) {
    e.registers({row.rows, whole, row.first_row}, dst, {src0, src1}, lanes);
    e.registers({row.rows, rest, row.first_row, whole}, dst.at(0, whole).holding(lanes / 8), {src0, src1});
  });
}

void select(Expansion& e) {
  constexpr std::size_t kMask = 1;
  const Rect region = e.valid(kDst);
  const Area dst = e.area(kDst);
  const Area mask = e.area(kMask);
  const bool has_other = e.op.op->name == "tsel";
  require_one_register(e, kDst, region);
  if (!require_row_steps(e, {region.rows, ceil_div(region.cols, mask.bits)}, {kMask})) return;
  if (has_other && !region.empty()) {
    e.require(kMaskOfBytes, mask.bits == 8 || dst.bits == 64 || region.rows == 1,
              "the library takes the mask's {} columns for bytes, so a board selects by other bits",
              e.declared(kMask).cols);
    e.require(kOneRegisterOfBytes, dst.bits > 8 || region.cols <= kRepeatBytes,
              "the library advances 16 bytes in the mask for 256 elements, which is an address inside a block");
  }
  if (dst.bits == 64) return compute_rows(e, region, dst, {mask.with_bits(1), e.area(2), e.area(has_other ? 3 : 2)});
  // Registers of 32-bit elements go in pairs, and an odd one at the end of each row waits for a second pass.
  const int64_t lanes = dst.bits == 8 ? kRepeatBytes : kRepeatBytes / 2;
  const int64_t paired =
      dst.bits == 32 ? std::min(region.cols, ceil_div(region.cols, lanes / 2) / 2 * lanes) : region.cols;
  for (const Rect& part : {Rect{region.rows, paired}, Rect{region.rows, region.cols - paired, 0, paired}})
    e.registers(part, dst, {mask.with_bits(1), e.area(2), e.area(has_other ? 3 : 2)}, lanes);
}

/// Combines the sources from `first` on into the results before it. With two results, each source has its indices.
void combine_partly(Expansion& e) {
  const std::size_t first = e.position_of("src0");
  const Rect region = e.valid(kDst);
  if (region.empty()) return;
  const auto holds = [](const Rect& outer, const Rect& inner) {
    return inner.empty() || (outer.rows >= inner.rows && outer.cols >= inner.cols);
  };
  const std::size_t large = holds(e.valid(first), e.valid(first + 1)) ? first : first + 1;
  const std::size_t small = 2 * first + 1 - large;
  const Rect common = e.valid(small).empty() ? Rect{} : Rect{e.valid(small)};
  require_one_register(e, kDst, region);
  if (!e.require(kSourcesNest, holds(e.valid(large), common) && holds(region, common),
                 "the library takes what one source lacks from the other, and writes all that they share, so a board "
                 "uses elements that are not valid"))
    return;
  const Rect copied = common.empty()
                          ? Rect{std::min(region.rows, e.valid(large).rows), std::min(region.cols, e.valid(large).cols)}
                          : region;
  for (std::size_t dst = 0; dst < first; ++dst) {
    if (!require_row_steps(e, copied, {dst, large + 2 * dst}) || !require_row_steps(e, common, {small + 2 * dst}))
      return;
  }
  const bool is_plain = first == 1 && common.rows == region.rows && common.cols == region.cols;
  if (is_plain) return compute_rows(e, run_or_rows(e, region, {0, 1, 2}), e.area(kDst), {e.area(1), e.area(2)});
  const auto step = [&](const Rect& part, std::size_t other) {
    for (std::size_t dst = 0; dst < first; ++dst)
      compute_rows(e, part, e.area(dst), {e.area(large + 2 * dst), e.area(other + 2 * dst)});
  };
  e.each_row({common}, [&](const Part& row) {
    if (size_of(e.op.dtype(kDst)) == 8) {
      e.registers(row, std::nullopt, {e.area(small)});
      return step({row.rows, copied.cols, row.first_row}, large);
    }
    e.each_strip(row, lanes_of(e.op.dtype(kDst)), [&](const Rect& strip) { step(strip, small); });
    step({row.rows, copied.cols - row.cols, row.first_row, row.cols}, large);
  });
  e.each_row({{copied.rows - common.rows, copied.cols, common.rows}}, [&](const Part& row) { step(row, large); });
}

void comparable(const CallForm& call) {
  require_row_major(call, kDst);
  if (std::holds_alternative<Tile>(call.operands[2])) require_one_type(call, 2, kSrc);
  if (call.op->name == "tcmp") by_rows(call);
}

void selectable(const CallForm& call) {
  if (call.op->name == "tsels") return require_row_major(call, 1);
  for (const std::size_t i : {2, 3}) require_same_tile_type(call, i, kDst);
}

}  // namespace

std::vector<Row> rows() {
  const std::vector<const Precondition*> of_parts{&kSourcesNest, &kStepsByRows, &kOneRegisterOfPairs};
  const std::vector<std::string_view> any{"src", "src0", "src1"};
  // clang-format off
  return {
      {.ops = {"tcmp", "tcmps"}, .dtypes = kAnyNumber, .forms = {comparable}, .expand = compare,
       .preconditions = {&kOneRegisterOfPairs, &kStepsByRows, &kComparedAlike}},
      {.ops = {"tsel"}, .forms = {by_rows, selectable}, .expand = select,
       .preconditions = {&kOneRegisterOfPairs, &kStepsByRows, &kMaskOfBytes, &kOneRegisterOfBytes}, .in_place = any},
      {.ops = {"tsels"}, .dtypes = kHalfAndFloat | kIntegers | kInt64, .forms = {one_type, by_rows, selectable},
       .expand = select, .preconditions = {&kOneRegisterOfPairs, &kStepsByRows}, .in_place = any},
      {.ops = {"tpartadd", "tpartmax", "tpartmin"}, .dtypes = kAnyNumber, .forms = {one_type},
       .expand = combine_partly, .preconditions = of_parts, .in_place = any},
      {.ops = {"tpartmul"}, .dtypes = kUpTo32Bits, .forms = {one_type}, .expand = combine_partly,
       .preconditions = {&kSourcesNest, &kStepsByRows}, .in_place = any},
      {.ops = {"tpartargmax", "tpartargmin"}, .dtypes = kHalfAndFloat, .forms = {one_type, indices_alike},
       .expand = combine_partly, .preconditions = {&kSourcesNest, &kStepsByRows}},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a5_selections

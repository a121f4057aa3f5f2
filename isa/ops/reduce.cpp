// Ops that fold each row of a tile, or each column, into one value or into the position of one.
#include <bit>

#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"
#include "isa/simd/fold_order.hpp"

namespace ptosim::isa::reduce_ops {
namespace {

constexpr std::size_t kSrc = 1;
constexpr std::size_t kTmp = 2;
constexpr std::size_t kValues = 3;

/// Rounds rows of f32 to the values that a narrower type holds.
void round_to(DType dtype, const simd::Target& rows) {
  if (dtype == DType::F32) return;
  const TempMatrix rounded(dtype, rows.rows, rows.cols, TempMatrix::kUndefined);
  narrow_into(*rounded, {rows.data, rows.pitch});
  widen_into(rows, *rounded);
}

/// Returns src's rows as floats with no gaps, each filled up with `neutral` to `cols` columns.
Lanes<float> filled_up(const View& src, int64_t cols, float neutral) {
  Lanes<float> values(src.rows(), cols);
  values.rightCols(cols - src.cols()) = neutral;
  widen_into({reinterpret_cast<std::byte*>(values.data()), source_of(values).pitch, src.rows(), src.cols()}, src);
  return values;
}

/// Sums floats as A5 does: the neighbours in each register in pairs, and then the registers in order.
void sum_by_registers(const View& dst, const View& src) {
  const auto lanes =
      static_cast<int64_t>(std::bit_ceil<uint64_t>(std::min(src.cols(), kRepeatBytes / size_of(src.dtype()))));
  const int64_t registers = ceil_div(src.cols(), lanes);
  Lanes<float> values = filled_up(src, registers * lanes, 0);
  auto* bytes = reinterpret_cast<std::byte*>(values.data());
  for (int64_t count = values.size() / 2; count >= src.rows() * registers; count /= 2) {
    simd::loops().add_pairs(bytes, bytes, count);
    round_to(src.dtype(), {bytes, 0, 1, count});
  }
  Lanes<float> sums = Lanes<float>::Zero(src.rows(), 1);
  for (int64_t i = 0; i < registers; ++i) {
    for (int64_t row = 0; row < src.rows(); ++row) sums(row, 0) += values.data()[row * registers + i];
    round_to(src.dtype(), {reinterpret_cast<std::byte*>(sums.data()), 0, 1, src.rows()});
  }
  write(dst, sums);
}

/// Multiplies floats as A5 does: the registers in order, and then one half of the lanes by the other.
void multiply_by_registers(const View& dst, const View& src) {
  const int64_t lanes = kRepeatBytes / size_of(src.dtype());
  const Lanes<float> values = filled_up(src, round_up(src.cols(), lanes), 1);
  Lanes<float> products = values.leftCols(lanes);
  const auto multiply = [&](int64_t count, const Lanes<float>& factors, int64_t first) {
    products.leftCols(count) *= factors.middleCols(first, count);
    round_to(src.dtype(),
             {reinterpret_cast<std::byte*>(products.data()), source_of(products).pitch, src.rows(), count});
  };
  for (int64_t first = lanes; first < values.cols(); first += lanes) multiply(lanes, values, first);
  for (int64_t count = lanes / 2; count > 0; count /= 2) multiply(count, products, count);
  write(dst, Lanes<float>(products.leftCols(1)));
}

/// Folds each row into one value. Floats and integers both take the order of simd::fold_step.
template <typename Function>
void reduce_rows(const Call& call) {
  if (has_simd_loops(call.views[kDst].dtype())) {
    const simd::Binary loop = loop_on(call.arch, Function::kLoop);
    if (call.arch == Arch::A3 || loop != Function::kLoop) return fold_floats(call.views[kDst], loop, call.views[kSrc]);
    return (loop == simd::Binary::Add ? sum_by_registers : multiply_by_registers)(call.views[kDst], call.views[kSrc]);
  }
  with_ordered_lane_type(call.views[kDst].dtype(), [&]<typename Lane>(Lane) {
    Lanes<Lane> values = read<Lane>(call.views[kSrc]);
    for (int64_t row = 0; row < values.rows(); ++row) {
      Lane* first = &values(row, 0);
      for (int64_t width = values.cols(); width > 1; width = simd::fold_step(width).right) {
        const auto [count, right] = simd::fold_step(width);
        std::transform(first, first + count, first + right, first, Function{});
      }
    }
    write(call.views[kDst], Lanes<Lane>(values.leftCols(1)));
  });
}

/// Folds each column into one value. Each step is one of pto-isa's instructions, and rounds to the element type.
template <typename Function>
void reduce_columns(const Call& call) {
  const TempMatrix rows(call.views[kSrc]);
  const bool by_pairs = call.attributes[0] != 0 && call.touches(kTmp);
  const auto row_at = [&](int64_t row) { return rows->slice({1, rows->cols(), row, 0}); };
  const auto fold = [&](int64_t target, int64_t a, int64_t b) {
    combine_views_on<Function>(call.arch, row_at(target), row_at(a), row_at(b));
  };
  const int64_t step = call.arch == Arch::A5 ? 2 : 1;
  for (int64_t row = 1; !by_pairs && row < rows->rows(); row += step) {
    if (step == 2 && row + 1 < rows->rows()) fold(row, row, row + 1);
    fold(0, 0, row);
  }
  for (int64_t count = rows->rows(); by_pairs && count > 1; count /= 2) {
    for (int64_t pair = 0; pair < count / 2; ++pair) fold(pair, 2 * pair, 2 * pair + 1);
    const int64_t takes_odd_row = call.arch == Arch::A3 ? 0 : count / 2 - 1;
    if (count % 2 != 0) fold(takes_odd_row, takes_odd_row, count - 1);
  }
  // A5 adds the only row of a tree to zero.
  if (by_pairs && call.arch == Arch::A5 && rows->rows() == 1 && has_simd_loops(rows->dtype()))
    return combine_floats(call.views[kDst], simd::Binary::Add, row_at(0), 0);
  // A single row has met no arithmetic, and its NaNs must become the canonical NaN too.
  if (has_simd_loops(rows->dtype())) return convert_floats(call.views[kDst], row_at(0));
  copy(call.views[kDst], row_at(0));
}

/// Returns the column of each row's greatest or least value. The first of equal values wins, and a NaN beats every
/// number.
template <typename Beats>
Lanes<int64_t> extreme_columns(const View& src) {
  Lanes<int64_t> positions = Lanes<int64_t>::Zero(src.rows(), 1);
  with_lane_type(src.dtype(), [&]<typename Lane>(Lane) {
    const Lanes<Lane> values = read<Lane>(src);
    for (int64_t row = 0; row < values.rows(); ++row) {
      int64_t& best = positions(row, 0);
      for (int64_t col = 1; col < values.cols() && !std::isnan(values(row, best)); ++col) {
        if (Beats{}(values(row, col), values(row, best)) || std::isnan(values(row, col))) best = col;
      }
    }
  });
  return positions;
}

/// Does the same for floats on A5, where only a plain comparison lets a later value win. It takes a column element by
/// element. It takes a row by registers, each of which offers a NaN if it has one, and +0 for greater than -0.
template <typename Beats, bool ByRows>
Lanes<int64_t> extreme_columns_on_a5(const View& src, Lanes<float>& extremes) {
  const Lanes<float> values = read<float>(src);
  const int64_t lanes = ByRows ? kRepeatBytes / size_of(src.dtype()) : 1;
  const auto sign = [](float value) { return std::copysign(1.0F, value); };
  Lanes<int64_t> positions = Lanes<int64_t>::Zero(src.rows(), 1);
  for (int64_t row = 0; row < values.rows(); ++row) {
    float& extreme = extremes(row, 0) = !ByRows ? values(row, 0) : Beats{}(1, 0) ? -INFINITY : INFINITY;
    for (int64_t first = 0; first < values.cols(); first += lanes) {
      int64_t best = first;
      for (int64_t col = first + 1; col < std::min(first + lanes, values.cols()); ++col) {
        const float value = values(row, col);
        const float held = values(row, best);
        if (std::isnan(value) || (value == held ? Beats{}(sign(value), sign(held)) : Beats{}(value, held))) best = col;
      }
      if (!Beats{}(values(row, best), extreme)) continue;
      extreme = values(row, best);
      positions(row, 0) = best;
    }
  }
  return positions;
}

/// Finds the extreme of each column as A3 does. It compares all bits as floats, and a NaN makes every later row win.
template <typename Beats>
void follow_columns(const Call& call) {
  const View& given = call.views[kSrc];
  const DType floats = size_of(given.dtype()) == 2 ? DType::F16 : DType::F32;
  const Lanes<float> values = read<float>(given.as(floats));
  Lanes<float> best = values.row(0);
  Lanes<int64_t> rows = Lanes<int64_t>::Zero(1, values.cols());
  for (int64_t row = 1; row < values.rows(); ++row) {
    for (int64_t col = 0; col < values.cols(); ++col) {
      const float value = values(row, col);
      if (!Beats{}(value, best(0, col)) && !std::isunordered(value, best(0, col))) continue;
      rows(0, col) = row;
      if (!std::isnan(best(0, col))) best(0, col) = value;
    }
  }
  if (call.touches(kValues))
    values.rows() == 1 ? copy(call.views[kValues], given) : write(call.views[kValues].as(floats), best);
  write(call.views[kDst], rows);
}

bool follows_columns(const Call& call) {
  return call.arch == Arch::A3 && (kHalfAndFloat | DTypes{DType::U16, DType::U32}).contains(call.views[kSrc].dtype());
}

template <bool ByRows>
View along(const View& view) {
  return ByRows ? view : view.transposed();
}

template <typename Beats, bool ByRows>
void find_extreme(const Call& call) {
  if (!ByRows && follows_columns(call)) return follow_columns<Beats>(call);
  const TempMatrix src(along<ByRows>(call.views[kSrc]));
  const View values = along<ByRows>(call.views[kValues]);
  if (call.arch == Arch::A5 && is_float(src->dtype())) {
    Lanes<float> extremes(src->rows(), 1);
    const Lanes<int64_t> positions = extreme_columns_on_a5<Beats, ByRows>(*src, extremes);
    if (call.touches(kValues)) write(values, extremes);
    return write(along<ByRows>(call.views[kDst]), positions);
  }
  const Lanes<int64_t> positions = extreme_columns<Beats>(*src);
  for (int64_t row = 0; call.touches(kValues) && row < src->rows(); ++row)
    values.set(row, 0, src->get(row, positions(row, 0)));
  write(along<ByRows>(call.views[kDst]), positions);
}

void require_source(const Instruction& op) {
  require_at_least(op.valid_rows(kSrc), 1);
  require_at_least(op.valid_cols(kSrc), 1);
}

template <bool MayBeEmpty>
void one_result_per_row(const Instruction& op) {
  require_layout(op, kSrc, {Layout::Nd});
  require_layout(op, kDst, {Layout::Nd, Layout::Dn});
  if (op.tile(kDst).layout() == Layout::Dn) require_equal(op.cols(kDst), 1);
  if (MayBeEmpty && is_marked_empty(op.tile(kDst))) return;
  require_source(op);
  require_equal(op.valid_rows(kSrc), op.valid_rows(kDst));
  require_equal(op.valid_cols(kDst), 1);
}

void one_result_per_column(const Instruction& op) {
  require_layout(op, kSrc, {Layout::Nd});
  require_layout(op, kDst, {Layout::Nd});
  if (!is_marked_empty(op.tile(kDst))) require_equal(op.valid_cols(kSrc), op.valid_cols(kDst));
}

void one_position_per_column(const Instruction& op) {
  require_equal(op.valid_rows(kDst), 1);
  require_source(op);
}

/// Checks dst and tmp of an argmax or argmin. In tmp, A3 keeps a value and a position for each repeat of a row. A tmp
/// of src's own valid shape is always enough.
template <bool ByRows>
void gives_positions(const Instruction& op) {
  if (!op.has(kValues)) require_dtype(op, kDst, kInt32);
  if (!checks_tmp(op, kTmp)) return;
  require_same_dtype(op, kTmp, kSrc);
  const Tile& src = op.tile(kSrc);
  if (!op.valid_cols(kSrc).known() ||
      (op.tile(kTmp).valid_rows == src.valid_rows && op.tile(kTmp).valid_cols == src.valid_cols))
    return;
  const int64_t block = elements_per_block(src.dtype);
  const int64_t repeats = ceil_div(src.valid_cols * size_of(src.dtype), kRepeatBytes);
  if (ByRows) require_at_least(op.valid_rows(kTmp), op.valid_rows(kSrc));
  if (ByRows && repeats == 1) return;
  require_at_least(op.valid_cols(kTmp), round_up(2 * repeats, block) + round_up(repeats, block));
}

/// Checks an argmax or argmin that also gives the values. A position must be as wide as a value, except that a position
/// within a row may always have 32 bits.
template <bool ByRows>
void gives_values(const Instruction& op) {
  const DTypes narrow = ByRows ? kInt16 | kInt32 : kInt16;
  require_dtype(op, kSrc, kA3Arithmetic | kFloats);
  require_dtype(op, kDst, size_of(op.dtype(kSrc)) == 2 ? narrow : kInt32);
  require_same_dtype(op, kValues, kSrc);
  const bool is_column = ByRows && op.tile(kValues).cols == 1;
  require_layout(op, kValues, is_column ? EnumSet{Layout::Nd, Layout::Dn} : EnumSet{Layout::Nd});
}

void tmp_holds_pair_sums(const Instruction& op) {
  if (!op.has(kTmp) || op.attributes[0] == 0 || op.in_library()) return;
  require_same_dtype(op, kTmp, kSrc);
  require_at_least(op.cols(kTmp), op.valid_cols(kSrc));
  require_at_least(op.rows(kTmp), if_known(op.valid_rows(kSrc), [](int64_t rows) { return rows / 2; }));
}

/// The source alone decides how many results there are.
void plan_rows(const Instruction& op, Plan& plan) {
  const Rect& src = plan.uses[kSrc].rect;
  plan.uses[kDst].rect = {src.rows, src.empty() || is_marked_empty(op.tile(kDst)) ? 0 : 1};
}

void plan_columns(const Instruction& op, Plan& plan) {
  const Rect& src = plan.uses[kSrc].rect;
  plan.uses[kDst].rect = {src.empty() || is_marked_empty(op.tile(kDst)) ? 0 : 1, src.cols};
}

void plan_column_sum(const Instruction& op, Plan& plan) {
  plan_columns(op, plan);
  if (op.attributes[0] == 0) plan.uses[kTmp].role = Role::None;
}

OpDef reduction(OpDef op) {
  op.operands.insert(op.operands.begin(), {out("dst"), in("src")});
  op.routes = {kOnVector};
  return op;
}

OpDef of_rows(OpDef op) {
  op.rules = {same_dtype, one_result_per_row<true>};
  op.plan = plan_rows;
  if (op.cost == CostClass::Move) op.cost = CostClass::VectorReduce;
  op.steps = row_fold_steps;
  return with_tmp(reduction(std::move(op)));
}

OpDef of_columns(OpDef op) {
  op.rules.insert(op.rules.begin(), {same_dtype, one_result_per_column});
  if (op.plan == nullptr) op.plan = plan_columns;
  op.cost = CostClass::VectorBinary;
  op.steps = column_fold_steps;
  return reduction(std::move(op));
}

template <bool ByRows>
OpDef position_of(OpDef op) {
  op.dtypes = on_both(ByRows ? kA3Arithmetic : kUpTo32Bits);
  op.rules = ByRows ? std::vector<Rule>{one_result_per_row<false>}
                    : std::vector<Rule>{one_position_per_column, one_result_per_column};
  op.rules.push_back(gives_positions<ByRows>);
  op.plan = ByRows ? plan_rows : plan_columns;
  op.cost = CostClass::VectorReduce;
  op.steps = ByRows ? row_fold_steps : column_fold_steps;
  op.note = ByRows ? "A tie goes to the lowest position. A5 passes over each 256 bytes of a row that hold a NaN."
                   : "A tie goes to the lowest position. A3 compares u16 and u32 as if their bits were floats, and "
                     "after a NaN it takes the last row. On A5, a NaN wins only in the first row.";
  return exact(with_tmp(reduction(std::move(op))));
}

template <bool ByRows>
OpDef value_and_position_of(OpDef op) {
  op = position_of<ByRows>(std::move(op));
  op.operands.push_back(out("values"));
  op.rules.push_back(gives_values<ByRows>);
  op.plan = [](const Instruction& instruction, Plan& plan) {
    (ByRows ? plan_rows : plan_columns)(instruction, plan);
    plan.uses[kValues].rect = plan.uses[kDst].rect;
  };
  return library_only(std::move(op));
}

}  // namespace

std::vector<OpDef> rows() {
  constexpr DTypesByArch kExtremumTypes{kA3Arithmetic, kA3Arithmetic | kInt8};
  constexpr std::string_view kTreeOrder =
      "For A3, ptosim folds a row as a tree in f32 and rounds once; a board's order differs. For A5 it takes the "
      "library's order, and rounds each step to the element type.";
  // clang-format off
  return {
      of_rows({.name = "trowsum", .summary = "the sum of each row", .dtypes = on_both(kA3Arithmetic),
               .library_dtypes = kInt64OnA5, .compute = reduce_rows<Add>,
               .cost = CostClass::VectorSum, .traits = {Trait::Reduces}, .note = kTreeOrder}),
      of_rows({.name = "trowprod", .summary = "the product of each row", .dtypes = on_both(kA3Arithmetic),
               .compute = reduce_rows<Multiply>, .traits = {Trait::Reduces}, .note = kTreeOrder}),
      of_rows({.name = "trowmax", .summary = "the greatest of each row", .dtypes = kExtremumTypes,
               .library_dtypes = kInt64OnA5, .compute = reduce_rows<Maximum>,
               .traits = {Trait::KeepsValues}}),
      of_rows({.name = "trowmin", .summary = "the least of each row", .dtypes = kExtremumTypes,
               .library_dtypes = kInt64OnA5, .compute = reduce_rows<Minimum>,
               .traits = {Trait::KeepsValues}}),

      of_columns({.name = "tcolsum", .summary = "the sum of each column", .operands = {scratch("tmp", kEveryArch)},
                  .attributes = {flag_attribute("isBinary")}, .dtypes = kArithmeticTypes, .library_dtypes = kInt64OnA5,
                  .rules = {tmp_holds_pair_sums}, .plan = plan_column_sum, .compute = reduce_columns<Add>,
                  .traits = {Trait::Reduces},
                  .note = "Rows are added in order, on A5 the sum of two at a time, or with isBinary and tmp as a "
                          "tree. Each addition rounds."}),
      of_columns({.name = "tcolprod", .summary = "the product of each column",
                  .dtypes = {kA3Arithmetic, kA3Arithmetic | kFloats}, .compute = reduce_columns<Multiply>,
                  .traits = {Trait::Reduces},
                  .note = "Rows are multiplied in order, on A5 the product of two at a time. Each multiplication "
                          "rounds, or wraps."}),
      of_columns({.name = "tcolmax", .summary = "the greatest of each column", .dtypes = kArithmeticTypes,
                  .library_dtypes = kInt64OnA5, .compute = reduce_columns<Maximum>, .traits = {Trait::KeepsValues}}),
      of_columns({.name = "tcolmin", .summary = "the least of each column", .dtypes = kArithmeticTypes,
                  .library_dtypes = kInt64OnA5, .compute = reduce_columns<Minimum>, .traits = {Trait::KeepsValues}}),

      position_of<true>({.name = "trowargmax", .summary = "the column of the greatest in each row",
                         .compute = find_extreme<std::greater<>, true>}),
      position_of<true>({.name = "trowargmin", .summary = "the column of the least in each row",
                         .compute = find_extreme<std::less<>, true>}),
      position_of<false>({.name = "tcolargmax", .summary = "the row of the greatest in each column",
                          .compute = find_extreme<std::greater<>, false>}),
      position_of<false>({.name = "tcolargmin", .summary = "the row of the least in each column",
                          .compute = find_extreme<std::less<>, false>}),

      value_and_position_of<true>({.name = "trowargmax", .summary = "the greatest in each row, and its column",
                                   .compute = find_extreme<std::greater<>, true>}),
      value_and_position_of<true>({.name = "trowargmin", .summary = "the least in each row, and its column",
                                   .compute = find_extreme<std::less<>, true>}),
      value_and_position_of<false>({.name = "tcolargmax", .summary = "the greatest in each column, and its row",
                                    .compute = find_extreme<std::greater<>, false>}),
      value_and_position_of<false>({.name = "tcolargmin", .summary = "the least in each column, and its row",
                                    .compute = find_extreme<std::less<>, false>}),
  };
  // clang-format on
}

}  // namespace ptosim::isa::reduce_ops

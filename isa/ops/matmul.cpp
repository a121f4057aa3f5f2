// The cube unit's matrix products.
#include <bit>

#include "isa/ops/families.hpp"
#include "isa/ops/fractal_layout.hpp"
#include "isa/ops/lanes.hpp"
#include "isa/registers.hpp"

namespace ptosim::isa::matmul_ops {
namespace {

constexpr int64_t kMaxSide = 4095;
/// The hidden operand in which the plan passes the CTRL register, if that register asks for f32 factors to be rounded
/// to HF32 or TF32.
constexpr std::size_t kControl = kMaxOperands - 1;
constexpr DTypes kMxFp8{DType::F8E4M3FN, DType::F8E5M2};

/// What the products are added to.
enum class Start : uint8_t { Zero, Dst, Bias };

/// The positions of a product's operands. In an MX product, each factor's scales follow it.
template <Start From, bool Mx>
struct Form {
  static constexpr Start kStart = From;
  static constexpr bool kMx = Mx;
  static constexpr std::size_t kLeft = From == Start::Dst ? 2 : 1;
  static constexpr std::size_t kRight = kLeft + (Mx ? 2 : 1);
  static constexpr std::size_t kBias = kRight + (Mx ? 2 : 1);
};

/// Computes dst = start + left x right, where `start` is empty, one row, or has all of dst's rows. Each sum takes its
/// products in ascending k, rounding after every multiply and every add, so the bytes depend neither on the host nor on
/// how a kernel splits K.
void accumulate(simd::Product product, const View& dst, const View& start, const simd::Source& left,
                const simd::Source& right, int64_t depth) {
  const FloatRows rows(dst.rows(), dst.cols());
  const View sums = view_of(rows.target(), dst.dtype());
  if (start.empty()) {
    fill(sums, {dst.dtype()});
  } else if (start.rows() == dst.rows()) {
    copy(sums, start);
  } else {
    for (int64_t row = 0; row < dst.rows(); ++row) copy(sums.slice({1, dst.cols(), row, 0}), start);
  }
  simd::loops().accumulate(product, rows.target(), left, right, depth);
  if (is_float(dst.dtype())) narrow_into(sums, rows.source());
  copy(dst, sums);
}

template <typename Lane>
void accumulate(simd::Product product, const View& dst, const View& start, const Lanes<Lane>& left,
                const Lanes<Lane>& right) {
  accumulate(product, dst, start, source_of(left), source_of(right), left.cols());
}

FloatRows widened(const View& factor) {
  FloatRows rows(factor.rows(), factor.cols());
  widen_into(rows.target(), factor);
  return rows;
}

Lanes<int32_t> words_of(const View& factor) {
  const TempMatrix bytes(factor);
  const auto widen = [&]<typename Byte>(Byte) -> Lanes<int32_t> {
    return Eigen::Map<const LaneArray<Byte>>(reinterpret_cast<const Byte*>(bytes->memory), factor.rows(), factor.cols())
        .template cast<int32_t>();
  };
  return factor.dtype() == DType::I8 ? widen(int8_t{}) : widen(uint8_t{});
}

/// Returns an MX factor multiplied by its scales. In both views, k runs along each row.
Lanes<float> scaled(const View& factor, const View& scales) {
  Lanes<float> values = read<float>(factor);
  const Lanes<float> powers = read<float>(scales.as(DType::F8E8M0));
  for (int64_t k = 0; k < values.cols(); ++k) values.col(k) *= powers.col(k / kMxGroup);
  return values;
}

/// Rounds an f32 factor to a shorter mantissa. A3's HF32 keeps 11 bits, and A5's TF32 keeps 10.
Lanes<float> shortened(const Call& call, const View& factor) {
  const uint32_t unit = call.arch == Arch::A3 ? 1U << 12 : 1U << 13;
  const bool ties_away = (call.scalar(kControl).bits & kCtrlTiesAway) != 0;
  return read<float>(factor).unaryExpr([&](float x) {
    const auto bits = std::bit_cast<uint32_t>(x);
    const uint32_t half = unit / 2 - (ties_away || (bits & unit) != 0 ? 0 : 1);
    return std::isnan(x) ? x : std::bit_cast<float>((bits + half) & ~(unit - 1));
  });
}

template <typename F>
void multiply(const Call& call) {
  using enum simd::Product;
  const View& dst = call.views[kDst];
  const View start = F::kStart == Start::Zero ? View() : call.views[F::kStart == Start::Dst ? kDst : F::kBias];
  const View* left = &call.views[F::kLeft];
  const View* right = &call.views[F::kRight];
  if (F::kMx) {
    return accumulate<float>(Rounded, dst, start, scaled(left[0], left[1]),
                             scaled(right[0].transposed(), right[1].transposed()).transpose());
  }
  if (call.given_scalars[kControl])
    return accumulate(Rounded, dst, start, shortened(call, *left), shortened(call, *right));
  const DType dtype = left->dtype();
  if (!is_float(dtype)) return accumulate(Integer, dst, start, words_of(*left), words_of(*right));
  if (!has_simd_loops(dtype)) return accumulate(Exact, dst, start, read<float>(*left), read<float>(*right));
  // The product of two bf16 values fits the mantissa of f32, but may leave its range, so it is not always exact.
  accumulate(dtype == DType::F16 ? Exact : Rounded, dst, start, widened(*left).source(), widened(*right).source(),
             left->cols());
}

void require_factor_types(const Instruction& op, std::size_t left, std::size_t right, bool mx) {
  const DType dtype = op.dtype(left);
  if (kFp4.contains(dtype)) {
    require_dtype(op, right, kFp4);
  } else if (kFp8.contains(dtype)) {
    require_dtype(op, right, mx ? kMxFp8 : kFp8);
  } else {
    require_same_dtype(op, left, right);
  }
  const DType sum = is_float(dtype) ? DType::F32 : DType::I32;
  if (op.dtype(kDst) != sum) {
    throw invalid("a product of {} needs an {} dst, found {}", name_of(dtype), name_of(sum), name_of(op.dtype(kDst)));
  }
}

void require_matching_shapes(const Tile& dst, const Tile& left, const Tile& right) {
  if (left.rows == dst.rows && left.cols == right.rows && right.cols == dst.cols) return;
  // ptoas compares the valid shapes where it knows them.
  const auto rows = [](const Tile& tile) { return tile.valid_rows != kDynamic ? tile.valid_rows : tile.rows; };
  const auto cols = [](const Tile& tile) { return tile.valid_cols != kDynamic ? tile.valid_cols : tile.cols; };
  if (rows(left) == rows(dst) && cols(left) == rows(right) && cols(right) == cols(dst)) return;
  throw invalid("a {}x{} lhs and a {}x{} rhs do not give a {}x{} dst", left.rows, left.cols, right.rows, right.cols,
                dst.rows, dst.cols);
}

void require_scale_tile(const Instruction& op, std::size_t i, Layout layout, const Rect& shape) {
  if (!op.in_library()) {
    require_equal(op.rows(i), shape.rows);
    require_equal(op.cols(i), shape.cols);
  }
  require_layout(op, i, {layout});
  require_fractal(op, i, kScaleFractalBytes);
}

/// Returns how many elements one unit of a factor's shape stands for along K. The shape of a 4-bit factor counts bytes
/// if C++ gave it, and elements if the IR did.
int64_t elements_per_step(const Instruction& op, std::size_t factor) {
  return op.in_library() && is_packed(op.dtype(factor)) ? 2 : 1;
}

template <typename F, bool Gemv>
void operands_fit(const Instruction& op) {
  require_factor_types(op, F::kLeft, F::kRight, F::kMx);
  // The library only looks at the valid shapes.
  if (!op.in_library() && (!Gemv || F::kMx))
    require_matching_shapes(op.tile(kDst), op.tile(F::kLeft), op.tile(F::kRight));
  if (Gemv) {
    for (const std::size_t i : {F::kLeft, kDst}) require_equal(op.valid_rows(i), 1);
    require_equal(op.valid_cols(F::kLeft), op.valid_rows(F::kRight));
    require_equal(op.valid_cols(F::kRight), op.valid_cols(kDst));
  }
  if (!op.on_a3()) {
    // ptoas sets the order of a left tile's fractals itself.
    require_layout(op, F::kLeft, {Layout::Nz, Layout::Zz});
    require_layout(op, F::kRight, {Layout::Zn});
    require_layout(op, kDst, {Layout::Nz});
  }
  if (F::kStart == Start::Dst) {
    require_same_dtype(op, 1, kDst);
    require_same_shape(op, 1, kDst);
  }
  if (F::kStart == Start::Bias) {
    require_same_dtype(op, F::kBias, kDst);
    require_equal(op.rows(F::kBias), 1);
  }
  if (!F::kMx) return;
  const Extent k = op.cols(F::kLeft).value * elements_per_step(op, F::kLeft);
  if (!Gemv && k.value % (2 * kMxGroup) != 0) throw invalid("lhs has {} columns; expected a multiple of 64", k.value);
  const auto groups = [](const Extent& extent) {
    return if_known(extent, [](int64_t n) { return ceil_div(n, kMxGroup); });
  };
  require_equal(op.valid_rows(F::kLeft + 1), op.valid_rows(F::kLeft));
  require_equal(op.valid_cols(F::kLeft + 1), groups(op.valid_cols(F::kLeft)));
  require_equal(op.valid_rows(F::kRight + 1), groups(op.valid_cols(F::kLeft)));
  require_equal(op.valid_cols(F::kRight + 1), op.valid_cols(F::kRight));
  if (Gemv) return;
  require_scale_tile(op, F::kLeft + 1, Layout::Zz, {op.tile(F::kLeft).rows, k.value / kMxGroup});
  require_scale_tile(op, F::kRight + 1, Layout::Nn, {k.value / kMxGroup, op.tile(F::kRight).cols});
}

/// M and K are lhs's valid shape and N is rhs's valid columns. A gemv has M = 1 and, unless MX, takes K from rhs.
template <typename F, bool Gemv>
void plan_product(const Instruction& op, Plan& plan) {
  Plan::Use* left = &plan.uses[F::kLeft];
  Plan::Use* right = &plan.uses[F::kRight];
  const int64_t m = Gemv ? 1 : left->rect.rows;
  const int64_t k = (Gemv && !F::kMx ? right->rect.rows : left->rect.cols) * elements_per_step(op, F::kLeft);
  const int64_t n = right->rect.cols;
  if (std::max({m, k, n}) > kMaxSide) throw invalid("M, K and N are at most {}, found {}, {}, {}", kMaxSide, m, k, n);
  const int64_t stored_k = is_packed(op.dtype(F::kLeft)) ? ceil_div(k, 2) : k;
  left->rect = {m, stored_k};
  right->rect = {stored_k, n};
  plan.uses[kDst].rect = {k == 0 ? 0 : m, n};
  plan.phase = static_cast<Phase>(op.attributes[0]);
  for (const std::size_t i : {kDst, F::kLeft, F::kRight}) {
    if (!op.on_a3() || plan.uses[kDst].rect.empty() || (i == F::kLeft && Gemv)) continue;
    const Tile& tile = op.tile(i);
    Plan::Use& use = plan.uses[i];
    // A product that leaves a tile's shape stays out of bounds.
    if (use.rect.rows <= tile.rows && use.rect.cols <= tile.cols)
      use.seen_as = laid_out_as(tile, shape_in_product(op, i, use.rect));
  }
  // For a single row, A3's library gives the cube unit 16 rows, to keep it out of its gemv mode.
  const int64_t issued_rows = m == 1 && !Gemv && op.on_a3() ? kFractalRows : m;
  plan.result_fractals = static_cast<uint16_t>((issued_rows / kFractalRows) * (n / kFractalRows));
  if (F::kStart == Start::Bias) plan.uses[F::kBias].rect = {1, n};
  if (op.dtype(F::kLeft) == DType::F32 && (op.control & kCtrlShortensFactors) != 0)
    plan.uses[kControl].seen_as = Scalar{DType::U64, op.control};
  if (!F::kMx) return;
  // ptoas leaves the type of the scales to the library, so only a run refuses it.
  for (const std::size_t i : {F::kLeft + 1, F::kRight + 1}) require_dtype(op, i, kInt8 | DTypes{DType::F8E8M0});
  left[1].rect = {m, ceil_div(k, kMxGroup)};
  right[1].rect = {ceil_div(k, kMxGroup), n};
}

template <Start From, bool Mx, bool Gemv>
OpDef product(std::string_view name, std::string_view summary) {
  using F = Form<From, Mx>;
  constexpr DTypes kFactors = kInt8 | kFloats;
  constexpr EnumSet<Space> kScales{Space::Scaling, Space::LeftScale, Space::RightScale};
  OpDef op{
      .name = name,
      .summary = summary,
      .operands = {From == Start::Dst ? inout("dst") : out("dst")},
      .attributes = {phase_attribute("accPhase")},
      .routes = {{Space::Left, Space::Acc, Pipe::M, Mx ? kOnA5 : kEveryArch}},
      .dtypes = Mx ? DTypesByArch{{{}, kMxFp8 | kFp4}} : DTypesByArch{kFactors, kFactors | kFp8 | DTypes{DType::HiF8}},
      .rules = {operands_fit<F, Gemv>},
      .plan = plan_product<F, Gemv>,
      .compute = multiply<F>,
      .cost = CostClass::Matmul};
  if (Mx) op.domain = {Needs::MxScale, {F::kLeft + 1, F::kRight + 1}};
  if (From == Start::Zero && !Mx && !Gemv)
    op.note =
        "After SetMadTF32Mode in C++, every product rounds f32 factors to 11 bits of mantissa on a3, and to 10 on a5.";
  if (From == Start::Dst) {
    op.operands.push_back(untouched("acc_in").within({Space::Acc}));
    op.note = "The manual adds to acc_in, but the library never passes it on: the cube unit adds to dst, in place.";
  } else if (Mx) {
    op.note =
        "The scales are E8M0 bytes, one for each 32 along K. K counts elements, so a 4-bit factor uses K / 2 bytes of "
        "each row or column.";
  }
  op.operands.push_back(in("lhs"));
  if (Mx) op.operands.push_back(in("lhs_scale").own_type().within(kScales));
  op.operands.push_back(in("rhs").within({Space::Right}));
  if (Mx) op.operands.push_back(in("rhs_scale").own_type().within(kScales));
  if (From == Start::Bias) op.operands.push_back(in("bias").own_type().within({Space::Bias}));
  return op;
}

}  // namespace

std::vector<OpDef> rows() {
  using enum Start;
  constexpr bool kPlain = false, kMx = true, kMatrix = false, kRow = true;
  return {
      product<Zero, kPlain, kMatrix>("tmatmul", "lhs x rhs"),
      product<Dst, kPlain, kMatrix>("tmatmul.acc", "dst + lhs x rhs"),
      product<Bias, kPlain, kMatrix>("tmatmul.bias", "lhs x rhs, with bias added to each row"),
      product<Zero, kMx, kMatrix>("tmatmul.mx", "tmatmul of MX factors"),
      product<Dst, kMx, kMatrix>("tmatmul.mx.acc", "tmatmul.acc of MX factors"),
      product<Bias, kMx, kMatrix>("tmatmul.mx.bias", "tmatmul.bias of MX factors"),
      product<Zero, kPlain, kRow>("tgemv", "tmatmul of one row"),
      product<Dst, kPlain, kRow>("tgemv.acc", "tmatmul.acc of one row"),
      product<Bias, kPlain, kRow>("tgemv.bias", "tmatmul.bias of one row"),
      product<Zero, kMx, kRow>("tgemv.mx", "tmatmul.mx of one row"),
      product<Dst, kMx, kRow>("tgemv.mx.acc", "tmatmul.mx.acc of one row"),
      product<Bias, kMx, kRow>("tgemv.mx.bias", "tmatmul.mx.bias of one row"),
  };
}

}  // namespace ptosim::isa::matmul_ops

// Quantisation on the vector unit: to and from integers with a scale for each row, and to MX formats.
#include <bit>

#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::quantise_ops {
namespace {

using enum DType;

// ---- Integers

constexpr std::size_t kTmp = 1;
constexpr std::size_t kSrc = 2;
constexpr std::size_t kScale = 3;
constexpr std::size_t kOffset = 4;

bool is_asymmetric(const Attributes& attributes) { return attributes[0] != 0; }

void quantise(const Call& call) {
  Lanes<float> values = read<float>(call.views[kSrc]);
  values.colwise() *= read<float>(call.views[kScale]).row(0).transpose();
  if (call.touches(kOffset)) values.colwise() += read<float>(call.views[kOffset]).row(0).transpose();
  const DType range = is_asymmetric(call.attributes) ? U8 : I8;
  write(call.views[kDst], whole_numbers(values, Scalar::lowest(range).integer(), Scalar::highest(range).integer(),
                                        Rounding::NearestEven));
}

void quantisable(const Instruction& op) {
  require_dtype(op, kDst, kInt8);
  if (op.has(kOffset) != is_asymmetric(op.attributes)) {
    throw invalid("{}", op.has(kOffset) ? "INT8_SYM takes no offset" : "INT8_ASYM needs an offset");
  }
  require_same_valid_shape(op, kSrc, kDst);
  for (const std::size_t i : {kTmp, kScale, kOffset}) {
    if (op.has(i) && (i != kTmp || !op.in_library())) require_dtype(op, i, {F32});
  }
  if (!op.on_a3()) return;
  row_major(op);
  if (checks_tmp(op, kTmp)) require_same_shape(op, kTmp, kSrc);
  for (const std::size_t i : {kScale, kOffset}) {
    if (!op.has(i)) continue;
    require_layout(op, i, {Layout::Dn});
    require_equal(op.valid_rows(i), op.valid_rows(kDst));
    require_equal(op.valid_cols(i), 1);
  }
}

/// Plans tquant. The scales and offsets of the rows are contiguous, whatever the layout of their tiles.
void plan_quantise(const Instruction& op, Plan& plan) {
  plan.uses[kDst].rect = plan.uses[kSrc].rect;
  for (const std::size_t i : {kScale, kOffset}) {
    if (!op.has(i)) continue;
    plan.uses[i].seen_as = op.tile(i).flat(F32);
    plan.uses[i].rect = {1, plan.uses[kSrc].rect.rows};
  }
  if (op.on_a3()) plan.uses[kSrc].role = Role::Clobber;
}

void dequantise(const Call& call) {
  Lanes<float> values = read<int64_t>(call.views[1]).cast<float>();
  values.colwise() -= read<float>(call.views[3]).col(0);
  values.colwise() *= read<float>(call.views[2]).col(0);
  write(call.views[kDst], values);
}

void floats_but_src(const Instruction& op) {
  for (const std::size_t i : {0, 2, 3}) require_dtype(op, i, {F32});
}

void plan_dequantise(const Instruction& op, Plan& plan) {
  over_dst_region(op, plan);
  plan.uses[2].rect.cols = plan.uses[3].rect.cols = 1;
}

// ---- MX

constexpr std::size_t kExponents = 1;
constexpr std::size_t kMax = 2;
constexpr std::size_t kScaling = 3;
constexpr std::size_t kFractalExponents = 4;
constexpr std::size_t kMxSrc = 5;
/// The hidden operand for the columns of src that are not valid, which the library zeroes.
constexpr std::size_t kMargin = 6;

/// The attributes of tquant.mx, decoded.
struct MxOptions {
  explicit MxOptions(const Attributes& attributes)
      : format(attributes[0] == 0 ? F8E4M3FN : F4E2M1x2),
        rounds_up(attributes[1] != 0),
        down(attributes[2] == 0),
        interleaves(attributes[3] != 0),
        has_store_mode(attributes[4] != 0) {}

  DType format;
  bool rounds_up;  // Scales round up, by NVIDIA's rule and not the OCP standard's.
  bool down;       // Groups run down the columns.
  bool interleaves;
  bool has_store_mode;
};

/// The E8M0 code of a group's scale.
int shared_exponent(float greatest, const MxOptions& options) {
  constexpr int kNan = 0xFF;
  if (std::isnan(greatest)) return kNan;
  const auto limit = static_cast<float>(Scalar::highest(options.format).real());
  if (!options.rounds_up)
    return std::max(static_cast<int>(std::bit_cast<uint32_t>(greatest) >> 23) - std::ilogb(limit), 0);
  return std::min(static_cast<int>(Scalar::from_real(F8E8M0, greatest * (1 / limit), Rounding::Ceil).bits), kNan - 1);
}

void quantise_mx(const Call& call) {
  const MxOptions options(call.attributes);
  if (call.touches(kMargin)) fill(call.views[kMargin], {call.views[kMargin].dtype()});
  const View& src = call.views[kMxSrc];
  const Rect group = options.down ? Rect{kMxGroup, 1} : Rect{1, kMxGroup};
  Lanes<float> values = Lanes<float>::Zero(src.rows(), round_up(src.cols(), group.cols));
  values.leftCols(src.cols()) = read<float>(src);
  Lanes<int64_t> exponents(values.rows() / group.rows, values.cols() / group.cols);
  for (int64_t row = 0; row < exponents.rows(); ++row) {
    for (int64_t col = 0; col < exponents.cols(); ++col) {
      const float greatest =
          values.block(row * group.rows, col * group.cols, group.rows, group.cols).abs().redux(Maximum{});
      exponents(row, col) = shared_exponent(greatest, options);
      if (!options.down) continue;
      const View& maxima = call.views[kMax];
      const bool as_bf16 = maxima.dtype() == F16 && !options.rounds_up;
      maxima.set(row, col, Scalar::from_real(as_bf16 ? BF16 : maxima.dtype(), greatest, Rounding::Trunc));
    }
  }
  const int per_byte = is_packed(options.format) ? 2 : 1;
  Lanes<int64_t> codes = Lanes<int64_t>::Zero(values.rows(), values.cols() / per_byte);
  for (int64_t row = 0; row < values.rows(); ++row) {
    for (int64_t col = 0; col < values.cols(); ++col) {
      const double scale = Scalar{F8E8M0, static_cast<uint64_t>(exponents(row / group.rows, col / group.cols))}.real();
      const double value = values(row, col) / scale;
      const Scalar code = std::isnan(value) && is_packed(options.format) ? Scalar::highest(options.format)
                                                                         : Scalar::saturated(options.format, value);
      codes(row, col / per_byte) |= static_cast<int64_t>(code.bits << (col % per_byte * 4));
    }
  }
  write(call.views[kDst].bits(), Lanes<int64_t>(codes.leftCols(call.views[kDst].cols())));
  if (call.touches(kFractalExponents)) write(call.views[kFractalExponents].bits(), exponents);
  const View target = call.views[kExponents].bits();
  if (!options.interleaves) return write(target, exponents);
  for (int64_t row = 0; row < exponents.rows(); ++row) {
    write(target.every_col(row % 2, 2, exponents.cols()).slice({1, exponents.cols(), row / 2, 0}),
          Lanes<int64_t>(exponents.row(row)));
  }
}

/// Returns the part of src that is quantised: the valid region, rounded up to whole rows if the exponents are in one
/// row, and otherwise to whole groups of 16-bit elements.
Rect quantised_shape(const Instruction& op, const MxOptions& options) {
  const Tile& src = op.tile(kMxSrc);
  if (options.down) return {src.valid_rows, src.valid_cols};
  if (op.tile(kExponents).rows == 1) return {src.valid_rows, src.cols};
  return {src.valid_rows, src.dtype == F32 ? src.valid_cols : round_up(src.valid_cols, kMxGroup)};
}

Rect exponent_shape(const Rect& src, const MxOptions& options) {
  if (options.interleaves) return {src.rows / kMxGroup / 2, src.cols * 2};
  return options.down ? Rect{src.rows / kMxGroup, src.cols} : Rect{src.rows, ceil_div(src.cols, kMxGroup)};
}

void require_whole_groups(const Extent& grouped, const MxOptions& options) {
  const int64_t unit = kMxGroup * (options.interleaves ? 2 : 1);
  if (grouped.known() && grouped.value % unit != 0)
    throw invalid("src has {} {}; expected a multiple of {}", grouped.value, grouped.what, unit);
}

/// Checks the valid shapes as the IR requires. C++ is exempt, because the library looks only at src's valid shape.
void valid_shapes_agree(const Instruction& op, const MxOptions& options) {
  const Tile& src = op.tile(kMxSrc);
  if (src.valid_rows <= 0 || src.valid_cols <= 0) throw invalid("src must have a static valid shape that is not empty");
  require_whole_groups(options.down ? op.valid_rows(kMxSrc) : op.valid_cols(kMxSrc), options);
  require_equal(op.valid_rows(kDst), op.valid_rows(kMxSrc));
  require_equal(op.valid_cols(kDst), src.valid_cols / (is_packed(options.format) ? 2 : 1));
  const Rect shape = exponent_shape({src.valid_rows, src.valid_cols}, options);
  const bool is_flat = op.tile(kExponents).rows == 1 && !options.interleaves;
  if (is_flat && !options.down) require_equal(op.valid_cols(kMxSrc), op.cols(kMxSrc));
  require_equal(op.valid_rows(kExponents), is_flat ? 1 : shape.rows);
  require_equal(op.valid_cols(kExponents), is_flat ? shape.rows * shape.cols : shape.cols);
}

void mx_quantisable(const Instruction& op) {
  const MxOptions options(op.attributes);
  const Tile& src = op.tile(kMxSrc);
  const bool packs = is_packed(options.format);
  const auto or_in_library = [&](DType dtype) { return op.in_library() ? kInt8 | DTypes{dtype} : kInt8; };
  require_dtype(op, kDst, packs ? DTypes{options.format} : or_in_library(options.format));
  if (packs) require_dtype(op, kMxSrc, {F16, BF16});
  require_dtype(op, kExponents, or_in_library(F8E8M0));
  for (const std::size_t i : {kMax, kScaling}) require_same_dtype(op, i, kMxSrc);
  for (const std::size_t i : {kDst, kExponents, kMxSrc}) require_layout(op, i, {Layout::Nd});
  if (options.interleaves && !options.down) throw invalid("interleave needs grpAxis = axis0");
  if (op.has(kFractalExponents) != options.has_store_mode || (options.has_store_mode && options.down)) {
    throw invalid("exp_zz and storeMode go together, and need grpAxis = axis1");
  }
  if (op.has(kFractalExponents)) require_dtype(op, kFractalExponents, kInt8);
  if (options.has_store_mode && (packs || options.rounds_up)) throw invalid("exp_zz is for MXFP8 with the ocp scale");
  if (packs && options.down && src.valid_cols > 0 && src.valid_cols % 2 != 0)
    throw invalid("src has {} valid columns; expected an even number", src.valid_cols);
  if (op.in_library()) {
    require_whole_groups(options.down ? op.valid_rows(kMxSrc) : op.cols(kMxSrc), options);
  } else {
    valid_shapes_agree(op, options);
  }
  // The library takes these strides from src.
  if (packs || !options.down) require_equal(op.cols(kDst), src.cols / (packs ? 2 : 1));
  if (options.down)
    require_equal(op.cols(kExponents), options.interleaves ? round_up(2 * src.cols, kBlockBytes) : src.cols);
}

/// Plans a write of `shape` from the start of operand `i`, in rows of `stride` elements. Throws a Fault if the tile is
/// too small.
void lay_out(const Instruction& op, Plan& plan, std::size_t i, const Rect& shape, int64_t stride) {
  const Tile& tile = op.tile(i);
  const int64_t bytes = shape.rows * stride * size_of(tile.dtype);
  if (bytes > tile.span_bytes())
    throw out_of_bounds("{} has {} bytes, but needs {}", op.name(i), tile.span_bytes(), bytes);
  plan.uses[i] = {.role = Role::Write, .rect = shape, .seen_as = tile.recast(tile.dtype, shape.rows, stride)};
}

void plan_mx(const Instruction& op, Plan& plan) {
  mx_quantisable(op);
  const MxOptions options(op.attributes);
  const Tile& src = op.tile(kMxSrc);
  const Rect values = plan.uses[kMxSrc].rect = quantised_shape(op, options);
  plan.uses[kDst].rect = {values.rows, values.cols / (is_packed(options.format) ? 2 : 1)};
  if (values.empty()) return;
  if (src.dtype != F32 && src.valid_cols < src.cols) {
    plan.uses[kMargin] = {
        .role = Role::Write, .rect = {values.rows, src.cols - src.valid_cols, 0, src.valid_cols}, .seen_as = src};
  }
  const Rect shape = plan.uses[kExponents].rect = exponent_shape(values, options);
  if (options.down) lay_out(op, plan, kMax, {values.rows / kMxGroup, values.cols}, src.cols);
  if (!options.down && op.tile(kExponents).rows == 1) lay_out(op, plan, kExponents, shape, shape.cols);
  if (!op.has(kFractalExponents)) return;
  Tile fractals = op.tile(kFractalExponents).recast(U8, shape.rows, shape.cols);
  fractals.boxing = Boxing::RowMajor;
  fractals.fractal_bytes = kScaleFractalBytes;
  if (const int64_t bytes = op.tile(kFractalExponents).span_bytes(); fractals.span_bytes() > bytes)
    throw out_of_bounds("{} has {} bytes, but needs {}", op.name(kFractalExponents), bytes, fractals.span_bytes());
  plan.uses[kFractalExponents].cover(fractals);
}

}  // namespace

std::vector<OpDef> rows() {
  using enum CostClass;
  const auto workspace = [](std::string_view name) {
    return OperandDef{.name = name, .role = Role::Scratch, .is_out = true, .has_own_type = true};
  };
  // clang-format off
  return {
      {.name = "tquant", .summary = "src * fp + offset, with one of each for each row, rounded and clamped to 8 bits",
       .operands = {out("dst"), scratch("tmp", kOnA3).among_outs(), in("src"), in("fp").own_type(),
                    in("offset").own_type().optional()},
       .attributes = {required({"quant_type", {"INT8_SYM", "INT8_ASYM"}})}, .routes = {kOnVector},
       .dtypes = on_both({F32}), .rules = {quantisable}, .plan = plan_quantise, .compute = quantise,
       .cost = VectorConvert, .steps = chain<VectorBinary, VectorConvert, VectorConvert, VectorConvert>,
       .note = "The library multiplies by the scale, where pto-isa's manual divides. INT8_SYM clamps to -128..127 and "
               "INT8_ASYM to 0..255. A3 works in place, and leaves garbage in src."},
      {.name = "tdequant", .summary = "(src - offset) * scale, with one of each for each row",
       .operands = {out("dst"), in("src"), in("scale").own_type(), in("offset").own_type()}, .routes = {kOnVector},
       .dtypes = on_both(kInt8 | kInt16), .rules = {floats_but_src, row_major}, .plan = plan_dequantise,
       .compute = dequantise, .cost = VectorConvert, .steps = chain<VectorConvert, VectorUnary, VectorUnary>},
      {.name = "tquant.mx", .summary = "quantises each 32 values to MXFP8 or MXFP4, with a shared exponent",
       .operands = {out("dst"), out("exp"), workspace("max"), workspace("scaling"), out("exp_zz").optional(),
                    in("src")},
       .attributes = {required({"quant_type", {"MXFP8", "MXFP4_E2M1"}}), {"quantScaleAlg", {"ocp", "nv"}},
                      {"grpAxis", {"axis0", "axis1"}, 1}, flag_attribute("interleave"), {"storeMode", {"", "nz"}}},
       .routes = {kOnA5Vector}, .dtypes = {{{}, kFloats}}, .rules = {mx_quantisable}, .plan = plan_mx,
       .compute = quantise_mx, .cost = VectorPack,
       .steps = chain<VectorUnary, VectorBlockReduce, VectorBinary, VectorPack>,
       .note = "Values round to nearest even and saturate. A NaN gives its group the exponent 0xFF, and elements that "
               "are NaN or, in MXFP4, 6. max and scaling are the library's workspace and hold garbage afterwards, "
               "except that with axis0 max has each group's greatest magnitude: as bf16 for f16 under ocp. The library "
               "zeroes the columns of a 16-bit src that are not valid."},
  };
  // clang-format on
}

}  // namespace ptosim::isa::quantise_ops

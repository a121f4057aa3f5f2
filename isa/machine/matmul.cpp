// The cube unit's matrix products.
#include <cmath>

#include "isa/machine/families.hpp"
#include "isa/machine/fractals.hpp"

namespace ptosim::isa::machine::matmul {
namespace {

/// The operands have the positions that tmatmul.bias gives them or, with MX scales, tmatmul.mx.bias.
template <bool Mx>
struct Form {
  static constexpr std::string_view kTileOp = Mx ? "tmatmul.mx.bias" : "tmatmul.bias";
  static constexpr uint8_t kLeft = 1;
  static constexpr uint8_t kRight = Mx ? 3 : 2;
  static constexpr uint8_t kBias = Mx ? 5 : 3;
};
constexpr std::size_t kControl = kMaxOperands - 1;
constexpr std::size_t kAccumulates = 0;
constexpr std::size_t kSaturates = 1;

/// Returns the type in which the cube unit takes the bytes of its left factor.
DType factor_type(const Decoder& decoder) {
  const bool are_e4m3 = decoder.src_type() == DType::F8E4M3FN && decoder.instruction.partner_type == DType::F8E4M3FN;
  return are_e4m3 && (decoder.registers.control & kCtrlFactorsAreHiF8) != 0 ? DType::HiF8 : decoder.src_type();
}

/// Returns the left factor, whose `k` counts bytes if they are packed.
Region left_factor(Decoder& decoder, DType dtype, int64_t m, int64_t k, bool is_vector) {
  const int64_t address = decoder.address("a");
  if (is_vector) return matrix_at(dtype, address, 1, k, 0);
  if (decoder.instruction.arch == Arch::A5)
    return nz_matrix(dtype, address, m, k, round_up(m, kFractalRows) * kBlockBytes);
  return left_matrix(dtype, address, m, k,
                     dtype == DType::F32 && decoder["kDirectionAlign"] != 0 ? round_up(k, kFractalRows) : k);
}

/// Returns the MX scales of a factor at this address, with a row for each of its `count` rows or columns.
Region scales_of(int64_t factor_address, int64_t count, int64_t k, bool is_vector) {
  const int64_t address = factor_address / kBytesPerScaleByte;
  const int64_t groups = ceil_div(k, kMxGroup);
  if (is_vector) return matrix_at(DType::F8E8M0, address, 1, groups, 0);
  const int64_t pairs = ceil_div(groups, 2);
  return cut(region_of(DType::F8E8M0, address,
                       {{kFractalRows, 2}, {ceil_div(count, kFractalRows), pairs * kScaleFractalBytes}},
                       {{2, 1}, {pairs, kScaleFractalBytes}}),
             {count, groups});
}

template <bool Mx>
void decode_product(Decoder& decoder) {
  using F = Form<Mx>;
  const int64_t m = decoder["m"];
  const int64_t k = decoder["k"];
  const int64_t n = decoder["n"];
  if (m == 0 || k == 0 || n == 0) return;
  const bool on_a5 = decoder.instruction.arch == Arch::A5;
  const DType dtype = Mx ? decoder.src_type() : factor_type(decoder);
  const DType partner = on_a5 && dtype != DType::HiF8 ? decoder.instruction.partner_type : dtype;
  if (is_packed(dtype) && k % 2 != 0) throw invalid("k is {}; 4-bit factors need an even one", k);
  const int64_t stored_k = is_packed(dtype) ? k / 2 : k;
  const bool starts_at_zero = decoder["cmatrixInitVal"] != 0;
  const bool has_bias = !starts_at_zero && decoder["cmatrixSource"] != 0;
  const int64_t both = decoder.instruction.arguments.front();
  const int64_t address = static_cast<int32_t>(both);
  decoder.check_alignment("dst", Space::Acc, address, kAccumulatorRowBytes);
  // A single row puts the cube unit in its gemv mode, which takes a plain vector.
  const bool is_vector = m == 1 && (!on_a5 || decoder["disableGemv"] == 0);
  const Region left = left_factor(decoder, dtype, m, stored_k, is_vector);
  const Region right = right_matrix(partner, decoder.address("b"), stored_k, n);
  Pieces::Piece parts{{kDst, accumulator(decoder.dst_type(), address, m, n, round_up(m, kFractalRows))},
                      {F::kLeft, left},
                      {F::kRight, right}};
  if (Mx) {
    parts.push_back({F::kLeft + 1, scales_of(left.base_bytes, m, k, is_vector)});
    parts.push_back({F::kRight + 1, View{nullptr, scales_of(right.base_bytes, n, k, false)}.transposed().region});
  }
  Operation& operation = decoder.operation;
  if (has_bias) {
    constexpr int64_t kBiasAlignment = 64;
    const int64_t bias = bits_of(both, 32, 32);
    decoder.check_alignment("the bias", Space::Bias, bias, kBiasAlignment);
    parts.push_back({F::kBias, matrix_at(decoder.dst_type(), bias, 1, n, 0)});
  } else if (!starts_at_zero) {
    decoder.set_role(kDst, Role::Update);
    operation.attributes[kAccumulates] = 1;
  }
  decoder.add(parts);
  const uint64_t control = decoder.registers.control;
  operation.phase = phase_of(decoder["unitFlag"]);
  operation.barrier_facts.result_fractals = static_cast<uint16_t>((m / kFractalRows) * (n / kFractalRows));
  operation.attributes[kSaturates] = on_a5 && is_float(dtype) && (control & kCtrlFloatsOverflow) == 0 ? 1 : 0;
  if (dtype == DType::F32 && (control & kCtrlShortensFactors) != 0)
    operation.scalars[kControl] = Scalar{DType::U64, control};
}

/// Replaces each infinity by the nearest finite value, and each NaN by zero.
void make_finite(const View& view) {
  for (int64_t row = 0; !is_packed(view.dtype()) && row < view.rows(); ++row) {
    for (int64_t col = 0; col < view.cols(); ++col) {
      const double value = view.get(row, col).real();
      if (!std::isfinite(value)) view.set(row, col, Scalar::saturated(view.dtype(), std::isnan(value) ? 0 : value));
    }
  }
}

template <bool Mx>
void multiply(const Call& call) {
  using F = Form<Mx>;
  if (call.attributes[kAccumulates] == 0 && call.attributes[kSaturates] == 0) return compute_as<F::kTileOp>(call);
  Call changed = call;
  if (call.attributes[kAccumulates] != 0) changed.views[F::kBias] = call.views[kDst];
  if (call.attributes[kSaturates] == 0) return compute_as<F::kTileOp>(changed);
  const TempMatrix left(call.views[F::kLeft]);
  const TempMatrix right(call.views[F::kRight]);
  make_finite(changed.views[F::kLeft] = *left);
  make_finite(changed.views[F::kRight] = *right);
  compute_as<F::kTileOp>(changed);
  make_finite(call.views[kDst]);
}

/// Completes the row of a product. `flag` names the field after unitFlag.
template <bool Mx>
Row product(std::string_view flag, Row row) {
  using F = Form<Mx>;
  const Typing partner = row.archs.contains(Arch::A5) ? Typing::Partner : Typing::Src;
  row.parameters = {dst(Space::Acc),
                    src("a", F::kLeft, Space::Left),
                    src("b", F::kRight, Space::Right).typed(partner),
                    field("m", 12),
                    field("k", 12),
                    field("n", 12),
                    field("unitFlag", 2),
                    field(flag, 1),
                    field("cmatrixSource", 1),
                    field("cmatrixInitVal", 1),
                    implicit("the bias", F::kBias, Role::Read, Space::Bias)};
  row.pipe = Pipe::M;
  row.decode = decode_product<Mx>;
  row.op = {.compute = multiply<Mx>, .cost = CostClass::Matmul};
  if (!Mx) return row;
  row.parameters.push_back(implicit("the scales of a", F::kLeft + 1, Role::Read, Space::LeftScale));
  row.parameters.push_back(implicit("the scales of b", F::kRight + 1, Role::Read, Space::RightScale));
  row.op.domain = {Domain::Kind::MxScale, {F::kLeft + 1, F::kRight + 1}};
  return row;
}

}  // namespace

std::vector<Row> rows() {
  using enum DType;
  const std::string summary = "an m by k matrix times a k by n one, added to zero, to dst or to a bias";
  // clang-format off
  return {
      product<false>("kDirectionAlign",
          {.name = "mad", .summary = summary, .types = {{F32, F16}, {F32, BF16}, {F32, F32}, {I32, I8}},
           .note = "cmatrixInitVal starts from zero. Otherwise cmatrixSource starts from the bias, whose address in BT "
                   "is the high half of dst. With m = 1, a is a plain vector. For f32, kDirectionAlign says that the "
                   "rows of a are stored with k rounded up to 16."}),
      product<false>("disableGemv",
          {.name = "mad", .summary = summary,
           .types = {{F32, F16}, {F32, BF16}, {F32, F32}, {I32, I8}, {F32, F8E4M3FN}, {F32, F8E5M2}, {F32, HiF8}},
           .archs = kOnlyA5,
           .note = "It starts as on a3, but a is in NZ fractals. With m = 1 and without disableGemv, a is a plain "
                   "vector. b may be of the other kind of f8. Bit 45 of CTRL makes two f8E4M3FN factors hif8."}),
      product<true>("disableGemv",
          {.name = "mad_mx", .summary = "mad, with a scale for each 32 elements along k of each factor",
           .types = {{F32, F8E4M3FN}, {F32, F8E5M2}, {F32, F4E2M1x2}, {F32, F4E1M2x2}}, .archs = kOnlyA5,
           .note = "The scales of a factor lie at a sixteenth of its address. k counts elements. b may be of the other "
                   "kind of f8 or f4."})};
  // clang-format on
}

}  // namespace ptosim::isa::machine::matmul

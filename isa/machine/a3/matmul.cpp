// The cube unit's matrix product.
#include "isa/machine/a3/fractals.hpp"
#include "isa/machine/families.hpp"

namespace ptosim::isa::machine::matmul {
namespace {

/// The operands have the positions that tmatmul.bias gives them.
constexpr uint8_t kLeft = 1;
constexpr uint8_t kRight = 2;
constexpr uint8_t kBias = 3;
constexpr std::size_t kControl = kMaxOperands - 1;
constexpr std::size_t kAccumulates = 0;

void decode_product(Decoder& decoder) {
  const int64_t m = decoder["m"];
  const int64_t k = decoder["k"];
  const int64_t n = decoder["n"];
  if (m == 0 || k == 0 || n == 0) return;
  const DType dtype = decoder.src_type();
  const bool starts_at_zero = decoder["cmatrixInitVal"] != 0;
  const bool has_bias = !starts_at_zero && decoder["cmatrixSource"] != 0;
  const int64_t both = decoder.address("dst", 1);
  const int64_t address = static_cast<int32_t>(both);
  decoder.check_alignment("dst", Space::Acc, address, kAccumulatorFractalBytes / kFractalRows);
  const int64_t stored_k = dtype == DType::F32 && decoder["kDirectionAlign"] != 0 ? round_up(k, kFractalRows) : k;
  // A single row puts the cube unit in its gemv mode, which takes a plain vector.
  Pieces::Piece parts{{kDst, accumulator(decoder.dst_type(), address, m, n, round_up(m, kFractalRows))},
                      {kLeft, m == 1 ? matrix_at(dtype, decoder.address("a"), 1, k, 0)
                                     : left_matrix(dtype, decoder.address("a"), m, k, stored_k)},
                      {kRight, right_matrix(dtype, decoder.address("b"), k, n)}};
  if (has_bias) {
    constexpr int64_t kBiasAlignment = 64;
    const int64_t bias = bits_of(both, 32, 32);
    decoder.check_alignment("the bias", Space::Bias, bias, kBiasAlignment);
    parts.push_back({kBias, matrix_at(decoder.dst_type(), bias, 1, n, 0)});
  } else if (!starts_at_zero) {
    decoder.set_role(kDst, Role::Update);
    decoder.operation.attributes[kAccumulates] = 1;
  }
  decoder.add(parts);
  Operation& operation = decoder.operation;
  operation.phase = phase_of(decoder["unitFlag"]);
  operation.barrier_facts.result_fractals = static_cast<uint16_t>((m / kFractalRows) * (n / kFractalRows));
  if (dtype == DType::F32 && (decoder.registers.control & kCtrlShortensFactors) != 0)
    operation.scalars[kControl] = Scalar{DType::U64, decoder.registers.control};
}

void multiply(const Call& call) {
  static constexpr std::string_view kProduct = "tmatmul.bias";
  if (call.attributes[kAccumulates] == 0) return compute_as<kProduct>(call);
  Call onto_dst = call;
  onto_dst.views[kBias] = call.views[kDst];
  compute_as<kProduct>(onto_dst);
}

}  // namespace

std::vector<Row> rows() {
  using enum DType;
  // clang-format off
  return {{.name = "mad", .summary = "an m by k matrix times a k by n one, added to zero, to dst or to a bias",
           .parameters = {dst(Space::Acc), src("a", kLeft, Space::Left), src("b", kRight, Space::Right), field("m", 12),
                          field("k", 12), field("n", 12), field("unitFlag", 2), field("kDirectionAlign", 1),
                          field("cmatrixSource", 1), field("cmatrixInitVal", 1),
                          implicit("the bias", kBias, Role::Read, Space::Bias)},
           .types = {{F32, F16}, {F32, BF16}, {F32, F32}, {I32, I8}}, .pipe = Pipe::M, .decode = decode_product,
           .op = {.compute = multiply, .cost = CostClass::Matmul},
           .note = "cmatrixInitVal starts from zero. Otherwise cmatrixSource starts from the bias, whose address in BT "
                   "is the high half of dst. With m = 1, a is a plain vector. For f32, kDirectionAlign says that the "
                   "rows of a are stored with k rounded up to 16."}};
  // clang-format on
}

}  // namespace ptosim::isa::machine::matmul

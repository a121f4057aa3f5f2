// What A3's library makes of the matrix products.
#include "isa/library/rows/a3/fractals.hpp"
#include "isa/ops/fractal_layout.hpp"

namespace ptosim::isa::library::a3_cube {
namespace {

constexpr Precondition kVectorForGemv{.text = "lhs is a tile of one row in a gemv, and in no other product.",
                                      .remedy = "use tgemv for a tile of one row, and tmatmul for any other"};

void multiply(Expansion& e) {
  const std::size_t left = e.position_of("lhs");
  const std::size_t right = e.position_of("rhs");
  const bool is_gemv = e.op.op->name.starts_with("tgemv");
  const int64_t m = is_gemv ? 1 : e.valid(left).rows;
  const int64_t k = is_gemv ? e.valid(right).rows : e.valid(left).cols;
  const int64_t n = e.valid(right).cols;
  if (m == 0 || k == 0 || n == 0) return;
  const Tile& lhs = e.op.tile(left);
  e.require(kVectorForGemv, (lhs.rows == 1) == is_gemv || k <= lhs.fractal_shape()[1],
            "the cube unit takes lhs for {}, so a board multiplies other bytes",
            is_gemv ? "one run of elements" : "fractals of 16 rows");
  for (const auto& [operand, size] : {std::pair(kDst, Rect{m, n}), {left, {m, k}}, {right, {k, n}}}) {
    if (operand != left || !is_gemv) note_pitch(e, operand, shape_in_product(e.op, operand, size), size);
  }
}

void load_valid_fractals(Expansion& e) { note_pitch(e, kDst, valid_fractals(e.op.tile(kDst)), e.valid(kDst)); }

void product_types(const CallForm& call) {
  const auto position = [&](std::string_view name) -> std::size_t {
    return std::ranges::find(call.op->operands, name, &OperandDef::name) - call.op->operands.begin();
  };
  require_one_type(call, position("rhs"), position("lhs"));
  require_dtype(call, kDst, {is_float(call.dtype(position("lhs"))) ? DType::F32 : DType::I32});
  if (call.op->name.ends_with("bias")) require_one_type(call, position("bias"), kDst);
}

}  // namespace

std::vector<Row> rows() {
  // clang-format off
  return {
      {.ops = {"tmatmul", "tmatmul.acc", "tmatmul.bias", "tgemv", "tgemv.acc", "tgemv.bias"},
       .dtypes = kFloats | DTypes{DType::I8}, .forms = {product_types}, .expand = multiply,
       .preconditions = {&kVectorForGemv}},
      {.ops = {"timg2col", "textract.filter"}, .expand = load_valid_fractals},
      {.ops = {"tmatmul.mx", "tmatmul.mx.acc", "tmatmul.mx.bias", "tgemv.mx", "tgemv.mx.acc", "tgemv.mx.bias",
               "tquant.mx", "thistogram", "tinterleave", "tdeinterleave"},
       .forms = {has_no_code}},
  };
  // clang-format on
}

}  // namespace ptosim::isa::library::a3_cube

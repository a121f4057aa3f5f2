#include "tests/bench/op_samples.hpp"

#include "frontends/driver/launch/random.hpp"
#include "isa/operation.hpp"
#include "isa/ops/table.hpp"

namespace ptosim::bench {
namespace {

using isa::DType;
using isa::Order;
using isa::Space;
using enum DType;

constexpr int64_t kOperandBytes = 2 * kRows * kCols * sizeof(float);

isa::Tile tile(DType dtype, int64_t rows = kRows, int64_t cols = kCols, Order order = Order::RowMajor) {
  return {
      .dtype = dtype, .rows = rows, .cols = cols, .valid_rows = rows, .valid_cols = cols, .address = 0, .order = order};
}

isa::Tile column() { return tile(F32, kRows, 1, Order::ColMajor); }

isa::Tile fractal(Space space, DType dtype, int64_t rows = kRows, int64_t cols = kCols) {
  isa::Tile result =
      tile(dtype, rows, cols, space == Space::Mat || space == Space::Acc ? Order::ColMajor : Order::RowMajor);
  result.space = space;
  result.boxing = space == Space::Right ? isa::Boxing::ColMajor : isa::Boxing::RowMajor;
  if (space == Space::Acc) result.fractal_bytes = isa::kAccumulatorFractalBytes;
  return result;
}

isa::Window window(DType dtype) { return isa::Window::matrix(dtype, {}, kRows, kCols, kCols); }

}  // namespace

std::vector<Sample> samples() {
  const isa::Scalar zero{I32, 0};
  const auto product = [](DType sum, DType factor) -> std::vector<isa::Operand> {
    return {fractal(Space::Acc, sum), fractal(Space::Left, factor, kRows, kRows), fractal(Space::Right, factor)};
  };
  return {
      {"arithmetic", "tadd", {tile(F32), tile(F32), tile(F32)}},
      {"arithmetic", "tadd", {tile(F16), tile(F16), tile(F16)}, "_f16"},
      {"arithmetic", "tadd", {tile(I32), tile(I32), tile(I32)}, "_i32"},
      {"bitwise", "tand", {tile(I16), tile(I16), tile(I16)}},
      {"broadcast", "trowexpandmul", {tile(F32), tile(F32), column()}},
      {"compare", "tcmp", {tile(U8, kRows, 32), tile(F32), tile(F32)}},
      {"convert", "tcvt", {tile(BF16), tile(F32)}, "_bf16"},
      {"convert", "tcvt", {tile(I32), tile(F32)}, "_i32"},
      {"convolution", "textract.filter", {fractal(Space::Right, F16), fractal(Space::Mat, F16), zero, zero}},
      {"fused", "tmuladddst", {tile(F32), tile(F32), tile(F32)}},
      {"gather", "tgather", {tile(F32), tile(F32), tile(I32)}},
      {"generate", "tci", {tile(I32, 1, kRows * kCols), zero}},
      {"gm_gather", "mgather", {tile(F32), window(F32), tile(I32, kRows, 1, Order::ColMajor)}},
      {"matmul", "tmatmul", product(F32, F16)},
      {"matmul", "tmatmul", product(I32, I8), "_i8"},
      {"move", "tmov", {fractal(Space::Right, F16), fractal(Space::Mat, F16)}},
      {"partial", "tpartadd", {tile(F32), tile(F32), tile(F32)}},
      {"quantise", "tquant", {tile(I8), {}, tile(F32), column()}},
      {"rearrange", "ttrans", {tile(F32, kCols, kRows), tile(F32)}},
      {"reduce", "trowsum", {column(), tile(F32)}},
      {"reduce", "tcolsum", {tile(F32, 1), tile(F32)}},
      {"scalar_access", "tsetval", {tile(F32), zero, isa::Scalar{F32, 0}}},
      {"sort", "tsort32", {tile(F32, kRows, 2 * kCols), tile(F32), tile(U32)}},
      {"transcendental", "texp", {tile(F32), tile(F32)}},
      {"transcendental", "tlog", {tile(F32), tile(F32)}},
      {"transfer", "tload", {fractal(Space::Mat, F16), window(F16)}},
  };
}

std::function<void()> prepare(const Sample& sample) {
  isa::Instruction instruction = isa::Instruction::of(isa::library_forms_of(sample.op).front(), isa::Arch::A3);
  instruction.dialect = isa::Dialect::Library;
  std::ranges::copy(sample.operands, instruction.operands.begin());
  isa::verify(instruction);
  const isa::Operation operation = isa::resolve(instruction);
  const auto buffers = std::make_shared<std::vector<sim::Buffer>>();
  std::vector<std::byte*> memories;
  for (const isa::Access& access : operation.accesses) {
    const DType dtype = access.region.dtype;
    sim::Buffer& buffer =
        buffers->emplace_back("", dtype, access.region.base_bytes + kOperandBytes,
                              driver::random_source(dtype, driver::IntegerRange{}, 0, access.operand));
    buffer.contents();
    memories.push_back(buffer.data());
  }
  isa::Call call;
  set_up(call, operation, memories);
  return [buffers, operation, call] { compute(operation, call); };
}

}  // namespace ptosim::bench

#include "tests/support/test_core.hpp"

namespace ptosim::testing {
namespace {

using isa::Arch;
using isa::Boxing;
using isa::DType;
using isa::Order;
using isa::Space;
using isa::Tile;

// M, K and N are no multiples of a fractal or of the kernel's block.
constexpr int64_t kM = 19;
constexpr int64_t kK = 45;
constexpr int64_t kN = 27;

TEST(Tmatmul, AddsProductsInAscendingK) {
  for (const Arch arch : {Arch::A3, Arch::A5}) {
    for (const DType dtype : {DType::F16, DType::BF16, DType::F32, DType::I8}) {
      TestCore core(arch);
      const Order left_order = arch == Arch::A3 ? Order::RowMajor : Order::ColMajor;
      // A3's cube unit takes the fractals of the valid region to adjoin.
      const int64_t depth = dtype == DType::I8 ? 64 : 48;
      const Tile left =
          core.place({Space::Left, dtype, 32, depth, kM, kK, 0, left_order, Boxing::RowMajor}, pattern(dtype, 1));
      const Tile right =
          core.place({Space::Right, dtype, depth, 32, kK, kN, 0, Order::RowMajor, Boxing::ColMajor}, pattern(dtype, 2));
      const DType sum = is_float(dtype) ? DType::F32 : DType::I32;
      const Tile dst = core.place({Space::Acc, sum, 32, 32, 32, 32, 0, Order::ColMajor, Boxing::RowMajor, 1024});
      // These integer sums are small enough to be exact in a float.
      const auto after = [&](int steps) {
        return [&, steps](int64_t row, int64_t col) {
          float total = 0;
          for (int64_t k = 0; k < steps * kK; ++k) {
            total +=
                static_cast<float>(core.value(left, row, k % kK)) * static_cast<float>(core.value(right, k % kK, col));
          }
          return total;
        };
      };
      core.run("tmatmul", {dst, left, right});
      EXPECT_TRUE(core.holds(dst, kM, kN, after(1)));
      core.run("tmatmul.acc", {dst, dst, left, right});
      EXPECT_TRUE(core.holds(dst, kM, kN, after(2)));
      // The cube unit never sees acc_in.
      core.run("tmatmul.acc", {dst, core.place(dst, pattern(sum, 3)), left, right});
      EXPECT_TRUE(core.holds(dst, kM, kN, after(3)));
    }
  }
}

}  // namespace
}  // namespace ptosim::testing

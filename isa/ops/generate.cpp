// Ops that fill a tile from scalars alone.
#include "isa/ops/families.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::generate_ops {
namespace {

template <typename Element>
void fill_by(const View& dst, Element element) {
  Lanes<int64_t> values(dst.rows(), dst.cols());
  for (int64_t row = 0; row < dst.rows(); ++row) {
    for (int64_t col = 0; col < dst.cols(); ++col) values(row, col) = element(row, col);
  }
  if (!is_float(dst.dtype())) return write(dst, values);
  write(dst, Lanes<float>(values.cast<float>()));
}

void fill_with_scalar(const Call& call) { fill(call.views[kDst], call.scalar(1).as(call.views[kDst].dtype())); }

void fillable(const Instruction& op) {
  if (op.in_library() && op.tile(kDst).layout() == Layout::Dn) return;
  if (op.on_a3() && op.space(kDst) == Space::Vec && op.tile(kDst).order != Order::RowMajor) row_major(op);
}

/// Plans texpands. In L1 it fills the whole tile, whatever the valid shape.
void plan_fill(const Instruction& op, Plan& plan) {
  const Tile& dst = op.tile(kDst);
  if (dst.space == Space::Mat) plan.uses[kDst].rect = {dst.rows, dst.cols};
}

// ---- tci

constexpr std::size_t kTmp = 2;

void count(const Call& call) {
  const int64_t step = call.attributes[0] != 0 ? -1 : 1;
  const View& dst = call.views[kDst];
  if (is_float(dst.dtype())) {
    const auto first = static_cast<float>(call.scalar(1).real());
    const Lanes<float> values = Lanes<float>::NullaryExpr(
        dst.rows(), dst.cols(), [&](int64_t /*row*/, int64_t col) { return first + static_cast<float>(step * col); });
    return write(dst, values);
  }
  const int64_t first = call.scalar(1).integer();
  fill_by(dst, [&](int64_t /*row*/, int64_t col) { return first + step * col; });
}

void countable(const Instruction& op) {
  require_same_dtype(op, 1, kDst);
  require_at_least(op.cols(kDst), 2);
  if (op.has(kTmp)) require_dtype(op, kDst, kInt16 | kInt32);
  if (!checks_tmp(op, kTmp)) return;
  require_at_least(op.bytes(kTmp), size_of(op.dtype(kDst)) == 4 ? 768 : 1792);
}

void plan_count(const Instruction& op, Plan& plan) {
  Rect& dst = plan.uses[kDst].rect;
  dst.rows = std::min<int64_t>(dst.rows, 1);
  // ptoas gives A3 a tmp if the IR does not.
  if (!op.has(kTmp) && (!op.on_a3() || op.in_library())) plan.pipe = Pipe::S;
}

void triangle(const Call& call) {
  const bool upper = call.attributes[0] != 0;
  const int64_t diagonal = call.scalar(1).integer();
  fill_by(call.views[kDst],
          [&](int64_t row, int64_t col) { return (upper ? col - row >= diagonal : col - row <= diagonal) ? 1 : 0; });
}

// ---- trandom

using Words = std::array<uint32_t, 4>;

/// Philox-4x32, of Salmon, Moraes, Dror and Shaw (2011).
Words philox(Words counter, std::array<uint32_t, 2> key, int rounds) {
  for (int round = 0; round < rounds; ++round, key[0] += 0x9E3779B9, key[1] += 0xBB67AE85) {
    const uint64_t first = uint64_t{0xD2511F53} * counter[0];
    const uint64_t second = uint64_t{0xCD9E8D57} * counter[2];
    counter = {static_cast<uint32_t>(second >> 32) ^ counter[1] ^ key[0], static_cast<uint32_t>(second),
               static_cast<uint32_t>(first >> 32) ^ counter[3] ^ key[1], static_cast<uint32_t>(first)};
  }
  return counter;
}

void random_words(const Call& call) {
  constexpr int64_t kLanes = kRepeatBytes / 4;
  const View& dst = call.views[kDst];
  const auto word = [&](std::size_t i) { return static_cast<uint32_t>(call.scalar(i).bits); };
  // Each lane of a repeat gives four words. The last repeat of a row advances the counter by the row's tail alone.
  const int64_t per_row = (ceil_div(dst.cols(), 4 * kLanes) - 1) * kLanes + (dst.cols() - 1) % kLanes + 1;
  Words block{};
  fill_by(dst, [&](int64_t row, int64_t col) {
    if (col % 4 == 0) {
      uint64_t carry = row * per_row + col / 4;
      for (std::size_t i = 0; i < block.size(); ++i, carry >>= 32)
        block[i] = static_cast<uint32_t>(carry += word(3 + i));
      block = philox(block, {word(1), word(2)}, call.attributes[0] == 0 ? 10 : 7);
    }
    return block[col % 4];
  });
}

}  // namespace

std::vector<OpDef> rows() {
  // clang-format off
  return all_exact({
      {.name = "texpands", .summary = "fills dst with the scalar", .operands = {out("dst"), scalar("scalar")},
       .routes = {kOnVector, {Space::Mat, Space::Mat, Pipe::MTE2}}, .dtypes = on_both(kUpTo32Bits),
       .library_dtypes = kInt64OnA5, .rules = {fillable}, .plan = plan_fill, .compute = fill_with_scalar,
       .note = "In mat it fills the whole tile."},
      {.name = "tci", .summary = "counts up or down from start along dst's first row",
       .operands = {out("dst"), scalar("start"), scratch("tmp", kOnA3)}, .attributes = {flag_attribute("descending")},
       .routes = {kOnVector, {Space::Vec, Space::Vec, Pipe::S}}, .dtypes = on_both(kInt16 | kInt32),
       .library_dtypes = {kHalfAndFloat}, .rules = {countable}, .plan = plan_count, .compute = count,
       .note = "It runs on PIPE_V, though ptoas says PIPE_S; only the form without tmp runs there, and on A3 only "
               "from C++, where it also counts in floats."},
      {.name = "ttri", .summary = "ones on and below, or above, a diagonal, and zeros elsewhere",
       .operands = {out("dst"), scalar("diagonal")}, .attributes = {{.name = "upperOrLower", .most = 1}},
       .routes = {kOnVector}, .dtypes = kArithmeticTypes, .library_dtypes = kInt64OnA5,
       .rules = {integer_scalars, row_major}, .compute = triangle, .steps = row_fill_steps},
      {.name = "trandom", .summary = "Philox-4x32 random words",
       .operands = {out("dst"), scalar("key0"), scalar("key1"), scalar("counter0"), scalar("counter1"),
                    scalar("counter2"), scalar("counter3")},
       .attributes = {{"rounds", {"10", "7"}}}, .routes = {kOnA5Vector}, .dtypes = {{{}, kInt32}},
       .rules = {integer_scalars, row_major}, .compute = random_words, .cost = CostClass::VectorCompact,
       .note = "As in the library, a row whose length is no multiple of 64 shares counters with the next."},
  });
  // clang-format on
}

}  // namespace ptosim::isa::generate_ops

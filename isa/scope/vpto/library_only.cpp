// Register ops that only C++ has, and that share no arithmetic with those of the IR.
#include "isa/scope/vpto/families.hpp"

namespace ptosim::isa::scope::library_only {
namespace {

void take_remainders(const Call& call) {
  const Type& type = call.form.results.front();
  with_integer_type(type.dtype, [&]<typename Lane>(Lane) {
    for (int64_t i = 0; i < type.lanes; ++i) {
      const auto dividend = static_cast<int64_t>(+lane_at<Lane>(call.sources[0], i));
      const auto divisor = static_cast<int64_t>(+lane_at<Lane>(call.sources[1], i));
      const int64_t rest = divisor == 0 ? -1 : dividend % divisor;
      const bool differs_in_sign = divisor != 0 && rest != 0 && (rest < 0) != (divisor < 0);
      set_lane(call.results[0], i, static_cast<Lane>(differs_in_sign ? rest + divisor : rest));
    }
  });
}

/// Makes a mask for lanes of `size` bytes from one bit for each lane, which it repeats for each byte of the lane.
void widen_bits(std::byte* mask, const std::byte* bits, int64_t size) {
  std::memset(mask, 0, kRegisterBytes / 8);
  for (int64_t bit = 0; bit < kRegisterBytes; ++bit) {
    if (bit_at(bits, bit / size)) set_bit(mask, bit);
  }
}

void mask_from_vector(const Call& call) {
  const Type& type = call.form.sources.front();
  const int64_t start = offset_by(0, call.scalars[0], type.lanes / 8) & (kRegisterBytes - 1);
  widen_bits(call.results[0], call.sources[0] + start, type.element_bytes());
  call.unit.use_only(start + type.lanes / 8);
}

template <int64_t Bytes>
void mask_from_scalars(const Call& call) {
  widen_bits(call.results[0], reinterpret_cast<const std::byte*>(call.scalars.data()), Bytes);
}

void and_masks(const Call& call) {
  for (int64_t i = 0; i < kRegisterBytes / 8; ++i) call.results[0][i] = call.sources[0][i] & call.sources[1][i];
}

template <Compute Run>
void computes(Binding& binding) {
  binding.form.compute = Run;
}

}  // namespace

std::vector<Row> rows() {
  const std::vector<Parameter> result{any_mask("result")};
  // clang-format off
  std::vector<Row> rows{
      {.name = "vmod", .summary = "the remainder of lhs / rhs, with the sign of rhs", .results = {vec("result")},
       .operands = {vec("lhs"), vec("rhs"), mask()}, .dtypes = kSmallIntegers, .bind = computes<take_remainders>,
       .cost = Cost::Divide, .flow = Flow::Lanewise, .clears_inactive = true, .op = like_tile_op("trem", 2),
       .note = "No manual defines it. ptosim follows pto-isa, whose TREM it is, and assumes -1 for a zero divisor."},
      {.name = "movvp", .summary = "a mask from the bits of one part of a vector, one for each lane", .results = result,
       .operands = {vec("input"), integer("part", DType::I16)}, .dtypes = kWords | DTypes{DType::I16, DType::U16},
       .bind = computes<mask_from_vector>, .cost = Cost::Predicate},
      {.name = "movp_b16", .summary = "a mask from the 128 bits that set_vector_mask has set", .results = result,
       .bind = computes<mask_from_scalars<2>>, .cost = Cost::Predicate},
      {.name = "movp_b32", .summary = "a mask from the low 64 bits that set_vector_mask has set", .results = result,
       .bind = computes<mask_from_scalars<4>>, .cost = Cost::Predicate},
      {.name = "pmov", .summary = "input & enabled", .results = result, .operands = {any_mask("input"), any_mask("enabled")},
       .bind = computes<and_masks>, .cost = Cost::Predicate, .flow = Flow::Lanewise},
  };
  // clang-format on
  for (Row& row : rows) row.is_uncovered = row.is_library_only = true;
  return rows;
}

}  // namespace ptosim::isa::scope::library_only

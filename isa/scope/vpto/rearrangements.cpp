// The register ops that move lanes within and between registers.
#include "isa/scope/shuffles.hpp"
#include "isa/scope/vpto/families.hpp"

namespace ptosim::isa::scope::rearrangements {
namespace {

constexpr int64_t kHalfBytes = kRegisterBytes / 2;

// The first mode of an op with one result of two says which it gives.

void interleave_registers(const Call& call) {
  const int64_t size = call.form.results.front().element_bytes();
  for (std::size_t i = 0; i < call.form.results.size(); ++i) {
    const int64_t start = (static_cast<int64_t>(i) + call.form.modes[0]) * kHalfBytes;
    interleave(call.results[i], call.sources[0] + start, call.sources[1] + start, kHalfBytes, size);
  }
}

void deinterleave_registers(const Call& call) {
  const int64_t size = call.form.results.front().element_bytes();
  for (std::size_t i = 0; i < call.form.results.size(); ++i) {
    const int64_t start = (static_cast<int64_t>(i) + call.form.modes[0]) * size;
    for (int64_t half = 0; half < 2; ++half)
      take_every(call.results[i] + half * kHalfBytes, call.sources[half] + start, kHalfBytes, size, 2);
  }
}

template <Compute Move>
void moves(Binding& binding) {
  binding.form.modes[0] = binding.row.modes.empty() ? 0 : binding.choice();
  binding.form.compute = Move;
}

void select_by_index(const Call& call) {
  with_bits_type(call.form.results.front().element_bytes(), [&]<typename Lane>(Lane) {
    constexpr int64_t kLanes = kRegisterBytes / sizeof(Lane);
    for (int64_t i = 0; i < kLanes; ++i)
      set_lane(call.results[0], i, lane_at<Lane>(call.sources[0], lane_at<Lane>(call.sources[1], i) % kLanes));
  });
}

void selects_by_index(Binding& binding) {
  const Type& indices = binding.operand(1);
  if (is_float(indices.dtype) || indices.lanes != binding.type.lanes)
    throw invalid("src1 is {}; expected integers of the size of the lanes", indices.to_string());
  binding.form.compute = select_by_index;
}

/// The first mode says whether it tells a later vstur how many bytes it has kept.
void squeeze(const Call& call) {
  const int64_t size = call.form.results.front().element_bytes();
  int64_t kept = 0;
  std::memset(call.results[0], 0, call.form.results.front().bytes());
  call.mask().for_each_run(true, [&](int64_t first, int64_t count) {
    std::memcpy(call.results[0] + kept, call.sources[0] + first * size, count * size);
    kept += count * size;
  });
  if (call.form.modes[0] != 0) call.unit.squeezed_bytes = kept;
}

void count_active_before(const Call& call) {
  const Type& type = call.form.results.front();
  const Mask active = call.mask();
  with_bits_type(type.element_bytes(), [&]<typename Lane>(Lane count) {
    for (int64_t i = 0; i < type.lanes; count += active.has(i++) ? 1 : 0) set_lane(call.results[0], i, count);
  });
  call.unit.use_only(0);
}

void pack(const Call& call) {
  std::memset(call.results[0], 0, kRegisterBytes);
  take_every(call.results[0] + call.form.modes[0] * kHalfBytes, call.sources[0], kHalfBytes,
             call.form.results.front().element_bytes(), 2);
}

void packs(Binding& binding) {
  binding.require("result", binding.result(), Type::vector(unsigned_of_size(binding.type.element_bytes() / 2)));
  moves<pack>(binding);
  if (binding.choice() == 0) binding.form.flow = Flow::Packs;
}

template <bool IsSigned>
void unpack(const Call& call) {
  const int64_t size = call.form.sources.front().element_bytes();
  const std::byte* half = call.sources[0] + (call.scalars[0] & 1) * kHalfBytes;
  spread(call.results[0], half, kHalfBytes, size, 2);
  for (int64_t at = 0; IsSigned && at < kRegisterBytes; at += 2 * size) {
    if (bit_at(call.results[0] + at, 8 * size - 1)) std::memset(call.results[0] + at + size, 0xFF, size);
  }
}

template <bool IsSigned>
void unpacks(Binding& binding) {
  const Type& result = binding.result();
  if (is_float(result.dtype) || 2 * result.lanes != binding.type.lanes)
    throw invalid("result is {}; expected integers of twice the size", result.to_string());
  const std::optional<int64_t> part = binding.constant(1);
  if (part && *part != 0 && *part != 1) throw invalid("part is {}; expected 0 or 1", *part);
  if (part == 0) binding.form.flow = Flow::Spreads;
  binding.form.compute = unpack<IsSigned>;
}

}  // namespace

std::vector<Row> rows() {
  const std::vector<Parameter> pair{vec("lhs"), vec("rhs")};
  const std::vector<Parameter> halves{vec("low"), vec("high")};
  const std::vector<Parameter> result{vec("result")};
  const Mode half{"part", {"LOWER", "HIGHER"}};
  // clang-format off
  std::vector<Row> rows{
      {.name = "vintlv", .summary = "the lanes of two vectors in turn", .results = halves, .operands = pair,
       .bind = moves<interleave_registers>, .flow = Flow::Spreads},
      {.name = "vdintlv", .summary = "the even lanes of two vectors, and their odd lanes", .results = halves, .operands = pair,
       .bind = moves<deinterleave_registers>, .flow = Flow::Packs},
      {.name = "vintlvv2", .summary = "one of the two results of vintlv", .results = result, .operands = pair, .modes = {half},
       .bind = moves<interleave_registers>, .is_uncovered = true},
      {.name = "vdintlvv2", .summary = "one of the two results of vdintlv", .results = result, .operands = pair, .modes = {half},
       .bind = moves<deinterleave_registers>, .flow = Flow::Packs, .is_uncovered = true},
      {.name = "vselr", .summary = "the lanes of src0 that src1 names", .results = result, .operands = {vec("src0"), any_vec("src1")},
       .bind = selects_by_index, .note = "An index wraps around at the number of lanes."},
      {.name = "vselrv2", .summary = "the lanes of src0 that src1 names", .results = result, .operands = {vec("src0"), any_vec("src1")},
       .bind = selects_by_index, .note = "No manual says how it differs from vselr, so ptosim assumes that it does not.",
       .is_uncovered = true},
      {.name = "vsqz", .summary = "the active lanes side by side, and then zeros", .results = result, .operands = {vec("input"), mask()},
       .dtypes = kIntegers | kFloats, .bind = moves<squeeze>},
      {.name = "vusqz", .summary = "the number of active lanes before each lane", .results = result, .operands = {vec("src"), mask()},
       .dtypes = kSmallIntegers, .bind = moves<count_active_before>},
      {.name = "vpack", .summary = "the low half of each lane, in one half of the result", .results = {any_vec("result")},
       .operands = {vec("src")}, .modes = {half}, .dtypes = kWords | DTypes{DType::I16, DType::U16}, .bind = packs},
      {.name = "vsunpack", .summary = "one half of the lanes, widened with their sign", .results = {any_vec("result")},
       .operands = {vec("src"), index("part")}, .dtypes = kSmallIntegers, .bind = unpacks<true>},
      {.name = "vzunpack", .summary = "one half of the lanes, widened with zeros", .results = {any_vec("result")},
       .operands = {vec("src"), index("part")}, .dtypes = kSmallIntegers, .bind = unpacks<false>},
  };
  // clang-format on
  for (Row& row : rows) row.cost = Cost::Permute;
  return rows;
}

}  // namespace ptosim::isa::scope::rearrangements

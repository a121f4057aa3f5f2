// The register ops whose result in each lane comes from that lane of each source: arithmetic, comparisons, selections
// and broadcasts. Their rows take logical vectors too.
#include <algorithm>

#include "isa/scope/vpto/families.hpp"

namespace ptosim::isa::scope::lanewise {
namespace {

using enum Function;

template <Function Applied, int32_t A = 0, int32_t B = 1, int32_t C = 2>
void applies(Binding& binding) {
  compute_lanewise(binding.form, Applied, {A, B, C});
}

void divides(Binding& binding) {
  constexpr DTypes kInIr = kHalfAndSingle | DTypes{DType::I16, DType::I32};
  if (!kInIr.contains(binding.dtype()) && !binding.in_library() && !binding.type.is_logical)
    throw invalid("it has no form for {}; expected i16, i32, f16, f32", name_of(binding.dtype()));
  applies<Divide>(binding);
}

template <Function Applied>
void shifts_by_lanes(Binding& binding) {
  const Type& counts = binding.operand(1);
  if (counts.lanes != binding.type.lanes || !same_storage(counts.dtype, binding.dtype()))
    throw invalid("rhs is {}; expected integers of the size of the lanes", counts.to_string());
  applies<Applied>(binding);
}

/// Cuts a shift's count down to what a lane of any size can hold. Any such count shifts all bits out.
int64_t limit_count(const Form& form, Scalars& scalars) {
  if (form.results.front().element_bytes() < 8) scalars[0] = std::min<int64_t>(scalars[0] & 0xFFFF, 64);
  return 0;
}

template <Function Applied>
void shifts_by_scalar(Binding& binding) {
  applies<Applied, 0, kFromScalar>(binding);
  binding.form.advance = limit_count;
}

template <int32_t Second>
void compares(Binding& binding) {
  compute_comparison(binding.form, static_cast<Comparison>(binding.choice()), {0, Second});
}

void select_lanes(const Call& call) {
  const Type& type = call.form.results.front();
  const int64_t size = type.element_bytes();
  std::memcpy(call.results[0], call.sources[1], type.bytes());
  Mask(call.sources[2], type).for_each_run(true, [&](int64_t first, int64_t count) {
    std::memcpy(call.results[0] + first * size, call.sources[0] + first * size, count * size);
  });
}

void selects(Binding& binding) {
  binding.form.compute = select_lanes;
  binding.form.mask = Form::kNone;  // Each lane is taken from one source or the other.
}

/// Fills a vector with one lane of another, whose number is the first mode.
void repeat_lane(const Call& call) {
  const Type& type = call.form.results.front();
  const int32_t size = type.element_bytes();
  int64_t bits = 0;
  std::memcpy(&bits, call.sources[0] + int64_t{call.form.modes[0]} * size, size);
  splat(call.results[0], int64_t{type.registers()} * kRegisterBytes, size, bits);
  call.unit.use_only(int64_t{call.form.modes[0] + 1} * type.stride());
}

void duplicates(Binding& binding) {
  const Type& input = binding.operand(0);
  if (input.kind == Type::Kind::Vector) {
    binding.require("input", input, binding.type);
    binding.form.modes[0] = binding.word() == "HIGHEST" ? input.lanes - 1 : 0;
    binding.form.compute = repeat_lane;
    return;
  }
  if (input.kind != Type::Kind::Scalar || !same_storage(input.dtype, binding.dtype()))
    throw invalid("input is {}; expected {} or {}", input.to_string(), name_of(binding.dtype()),
                  binding.type.to_string());
  if (!binding.word().empty()) throw invalid("only a vector input has a position");
  binding.form.flow = Flow::Lanewise;
  applies<Copy, kFromScalar>(binding);
}

void count_from_last_lane(const Call& call) {
  count_lanes(call);
  const Type& type = call.form.results.front();
  with_bits_type(type.element_bytes(), [&]<typename Lane>(Lane) {
    for (int64_t low = 0, high = type.lanes - 1; low < high; ++low, --high) {
      const auto kept = lane_at<Lane>(call.results[0], low);
      set_lane(call.results[0], low, lane_at<Lane>(call.results[0], high));
      set_lane(call.results[0], high, kept);
    }
  });
}

void counts(Binding& binding) {
  // VMI defines DESC as counting down from the index.
  const bool descends = binding.word() == "DESC";
  binding.form.modes[0] = descends && binding.type.is_logical ? -1 : 1;
  binding.form.compute = descends && !binding.type.is_logical ? count_from_last_lane : count_lanes;
}

/// Adds or subtracts 32-bit lanes with a carry. A subtraction adds the complement, so its carry is set if it borrows
/// nothing.
template <bool Subtracts>
void add_with_carry(const Call& call) {
  const Type& type = call.form.results.front();
  const Mask active = call.mask();
  const bool has_carry_in = call.form.mask > 2;
  fill_mask(call.results[1], type, 0, 0);
  for (int64_t i = 0; i < type.lanes; ++i) {
    const auto right = lane_at<uint32_t>(call.sources[1], i);
    const bool carry = has_carry_in ? bit_at(call.sources[2], i * type.stride()) : Subtracts;
    const uint64_t sum =
        uint64_t{lane_at<uint32_t>(call.sources[0], i)} + (Subtracts ? ~right : right) + (carry ? 1 : 0);
    set_lane(call.results[0], i, static_cast<uint32_t>(sum));
    if (sum >> 32 != 0 && active.has(i)) set_bit(call.results[1], i * type.stride());
  }
}

template <typename Word>
void multiply_long(const Call& call) {
  using Long = std::conditional_t<std::is_signed_v<Word>, int64_t, uint64_t>;
  for (int64_t i = 0; i < call.form.results.front().lanes; ++i) {
    const Long product = Long{lane_at<Word>(call.sources[0], i)} * lane_at<Word>(call.sources[1], i);
    set_lane(call.results[0], i, static_cast<uint32_t>(product));
    set_lane(call.results[1], i, static_cast<uint32_t>(product >> 32));
  }
}

void multiplies_long(Binding& binding) {
  binding.form.compute = binding.dtype() == DType::I32 ? multiply_long<int32_t> : multiply_long<uint32_t>;
}

void copy_register(const Call& call) {
  std::memcpy(call.results[0], call.sources[0], int64_t{call.form.results.front().registers()} * kRegisterBytes);
}

void reinterprets(Binding& binding) { binding.form.compute = copy_register; }

Row masked(Row row) {
  row.operands.push_back(mask());
  if (row.results.empty()) row.results = {vec("result")};
  row.flow = Flow::Lanewise;
  row.clears_inactive = true;
  return row;
}

Row with(std::vector<Parameter> operands, Row row) {
  row.operands = std::move(operands);
  return masked(std::move(row));
}

Row unary(Row row) { return with({vec("input")}, std::move(row)); }
Row binary(Row row) { return with({vec("lhs"), vec("rhs")}, std::move(row)); }
Row with_scalar(Row row) { return with({vec("input"), value()}, std::move(row)); }

template <bool Subtracts>
Row with_carry(const char* name, const char* summary, bool has_carry_in) {
  Row row{.name = name,
          .summary = summary,
          .results = {vec("result"), mask("carry")},
          .operands = {vec("lhs"), vec("rhs")},
          .dtypes = kWords,
          .bind = [](Binding& binding) { binding.form.compute = add_with_carry<Subtracts>; },
          .cost = Cost::Add,
          .note = Subtracts ? "The carry is set where nothing is borrowed." : ""};
  if (has_carry_in) row.operands.push_back(mask("carry_in"));
  return masked(std::move(row));
}

}  // namespace

std::vector<Row> rows() {
  constexpr DTypes kNumbers = kIntegers | kFloats;
  constexpr DTypes kSigned = DTypes{DType::I8, DType::I16, DType::I32, DType::I64} | kFloats;
  constexpr std::string_view kShiftNote =
      "A count that is negative, or the width or more, shifts every bit out. The vendor's manual has a signed left "
      "shift keep the sign, and upstream's goldens, which won, do not. ptoas demands signed counts, where its older "
      "goldens and ptosim also take unsigned ones.";
  constexpr std::string_view kZeroNote = "+0 is greater than -0, and a NaN in either lane gives a NaN.";
  const OpDef picks{.traits = {Trait::KeepsValues}};
  const OpDef shifts{.traits = {Trait::KeepsValues}, .domain = {Domain::Kind::ShiftCount, {2}}};
  const OpDef fused{.traits = {Trait::RoundsTwice}};
  const Mode comparison{"cmp_mode", {kNames<Comparison>.begin(), kNames<Comparison>.end()}};
  // clang-format off
  return {
      binary({.name = "vadd", .summary = "lhs + rhs", .dtypes = kNumbers, .bind = applies<Add>, .cost = Cost::Add}),
      binary({.name = "vsub", .summary = "lhs - rhs", .dtypes = kNumbers, .bind = applies<Subtract>, .cost = Cost::Add}),
      binary({.name = "vmul", .summary = "lhs * rhs", .dtypes = kNumbers, .bind = applies<Multiply>, .cost = Cost::Multiply}),
      binary({.name = "vdiv", .summary = "lhs / rhs", .dtypes = kNumbers, .bind = divides, .cost = Cost::Divide,
              .op = like_tile_op("tdiv", 2), .note = "An integer quotient is rounded toward zero, and is -1 for a zero divisor."}),
      binary({.name = "vmax", .summary = "the greater of lhs and rhs", .dtypes = kNumbers, .bind = applies<Maximum>, .op = picks, .note = kZeroNote}),
      binary({.name = "vmin", .summary = "the lesser of lhs and rhs", .dtypes = kNumbers, .bind = applies<Minimum>, .op = picks, .note = kZeroNote}),
      binary({.name = "vand", .summary = "the bits of lhs & rhs", .bind = applies<And>, .op = picks}),
      binary({.name = "vor", .summary = "the bits of lhs | rhs", .bind = applies<Or>, .op = picks}),
      binary({.name = "vxor", .summary = "the bits of lhs ^ rhs", .bind = applies<Xor>, .op = picks}),
      binary({.name = "vprelu", .summary = "lhs where it is positive, else lhs * rhs", .dtypes = kHalfAndSingle,
              .bind = applies<LeakyRelu>, .cost = Cost::Multiply}),
      binary({.name = "vabsdif", .summary = "the absolute value of lhs - rhs", .dtypes = kHalfAndSingle,
              .bind = applies<AbsoluteDifference>, .cost = Cost::Add, .is_uncovered = true, .is_library_only = true}),
      binary({.name = "vmull", .summary = "the low and the high words of lhs * rhs", .results = {vec("low"), vec("high")},
              .dtypes = kWords, .bind = multiplies_long, .cost = Cost::Multiply}),
      with({vec("lhs"), any_vec("rhs")}, {.name = "vshl", .summary = "lhs << rhs", .dtypes = kIntegers,
                                          .bind = shifts_by_lanes<ShiftLeft>, .op = shifts, .note = kShiftNote}),
      with({vec("lhs"), any_vec("rhs")}, {.name = "vshr", .summary = "lhs >> rhs, which keeps the sign of a signed type",
                                          .dtypes = kIntegers, .bind = shifts_by_lanes<ShiftRight>, .op = shifts}),
      with({vec("input"), integer("scalar", DType::I16)}, {.name = "vshls", .summary = "input << scalar", .dtypes = kIntegers,
                                                           .bind = shifts_by_scalar<ShiftLeft>, .op = picks, .note = kShiftNote}),
      with({vec("input"), integer("scalar", DType::I16)},
           {.name = "vshrs", .summary = "input >> scalar, which keeps the sign of a signed type", .dtypes = kIntegers,
            .bind = shifts_by_scalar<ShiftRight>, .op = picks}),
      with_scalar({.name = "vadds", .summary = "input + scalar", .dtypes = kNumbers, .bind = applies<Add, 0, kFromScalar>, .cost = Cost::Add}),
      with_scalar({.name = "vmuls", .summary = "input * scalar", .dtypes = kNumbers, .bind = applies<Multiply, 0, kFromScalar>, .cost = Cost::Multiply}),
      with_scalar({.name = "vmaxs", .summary = "the greater of input and scalar", .dtypes = kNumbers, .bind = applies<Maximum, 0, kFromScalar>, .op = picks}),
      with_scalar({.name = "vmins", .summary = "the lesser of input and scalar", .dtypes = kNumbers, .bind = applies<Minimum, 0, kFromScalar>, .op = picks}),
      with_scalar({.name = "vlrelu", .summary = "input where it is positive, else input * scalar", .dtypes = kHalfAndSingle,
                   .bind = applies<LeakyRelu, 0, kFromScalar>, .cost = Cost::Multiply}),
      unary({.name = "vabs", .summary = "the absolute value of input", .dtypes = kSigned, .bind = applies<Absolute>, .cost = Cost::Absolute, .op = picks}),
      unary({.name = "vneg", .summary = "-input", .dtypes = kNumbers, .bind = applies<Negate>, .cost = Cost::Multiply, .op = picks}),
      unary({.name = "vrelu", .summary = "max(input, 0)", .dtypes = kHalfAndSingle | DTypes{DType::I32}, .bind = applies<Relu>, .cost = Cost::Absolute, .op = picks}),
      unary({.name = "vnot", .summary = "the bits of ~input", .dtypes = kNumbers, .bind = applies<Not>, .op = picks}),
      unary({.name = "vmov", .summary = "a copy of input", .bind = applies<Copy>, .op = picks, .is_uncovered = true, .is_library_only = true}),
      unary({.name = "vexp", .summary = "e to the power of input", .dtypes = kHalfAndSingle, .bind = applies<Exp>, .cost = Cost::Exp, .op = like_tile_op("texp")}),
      unary({.name = "vln", .summary = "the natural logarithm of input", .dtypes = kHalfAndSingle, .bind = applies<Log>, .cost = Cost::Log, .op = like_tile_op("tlog")}),
      unary({.name = "vsqrt", .summary = "the square root of input", .dtypes = kHalfAndSingle, .bind = applies<Root>, .cost = Cost::Divide, .op = like_tile_op("tsqrt")}),
      with({vec("acc"), vec("lhs"), vec("rhs")}, {.name = "vmula", .summary = "acc + lhs * rhs, rounded once", .dtypes = kNumbers,
                                                  .bind = applies<MultiplyAdd, 1, 2, 0>, .cost = Cost::Multiply, .op = fused}),
      with({vec("acc"), vec("lhs"), vec("rhs")}, {.name = "vmadd", .summary = "acc * lhs + rhs, rounded once", .dtypes = kFloats,
                                                  .bind = applies<MultiplyAdd>, .cost = Cost::Multiply, .op = fused}),
      with({vec("src0"), vec("src1"), value("alpha")}, {.name = "vaxpy", .summary = "alpha * src0 + src1, rounded once", .dtypes = kHalfAndSingle,
                                                        .bind = applies<MultiplyAdd, 0, kFromScalar, 1>, .cost = Cost::Multiply, .op = fused}),
      with_carry<false>("vaddc", "lhs + rhs, and its carry", false),
      with_carry<false>("vaddcs", "lhs + rhs + carry_in, and its carry", true),
      with_carry<true>("vsubc", "lhs - rhs, and its carry", false),
      with_carry<true>("vsubcs", "lhs - rhs - (1 - carry_in), and its carry", true),
      {.name = "vcmp", .summary = "the active lanes in which src0 compares so with src1", .results = {mask("result")},
       .operands = {vec("src0"), vec("src1"), mask()}, .modes = {comparison}, .dtypes = kNumbers, .bind = compares<1>,
       .flow = Flow::Lanewise, .op = picks},
      {.name = "vcmps", .summary = "the active lanes in which src compares so with scalar", .results = {mask("result")},
       .operands = {vec("src"), value(), mask()}, .modes = {comparison}, .dtypes = kNumbers, .bind = compares<kFromScalar>,
       .flow = Flow::Lanewise, .op = picks},
      {.name = "vsel", .summary = "src0 in the active lanes, and src1 in the others", .results = {vec("result")},
       .operands = {vec("src0"), vec("src1"), mask()}, .dtypes = kNumbers, .bind = selects, .flow = Flow::Lanewise, .op = picks},
      {.name = "vbr", .summary = "value in every lane", .results = {vec("result")}, .operands = {value("value")},
       .bind = applies<Copy, kFromScalar>, .op = picks},
      {.name = "vdup", .summary = "a scalar, or the lowest or highest lane of a vector, in every active lane",
       .results = {vec("result")}, .operands = {{"input", Shape::Any}, mask()}, .modes = {{"position", {"LOWEST", "HIGHEST"}, true}},
       .bind = duplicates, .clears_inactive = true, .op = picks},
      {.name = "vci", .summary = "index plus the number of each lane, which DESC counts from the last", .results = {vec("result")}, .operands = {value("index")},
       .modes = {{"order", {"ASC", "DESC"}, true}}, .dtypes = kIntegers | kHalfAndSingle, .bind = counts, .op = picks,
       .note = "PTOAS's manual has DESC count down from index, and no golden covers that. The vendor's manual and pto-isa's "
               "board tests, which won, have it count down to index."},
      {.name = "vbitcast", .summary = "the same bits as another type", .results = {any_vec("result")}, .operands = {vec("input")},
       .bind = reinterprets, .cost = Cost::Free, .flow = Flow::Lanewise},
      {.name = "pbitcast", .summary = "the same bits as a mask for other lanes", .results = {any_mask("result")},
       .operands = {any_mask("input")}, .bind = reinterprets, .cost = Cost::Free, .flow = Flow::Lanewise},
  };
  // clang-format on
}

}  // namespace ptosim::isa::scope::lanewise

#include "isa/simt/ops.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "isa/support/fault.hpp"

namespace ptosim::isa::simt {
namespace {

using enum DType;
using Apply = Scalar (*)(Scalar, Scalar, Scalar);

int bits_of_element(DType dtype) { return is_packed(dtype) ? 4 : 8 * info_of(dtype).bytes; }

// ---- Elements

/// Computes in double, and rounds once.
template <auto Function>
Scalar in_double(Scalar a, Scalar b, Scalar /*c*/) {
  return Scalar::from_real(a.dtype, Function(a.real(), b.real()));
}

template <Rounding How>
Scalar to_integral(Scalar a, Scalar /*b*/, Scalar /*c*/) {
  return Scalar::from_real(a.dtype, round_to_integral(a.real(), How));
}

template <auto Function>
Scalar on_bits(Scalar a, Scalar b, Scalar /*c*/) {
  return Scalar::from_integer(a.dtype, static_cast<int64_t>(Function(a.bits, b.bits)));
}

template <typename Function>
Scalar on_numbers(Scalar a, Scalar b, Scalar c) {
  return is_float(a.dtype) ? in_double<Function{}>(a, b, c) : on_bits<Function{}>(a, b, c);
}

Scalar clear_sign(Scalar a, Scalar /*b*/, Scalar /*c*/) {
  return {a.dtype, a.bits & ~(uint64_t{1} << (bits_of_element(a.dtype) - 1))};
}

/// The product is exact in double. The sum is rounded to odd there, so that the last rounding is the only one to show.
Scalar fused_multiply_add(Scalar a, Scalar b, Scalar c) {
  const double product = a.real() * b.real();
  double sum = product + c.real();
  const double part = sum - product;
  const double error = (product - (sum - part)) + (c.real() - part);
  if (std::isfinite(sum) && error != 0 && (std::bit_cast<uint64_t>(sum) & 1) == 0)
    sum = std::nextafter(sum, std::copysign(HUGE_VAL, error));
  return Scalar::from_real(a.dtype, sum);
}

/// For floats, -0 is less than +0.
bool is_less(Scalar a, Scalar b) {
  if (!is_float(a.dtype)) return info_of(a.dtype).is_signed ? a.integer() < b.integer() : a.bits < b.bits;
  return a.real() < b.real() || (a.real() == b.real() && std::signbit(a.real()) && !std::signbit(b.real()));
}

/// A NaN loses against any number.
template <bool Greatest>
Scalar extreme(Scalar a, Scalar b, Scalar /*c*/) {
  return std::isnan(a.real()) || (Greatest ? is_less(a, b) : is_less(b, a)) ? b : a;
}

__uint128_t full_product(Scalar a, Scalar b) {
  if (info_of(a.dtype).is_signed) return static_cast<__int128_t>(a.integer()) * b.integer();
  return static_cast<__uint128_t>(a.bits) * b.bits;
}

Scalar high_product(Scalar a, Scalar b, Scalar /*c*/) {
  return Scalar::from_integer(a.dtype, static_cast<int64_t>(full_product(a, b) >> bits_of_element(a.dtype)));
}

Scalar wide_product(Scalar a, Scalar b, Scalar /*c*/) { return {I64, static_cast<uint64_t>(full_product(a, b))}; }

Scalar permute_bytes(Scalar high, Scalar low, Scalar selector) {
  const uint64_t bytes = high.bits << 32 | low.bits;
  Scalar result{high.dtype};
  for (int i = 0; i < 4; ++i) result.bits |= ((bytes >> (8 * ((selector.bits >> (4 * i)) & 7))) & 0xFF) << (8 * i);
  return result;
}

// ---- Lanes

int group_start(int lane, int width) { return lane - lane % width; }
int within_group(int lane, int source, int width) {
  return source >= 0 && group_start(source, width) == group_start(lane, width) ? source : lane;
}

template <std::size_t Axis>
int64_t thread_index(const Place& place) {
  const int64_t stride = (Axis > 0 ? place.dims[0] : 1) * (Axis > 1 ? place.dims[1] : 1);
  return place.thread / stride % place.dims[Axis];
}

int64_t zero(const Place& /*place*/) { return 0; }
int64_t lanes_below(const Place& place) { return (int64_t{1} << place.lane()) - 1; }
int64_t lanes_up_to(const Place& place) { return (int64_t{2} << place.lane()) - 1; }

// ---- Rows

Op query(std::string_view name, std::string_view summary, int64_t (*ask)(const Place&), DType result = I32) {
  return {.name = name, .summary = summary, .form = Form::Query, .types = {{result}}, .operands = 0, .query = ask};
}

Op arithmetic(std::string_view name, std::string_view summary, Types types, int operands, Apply apply,
              Unit unit = Unit::Arithmetic) {
  return {.name = name, .summary = summary, .unit = unit, .types = types, .operands = operands, .apply = apply};
}

Op product(std::string_view name, std::string_view summary, DTypes types, Apply apply) {
  Op op = arithmetic(name, summary, {types}, 2, apply);
  op.signedness = Signedness::Required;
  op.widens = apply == wide_product;
  return op;
}

Op atomic(std::string_view name, std::string_view summary, Types types, Apply apply) {
  Op op = arithmetic(name, summary, types, apply == nullptr ? 2 : 1, apply, Unit::Atomic);
  op.form = Form::Atomic;
  op.signedness = Signedness::Optional;
  return op;
}

Op vote(std::string_view name, std::string_view summary, LaneMask (*decide)(LaneMask, LaneMask), DTypes result = {}) {
  return {.name = name,
          .summary = summary,
          .form = Form::Vote,
          .unit = Unit::Collective,
          .types = {result},
          .vote = decide};
}

Op shuffle(std::string_view name, std::string_view summary, int (*source)(int, int, int)) {
  return {.name = name,
          .summary = summary,
          .form = Form::Shuffle,
          .unit = Unit::Collective,
          .types = {{I32, I64, F16, F32}, {F16}},
          .source = source};
}

Op redux(std::string_view name, std::string_view summary, Signedness signedness, Apply apply) {
  Op op = arithmetic(name, summary, {{I32, F16, F32}}, 1, apply, Unit::Collective);
  op.form = Form::Redux;
  op.signedness = signedness;
  return op;
}

Op noted(Op op, std::string_view note) {
  op.note = note;
  return op;
}

Op library_only(Op op) {
  op.is_library_only = true;
  return op;
}

Op uncovered(Op op) {
  op.is_uncovered = true;
  return op;
}

std::vector<Op> rows() {
  using P = const Place&;
  using enum Signedness;
  constexpr Types kHalfOrFloat{{F16, F32}, {F16}};
  constexpr Types kSingleFloats{{F16, BF16, F32}};
  constexpr Types kFloats{{F16, BF16, F32}, {F16, BF16}};
  constexpr Types kIntegers{{I32, I64}};
  constexpr Types kNumbers{{I32, I64, F16, BF16, F32}, {F16, BF16}};
  constexpr Unit kSpecial = Unit::Special;
  constexpr std::string_view kClock = "It counts the thread's instructions, since no value may depend on the timing.";
  constexpr std::string_view kNoGrid =
      "The docs call it a size of the grid, but upstream's golden has 0, and the golden "
      "won. get_block_num gives the number of blocks.";
  constexpr std::string_view kNoNan = "A NaN loses against any number.";
  constexpr std::string_view kSoftware =
      "The result is the accurate one. ptoas uses a polynomial, which loses "
      "precision for large angles.";
  // clang-format off
  return {
      query("get_tid_x", "the thread's x in its launch", thread_index<0>),
      query("get_tid_y", "the thread's y in its launch", thread_index<1>),
      query("get_tid_z", "the thread's z in its launch", thread_index<2>),
      query("get_block_dim_x", "the launch's threads along x", [](P place) { return place.dims[0]; }),
      query("get_block_dim_y", "the launch's threads along y", [](P place) { return place.dims[1]; }),
      query("get_block_dim_z", "the launch's threads along z", [](P place) { return place.dims[2]; }),
      noted(query("get_grid_dim_x", "0, since a launch inside a kernel has no grid", zero), kNoGrid),
      noted(query("get_grid_dim_y", "0, since a launch inside a kernel has no grid", zero), kNoGrid),
      noted(query("get_grid_dim_z", "0, since a launch inside a kernel has no grid", zero), kNoGrid),
      query("get_block_idx_x", "the number of this block", [](P place) -> int64_t { return place.block; }),
      uncovered(query("get_block_idx_y", "0, as the blocks lie along x", zero)),
      uncovered(query("get_block_idx_z", "0, as the blocks lie along x", zero)),
      uncovered(query("get_veccoreid", "the number of this vector core in its device",
                            [](P place) -> int64_t { return place.vector_core; })),
      uncovered(noted(query("get_clock32", "a rising count", [](P place) { return place.clock; }), kClock)),
      uncovered(noted(query("get_clock64", "a rising count", [](P place) { return place.clock; }, I64), kClock)),
      query("get_laneid", "the thread's lane in its warp", [](P place) -> int64_t { return place.lane(); }),
      query("get_lanemask_eq", "the bit of this lane", [](P place) { return lanes_below(place) + 1; }),
      query("get_lanemask_lt", "the bits of the lanes below this one", lanes_below),
      query("get_lanemask_le", "the bits of the lanes up to this one", lanes_up_to),
      query("get_lanemask_ge", "the bits of the lanes from this one on", [](P place) { return ~lanes_below(place); }),
      query("get_lanemask_gt", "the bits of the lanes above this one", [](P place) { return ~lanes_up_to(place); }),

      arithmetic("absf", "the absolute value", {{F16, F32}, {F16, BF16}}, 1, clear_sign),
      arithmetic("sqrt", "the square root", kHalfOrFloat, 1,
                 in_double<[](double x, double) { return std::sqrt(x); }>, kSpecial),
      arithmetic("exp", "e to the power of a number", kHalfOrFloat, 1,
                 in_double<[](double x, double) { return std::exp(x); }>, kSpecial),
      arithmetic("log", "the natural logarithm", kHalfOrFloat, 1,
                 in_double<[](double x, double) { return std::log(x); }>, kSpecial),
      uncovered(noted(arithmetic("sin", "the sine", {{F32}}, 1,
                                       in_double<[](double x, double) { return std::sin(x); }>, kSpecial), kSoftware)),
      uncovered(noted(arithmetic("cos", "the cosine", {{F32}}, 1,
                                       in_double<[](double x, double) { return std::cos(x); }>, kSpecial), kSoftware)),
      arithmetic("pow", "one number to the power of another", kHalfOrFloat, 2,
                 in_double<[](double x, double y) { return std::pow(x, y); }>, kSpecial),
      arithmetic("ceil", "rounds up to a whole number", kSingleFloats, 1, to_integral<Rounding::Ceil>),
      arithmetic("floor", "rounds down to a whole number", kSingleFloats, 1, to_integral<Rounding::Floor>),
      arithmetic("rint", "rounds to a whole number, with ties to even", kSingleFloats, 1,
                 to_integral<Rounding::NearestEven>),
      arithmetic("round", "rounds to a whole number, with ties away from zero", kSingleFloats, 1,
                 to_integral<Rounding::NearestAway>),
      noted(arithmetic("fmin", "the lesser of two floats", kFloats, 2, extreme<false>), kNoNan),
      noted(arithmetic("fmax", "the greater of two floats", kFloats, 2, extreme<true>), kNoNan),
      arithmetic("fma", "a * b + c, rounded once", kFloats, 3, fused_multiply_add),
      noted(arithmetic("prmt", "four of the eight bytes of two words", {{I32}}, 3, permute_bytes),
            "The second operand has bytes 0 to 3, and each selector counts modulo 8, as in upstream's golden."),
      product("mulhi", "the upper half of a product", {I32, I64}, high_product),
      product("mul_i32toi64", "the whole product of two 32-bit integers", {I32}, wide_product),

      atomic("atomic_exch", "replaces an element", kNumbers, [](Scalar, Scalar value, Scalar) { return value; }),
      atomic("atomic_cas", "replaces an element if it has the bits of another value", kNumbers, nullptr),
      atomic("atomic_add", "adds to an element", kNumbers, on_numbers<std::plus<>>),
      uncovered(atomic("atomic_sub", "subtracts from an element", kNumbers, on_numbers<std::minus<>>)),
      atomic("atomic_min", "lowers an element to a value", kNumbers, extreme<false>),
      atomic("atomic_max", "raises an element to a value", kNumbers, extreme<true>),
      atomic("atomic_and", "clears bits of an element", kIntegers, on_bits<std::bit_and<>{}>),
      uncovered(atomic("atomic_or", "sets bits of an element", kIntegers, on_bits<std::bit_or<>{}>)),
      uncovered(atomic("atomic_xor", "flips bits of an element", kIntegers, on_bits<std::bit_xor<>{}>)),
      library_only(atomic("atomic_inc", "counts an element up, and back to 0 after a value", kIntegers,
                          on_bits<[](uint64_t old, uint64_t last) { return (old >= last) ? 0 : old + 1; }>)),
      library_only(atomic("atomic_dec", "counts an element down, and back to a value after 0", kIntegers,
                          on_bits<[](uint64_t old, uint64_t last) { return (old == 0 || old > last) ? last : old - 1; }>)),

      vote("vote_all", "whether a condition holds in all active lanes",
           [](LaneMask ayes, LaneMask active) -> LaneMask { return ayes == active ? 1 : 0; }),
      vote("vote_any", "whether a condition holds in any active lane",
           [](LaneMask ayes, LaneMask) -> LaneMask { return ayes != 0 ? 1 : 0; }),
      vote("vote_uni", "whether all active lanes agree on a condition",
           [](LaneMask ayes, LaneMask active) -> LaneMask { return ayes == 0 || ayes == active ? 1 : 0; }),
      vote("vote_ballot", "the bits of the active lanes in which a condition holds",
           [](LaneMask ayes, LaneMask) { return ayes; }, {I32}),

      shuffle("shuffle_idx", "the value of one lane of the group",
              [](int lane, int index, int width) { return group_start(lane, width) + index % width; }),
      shuffle("shuffle_up", "the value of a lower lane of the group, or else the lane's own",
              [](int lane, int offset, int width) { return within_group(lane, lane - offset, width); }),
      shuffle("shuffle_down", "the value of a higher lane of the group, or else the lane's own",
              [](int lane, int offset, int width) { return within_group(lane, lane + offset, width); }),
      noted(shuffle("shuffle_bfly", "the value of the lane whose number differs in some bits",
                    [](int lane, int mask, int width) {
                      return (lane ^ mask) < group_start(lane, width) + width ? lane ^ mask : lane;
                    }),
            "It may read from a lower group, but not from a higher one, as the vendor's manual says."),

      noted(redux("redux_add", "the sum over the active lanes", Optional, on_numbers<std::plus<>>),
            "Floats are summed in a tree, which is assumed to pair neighbours first."),
      redux("redux_max", "the greatest value of the active lanes", Required, extreme<true>),
      redux("redux_min", "the least value of the active lanes", Required, extreme<false>),
  };
  // clang-format on
}

}  // namespace

Scalar Type::element(uint64_t bits, int index) const {
  const int width = bits_of_element(dtype);
  return {dtype, width == 64 ? bits : (bits >> (index * width)) & ((uint64_t{1} << width) - 1)};
}

uint64_t Type::placed(Scalar element, int index) const { return element.bits << (index * bits_of_element(dtype)); }

std::string Type::to_string() const {
  return is_pair && !is_packed(dtype) ? fmt::format("vector<2x{}>", name_of(dtype)) : std::string(name_of(dtype));
}

std::string Types::to_string() const {
  std::vector<std::string> names;
  for (const DType dtype : single.members()) names.push_back(Type{dtype}.to_string());
  for (const DType dtype : pairs.members()) names.push_back(Type{dtype, true}.to_string());
  return fmt::to_string(fmt::join(names, ", "));
}

std::span<const Op> all_ops() {
  static const std::vector<Op> ops = rows();
  return ops;
}

const Op* find_op(std::string_view name) {
  const auto found = std::ranges::find(all_ops(), name, &Op::name);
  return found == all_ops().end() ? nullptr : &*found;
}

uint64_t compute(const Op& op, Type type, const std::array<uint64_t, 3>& operands) {
  const auto at = [&](int index) {
    return type.placed(
        op.apply(type.element(operands[0], index), type.element(operands[1], index), type.element(operands[2], index)),
        index);
  };
  return at(0) | (type.is_pair ? at(1) : 0);
}

uint64_t update(const Op& op, Type type, uint64_t old, uint64_t first, uint64_t second) {
  if (op.apply == nullptr) return old == first ? second : old;
  return compute(op, type, {old, first});
}

uint64_t reduce(const Op& op, DType dtype, const std::array<uint64_t, kWarpSize>& values, LaneMask active) {
  std::array<Scalar, kWarpSize> parts;
  std::ranges::transform(values, parts.begin(), [&](uint64_t bits) { return Scalar{dtype, bits}; });
  const auto holds = [&](int lane) { return ((active >> lane) & 1) != 0; };
  for (int step = 1; step < kWarpSize; step *= 2) {
    for (int lane = 0; lane < kWarpSize; lane += 2 * step) {
      if (!holds(lane + step)) continue;
      parts[lane] = holds(lane) ? op.apply(parts[lane], parts[lane + step], {}) : parts[lane + step];
      active |= 1U << lane;
    }
  }
  return parts[0].bits;
}

void verify_type(const Op& op, Type type) {
  Type signless = type;
  if (type.dtype == U32 || type.dtype == U64) signless.dtype = type.dtype == U32 ? I32 : I64;
  if (!op.types.contains(signless))
    throw invalid_form("the type {} is not supported; expected one of {}", type.to_string(), op.types.to_string());
}

void verify_atomic_space(Type type, Space space) {
  if (space != Space::Gm && space != Space::Vec)
    throw invalid_form("an atomic works in GM or UB, and not in {}", memory_name(space));
  if (space == Space::Vec && size_of(type.dtype) == 8) throw invalid_form("UB has no atomics of 64 bits");
}

int count_threads(const Dim3& dims) {
  const bool are_sizes = std::ranges::all_of(dims, [](int64_t size) { return size >= 1 && size <= kMaxThreads; });
  const int64_t threads = are_sizes ? dims[0] * dims[1] * dims[2] : 0;
  if (threads < 1 || threads > kMaxThreads)
    throw invalid("a launch has 1 to {} threads, but this one has {}", kMaxThreads, fmt::join(dims, " x "));
  return static_cast<int>(threads);
}

}  // namespace ptosim::isa::simt

// The arith dialect, on scalars. Integers wrap at their width, and floats round to nearest even.
#include <algorithm>
#include <cmath>

#include "frontends/ir/lowering/short_vectors.hpp"
#include "frontends/ir/ops/table.hpp"

namespace ptosim::ir {
namespace {

using isa::DType;
using isa::Scalar;
using Kind = Type::Kind;

constexpr Lowering::Kinds kIntegers = Lowering::kIntegers;
constexpr Lowering::Kinds kFloats{Kind::Float};

/// An integer operand, read both ways, since its type does not say which is meant.
struct Integer {
  Integer(int64_t value, int width) : s(value), u(unsigned_of(value, width)) {}

  int64_t s;
  uint64_t u;
};

double rounded(DType dtype, double value) { return Scalar::from_real(dtype, value).real(); }

/// Accepts overflow and fastmath flags. They only permit optimisations, and the plain result is always allowed.
void ignore_flags(Lowering& lowering) { lowering.optional_attribute("flags"); }

std::optional<Slot> number_in(std::string_view text, const Type& type) {
  if (type.is_integer()) return parse_integer(text, type.bit_width());
  if (text.starts_with("0x")) {
    // MLIR writes infinities and NaNs as their bits.
    const auto bits = parse_integer(text, type.bit_width());
    return bits ? std::optional(slot_of({type.dtype, unsigned_of(*bits, type.bit_width())})) : std::nullopt;
  }
  const auto real = parse_real(text);
  return real ? std::optional<Slot>(rounded(type.dtype, *real)) : std::nullopt;
}

/// Lowers `dense<1.0>`, which fills a vector, or `dense<[1.0, 2.0]>`.
void vector_constant(Lowering& lowering, const Type& type) {
  size_of_value(type);
  const Attribute& given = lowering.attribute("value");
  std::string list = given.body;
  std::ranges::replace_if(
      list, [](char c) { return std::string_view("[],\t\r\n").find(c) != std::string::npos; }, ' ');
  std::vector<std::string_view> words = words_of(list);
  std::erase(words, "");
  if (words.size() == 1) words.assign(type.shape.front(), std::string_view(words.front()));
  auto lanes = std::make_shared<std::vector<uint64_t>>();
  for (const std::string_view word : words) {
    if (const std::optional<Slot> number = number_in(word, Type::of(type.dtype)))
      lanes->push_back(scalar_of(*number, type.dtype).bits);
  }
  if (lanes->size() != words.size() || std::ssize(words) != type.shape.front())
    lowering.fail(given.position, fmt::format("this is not a value of type {}", type.to_string()));
  lowering.emit([lanes, slot = lowering.define_result(type)](Frame& frame) { frame.slots[slot] = lanes; });
}

void constant(Lowering& lowering) {
  const std::string& text = lowering.attribute("value").text;
  if (!lowering.op().result_types.empty() && lowering.op().result_types.front().kind == Kind::Vector)
    return vector_constant(lowering, lowering.op().result_types.front());
  const bool is_bool = text == "true" || text == "false";
  const Type type = is_bool && lowering.op().result_types.empty()
                        ? Type{Kind::Bool}
                        : lowering.result_type(is_bool ? Lowering::Kinds{Kind::Bool} : kIntegers | kFloats);
  Value result = lowering.new_value(type);
  const std::optional<Slot> value = is_bool ? Slot(-static_cast<int64_t>(text == "true")) : number_in(text, type);
  if (value && type.is_integer()) {
    result.constant = std::get<int64_t>(*value);
    if (result.constant >= 0 && result.constant <= INT32_MAX) result.greatest = result.constant;
  }
  if (!value)
    lowering.fail(lowering.attribute("value").position,
                  fmt::format("{} is not a value of type {}", text, type.to_string()));
  lowering.emit([value = *value, slot = lowering.define_result(result)](Frame& frame) { frame.slots[slot] = value; });
}

/// Returns the position of a comparison's predicate. The custom syntax gives its name, and the generic form its number.
std::size_t predicate_of(Lowering& lowering, std::span<const std::string_view> predicates) {
  if (lowering.op().is_generic) return lowering.integer_attribute("predicate", 0, std::ssize(predicates) - 1);
  return lowering.choice_attribute("predicate", predicates);
}

// ---- Integers

Integer divisor(Integer value) {
  if (value.u == 0) throw isa::invalid("division by zero");
  return value;
}

/// Divides signed integers. A divisor of -1 is special, since dividing the least value by it would trap on the host.
uint64_t quotient(Integer a, Integer b) { return divisor(b).s == -1 ? -a.u : a.s / b.s; }
int64_t remainder(Integer a, Integer b) { return divisor(b).s == -1 ? 0 : a.s % b.s; }

/// Makes the result of an op on two integers, or of a choice between them, with an upper bound if one follows from
/// theirs.
Value result_of(Lowering& lowering, const Value& a, const Value& b) {
  Value result = lowering.new_value(a.type);
  const std::string& op = lowering.site().op;
  if (!b.greatest) return result;
  if (op == "arith.remui" || op == "arith.remsi") result.greatest = *b.greatest - 1;
  if (op == "arith.andi" && b.constant) result.greatest = b.greatest;
  if (op == "arith.addi" && a.greatest && *a.greatest + *b.greatest <= INT32_MAX)
    result.greatest = *a.greatest + *b.greatest;
  if (op == "arith.select" && a.greatest) result.greatest = std::max(a.greatest, b.greatest);
  return result;
}

/// The comparison that an op implies, for the search for control paths. A minimum compares its operands, and is how a
/// kernel cuts its last tile short. An `and` or an `or` of two conditions has three cases: none, one or both hold.
enum class Decides { Nothing, AsMinimum, AsConditions };

template <auto Apply, Decides How = Decides::Nothing>
void integer_binary(Lowering& lowering) {
  ignore_flags(lowering);
  if (const std::vector<Value> in = lowering.operands("in"); in[0].type.kind == Kind::Vector) {
    return lower_lanewise(lowering, in, false, [width = in[0].type.bit_width()](const Slot& a, const Slot& b) {
      return wrap(Apply(Integer(std::get<int64_t>(a), width), Integer(std::get<int64_t>(b), width)), width);
    });
  }
  const std::vector<Value> in = lowering.operands("in", kIntegers);
  lowering.emit([a = in[0].slot, b = in[1].slot, width = in[0].type.bit_width(),
                 result = lowering.define_result(result_of(lowering, in[0], in[1]))](Frame& frame) {
    if (How == Decides::AsMinimum) frame.note_comparison(frame.integer(a), frame.integer(b));
    if (How == Decides::AsConditions && width == 1) frame.note_comparison(-frame.integer(a) - frame.integer(b), 1);
    frame.slots[result] = wrap(Apply(Integer(frame.integer(a), width), Integer(frame.integer(b), width)), width);
  });
}

/// The ops with a second result, which is the carry of a sum or the high half of a product.
enum class Extended { Sum, SignedProduct, UnsignedProduct };

template <Extended What>
void extended(Lowering& lowering) {
  const std::vector<Value> in = lowering.operands("in", kIntegers);
  const int low = lowering.define_result(in[0].type);
  const int high = lowering.define_result(What == Extended::Sum ? Type{Kind::Bool} : in[0].type);
  lowering.emit([slots = slots_of(in), width = in[0].type.bit_width(), low, high](Frame& frame) {
    const Integer a(frame.integer(slots[0]), width);
    const Integer b(frame.integer(slots[1]), width);
    __uint128_t full = static_cast<__uint128_t>(a.u) + b.u;
    if (What != Extended::Sum)
      full = What == Extended::SignedProduct ? static_cast<__int128_t>(a.s) * b.s : static_cast<__uint128_t>(a.u) * b.u;
    frame.slots[low] = wrap(static_cast<uint64_t>(full), width);
    frame.slots[high] = wrap(static_cast<uint64_t>(full >> width), What == Extended::Sum ? 1 : width);
  });
}

void compare_integers(Lowering& lowering) {
  static constexpr std::array<std::string_view, 10> kPredicates{"eq",  "ne",  "slt", "sle", "sgt",
                                                                "sge", "ult", "ule", "ugt", "uge"};
  const std::vector<Value> in = lowering.operands("in", kIntegers);
  lowering.emit([predicate = predicate_of(lowering, kPredicates), first = in[0].slot, second = in[1].slot,
                 width = in[0].type.bit_width(), result = lowering.define_result(Type{Kind::Bool})](Frame& frame) {
    const Integer a(frame.integer(first), width);
    const Integer b(frame.integer(second), width);
    frame.note_comparison(a.s, b.s);
    const std::array outcomes{a.s == b.s, a.s != b.s,  (a.s < b.s), a.s <= b.s,  (a.s > b.s),
                              a.s >= b.s, (a.u < b.u), a.u <= b.u,  (a.u > b.u), a.u >= b.u};
    frame.slots[result] = -static_cast<int64_t>(outcomes[predicate]);
  });
}

void select(Lowering& lowering) {
  const std::vector<Value> in = lowering.operands("in");
  if (!in[0].type.matches(in[1].type)) lowering.fail("both values must have one type");
  // The condition's type may come first. The last type is that of the values.
  const Attribute* stated = lowering.optional_attribute("type");
  if (stated != nullptr &&
      (stated->signature.empty() || !std::ranges::equal(stated->signature[0], std::array{in[0].type}, &Type::matches)))
    lowering.fail(stated->position, fmt::format("{} is {}", in[0].name.text, in[0].type.to_string()));
  lowering.emit([condition = lowering.operand("condition", {Kind::Bool}).slot, a = in[0].slot, b = in[1].slot,
                 result = lowering.define_result(result_of(lowering, in[0], in[1]))](Frame& frame) {
    frame.slots[result] = frame.slots[frame.integer(condition) != 0 ? a : b];
  });
}

// ---- Floats

template <auto Apply>
void float_op(Lowering& lowering) {
  ignore_flags(lowering);
  if (const std::vector<Value> in = lowering.operands("in"); in[0].type.kind == Kind::Vector) {
    return lower_lanewise(lowering, in, true,
                          [](const Slot& a, const Slot& b) { return Apply(std::get<double>(a), std::get<double>(b)); });
  }
  const std::vector<Value> in = lowering.operands("in", kFloats);
  lowering.emit([a = in.front().slot, b = in.back().slot, dtype = in[0].type.dtype,
                 result = lowering.define_result(in[0].type)](Frame& frame) {
    frame.slots[result] = rounded(dtype, Apply(frame.get<double>(a), frame.get<double>(b)));
  });
}

/// IEEE's maximum: a NaN wins, and +0 is greater than -0.
double maximum(double a, double b) { return a > b || std::isnan(a) || (a == b && !std::signbit(a)) ? a : b; }

void compare_floats(Lowering& lowering) {
  // The predicates are in MLIR's order. Each has a mask with a bit for every outcome that satisfies it: equal, greater,
  // less, unordered.
  static constexpr std::array<std::string_view, 16> kPredicates{"false", "oeq", "ogt", "oge", "olt", "ole",
                                                                "one",   "ord", "ueq", "ugt", "uge", "ult",
                                                                "ule",   "une", "uno", "true"};
  static constexpr std::array kMasks{0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 8, 15};
  ignore_flags(lowering);
  const std::vector<Value> in = lowering.operands("in", kFloats);
  lowering.emit([mask = kMasks[predicate_of(lowering, kPredicates)], first = in[0].slot, second = in[1].slot,
                 result = lowering.define_result(Type{Kind::Bool})](Frame& frame) {
    const double a = frame.get<double>(first);
    const double b = frame.get<double>(second);
    const std::array outcomes{a == b, (a > b), (a < b), std::isunordered(a, b)};
    const auto outcome = std::ranges::find(outcomes, true) - outcomes.begin();
    frame.slots[result] = -static_cast<int64_t>((mask >> outcome) & 1);
  });
}

// ---- Casts

enum class Number { Signed, Unsigned, Float };

enum class Width { Any, Wider, Narrower };

template <Number From, Number To, Width Change = Width::Any>
void cast(Lowering& lowering) {
  ignore_flags(lowering);
  const Value in = lowering.operand("in", From == Number::Float ? kFloats : kIntegers);
  const Type& type = lowering.result_type(To == Number::Float ? kFloats : kIntegers);
  if (Change != Width::Any &&
      (Change == Width::Wider ? type.bit_width() <= in.type.bit_width() : type.bit_width() >= in.type.bit_width())) {
    lowering.fail(fmt::format("{} is not {} than {}", type.to_string(), Change == Width::Wider ? "wider" : "narrower",
                              in.type.to_string()));
  }
  Value converted = lowering.new_value(type);
  if (From != Number::Float && To != Number::Float) converted.greatest = in.greatest;
  lowering.emit([in = in.slot, from = in.type.bit_width(), to = type.bit_width(), dtype = type.dtype,
                 result = lowering.define_result(converted)](Frame& frame) {
    Scalar value;
    if (From == Number::Float) {
      value = Scalar::from_real(DType::F64, frame.get<double>(in));
    } else {
      const Integer whole(frame.integer(in), from);
      value = From == Number::Signed ? Scalar::from_integer(DType::I64, whole.s) : Scalar{DType::U64, whole.u};
    }
    if (To == Number::Float) {
      frame.slots[result] = value.as(dtype).real();
    } else {
      frame.slots[result] = wrap(value.as(To == Number::Signed ? DType::I64 : DType::U64).bits, to);
    }
  });
}

void reinterpret_vector(Lowering& lowering, const Value& in, const Type& type) {
  if (size_of_value(in.type) != size_of_value(type))
    lowering.fail(fmt::format("{} cannot be read as {}", in.type.to_string(), type.to_string()));
  lowering.emit([in = in.slot, from = in.type, type, result = lowering.define_result(type)](Frame& frame) {
    ValueBytes bytes;
    store_value(frame.slots[in], from, bytes.data());
    frame.slots[result] = load_value(type, bytes.data());
  });
}

/// Lowers arith.bitcast, and the unrealized casts that front ends leave between signed and unsigned integers and from a
/// memref to a pointer.
void reinterpret(Lowering& lowering) {
  const Value source = lowering.operand("in", Lowering::Kinds::all());
  const Type& target = lowering.result_type(Lowering::Kinds::all());
  if (source.type.kind == Kind::Tile && source.type.matches(target))
    return static_cast<void>(lowering.define_result(source));
  if (source.type.kind == Kind::Vector || target.kind == Kind::Vector)
    return reinterpret_vector(lowering, source, target);
  constexpr Lowering::Kinds kNumbers{Kind::Integer, Kind::Index, Kind::Float};
  const Value in = lowering.operand("in", kNumbers | Lowering::Kinds{Kind::MemRef, Kind::Pointer});
  const bool is_number = kNumbers.contains(in.type.kind);
  const Type& type = lowering.result_type(is_number ? kNumbers : Lowering::Kinds{Kind::MemRef, Kind::Pointer});
  if (is_number ? type.bit_width() != in.type.bit_width() : type.space != in.type.space) {
    lowering.fail(fmt::format("{} cannot be read as {}", in.type.to_string(), type.to_string()));
  }
  lowering.emit([in = in.slot, is_number, from = in.type.dtype, to = type.dtype,
                 result = lowering.define_result(type)](Frame& frame) {
    frame.slots[result] = is_number ? slot_of({to, scalar_of(frame.slots[in], from).bits}) : frame.slots[in];
  });
}

}  // namespace

std::vector<OpForm> arith_forms() {
  using enum Number;
  using I = Integer;
  constexpr std::string_view kInteger = "%in , %in (? overflow $flags ?) {} : !in";
  constexpr std::string_view kFloat = "%in , %in (? fastmath $flags ?) {} : !in";
  constexpr std::string_view kCompare = "$predicate , %in , %in (? fastmath $flags ?) {} : !in";
  constexpr std::string_view kCast = "%in (? overflow $flags ?) (? fastmath $flags ?) {} : !in to !";
  // clang-format off
  return {
      {"arith.constant", "", "{} $value (? : ! ?)", constant},
      {"arith.addi", "", kInteger, integer_binary<[](I a, I b) { return a.u + b.u; }>},
      {"arith.subi", "", kInteger, integer_binary<[](I a, I b) { return a.u - b.u; }>},
      {"arith.muli", "", kInteger, integer_binary<[](I a, I b) { return a.u * b.u; }>},
      {"arith.divsi", "", kInteger, integer_binary<quotient>},
      {"arith.remsi", "", kInteger, integer_binary<remainder>},
      {"arith.divui", "", kInteger, integer_binary<[](I a, I b) { return a.u / divisor(b).u; }>},
      {"arith.remui", "", kInteger, integer_binary<[](I a, I b) { return a.u % divisor(b).u; }>},
      {"arith.ceildivui", "", kInteger,
       integer_binary<[](I a, I b) { return a.u / divisor(b).u + (a.u % divisor(b).u != 0 ? 1 : 0); }>},
      {"arith.ceildivsi", "", kInteger,
       integer_binary<[](I a, I b) { return quotient(a, b) + (remainder(a, b) != 0 && (a.s ^ b.s) >= 0 ? 1 : 0); }>},
      {"arith.floordivsi", "", kInteger,
       integer_binary<[](I a, I b) { return quotient(a, b) - (remainder(a, b) != 0 && (a.s ^ b.s) < 0 ? 1 : 0); }>},
      {"arith.maxsi", "", kInteger, integer_binary<[](I a, I b) { return std::max(a.s, b.s); }>},
      {"arith.minsi", "", kInteger, integer_binary<[](I a, I b) { return std::min(a.s, b.s); }, Decides::AsMinimum>},
      {"arith.maxui", "", kInteger, integer_binary<[](I a, I b) { return std::max(a.u, b.u); }>},
      {"arith.minui", "", kInteger, integer_binary<[](I a, I b) { return std::min(a.u, b.u); }, Decides::AsMinimum>},
      {"arith.andi", "", kInteger, integer_binary<[](I a, I b) { return a.u & b.u; }, Decides::AsConditions>},
      {"arith.ori", "", kInteger, integer_binary<[](I a, I b) { return a.u | b.u; }, Decides::AsConditions>},
      {"arith.xori", "", kInteger, integer_binary<[](I a, I b) { return a.u ^ b.u; }>},
      {"arith.shli", "", kInteger, integer_binary<[](I a, I b) { return b.u < 64 ? a.u << b.u : 0; }>},
      {"arith.shrui", "", kInteger, integer_binary<[](I a, I b) { return b.u < 64 ? (a.u >> b.u) : 0; }>},
      {"arith.shrsi", "", kInteger, integer_binary<[](I a, I b) { return (a.s >> std::min<uint64_t>(b.u, 63)); }>},
      {"arith.addui_extended", "", "%in , %in {} : !in , i1", extended<Extended::Sum>},
      {"arith.mulsi_extended", "", kInteger, extended<Extended::SignedProduct>},
      {"arith.mului_extended", "", kInteger, extended<Extended::UnsignedProduct>},
      {"arith.cmpi", "", kCompare, compare_integers},
      {"arith.select", "", "%condition , %in , %in {} (? : =type (? , =type ?) ?)", select},

      {"arith.addf", "", kFloat, float_op<[](double a, double b) { return a + b; }>},
      {"arith.subf", "", kFloat, float_op<[](double a, double b) { return a - b; }>},
      {"arith.mulf", "", kFloat, float_op<[](double a, double b) { return a * b; }>},
      {"arith.divf", "", kFloat, float_op<[](double a, double b) { return a / b; }>},
      {"arith.maximumf", "", kFloat, float_op<maximum>},
      {"arith.minimumf", "", kFloat, float_op<[](double a, double b) { return -maximum(-a, -b); }>},
      {"arith.maxnumf", "", kFloat, float_op<[](double a, double b) { return std::fmax(a, b); }>},
      {"arith.minnumf", "", kFloat, float_op<[](double a, double b) { return std::fmin(a, b); }>},
      {"arith.remf", "", kFloat, float_op<[](double a, double b) { return std::fmod(a, b); }>},
      {"arith.negf", "", "%in (? fastmath $flags ?) {} : !in", float_op<[](double a, double) { return -a; }>},
      {"arith.cmpf", "", kCompare, compare_floats},

      {"arith.index_cast", "", kCast, cast<Signed, Signed>},
      {"arith.index_castui", "", kCast, cast<Unsigned, Unsigned>},
      {"arith.extsi", "", kCast, cast<Signed, Signed, Width::Wider>},
      {"arith.extui", "", kCast, cast<Unsigned, Unsigned, Width::Wider>},
      {"arith.trunci", "", kCast, cast<Signed, Signed, Width::Narrower>},
      {"arith.sitofp", "", kCast, cast<Signed, Float>},
      {"arith.uitofp", "", kCast, cast<Unsigned, Float>},
      {"arith.fptosi", "", kCast, cast<Float, Signed>},
      {"arith.fptoui", "", kCast, cast<Float, Unsigned>},
      {"arith.extf", "", kCast, cast<Float, Float, Width::Wider>},
      {"arith.truncf", "", kCast, cast<Float, Float, Width::Narrower>},
      {"arith.bitcast", "", kCast, reinterpret},
      {"builtin.unrealized_conversion_cast", "", "%in : !in to ! {}", reinterpret},
  };
  // clang-format on
}

}  // namespace ptosim::ir

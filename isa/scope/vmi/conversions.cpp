// The VMI ops that convert each lane to another type. vcvt takes every pair of types that one of the legacy ops takes.
#include <algorithm>

#include "isa/scope/conversion.hpp"
#include "isa/scope/vmi/families.hpp"

namespace ptosim::isa::scope::vmi::conversions {
namespace {

using enum DType;

// The positions in Form::modes.
constexpr std::size_t kRoundingLetter = 0;
constexpr std::size_t kHasSaturation = 1;
constexpr std::size_t kSaturates = 2;

enum class Direction : uint8_t { WidenFloat, NarrowFloat, ToSigned, ToUnsigned, ToFloat, WidenInteger, NarrowInteger };

/// A pair of types that VMI converts between, and the modes that it has.
struct Contract {
  Direction direction;
  std::string_view roundings;  // The letters of those that it takes.
  bool has_saturation = false;
};

bool holds_floats(const Value& value) { return value.is_pair || is_float(value.dtype); }
bool is_bf16x2(const Value& value) { return value.is_pair && value.element_bytes() == 4; }

std::optional<Contract> contract_between(const Value& from, const Value& to) {
  using enum Direction;
  if (is_bf16x2(from) && is_packed(to.dtype)) return Contract{NarrowFloat, "RAFCZ"};
  if (is_packed(from.dtype) && is_bf16x2(to)) return Contract{WidenFloat};
  if (from.is_pair || to.is_pair || is_packed(from.dtype) || is_packed(to.dtype)) return std::nullopt;
  const int32_t growth = to.element_bytes() - from.element_bytes();
  if (holds_floats(from) == holds_floats(to)) {
    if (growth > 0) return Contract{holds_floats(to) ? WidenFloat : WidenInteger};
    if (growth == 0 && (from.dtype != BF16 || to.dtype != F16)) return std::nullopt;
    return holds_floats(to) ? Contract{NarrowFloat, "RAHZ", true} : Contract{NarrowInteger, "", true};
  }
  if (holds_floats(to)) return kSigned.contains(from.dtype) ? std::optional(Contract{ToFloat}) : std::nullopt;
  const DTypes targets = from.dtype == F32    ? DTypes{I16, I32}
                         : from.dtype == F16  ? kSigned | DTypes{U8}
                         : from.dtype == BF16 ? DTypes{I32}
                                              : DTypes{};
  if (!targets.contains(to.dtype)) return std::nullopt;
  // No f16 overflows an i32.
  return Contract{to.dtype == U8 ? ToUnsigned : ToSigned, "RAFCZ", from.dtype != F16 || to.dtype != I32};
}

void convert_vector(const Call& call) {
  const Form& form = call.form;
  const Type& result = form.results.front();
  Conversion conversion{
      .from = form.sources.front().dtype, .to = result.dtype, .saturates = form.modes[kSaturates] != 0};
  // A lane of two 4-bit floats pairs with a lane of two bf16.
  const bool has_pairs = is_packed(conversion.from) || is_packed(conversion.to);
  if (has_pairs) (is_packed(conversion.from) ? conversion.to : conversion.from) = BF16;
  conversion.round_as(static_cast<char>(form.modes[kRoundingLetter]));
  if (form.modes[kHasSaturation] != 0) conversion.follow(call.unit.control);
  convert_lanes(call.results[0], call.sources[0], int64_t{result.lanes} * (has_pairs ? 2 : 1), conversion);
}

/// Completes the form of an op that converts in one direction or, without one, in any.
void converts_in(Binding& binding, std::optional<Direction> direction) {
  const Value& from = binding["source"];
  const Value& to = binding.result();
  require_lanes(to, from.lanes);
  const std::string pair = fmt::format("{} to {}", from.element_name(), to.element_name());
  const std::optional<Contract> contract = contract_between(from, to);
  if (!contract || (direction && direction != contract->direction)) {
    throw invalid("it does not convert {}{}", pair,
                  from.is_signless || to.is_signless ? "; a signless integer counts as unsigned" : "");
  }
  const std::string_view rounding = binding.word("rounding");
  if (!rounding.empty() && contract->roundings.empty()) throw invalid("{} takes no rounding", pair);
  if (contract->roundings.find(rounding) == std::string_view::npos)
    throw invalid("rounding = {} is not supported for {}; expected one of the letters {}", rounding, pair,
                  contract->roundings);
  if (binding.has("saturate") != contract->has_saturation)
    throw invalid("{} {}", pair,
                  contract->has_saturation ? R"(needs saturate = "SAT" or "NOSAT")" : "takes no saturate");
  Form& form = binding.form;
  form.modes[kRoundingLetter] = static_cast<unsigned char>(!rounding.empty()  ? rounding.front()
                                                           : to.dtype == HiF8 ? 'A'
                                                                              : 'R');
  form.modes[kHasSaturation] = contract->has_saturation ? 1 : 0;
  form.modes[kSaturates] = binding.word("saturate") == "SAT" ? 1 : 0;
  form.compute = convert_vector;
  form.flow = Flow::Lanewise;
  form.repeats = std::max(physical_parts(from), physical_parts(to));
}

void converts_any(Binding& binding) {
  converts_in(binding, std::nullopt);
  if (binding["source"].dtype == I32 && binding.result().dtype == I8 && binding.word("saturate") == "SAT")
    throw invalid(R"(A5 cannot saturate si32 to si8; expected saturate = "NOSAT")");
}

template <Direction Only>
void converts(Binding& binding) {
  converts_in(binding, Only);
}

/// ptoas makes signless integers unsigned for vcvt, and leaves them to the hardware, which takes them as signed, here.
void truncates(Binding& binding) {
  converts_in(binding, Direction::NarrowInteger);
  binding.form.sources.front().dtype = binding["source"].hardware_dtype();
  binding.form.results.front().dtype = binding.result().hardware_dtype();
}

void keeps_sign(const Binding& binding) {
  require(binding.row.dtypes.contains(binding.result().dtype), binding.result(), "integers with the sign of source");
}

void gives_single(const Binding& binding) { require(binding.result().dtype == F32, binding.result(), "f32 lanes"); }

Row conversion(Row row) {
  row.results = {vec("result")};
  row.operands = {vec("source")};
  row.cost = Cost::Convert;
  row.traits = {Trait::Converts};
  return row;
}

}  // namespace

std::vector<Row> rows() {
  using enum Direction;
  const Setting rounding{"rounding", Setting::Kind::Word, {"R", "A", "F", "C", "Z", "H"}};
  const Setting saturate{"saturate", Setting::Kind::Word, {"SAT", "NOSAT"}};
  // clang-format off
  return {
      conversion({.name = "vcvt", .summary = "each lane converted to another type",
                  .settings = {rounding, saturate, pmode()}, .bind = converts_any,
                  .note = "Without a rounding it rounds to nearest even, but into hif8 to nearest away from zero. "
                          "Upstream's manual calls H half-up. ptoas passes it on as the hardware's hybrid rounding, "
                          "and in upstream's goldens, which won, that rounds to f8E4M3 and f8E5M2 toward zero. Those "
                          "goldens also have stray codes where A, H or Z overflows these types, and ptosim saturates "
                          "there.",
                  .is_covered = true}),
      conversion({.name = "extf", .summary = "each float as a wider one", .bind = converts<WidenFloat>}),
      conversion({.name = "truncf", .summary = "each float rounded to a narrower one", .settings = {rounding, saturate},
                  .bind = converts<NarrowFloat>}),
      conversion({.name = "fptosi", .summary = "each float rounded to a signed integer",
                  .settings = {rounding, saturate}, .bind = converts<ToSigned>,
                  .note = "Without a rounding it rounds to nearest even, unlike arith.fptosi."}),
      conversion({.name = "fptoui", .summary = "each f16 rounded to a ui8", .settings = {rounding, saturate},
                  .bind = converts<ToUnsigned>,
                  .note = "Without a rounding it rounds to nearest even, unlike arith.fptoui."}),
      conversion({.name = "sitofp", .summary = "each si32 rounded to an f32", .dtypes = {I32}, .rules = {gives_single},
                  .bind = converts<ToFloat>}),
      conversion({.name = "extsi", .summary = "each signed integer as a wider one", .dtypes = kSigned,
                  .rules = {keeps_sign}, .bind = converts<WidenInteger>, .is_covered = true}),
      conversion({.name = "extui", .summary = "each unsigned integer as a wider one", .dtypes = kUnsigned,
                  .rules = {keeps_sign}, .bind = converts<WidenInteger>, .is_covered = true}),
      conversion({.name = "trunci", .summary = "each integer as a narrower one", .settings = {saturate},
                  .bind = truncates,
                  .note = "Unlike vcvt, it takes signless integers as signed.", .is_covered = true}),
  };
  // clang-format on
}

}  // namespace ptosim::isa::scope::vmi::conversions

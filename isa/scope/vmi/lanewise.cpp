// The VMI ops whose result in each lane comes from that lane of each source: arithmetic, comparisons and selections.
// Nearly all of them compute as a VPTO op does.
#include "isa/scope/vmi/masks.hpp"
#include "isa/simd/paths.hpp"

namespace ptosim::isa::scope::vmi::lanewise {
namespace {

constexpr DTypes kMultipliable = kWords | DTypes{DType::I16, DType::U16};

constexpr std::string_view kMaskNote =
    R"(Inactive lanes are zero, or with pmode = "merge" those of the first operand. ptoas's lowering drops the mask, )"
    "and computes them; its manual won.";
constexpr std::string_view kScalarNote = R"(With pmode = "merge", the inactive lanes are those of src.)";
constexpr std::string_view kAccumulatorNote =
    R"(Inactive lanes are zero, or with pmode = "merge" those of acc. ptoas's lowering drops the mask, and computes )"
    "them; its manual won.";
constexpr std::string_view kComparisonNote = "The ordered predicates are the plain ones, so `one` holds for a NaN.";

/// The operands and the result are all vectors, or else all masks, which then take no governing mask.
void vectors_or_masks(const Binding& binding) {
  const Value& result = binding.result();
  for (const Value& operand : binding.signature.operands) {
    if (operand.name != "mask")
      require(operand.kind == result.kind, operand, result.is_mask() ? "a mask, like result" : "a vector, like result");
  }
  if (result.is_vector()) return;
  if (binding.find("mask") != nullptr || binding.has("pmode")) throw invalid("logic on masks takes no mask or pmode");
  same_masks(binding);
}

template <Function Applied>
void on_bits(Binding& binding) {
  binding.result().is_mask() ? masks::compute_logic(binding.form, Applied) : binding.compute_alike();
}

/// Makes the integers of a form signed, or unsigned, whatever their types say.
void impose_sign(Form& form, bool is_signed) {
  for (Types* types : {&form.sources, &form.results}) {
    for (Type& type : *types) {
      if (type.kind == Type::Kind::Vector)
        type.dtype = is_signed ? signed_of_size(type.element_bytes()) : unsigned_of_size(type.element_bytes());
    }
  }
}

void multiplies_long(Binding& binding) {
  const Value& data = binding.data();
  require(data.lanes == 64 || data.lanes == 128 || data.lanes == 256, data, "64, 128 or 256 lanes");
  require(data.dtype == DType::U32, data, "i32 or ui32 lanes");
  impose_sign(binding.form, data.is_signless);
  binding.compute_alike();
}

/// Returns a predicate without the letter that says whether it is ordered or signed.
std::string_view plain_predicate(std::string_view predicate) { return predicate.substr(predicate.size() - 2); }

void compares(Binding& binding) {
  const std::string_view predicate = binding.word("cmp");
  if (predicate.starts_with('o') && !is_float(binding.data().dtype))
    throw invalid("cmp = {} is only for floats; the type of an integer says whether it is signed", predicate);
  require_lanes(binding.result(), binding.data().lanes);
  binding.compute_alike(plain_predicate(predicate));
}

void compares_by_predicate(Binding& binding) {
  const std::string_view predicate = binding.word("predicate");
  require_mask_for(binding.result(), binding.data());
  if (!is_float(binding.data().dtype)) impose_sign(binding.form, predicate.starts_with('s'));
  binding.compute_alike(plain_predicate(predicate));
}

void selects(Binding& binding) {
  binding.take_operands({"true_value", "false_value", "mask"});
  binding.compute_alike();
}

void exp_of_difference(const Call& call) {
  const Type& type = call.form.sources.front();
  std::array<std::array<float, kMaxLanes>, 2> wide;
  for (std::size_t k = 0; k < wide.size(); ++k) widen_lanes(wide[k].data(), type.dtype, call.sources[k], type.lanes);
  for (int32_t i = 0; i < type.lanes; ++i) wide[0][i] -= wide[1][i];
  simd::loops().apply(simd::Unary::Exponential, {call.results[0], 0, 1, type.lanes},
                      {reinterpret_cast<const std::byte*>(wide[0].data())}, false);
  if (call.form.modes[0] != 0 && !call.mask().is_full()) report_nothing_to_merge(call);
}

void takes_exp_of_difference(Binding& binding) {
  const Value& x = binding["x"];
  require_elements_of(binding["max"], x);
  require_lanes(binding["max"], x.lanes);
  require_lanes(binding.result(), x.lanes);
  require(binding.result().dtype == DType::F32, binding.result(), "f32 lanes");
  Form& form = binding.form;
  form.compute = exp_of_difference;
  form.flow = Flow::Lanewise;
  form.clears_inactive = true;
  form.repeats = physical_parts(binding.result());
  form.modes[0] = binding.merges() && x.dtype != DType::F32 ? 1 : 0;
  if (binding.merges() && x.dtype == DType::F32) binding.keep_inactive_lanes_of("x");
}

/// ptoas makes a maximum, a minimum, a product and a sum of a leaky relu.
void takes_four_steps(Binding& binding) {
  binding.compute_alike();
  binding.form.repeats *= 4;
}

Row with(std::vector<Parameter> operands, Row row) {
  row.operands = std::move(operands);
  if (row.results.empty()) row.results = {vec("result")};
  if (row.like.empty()) row.like = row.name;
  row.rules.insert(row.rules.end(), {same_vectors, mask_fits, scalars_fit});
  return row;
}

/// Makes the row of a public op, which has a governing mask and a pmode.
Row masked(std::vector<Parameter> operands, std::string_view note, Row row) {
  row.settings = {pmode()};
  if (row.note.empty()) row.note = note;
  return with(std::move(operands), std::move(row));
}

Row unary(Row row) { return masked({vec("source"), mask().optional()}, kMaskNote, std::move(row)); }
Row binary(Row row) { return masked({vec("lhs"), vec("rhs"), mask().optional()}, kMaskNote, std::move(row)); }
Row with_scalar(Row row, Shape scalar = Shape::Scalar) {
  return masked({vec("src"), {"scalar", scalar}, mask()}, kScalarNote, std::move(row));
}

template <Function Applied>
Row bitwise(std::string_view name, std::string_view summary, bool is_covered = false) {
  Row row{.name = name,
          .summary = summary,
          .results = {vec("result")},
          .dtypes = kSmallIntegers,
          .rules = {vectors_or_masks},
          .bind = on_bits<Applied>,
          .is_covered = is_covered};
  row = Applied == Function::Not ? unary(std::move(row)) : binary(std::move(row));
  for (std::vector<Parameter>* parameters : {&row.operands, &row.results}) {
    for (Parameter& parameter : *parameters) {
      if (parameter.shape == Shape::Vector) parameter.shape = Shape::VectorOrMask;
    }
  }
  return row;
}

Row with_carry(std::string_view name, std::string_view summary, std::vector<Parameter> operands) {
  return with(std::move(operands), {.name = name,
                                    .summary = summary,
                                    .results = {vec("result"), mask("carry")},
                                    .dtypes = kWords,
                                    .rules = {same_masks}});
}

Row comparison(std::vector<Parameter> operands, Row row) {
  row.results = {mask("result")};
  if (row.dtypes.contains(DType::F32)) row.note = kComparisonNote;
  return with(std::move(operands), std::move(row));
}

/// Makes the row of a legacy op, which has no mask.
Row legacy(int sources, std::string_view name, std::string_view like, DTypes dtypes, std::string_view summary) {
  return with(sources == 1 ? std::vector{vec("source")} : std::vector{vec("lhs"), vec("rhs")},
              {.name = name, .summary = summary, .dtypes = dtypes, .like = like});
}

}  // namespace

std::vector<Row> rows() {
  using enum Setting::Kind;
  constexpr DTypes kRectifiable = kHalfAndSingle | DTypes{DType::I32};
  const std::vector<std::string_view> predicates{"eq",  "ne",  "lt",  "le",  "gt",  "ge",
                                                 "oeq", "one", "olt", "ole", "ogt", "oge"};
  const std::vector<std::string_view> integer_predicates{"eq",  "ne",  "slt", "sle", "sgt",
                                                         "sge", "ult", "ule", "ugt", "uge"};
  const std::vector<Setting> comparing{{"cmp", Word, predicates, true}, {"pmode", Word, {"zeroing", "merge"}}};
  const std::vector<Parameter> selected{mask(), vec("true_value"), vec("false_value")};
  // clang-format off
  return {
      binary({.name = "vadd", .summary = "lhs + rhs", .dtypes = kNumbers, .is_covered = true}),
      binary({.name = "vsub", .summary = "lhs - rhs", .dtypes = kNumbers, .is_covered = true}),
      binary({.name = "vmul", .summary = "lhs * rhs", .dtypes = kMultipliable | kFloats, .is_covered = true}),
      binary({.name = "vdiv", .summary = "lhs / rhs", .dtypes = kHalfAndSingle, .is_covered = true}),
      binary({.name = "vmax", .summary = "the greater of lhs and rhs", .dtypes = kNumbers, .is_covered = true}),
      binary({.name = "vmin", .summary = "the lesser of lhs and rhs", .dtypes = kNumbers, .is_covered = true}),
      binary({.name = "vshl", .summary = "lhs << rhs", .dtypes = kSmallIntegers, .is_covered = true}),
      binary({.name = "vshr", .summary = "lhs >> rhs, which keeps the sign of a signed type", .dtypes = kSmallIntegers,
              .is_covered = true}),
      bitwise<Function::And>("vand", "lhs & rhs, of vectors or of masks", true),
      bitwise<Function::Or>("vor", "lhs | rhs, of vectors or of masks"),
      bitwise<Function::Xor>("vxor", "lhs ^ rhs, of vectors or of masks"),
      bitwise<Function::Not>("vnot", "~source, of a vector or of a mask"),
      unary({.name = "vabs", .summary = "the absolute value of source", .dtypes = kSigned | kFloats,
             .is_covered = true}),
      unary({.name = "vneg", .summary = "-source", .dtypes = kSmallIntegers | kHalfAndSingle}),
      unary({.name = "vrelu", .summary = "max(source, 0)", .dtypes = kRectifiable}),
      unary({.name = "vexp", .summary = "e to the power of source", .dtypes = kHalfAndSingle, .is_covered = true}),
      unary({.name = "vln", .summary = "the natural logarithm of source", .dtypes = kHalfAndSingle}),
      unary({.name = "vsqrt", .summary = "the square root of source", .dtypes = kHalfAndSingle}),
      with_scalar({.name = "vadds", .summary = "src + scalar", .dtypes = kNumbers}),
      with_scalar({.name = "vmuls", .summary = "src * scalar", .dtypes = kMultipliable | kHalfAndSingle}),
      with_scalar({.name = "vmaxs", .summary = "the greater of src and scalar", .dtypes = kNumbers}),
      with_scalar({.name = "vmins", .summary = "the lesser of src and scalar", .dtypes = kNumbers}),
      with_scalar({.name = "vshls", .summary = "src << scalar", .dtypes = kSmallIntegers}, Shape::I16),
      with_scalar({.name = "vshrs", .summary = "src >> scalar, which keeps the sign of a signed type",
                   .dtypes = kSmallIntegers}, Shape::I16),
      masked({vec("x"), {"slope", Shape::Scalar}, mask()}, kMaskNote,
             {.name = "vlrelu", .summary = "x where it is positive, else x * slope", .dtypes = kFloats,
              .bind = takes_four_steps}),
      masked({vec("x"), vec("alpha"), mask()}, kMaskNote,
             {.name = "vprelu", .summary = "x where it is positive, else x * alpha", .dtypes = kFloats,
              .bind = takes_four_steps}),
      masked({vec("x"), vec("acc"), {"alpha", Shape::Scalar}, mask()}, kAccumulatorNote,
             {.name = "vaxpy", .summary = "alpha * x + acc, rounded once", .dtypes = kFloats}),
      masked({vec("acc"), vec("lhs"), vec("rhs"), mask().optional()}, kAccumulatorNote,
             {.name = "vmula", .summary = "acc + lhs * rhs, rounded once", .dtypes = kNumbers}),
      {.name = "vexpdif", .summary = "e to the power of x - max, as f32", .results = {vec("result")},
       .operands = {vec("x"), vec("max"), mask()}, .settings = {pmode()}, .dtypes = kHalfAndSingle,
       .rules = {mask_fits}, .like = "vexpdif", .bind = takes_exp_of_difference, .cost = Cost::Exp,
       .note = R"(With pmode = "merge", the inactive lanes are those of x, and are an error if x is f16.)"},
      with({vec("a"), vec("b"), mask()},
           {.name = "vmull", .summary = "the low and the high words of a * b", .results = {vec("low"), vec("high")},
            .settings = {{"pmode", Word, {"zero"}}}, .dtypes = kWords, .bind = multiplies_long,
            .note = "Unlike other VMI ops, it takes i32 as signed.", .is_covered = true}),
      with_carry("vaddc", "lhs + rhs, and its carry", {vec("lhs"), vec("rhs"), mask()}),
      with_carry("vaddcs", "lhs + rhs + carry_in, and its carry", {vec("lhs"), vec("rhs"), mask("carry_in"), mask()}),
      comparison({vec("lhs"), vec("rhs"), mask()},
                 {.name = "vcmp", .summary = "the active lanes in which lhs compares so with rhs",
                  .settings = comparing, .dtypes = kNumbers, .bind = compares, .is_covered = true}),
      comparison({vec("src"), {"scalar", Shape::Scalar}, mask()},
                 {.name = "vcmps", .summary = "the active lanes in which src compares so with scalar",
                  .settings = comparing, .dtypes = kNumbers, .bind = compares}),
      with(selected, {.name = "vsel", .summary = "true_value in the active lanes, and false_value in the others",
                      .settings = {pmode()}, .bind = selects, .note = "Its pmode changes nothing.",
                      .is_covered = true}),

      legacy(2, "addf", "vadd", kFloats, "lhs + rhs, of floats"),
      legacy(2, "addi", "vadd", kSmallIntegers, "lhs + rhs, of integers"),
      legacy(2, "subf", "vsub", kFloats, "lhs - rhs, of floats"),
      legacy(2, "subi", "vsub", kSmallIntegers, "lhs - rhs, of integers"),
      legacy(2, "mulf", "vmul", kFloats, "lhs * rhs, of floats"),
      legacy(2, "muli", "vmul", kMultipliable, "lhs * rhs, of integers"),
      legacy(2, "divf", "vdiv", kHalfAndSingle, "lhs / rhs"),
      legacy(2, "maxf", "vmax", kFloats, "the greater of two floats"),
      legacy(2, "maxi", "vmax", kSmallIntegers, "the greater of two integers"),
      legacy(2, "minf", "vmin", kFloats, "the lesser of two floats"),
      legacy(2, "mini", "vmin", kSmallIntegers, "the lesser of two integers"),
      legacy(2, "andi", "vand", kSmallIntegers, "lhs & rhs"),
      legacy(2, "ori", "vor", kSmallIntegers, "lhs | rhs"),
      legacy(2, "xori", "vxor", kSmallIntegers, "lhs ^ rhs"),
      legacy(2, "shli", "vshl", kSmallIntegers, "lhs << rhs"),
      legacy(2, "shrui", "vshr", kUnsigned, "lhs >> rhs, of unsigned integers"),
      legacy(2, "shrsi", "vshr", kSigned, "lhs >> rhs, which keeps the sign"),
      legacy(1, "not", "vnot", kSmallIntegers, "~source"),
      legacy(1, "negf", "vneg", kHalfAndSingle, "-source, of floats"),
      legacy(1, "negi", "vneg", kSmallIntegers, "-source, of integers"),
      legacy(1, "absf", "vabs", kHalfAndSingle, "the absolute value of a float"),
      legacy(1, "absi", "vabs", kSigned, "the absolute value of an integer"),
      legacy(1, "relu", "vrelu", kRectifiable, "max(source, 0)"),
      legacy(1, "exp", "vexp", kHalfAndSingle, "e to the power of source"),
      legacy(1, "ln", "vln", kHalfAndSingle, "the natural logarithm of source"),
      legacy(1, "sqrt", "vsqrt", kHalfAndSingle, "the square root of source"),
      with({vec("lhs"), vec("rhs"), vec("acc")},
           {.name = "fma", .summary = "lhs * rhs + acc, rounded once", .dtypes = kFloats, .like = "vmadd"}),
      comparison({vec("lhs"), vec("rhs")},
                 {.name = "cmpf", .summary = "the lanes in which the float lhs compares so with rhs",
                  .settings = {{"predicate", LeadingWord, predicates, true}}, .dtypes = kFloats, .like = "vcmp",
                  .bind = compares_by_predicate}),
      comparison({vec("lhs"), vec("rhs")},
                 {.name = "cmpi", .summary = "the lanes in which the integer lhs compares so with rhs",
                  .settings = {{"predicate", LeadingWord, integer_predicates, true}}, .dtypes = kSmallIntegers,
                  .like = "vcmp", .bind = compares_by_predicate}),
      with(selected, {.name = "select", .summary = "true_value in the active lanes, and false_value in the others",
                      .like = "vsel", .bind = selects}),
  };
  // clang-format on
}

}  // namespace ptosim::isa::scope::vmi::lanewise

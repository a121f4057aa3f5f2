// The matrix products. A structured one sets bits of CTRL around its instruction, and a raw one packs its fields in a
// word.
#include "frontends/ir/moves/builtin.hpp"
#include "frontends/ir/moves/forms.hpp"
#include "isa/machine/arguments.hpp"

namespace ptosim::ir::moves {
namespace {

using isa::DType;

/// Returns the instruction of a product, once the op's pointers are verified.
Builtin product_of(Lowering& lowering) {
  const bool has_scales = lowering.site().op.starts_with("mad_mx");
  Builtin product(lowering, has_scales ? "mad_mx" : "mad", 10, {"dst", "lhs", "rhs"});
  isa::machine::Instruction& instruction = product.prototype();
  const DType left = elements_of(lowering, "lhs");
  if (left == DType::U8 || !isa::machine::are_partners(left, elements_of(lowering, "rhs")))
    lowering.fail(fmt::format("it cannot multiply {} by {}", name_of(left), name_of(elements_of(lowering, "rhs"))));
  // ptoas issues hif8 as f8E4M3FN, and leaves the difference to a bit of CTRL.
  if (left == DType::HiF8) instruction.types[isa::machine::kSrcType] = instruction.partner_type = DType::F8E4M3FN;
  if (const std::optional<Value> bias = lowering.optional_operand("bias", kPointers)) {
    if (bias->type.space != isa::Space::Bias || bias->type.dtype != elements_of(lowering, "dst"))
      lowering.fail(fmt::format("{} must point into BT, to the elements that dst has", bias->name.text));
  }
  return product;
}

auto pointers_of(Lowering& lowering) {
  return Inputs(lowering, any("dst"), any("bias").or_else(0), any("lhs"), any("rhs"));
}

/// Returns the word that holds the addresses of a product's result and of its bias.
int64_t result_and_bias(int64_t dst, int64_t bias) { return pack({{dst & UINT32_MAX, 0}, {bias, 32}}); }

void multiply_raw(Lowering& lowering) {
  lowering.emit(
      [pointers = pointers_of(lowering), xt = Input(lowering, "xt"), product = product_of(lowering)](Frame& frame) {
        const auto [dst, bias, lhs, rhs] = pointers(frame);
        const auto field = [word = xt(frame)](int first, int bits) { return isa::machine::bits_of(word, first, bits); };
        product(frame, {result_and_bias(dst, bias), lhs, rhs, field(0, 12), field(12, 12), field(24, 12), field(55, 2),
                        field(61, 1), field(62, 1), field(63, 1)});
      });
}

ControlBits control_of_product(Lowering& lowering) {
  constexpr std::array<std::string_view, 3> kRoundings{"", "round_even", "round_away"};
  constexpr std::array<std::string_view, 3> kSaturations{"", "sat", "nosat"};
  const DType dtype = elements_of(lowering, "lhs");
  const std::size_t rounding = lowering.choice_attribute("tf32_mode", kRoundings);
  const std::size_t saturation = lowering.choice_attribute("satmode", kSaturations);
  if (rounding != 0 && dtype != DType::F32) lowering.fail("tf32_mode needs factors of f32");
  if (saturation != 0 && !is_float(dtype)) lowering.fail("sat and nosat need factors of floats");
  ControlBits bits(lowering);
  bits.put(isa::kCtrlFactorsAreHiF8, dtype == DType::HiF8);
  bits.put(isa::kCtrlShortensFactors, rounding != 0);
  bits.put(isa::kCtrlTiesAway, rounding == 2);
  bits.put(isa::kCtrlWalksColumnsFirst, lowering.optional_attribute("n_dir") != nullptr);
  if (saturation != 0) bits.put(isa::kCtrlFloatsOverflow, saturation == 2);
  return bits;
}

void multiply(Lowering& lowering) {
  constexpr std::array<std::string_view, 3> kUnitFlags{"", "check_only", "check_and_set"};
  const Builtin product = product_of(lowering);
  const auto unit_flag = static_cast<int64_t>(lowering.choice_attribute("unit_flag_mode", kUnitFlags));
  const int64_t has_bias = has_operand(lowering, "bias") ? 1 : 0;
  lowering.emit([product, pointers = pointers_of(lowering), sizes = Inputs(lowering, "m", "k", "n"),
                 control = control_of_product(lowering), unit_flag = unit_flag == 0 ? 0 : unit_flag + 1,
                 no_gemv = lowering.optional_attribute("disable_gemv") != nullptr ? 1 : 0, has_bias,
                 from_zero = has_bias == 0 && !lowering.site().op.ends_with("_acc") ? 1 : 0](Frame& frame) {
    const auto [dst, bias, lhs, rhs] = pointers(frame);
    const auto [m, k, n] = sizes(frame);
    const int64_t before = control.apply(frame);
    product(frame, {result_and_bias(dst, bias), lhs, rhs, m, k, n, unit_flag, no_gemv, has_bias, from_zero});
    control.restore(frame, before);
  });
}

}  // namespace

std::vector<OpForm> product_forms() {
  static const std::string start = "%lhs (? , ?) %rhs (? , ?) %dst (? , ?) ";
  static const std::string rest =
      "%m (? , ?) %n (? , ?) %k (? unit_flag ( $unit_flag_mode ) ?) (? @disable_gemv ?) (? @satmode=sat|nosat ?) "
      "(? tf32_mode ( $tf32_mode ) ?) (? @n_dir ?) {} : !%";
  static const std::string plain = start + rest;
  static const std::string biased = start + "%bias (? , ?) " + rest;
  constexpr std::string_view kRaw = "%lhs , %rhs , %dst , %xt {} : !%";
  constexpr std::string_view kRawBiased = "%lhs , %rhs , %dst , %bias , %xt {} : !%";
  std::vector<OpForm> forms{
      {"pto.mad", "an m by k matrix in L0A times a k by n one in L0B", plain, multiply},
      {"pto.mad_acc", "mad, added to dst", plain, multiply},
      {"pto.mad_bias", "mad, with a bias added to each row", biased, multiply},
      {"pto.mad_mx", "mad of MX factors", plain, multiply},
      {"pto.mad_mx_acc", "mad_acc of MX factors", plain, multiply},
      {"pto.mad_mx_bias", "mad_bias of MX factors", biased, multiply},
      {"pto.mad_raw", "mad, with its fields packed into a word", kRaw, multiply_raw},
      {"pto.mad_bias_raw", "mad_raw, with the address of a bias", kRawBiased, multiply_raw},
      {"pto.mad_mx_raw", "mad_raw of MX factors", kRaw, multiply_raw},
      {"pto.mad_mx_bias_raw", "mad_bias_raw of MX factors", kRawBiased, multiply_raw},
  };
  for (OpForm& form : forms) {
    form.archs = kOnlyA5;
    form.pipes = {isa::Pipe::M};
  }
  return forms;
}

}  // namespace ptosim::ir::moves

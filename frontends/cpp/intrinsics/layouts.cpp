// The instructions that rearrange, pad, gather or quantise, where their calls differ from their ops' rows.
#include <algorithm>

#include "frontends/cpp/intrinsics/binding.hpp"
#include "pto/common/constants.hpp"

namespace ptosim::cpp {
namespace {

using isa::Instruction;

/// Each mode of padding is the one op: they differ only in what the library checks.
void any_pad_mode(Invocation& call, Instruction& /*instruction*/) { call.option("TFillPadMode"); }

/// Both ways of gathering give the same result.
void any_gather_unit(Invocation& call, Instruction& /*instruction*/) { call.option("GatherExec"); }

void choose_mx_algorithm(Invocation& call, Instruction& instruction) {
  const std::optional<uint64_t> algorithm = call.option("MxQuantAlg");
  if (!algorithm) return;
  if (*algorithm == static_cast<uint64_t>(pto::MxQuantAlg::Hif4)) throw isa::invalid("ptosim lacks MxQuantAlg::Hif4");
  instruction.choose("quant_type", *algorithm < 2 ? "MXFP8" : "MXFP4_E2M1");
  instruction.choose("quantScaleAlg", *algorithm % 2 == 0 ? "ocp" : "nv");
}

void quantise(Invocation& call) {
  constexpr std::array<Form, 1> kMx{{{"tquant.mx", "#grpAxis #interleave dst src exp max scaling exp_zz?"}}};
  constexpr std::array<Form, 1> kPlain{{{"tquant", "dst src fp tmp?"}}};
  constexpr std::array<Form, 2> kWithOffset{{{"tquant", "dst src fp offset"}, {"tquant", "dst src fp tmp offset"}}};
  const auto type = std::ranges::find(call.unused_options(), std::string_view("QuantType"), &abi::Arg::type);
  const auto is = [&](pto::QuantType wanted) {
    return type != call.unused_options().end() && type->bits == static_cast<uint64_t>(wanted);
  };
  const bool has_offset = is(pto::QuantType::INT8_ASYM);
  Instruction instruction =
      has_offset ? bind_form(call, kWithOffset) : bind_form(call, is(pto::QuantType::INT8_SYM) ? kPlain : kMx);
  choose_mx_algorithm(call, instruction);
  issue(call, instruction);
}

}  // namespace

std::vector<Intrinsic> layout_intrinsics() {
  const std::vector<Form> pads{{"tfillpad"}};
  // clang-format off
  return {
      {"TQUANT", action(quantise)},
      row("MGATHER", {{"mgather"}}, any_gather_unit),
      row("TCONCAT", {{"tconcat"}, {"tconcatidx"}}),
      row("TFILLPAD", pads, any_pad_mode),
      row("TFILLPAD_EXPAND", pads),
      row("TFILLPAD_INPLACE", pads),
  };
  // clang-format on
}

}  // namespace ptosim::cpp

// The moves and the products whose calls differ from their ops' rows.
#include <algorithm>

#include "frontends/cpp/intrinsics/binding.hpp"
#include "pto/common/constants.hpp"

namespace ptosim::cpp {
namespace {

using isa::Instruction;

void at_origin_by_default(Invocation& /*call*/, Instruction& instruction) {
  for (const std::size_t i : {2, 3}) {
    if (!instruction.has(i)) instruction.operands[i] = isa::Scalar{};
  }
}

std::vector<Form> placed(std::string_view op) {
  return {{op, "dst src row? col?"}, {op, "dst src preQuantScalar row col"}, {op, "dst src fp row col"}};
}

}  // namespace

std::vector<Intrinsic> move_intrinsics() {
  const std::vector<Form> moves{{"tmov", "dst src fp? preQuantScalar?"}, {"tmov", "#grpAxis dst src tmp"}};
  const auto with_accumulator = [](std::string_view op) { return std::vector<Form>{{op}, {op, "dst lhs rhs"}}; };
  const Amend add_to_dst = [](Invocation& /*call*/, Instruction& instruction) {
    if (!instruction.has(1)) instruction.operands[1] = instruction.operands[0];
  };
  // clang-format off
  return {
      row("TEXTRACT", placed("textract"), at_origin_by_default),
      row("TEXTRACT_FP", placed("textract")),
      row("TGEMV_ACC", with_accumulator("tgemv.acc"), add_to_dst),
      row("TGEMV_BIAS", {{"tgemv.bias"}}),
      row("TGEMV_MX", {{"tgemv.mx"}, {"tgemv.mx.acc"}, {"tgemv.mx.bias"}}),
      row("TINSERT", placed("tinsert"), at_origin_by_default),
      row("TINSERT_FP", placed("tinsert")),
      row("TMATMUL_ACC", with_accumulator("tmatmul.acc"), add_to_dst),
      row("TMATMUL_BIAS", {{"tmatmul.bias"}}),
      row("TMATMUL_MX", {{"tmatmul.mx"}, {"tmatmul.mx.acc"}, {"tmatmul.mx.bias"}}),
      row("TMOV", moves),
      row("TMOV_FP", moves),
      row("TSTORE_FP", {{"tstore"}}),
  };
  // clang-format on
}

}  // namespace ptosim::cpp

// The cf dialect: branches between the blocks of a region.
#include <algorithm>

#include "frontends/ir/lowering/lowering.hpp"
#include "frontends/ir/ops/table.hpp"

namespace ptosim::ir {
namespace {

void conditional_branch(Lowering& lowering) {
  const Value condition = lowering.operand("condition", {Type::Kind::Bool});
  lowering.traits().steers |= condition.arguments;
  lowering.emit([condition = condition.slot, taken = lowering.jump_to(0), other = lowering.jump_to(1)](Frame& frame) {
    (frame.integer(condition) != 0 ? taken : other)(frame);
  });
}

void switch_branch(Lowering& lowering) {
  const Value flag = lowering.operand("flag", Lowering::kIntegers);
  lowering.traits().steers |= flag.arguments;
  std::vector<int64_t> values;
  if (lowering.optional_attribute("case_values") != nullptr) values = lowering.integer_list("case_values");
  if (values.size() + 1 != lowering.op().successors.size()) lowering.fail("each case needs one value and one block");
  std::vector<std::function<void(Frame&)>> jumps;
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = wrap(values[i], flag.type.bit_width());
    jumps.push_back(lowering.jump_to(i + 1));
  }
  jumps.push_back(lowering.jump_to(0));
  lowering.emit([flag = flag.slot, values, jumps](Frame& frame) {
    for (std::size_t i = 0; i < values.size(); ++i) frame.note_comparison(frame.integer(flag), values[i], i);
    jumps[std::ranges::find(values, frame.integer(flag)) - values.begin()](frame);
  });
}

}  // namespace

std::vector<OpForm> branch_forms() {
  // clang-format off
  return {
      {"cf.br", "", "^> {}", [](Lowering& lowering) { lowering.emit(lowering.jump_to(0)); }},
      {"cf.cond_br", "", "%condition , ^> , ^> {}", conditional_branch},
      {"cf.switch", "", "%flag : !flag , [ default : ^> (* , $case_values+ : ^> *) ] {}", switch_branch},
  };
  // clang-format on
}

}  // namespace ptosim::ir

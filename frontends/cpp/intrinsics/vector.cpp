// The vector unit's intrinsics whose calls differ from their ops' rows.
#include <algorithm>

#include "frontends/cpp/intrinsics/binding.hpp"
#include "isa/library/conversions.hpp"
#include "isa/library/parameters.hpp"
#include "isa/library/reductions.hpp"

namespace ptosim::cpp {
namespace {

using isa::DType;
using isa::Instruction;

void convert(Invocation& call) {
  constexpr std::array<Form, 1> kForm{{{"tcvt"}}};
  const bool states_saturation =
      std::ranges::count(call.unused_options(), std::string_view("SaturationMode"), &abi::Arg::type) > 0;
  if (call.option("") == 0) throw isa::lacks("NeedSetCtrl = false, which takes the saturation from CTRL");
  Instruction instruction = bind_form(call, kForm);
  if (!states_saturation) library::choose_default_saturation(instruction);
  library::space_int4_rows(instruction, call.declarations());
  issue(call, instruction);
}

void amend_pair_sum(Invocation& call, Instruction& instruction) {
  library::join_gapless_rows(instruction, call.declarations());
}

/// TRANDOM(dst, key, counter), with a key of two words and a counter of four.
void random_words(Invocation& call) {
  const auto* key = &call.object<const uint32_t>(1);
  const auto* counter = &call.object<const uint32_t>(2);
  const auto word = [](uint32_t bits) { return isa::Scalar{DType::U32, bits}; };
  Instruction instruction = library::make_instruction(call.core_state(), "trandom",
                                                      {call.tile(0), word(key[0]), word(key[1]), word(counter[0]),
                                                       word(counter[1]), word(counter[2]), word(counter[3])});
  library::set_random_rounds(instruction, call.option(""));
  issue(call, instruction);
}

std::vector<Form> with_or_without_values(std::string_view op) {
  return {{op, "dst src tmp?"}, {op, "values dst src tmp"}};
}

}  // namespace

std::vector<Intrinsic> vector_intrinsics() {
  // clang-format off
  return {
      {.name = "TCVT", .run = action(convert), .forms = {{"tcvt"}}, .has_other_forms = false},
      {"TRANDOM", action(random_words)},
      row("TCI", {{"tci", "#descending dst start tmp?"}}),
      row("TCOLARGMAX", with_or_without_values("tcolargmax")),
      row("TCOLARGMIN", with_or_without_values("tcolargmin")),
      row("TROWARGMAX", with_or_without_values("trowargmax")),
      row("TROWARGMIN", with_or_without_values("trowargmin")),
      row("TFMODS", {{"tfmods", "dst src scalar precisionType?"}}),
      row("TREMS", {{"trems", "dst src scalar tmp? precisionType?"}}),
      row("TPAIRREDUCESUM", {{"tpairreducesum"}}, amend_pair_sum),
      row("TCOLSUM", {{"tcolsum", "dst src tmp? isBinary?"}}),
      row("TPARTARGMAX", {{"tpartargmax", "dst src0 src1 dst_idx src0_idx src1_idx"}}),
      row("TPARTARGMIN", {{"tpartargmin", "dst src0 src1 dst_idx src0_idx src1_idx"}}),
      row("TTRI", {{"ttri", "#upperOrLower dst diagonal"}}),
  };
  // clang-format on
}

}  // namespace ptosim::cpp

// The vector unit's instructions whose calls differ from their ops' rows.
#include <algorithm>

#include "frontends/cpp/intrinsics/binding.hpp"
#include "pto/common/constants.hpp"

namespace ptosim::cpp {
namespace {

using isa::DType;
using isa::Instruction;

/// Without a SaturationMode, the library wraps where PyTorch does and saturates elsewhere.
void convert(Invocation& call) {
  using enum DType;
  constexpr std::array<Form, 1> kForm{{{"tcvt"}}};
  constexpr auto kWrapping =
      std::to_array<std::pair<DType, DType>>({{F16, U8}, {F16, I8}, {F16, I16}, {F32, I16}, {I64, I32}, {I32, I16}});
  const bool is_stated =
      std::ranges::count(call.unused_options(), std::string_view("SaturationMode"), &abi::Arg::type) > 0;
  if (call.option("") == 0)
    throw isa::invalid("ptosim lacks NeedSetCtrl = false, which takes the saturation from CTRL");
  Instruction instruction = bind_form(call, kForm);
  if (!is_stated && std::ranges::count(kWrapping, std::pair(instruction.dtype(1), instruction.dtype(0))) == 0)
    instruction.choose("satmode", "ON");
  issue(call, instruction);
}

/// The pattern is P1111 unless it is given.
template <const std::array<Form, 3>& Forms>
void by_pattern_or_index(Invocation& call) {
  const bool has_pattern =
      std::ranges::count(call.unused_options(), std::string_view("MaskPattern"), &abi::Arg::type) > 0;
  Instruction instruction = bind_form(call, Forms);
  if (call.size() == 2 && !has_pattern) instruction.choose("maskPattern", "P1111");
  issue(call, instruction);
}
constexpr std::array<Form, 3> kGathers{
    {{"tgather", "dst src indices tmp?"}, {"tgather", "dst src k cdst tmp offset"}, {"tgather"}}};
constexpr std::array<Form, 3> kScatters{{{"tscatter"}}};

void random_words(Invocation& call) {
  const auto* key = &call.object<const uint32_t>(1);
  const auto* counter = &call.object<const uint32_t>(2);
  const auto word = [](uint32_t bits) { return isa::Scalar{DType::U32, bits}; };
  Instruction instruction = library_instruction(call, "trandom",
                                                {call.tile(0), word(key[0]), word(key[1]), word(counter[0]),
                                                 word(counter[1]), word(counter[2]), word(counter[3])});
  const uint64_t rounds = call.option("").value_or(10);
  if (rounds != 10 && rounds != 7) throw isa::invalid("Rounds is {}; expected 7 or 10", rounds);
  instruction.choose("rounds", std::to_string(rounds));
  issue(call, instruction);
}

}  // namespace

std::vector<Intrinsic> vector_intrinsics() {
  // clang-format off
  return {
      {"TCVT", action(convert)},
      {"TGATHER", action(by_pattern_or_index<kGathers>)},
      {"TSCATTER", action(by_pattern_or_index<kScatters>)},
      {"TRANDOM", action(random_words)},
      row("TCI", {{"tci", "#descending dst start tmp?"}}),
      row("TCOLSUM", {{"tcolsum", "dst src tmp? isBinary?"}}),
      row("TMRGSORT", {{"tmrgsort", "dst src blockLen"}, {"tmrgsort", "#exhausted dst executed tmp src0 src1 src2? src3?"}}),
      row("TPARTARGMAX", {{"tpartargmax", "dst src0 src1 dst_idx src0_idx src1_idx"}}),
      row("TPARTARGMIN", {{"tpartargmin", "dst src0 src1 dst_idx src0_idx src1_idx"}}),
      row("TTRI", {{"ttri", "#upperOrLower dst diagonal"}}),
  };
  // clang-format on
}

}  // namespace ptosim::cpp

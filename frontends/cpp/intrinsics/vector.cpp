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
  if (call.option("") == 0) throw isa::lacks("NeedSetCtrl = false, which takes the saturation from CTRL");
  Instruction instruction = bind_form(call, kForm);
  if (!is_stated && std::ranges::count(kWrapping, std::pair(instruction.dtype(1), instruction.dtype(0))) == 0)
    instruction.choose("satmode", "ON");
  // The library steps from row to row by Cols bytes, though a row of 4-bit elements fills only half of them.
  for (const std::size_t i : {0, 1}) {
    if (instruction.dtype(i) == I4x2)
      std::get<isa::Tile>(instruction.operands[i]).cols = call.tile_state(i).traits_->cols;
  }
  issue(call, instruction);
}

/// A5 takes tiles whose types leave no gaps as one row.
void join_rows(Invocation& call, Instruction& instruction) {
  const auto is_gapless = [&](std::size_t i) {
    return call.tile_state(i).traits_->valid_cols == instruction.tile(i).cols &&
           instruction.tile(i).layout() == isa::Layout::Nd;
  };
  if (instruction.on_a3() || !is_gapless(0) || !is_gapless(1)) return;
  for (const std::size_t i : {0, 1}) {
    auto& tile = std::get<isa::Tile>(instruction.operands[i]);
    const int64_t count = tile.valid_rows * tile.cols;
    tile = tile.flat(tile.dtype);
    tile.valid_cols = count;
  }
}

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

std::vector<Form> with_or_without_values(std::string_view op) {
  return {{op, "dst src tmp?"}, {op, "values dst src tmp"}};
}

}  // namespace

std::vector<Intrinsic> vector_intrinsics() {
  // clang-format off
  return {
      {"TCVT", action(convert)},
      {"TRANDOM", action(random_words)},
      row("TCI", {{"tci", "#descending dst start tmp?"}}),
      row("TCOLARGMAX", with_or_without_values("tcolargmax")),
      row("TCOLARGMIN", with_or_without_values("tcolargmin")),
      row("TROWARGMAX", with_or_without_values("trowargmax")),
      row("TROWARGMIN", with_or_without_values("trowargmin")),
      row("TFMODS", {{"tfmods", "dst src scalar precisionType?"}}),
      row("TREMS", {{"trems", "dst src scalar tmp? precisionType?"}}),
      row("TPAIRREDUCESUM", {{"tpairreducesum"}}, join_rows),
      row("TCOLSUM", {{"tcolsum", "dst src tmp? isBinary?"}}),
      row("TPARTARGMAX", {{"tpartargmax", "dst src0 src1 dst_idx src0_idx src1_idx"}}),
      row("TPARTARGMIN", {{"tpartargmin", "dst src0 src1 dst_idx src0_idx src1_idx"}}),
      row("TTRI", {{"ttri", "#upperOrLower dst diagonal"}}),
  };
  // clang-format on
}

}  // namespace ptosim::cpp

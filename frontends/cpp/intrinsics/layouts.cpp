// The intrinsics that rearrange, pad, gather, sort or quantise, where their calls differ from their ops' rows.
#include <algorithm>

#include "frontends/cpp/intrinsics/binding.hpp"
#include "isa/library/conversions.hpp"
#include "isa/library/cube_only.hpp"
#include "isa/library/merge_counts.hpp"
#include "pto/common/constants.hpp"

namespace ptosim::cpp {
namespace {

using isa::Instruction;

static_assert(static_cast<int>(pto::MxQuantAlg::Hif4) == static_cast<int>(library::MxAlgorithm::Hif4));

void pad(Invocation& call) {
  const bool is_in_place = call.option("TFillPadMode") == static_cast<uint64_t>(pto::TFillPadMode::InPlace);
  const Instruction instruction = bind_form(call, std::array{Form{is_in_place ? "tfillpad.inplace" : "tfillpad"}});
  if (!library::skips_padding(call.core_state(), instruction)) issue(call, instruction);
}

/// Gives an MGATHER or an MSCATTER the library's default: rows, unless it stages elements in a scratch.
void default_to_rows(Invocation& call, Instruction& instruction) {
  if (instruction.attributes[0] == 0) instruction.choose("coalesce", call.size() == 4 ? "elem" : "row");
}

void gather_from_gm(Invocation& call) {
  Instruction instruction = bind_form(call, std::array{Form{"mgather"}});
  default_to_rows(call, instruction);
  // Both ways of gathering give the same result.
  call.option("GatherExec");
  if (!library::skips_gather(call.core_state(), instruction)) issue(call, instruction);
}

constexpr Form kQuantiseToMx{"tquant.mx", "#grpAxis #interleave dst src exp max scaling exp_zz?"};

void quantise(Invocation& call) {
  constexpr std::array kMx{kQuantiseToMx};
  constexpr std::array<Form, 1> kPlain{{{"tquant", "dst src fp tmp?"}}};
  constexpr std::array<Form, 2> kWithOffset{{{"tquant", "dst src fp offset"}, {"tquant", "dst src fp tmp offset"}}};
  const auto type = std::ranges::find(call.unused_options(), std::string_view("QuantType"), &abi::Arg::type);
  const auto is = [&](pto::QuantType wanted) {
    return type != call.unused_options().end() && type->bits == static_cast<uint64_t>(wanted);
  };
  const bool has_offset = is(pto::QuantType::INT8_ASYM);
  Instruction instruction =
      has_offset ? bind_form(call, kWithOffset) : bind_form(call, is(pto::QuantType::INT8_SYM) ? kPlain : kMx);
  if (const std::optional<uint64_t> algorithm = call.option("MxQuantAlg"))
    library::choose_mx_algorithm(instruction, static_cast<library::MxAlgorithm>(*algorithm));
  library::reshape_flat_result(instruction);
  issue(call, instruction);
}

/// Binds a TGATHER or a TSCATTER. A call with only dst and src works by a mask pattern, which is P1111 by default.
Instruction by_pattern_or_index(Invocation& call, std::span<const Form> forms) {
  const bool has_pattern =
      std::ranges::count(call.unused_options(), std::string_view("MaskPattern"), &abi::Arg::type) > 0;
  Instruction instruction = bind_form(call, forms);
  if (call.size() == 2 && !has_pattern) instruction.choose("maskPattern", "P1111");
  return instruction;
}

constexpr std::array<Form, 3> kGathers{
    {{"tgather", "dst src indices tmp?"}, {"tgather", "dst src k cdst tmp offset"}, {"tgather"}}};

void gather(Invocation& call) { issue(call, by_pattern_or_index(call, kGathers)); }

void scatter(Invocation& call) {
  constexpr std::array<Form, 1> kForm{{{"tscatter"}}};
  issue(call, by_pattern_or_index(call, kForm));
}

/// Fills the kernel's `executed` list, for a merge that stops at the first list that runs out.
void report_executed(Invocation& call, Instruction& merge) {
  const std::optional<Instruction> writer = library::write_merge_counts(call.core_state(), merge);
  if (!writer) return;
  issue(call, *writer);
  std::array<uint16_t, 4> counts{};
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const Instruction read = library::read_merge_count(call.core_state(), *writer, i);
    counts[i] = static_cast<uint16_t>(call.core.ops().evaluate(read, call.origin).bits);
  }
  call.execution.restore_statics();
  call.object<std::array<uint16_t, 4>>(1) = counts;
}

}  // namespace

std::vector<Intrinsic> layout_intrinsics() {
  // clang-format off
  return {
      {.name = "MGATHER", .run = action(gather_from_gm), .forms = {{"mgather"}}},
      {.name = "TFILLPAD", .run = action(pad), .forms = {{"tfillpad"}}},
      {.name = "TGATHER", .run = action(gather), .forms = {kGathers.begin(), kGathers.end()}},
      {.name = "TQUANT", .run = action(quantise), .forms = {{"tquant", "dst src fp tmp? offset?"}, kQuantiseToMx}},
      {.name = "TSCATTER", .run = action(scatter), .forms = {{"tscatter"}}},
      row("MSCATTER", {{"mscatter"}}, default_to_rows),
      row("TCONCAT", {{"tconcat"}, {"tconcatidx", "dst src0 src1 dst_idx src0_idx src1_idx"}, {"tconcatidx"}}),
      row("TFILLPAD_EXPAND", {{"tfillpad"}}),
      row("TFILLPAD_INPLACE", {{"tfillpad.inplace"}}),
      row("TMRGSORT", {{"tmrgsort", "dst src blockLen"},
                       {"tmrgsort", "#exhausted dst executed tmp src0 src1 src2? src3?"}}, report_executed),
  };
  // clang-format on
}

}  // namespace ptosim::cpp

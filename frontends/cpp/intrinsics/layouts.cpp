// The instructions that rearrange, pad, gather or quantise, where their calls differ from their ops' rows.
#include <algorithm>

#include "frontends/cpp/intrinsics/binding.hpp"
#include "pto/common/constants.hpp"

namespace ptosim::cpp {
namespace {

using isa::DType;
using isa::Instruction;
using isa::Tile;

/// The operand of this name, if the bound form has it and it is a tile.
Tile* tile_named(Instruction& instruction, std::string_view name) {
  const auto& operands = instruction.op->operands;
  const auto found = std::ranges::find(operands, name, &isa::OperandDef::name);
  return found != operands.end() ? std::get_if<Tile>(&instruction.operands[found - operands.begin()]) : nullptr;
}

/// The library takes only the address of some tiles. This gives one the bytes that are used there, or leaves it out.
void resize(Instruction& instruction, std::string_view name, int64_t bytes) {
  for (std::size_t i = 0; i < instruction.op->operands.size(); ++i) {
    if (instruction.name(i) != name || !instruction.has(i)) continue;
    const Tile tile = instruction.tile(i);
    instruction.operands[i] = {};
    if (bytes > 0) instruction.operands[i] = tile.recast(tile.dtype, 1, isa::ceil_div(bytes, size_of(tile.dtype)));
  }
}

void pad(Invocation& call) {
  constexpr std::array<Form, 1> kForm{{{"tfillpad"}}};
  const Instruction instruction = bind_form(call, kForm);
  // Each mode of padding is the one op: they differ only in what the library checks.
  call.option("TFillPadMode");
  // A5's library pads L1 on the cube core only, and mixed kernels count on that.
  if (instruction.on_a3() || instruction.space(isa::kDst) != isa::Space::Mat ||
      call.core.kind() != isa::CoreKind::Vector)
    issue(call, instruction);
}

void gather_from_gm(Invocation& call) {
  constexpr std::array<Form, 1> kForm{{{"mgather"}}};
  const Instruction instruction = bind_form(call, kForm);
  // Both ways of gathering give the same result.
  call.option("GatherExec");
  // The library's gathers into L1 are empty on a vector core, and mixed kernels count on that.
  if (instruction.space(isa::kDst) != isa::Space::Mat || call.core.kind() != isa::CoreKind::Vector)
    issue(call, instruction);
}

void choose_mx_algorithm(Invocation& call, Instruction& instruction) {
  const std::optional<uint64_t> algorithm = call.option("MxQuantAlg");
  if (!algorithm) return;
  if (*algorithm == static_cast<uint64_t>(pto::MxQuantAlg::Hif4)) throw isa::lacks("MxQuantAlg::Hif4");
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
  // Packed results may be given as one row, whose length kernels state in bytes.
  Tile* dst = tile_named(instruction, "dst");
  const Tile* src = tile_named(instruction, "src");
  if (dst != nullptr && src != nullptr && is_packed(dst->dtype) && dst->rows == 1)
    *dst = dst->recast(dst->dtype, std::clamp<int64_t>(src->valid_rows, 1, src->rows), isa::ceil_div(src->cols, 2));
  issue(call, instruction);
}

/// The pattern is P1111 unless it is given.
Instruction by_pattern_or_index(Invocation& call, std::span<const Form> forms) {
  const bool has_pattern =
      std::ranges::count(call.unused_options(), std::string_view("MaskPattern"), &abi::Arg::type) > 0;
  Instruction instruction = bind_form(call, forms);
  if (call.size() == 2 && !has_pattern) instruction.choose("maskPattern", "P1111");
  return instruction;
}

void gather(Invocation& call) {
  constexpr std::array<Form, 3> kForms{
      {{"tgather", "dst src indices tmp?"}, {"tgather", "dst src k cdst tmp offset"}, {"tgather"}}};
  Instruction instruction = by_pattern_or_index(call, kForms);
  const Tile* src = tile_named(instruction, "src");
  const Tile* tmp = tile_named(instruction, "tmp");
  if (src != nullptr && tmp != nullptr) {
    if (instruction.on_a3() && tile_named(instruction, "k") != nullptr) {
      // The positions and the converted thresholds lie behind the tile.
      resize(instruction, "tmp",
             tmp->size_bytes() + src->rows * (src->cols * size_of(DType::I32) + size_of(src->dtype)));
    } else if (!instruction.on_a3() || (call.size() == 4 && size_of(src->dtype) == 4)) {
      resize(instruction, "tmp", 0);
    }
  }
  issue(call, instruction);
}

void scatter(Invocation& call) {
  constexpr std::array<Form, 1> kForm{{{"tscatter"}}};
  issue(call, by_pattern_or_index(call, kForm));
}

/// A row whose last run is short passes through tmp: all of it, or only that run if the row is long.
void size_sort_tmp(Invocation& call, Instruction& instruction) {
  constexpr int64_t kRun = 32;
  const Tile src = call.tile(1);
  const int64_t longest_row = 255 * kRun / (instruction.on_a3() ? 1 : size_of(src.dtype));
  const int64_t cols = std::max<int64_t>(src.valid_cols, 0);
  if (cols % kRun != 0 && call.size() == 3) {
    // Without tmp the library leaves that run out.
    tile_named(instruction, "src")->valid_cols = cols / kRun * kRun;
  }
  const int64_t used = cols % kRun == 0 ? 0 : cols > longest_row ? kRun : isa::round_up(cols, kRun);
  resize(instruction, "tmp", used * size_of(src.dtype));
}

/// The counts of a merge that stops early reach the scalar unit through tmp, before the merge overwrites it.
void report_executed(Invocation& call, Instruction& merge) {
  const Tile* tmp = tile_named(merge, "tmp");
  if (tmp == nullptr || merge.attributes[0] == 0) return;
  std::array<uint16_t, 4> counts{};
  const Tile words = tmp->recast(DType::U16, 1, isa::kBlockBytes / 2);
  const auto& lists = merge.operands;
  issue(call, library_instruction(call, "tmrgsort.count", {words, {}, lists[2], lists[3], lists[4], lists[5]}));
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const Instruction read = library_instruction(call, "tgetval", {words, isa::Scalar{DType::U32, i}});
    counts[i] = static_cast<uint16_t>(call.core.ops().evaluate(read, call.origin).bits);
  }
  call.execution.reclaim_statics();
  call.object<std::array<uint16_t, 4>>(1) = counts;
}

/// (dst, src, bytes), for a register that was loaded and is stored unchanged.
void copy_lanes(Invocation& call) {
  const int64_t bytes = call.integer(2);
  if (bytes == 0) return;
  const auto run = [&](std::size_t i, int64_t lead) {
    const isa::Pointer start = call.pointer(i);
    if (start.space != isa::Space::Vec) throw isa::invalid("a register is loaded from UB and stored there");
    return Tile{.address = start.offset_bytes - lead}.recast(DType::U8, 1, lead + bytes);
  };
  issue(call,
        library_instruction(call, "copy_lanes", {run(0, 0), run(1, call.pointer(1).offset_bytes % isa::kBlockBytes)}));
}

}  // namespace

std::vector<Intrinsic> layout_intrinsics() {
  const std::vector<Form> pads{{"tfillpad"}};
  // clang-format off
  return {
      {"MGATHER", action(gather_from_gm)},
      {"TFILLPAD", action(pad)},
      {"TGATHER", action(gather)},
      {"TQUANT", action(quantise)},
      {"TSCATTER", action(scatter)},
      {"vsts after vldus", action(copy_lanes)},
      row("TCONCAT", {{"tconcat"}, {"tconcatidx", "dst src0 src1 dst_idx src0_idx src1_idx"}, {"tconcatidx"}}),
      row("TFILLPAD_EXPAND", pads),
      row("TFILLPAD_INPLACE", pads),
      row("TMRGSORT", {{"tmrgsort", "dst src blockLen"},
                       {"tmrgsort", "#exhausted dst executed tmp src0 src1 src2? src3?"}}, report_executed),
      row("TSORT32", {{"tsort32"}}, size_sort_tmp),
  };
  // clang-format on
}

}  // namespace ptosim::cpp

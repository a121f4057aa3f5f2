// The raw ops whose operands are arguments of one machine instruction, and the ops that write its registers.
#include "frontends/ir/moves/builtin.hpp"
#include "frontends/ir/moves/forms.hpp"
#include "isa/machine/table.hpp"

namespace ptosim::ir::moves {
namespace {

/// A raw op. Its syntax calls each operand by the name of the instruction's parameter, and the other arguments are
/// zero.
struct RawOp {
  std::string_view name;
  std::string_view syntax;
  std::size_t arity;
  std::string_view builtin = {};  // Empty if it has the op's name.
  std::string_view flag = {};     // The operand that is an i1.

  std::string_view builtin_name() const { return builtin.empty() ? name : builtin; }
};

constexpr std::string_view kWord = "%config {} : !%";
constexpr std::string_view kToFractals =
    "%src , %dst , %sid , %loop1SrcStride , %l2CacheCtl , %nValue , %dValue , %loop4SrcStride , %smallC0 {} : !%";
constexpr std::string_view kPacked = "%src , %dst , %xm , %xt {} : !%";

// clang-format off
constexpr auto kRawOps = std::to_array<RawOp>({
    {"copy_gm_to_cbuf_multi_nd2nz", kToFractals, 9, "", "smallC0"},
    {"copy_gm_to_cbuf_multi_dn2nz", kToFractals, 9, "", "smallC0"},
    {"copy_cbuf_to_fbuf", "%src , %dst , %nBurst , %lenBurst , %srcGap , %dstGap {} : !%", 6},
    {"copy_matrix_cc_to_gm", kPacked, 4},
    {"copy_matrix_cc_to_cbuf", kPacked, 4},
    {"copy_matrix_cc_to_ub", kPacked, 4},
    {"set_loop_size_outtol1", kWord, 1},
    {"set_loop1_stride_outtol1", kWord, 1},
    {"set_loop2_stride_outtol1", kWord, 1},
    {"set_pad_val_outtol1", kWord, 1},
    {"set_mte2_nz_para", kWord, 1},
    {"set_relu_alpha", kWord, 1},
    {"set_fix_clip_relu", kWord, 1},
    {"set_quant_pre", kWord, 1},
    {"set_fpc", kWord, 1},
    {"set_ctrl", kWord, 1},
    {"set_store_atomic_cfg", kWord, 1, "set_st_atomic_cfg"},
    {"set_atomic_none", "{}", 0},
    {"set_atomic_add", "{}", 0},
    {"set_atomic_max", "{}", 0},
    {"set_atomic_min", "{}", 0},
    {"set_atomic_f32", "{}", 0},
    {"set_atomic_f16", "{}", 0},
    {"set_atomic_bf16", "{}", 0},
    {"set_atomic_s32", "{}", 0},
    {"set_atomic_s16", "{}", 0},
    {"set_atomic_s8", "{}", 0},
});
// clang-format on

void lower_raw_op(Lowering& lowering) {
  const RawOp& op = *std::ranges::find(kRawOps, lowering.site().op, &RawOp::name);
  const isa::machine::Row& row = *isa::machine::find_row(op.builtin_name(), isa::Arch::A5, op.arity);
  std::vector<std::string_view> pointers;
  std::vector<Input> inputs;
  for (const isa::machine::Parameter& each : std::span(row.parameters).first(op.arity)) {
    const bool is_pointer = each.kind == isa::machine::Parameter::Kind::Pointer;
    if (is_pointer) pointers.push_back(each.name);
    using enum Demand::Kind;
    inputs.emplace_back(lowering, Demand(each.name, is_pointer ? Any : each.name == op.flag ? Flag : I64).or_else(0));
  }
  const Builtin builtin(lowering, row.name, op.arity, pointers);
  lowering.emit([inputs, builtin](Frame& frame) { builtin(frame, inputs); });
}

/// Lowers an op that gives a register's word in two parts, which start at these bits.
template <int FirstBit, int SecondBit>
void set_from_pair(Lowering& lowering) {
  lowering.emit(
      [inputs = Inputs(lowering, "first", "second"), set = setter(lowering, lowering.site().op)](Frame& frame) {
        const auto [first, second] = inputs(frame);
        set(frame, {pack({{first, FirstBit}, {second, SecondBit}})});
      });
}

void set_pad_value(Lowering& lowering) {
  lowering.emit([value = pad_value(lowering, "value"), set = setter(lowering, "set_mov_pad_val")](Frame& frame) {
    set(frame, {value(frame)});
  });
}

int define_word(Lowering& lowering) {
  const Type& type = lowering.result_type({Type::Kind::Integer});
  if (type.dtype != isa::DType::I64) lowering.fail(fmt::format("the result is {}; expected i64", type.to_string()));
  return lowering.define_result(type);
}

void read_control(Lowering& lowering) {
  lowering.emit([get = Builtin(lowering, "get_ctrl", 0), result = define_word(lowering)](Frame& frame) {
    frame.slots[result] = get(frame);
  });
}

template <bool Sets>
void change_bit(Lowering& lowering) {
  lowering.emit([inputs = Inputs(lowering, "word", "bit"), result = define_word(lowering)](Frame& frame) {
    const auto [word, position] = inputs(frame);
    if (position < 0 || position > 63) throw isa::invalid("an i64 has no bit {}", position);
    const int64_t bit = pack({{1, static_cast<int>(position)}});
    frame.slots[result] = Sets ? word | bit : word & ~bit;
  });
}

/// Returns an op that takes its summary, its architectures and its pipe from the rows of a machine instruction.
OpForm form_like(std::string_view builtin, std::size_t arity, std::string_view name, std::string_view syntax,
                 void (*lower)(Lowering&)) {
  const isa::machine::Row& row = *isa::machine::find_row(builtin, isa::Arch::A5, arity);
  // The summary of a later form only says how it differs from the first.
  const auto is_on_a5 = [](const isa::machine::Row& form) { return form.archs.contains(isa::Arch::A5); };
  return {.name = fmt::format("pto.{}", name),
          .summary = std::ranges::find_if(isa::machine::forms_of(builtin), is_on_a5)->summary,
          .syntax = syntax,
          .lower = lower,
          .archs = row.archs,
          .pipes = {row.pipe},
          .has_effect = row.decode != nullptr};
}

}  // namespace

std::vector<OpForm> raw_forms() {
  constexpr std::string_view kBit = "%word , %bit {} : !% -> !";
  std::vector<OpForm> forms{form_like("set_mov_pad_val", 1, "set_mov_pad_val", "%value {} : !%", set_pad_value),
                            form_like("get_ctrl", 0, "get_ctrl", "{} : !", read_control),
                            {"pto.sbitset0", "clears one bit of a word", kBit, change_bit<false>},
                            {"pto.sbitset1", "sets one bit of a word", kBit, change_bit<true>}};
  for (const RawOp& op : kRawOps)
    forms.push_back(form_like(op.builtin_name(), op.arity, op.name, op.syntax, lower_raw_op));
  constexpr std::string_view kPair = "%first , %second {} : !%";
  for (const std::string_view name : words_of("set_loop_size_outtoub set_loop_size_ubtoout"))
    forms.push_back(form_like(name, 1, name, kPair, set_from_pair<21, 0>));
  for (const std::string_view name :
       words_of("set_loop1_stride_outtoub set_loop2_stride_outtoub set_loop1_stride_ubtoout set_loop2_stride_ubtoout "
                "set_loop3_para set_channel_para"))
    forms.push_back(form_like(name, 1, name, kPair, set_from_pair<0, 40>));
  return forms;
}

}  // namespace ptosim::ir::moves

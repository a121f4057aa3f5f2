// The structured stores of an accumulator. Their clauses become writes of the fixpipe's registers and fields of one
// instruction.
#include "frontends/ir/moves/builtin.hpp"
#include "frontends/ir/moves/forms.hpp"
#include "isa/machine/arguments.hpp"
#include "isa/machine/quantisations.hpp"

namespace ptosim::ir::moves {
namespace {

using enum isa::DType;
using isa::DType;
using isa::machine::Quantisation;
using Scale = Quantisation::Scale;

constexpr isa::DTypes kPayloadTypes{F16, BF16, F32};

/// The values of the clauses, in the order of their words.
enum Relu : uint8_t { kNoRelu, kNormalRelu, kScalarRelu, kVectorRelu };
enum Layout : uint8_t { kUnstated, kRows, kColumns, kFractals };

/// Verifies the operand of pre_quant or pre_relu: a float, or a pointer to a table of them in FB.
Value payload(Lowering& lowering, std::string_view group, bool is_table) {
  Value value = lowering.operand(group, is_table ? kPointers : Lowering::Kinds{Type::Kind::Float});
  if (!kPayloadTypes.contains(value.type.dtype) || (is_table && value.type.space != isa::Space::Scaling)) {
    lowering.fail(fmt::format("{} is {}, but this mode of {} needs {}f16, bf16 or f32", value.name.text,
                              value.type.to_string(), group, is_table ? "a pointer into FB to " : ""));
  }
  return value;
}

/// Emits the write of a float to a register, which takes it as an f32.
void set_from_float(Lowering& lowering, std::string_view name, const Value& value) {
  lowering.emit([slot = value.slot, set = setter(lowering, name)](Frame& frame) {
    set(frame, {static_cast<int64_t>(scalar_of(frame.slots[slot], F32).bits)});
  });
}

/// Verifies pre_quant, and emits the write of its scale.
const Quantisation& take_quantisation(Lowering& lowering) {
  const std::span<const Quantisation> modes = isa::machine::quantisations();
  const Attribute* named = lowering.optional_attribute("pre_quant_mode");
  if ((named != nullptr) != has_operand(lowering, "pre_quant")) lowering.fail("pre_quant needs an operand and a mode");
  if (named == nullptr) return modes.front();
  const auto mode = std::ranges::find(modes, named->text, &Quantisation::ir_name);
  if (mode == modes.end() || named->text.empty())
    lowering.fail(named->position, fmt::format("{} is no mode of pre_quant", named->text));
  if (mode->number == 0) return *mode;
  const Value value = payload(lowering, "pre_quant", mode->scale == Scale::PerColumn);
  const DType from = elements_of(lowering, "src");
  const DType to = elements_of(lowering, "dst");
  if (mode->from != from || !mode->to.contains(to))
    lowering.fail(fmt::format("the mode {} does not make {} of {}", named->text, name_of(to), name_of(from)));
  if (mode->scale == Scale::ForAll) set_from_float(lowering, "set_quant_pre", value);
  return *mode;
}

void take_clip(Lowering& lowering) {
  const Value bound = lowering.operand("clip_value", {Type::Kind::Integer, Type::Kind::Float});
  const DType to = elements_of(lowering, "dst");
  if (!isa::DTypes{F16, U8, I8, I16, I4x2}.contains(to))
    lowering.fail(fmt::format("it cannot clip a dst of {}", name_of(to)));
  const isa::DTypes bounds = to == F16 ? isa::DTypes{F16} : to == U8 ? isa::DTypes{U16, I16} : isa::DTypes{I8, I16};
  if (!bounds.contains(bound.type.dtype))
    lowering.fail(fmt::format("{} is {}, which cannot clip {}", bound.name.text, bound.type.to_string(), name_of(to)));
  lowering.emit([value = Input(lowering, any("clip_value")), set = setter(lowering, "set_fix_clip_relu")](
                    Frame& frame) { set(frame, {value(frame) & UINT16_MAX}); });
}

/// Verifies pre_relu, and emits the writes of its slope and its clip.
Relu take_relu(Lowering& lowering) {
  constexpr std::array<std::string_view, 4> kModes{"no_relu", "normal_relu", "scalar_relu", "vector_relu"};
  const auto relu = static_cast<Relu>(lowering.choice_attribute("pre_relu_mode", kModes));
  if (relu < kScalarRelu && has_operand(lowering, "pre_relu"))
    lowering.fail(fmt::format("{} takes no operand", kModes[relu]));
  if (relu == kScalarRelu) set_from_float(lowering, "set_relu_alpha", payload(lowering, "pre_relu", false));
  if (relu == kVectorRelu) payload(lowering, "pre_relu", true);
  if (!has_operand(lowering, "clip_value")) return relu;
  lowering.attribute("pre_relu_mode");
  take_clip(lowering);
  return relu;
}

/// Emits the write of FPC, if the store reads a table.
void take_tables(Lowering& lowering, bool has_scales, bool has_slopes) {
  if (!has_scales && !has_slopes) return;
  lowering.emit([scales = has_scales ? Input(lowering, any("pre_quant")) : Input(),
                 slopes = has_slopes ? Input(lowering, any("pre_relu")) : Input(),
                 set = setter(lowering, "set_fpc")](Frame& frame) {
    using isa::machine::bits_of;
    set(frame, {pack({{bits_of(slopes(frame), 6, 8), 0}, {bits_of(scales(frame), 7, 8), 8}})});
  });
}

/// Verifies the clauses of the layout and of loop3, and emits the writes of their registers.
Layout take_layout(Lowering& lowering, bool has_unit_flag) {
  constexpr std::array<std::string_view, 4> kLayouts{"", "nz2nd", "nz2dn", "nz2nz"};
  const auto layout = static_cast<Layout>(lowering.choice_attribute("mode", kLayouts));
  // The custom syntax has one place for the operand of either layout.
  const std::string_view own = has_operand(lowering, "of_layout") ? "of_layout" : "loop0_src_stride";
  const bool has_loop = has_operand(lowering, "loop3_count");
  if ((layout != kFractals && (has_operand(lowering, "split") || has_operand(lowering, own) != (layout == kColumns))) ||
      (layout == kFractals && has_operand(lowering, "loop0_src_stride")))
    lowering.fail("nz2dn needs an operand, nz2nz may have one, and no other layout takes any");
  if (has_loop != has_operand(lowering, "loop3_src_stride") || has_loop != has_operand(lowering, "loop3_dst_stride"))
    lowering.fail("loop3 needs a count and two strides");
  if (has_loop && layout != kRows && layout != kColumns) lowering.fail("loop3 needs nz2nd or nz2dn");
  if (layout == kFractals && elements_of(lowering, "dst") != F32) lowering.fail("nz2nz needs a dst of f32");
  if (layout == kColumns && has_unit_flag && lowering.operand(own, {Type::Kind::Integer}).constant != 1)
    lowering.fail("with unit_flag, the stride of nz2dn must be the constant 1");
  const Inputs loop(lowering, Demand("loop3_count").or_else(1), Demand("loop3_src_stride").or_else(0),
                    Demand("loop3_dst_stride").or_else(0));
  lowering.emit([loop, row_step = layout == kColumns ? Input(lowering, own) : Input(),
                 set_loop = setter(lowering, "set_loop3_para"),
                 set_channel = setter(lowering, "set_channel_para")](Frame& frame) {
    const auto [count, src_stride, dst_stride] = loop(frame);
    check_field(frame, "the count of loop3", count, 16);
    if (count > 1) {
      check_field(frame, "the source stride of loop3", src_stride, 16);
      check_field(frame, "the destination stride of loop3", dst_stride, 32);
    }
    check_field(frame, "the stride of nz2dn", row_step(frame), 16);
    set_loop(frame, {pack({{count, 0}, {src_stride, 16}, {dst_stride, 32}})});
    set_channel(frame, {pack({{row_step(frame), 48}})});
  });
  return layout;
}

ControlBits control_of_store(Lowering& lowering, isa::Space to) {
  constexpr std::array<std::string_view, 4> kSaturations{"", "sat", "nosat", "sat_preserve_nan"};
  constexpr std::array<std::string_view, 7> kTypes{"", "f32", "f16", "s16", "s32", "s8", "bf16"};
  constexpr std::array<std::string_view, 4> kOps{"", "add", "max", "min"};
  ControlBits bits(lowering);
  if (const std::size_t saturation = lowering.choice_attribute("satmode", kSaturations); saturation != 0) {
    bits.put(isa::kCtrlFloatsOverflow, saturation == 2);
    bits.put(isa::kCtrlSaturationKeepsNan,
             saturation == 3 || (saturation == 1 && lowering.optional_attribute("preserve_nan") != nullptr));
  }
  const std::size_t type = lowering.choice_attribute("atomic_type", kTypes);
  const std::size_t op = lowering.choice_attribute("atomic_op", kOps);
  if (type == 0 && op == 0) return bits;
  if (type == 0 || op == 0 || to != isa::Space::Gm) lowering.fail("atomic needs a type, an op, and a dst in GM");
  bits.put(isa::kCtrlAtomicType, type);
  bits.put(isa::kCtrlAtomicOp, op - 1);
  return bits;
}

/// Verifies dst_mode, and returns the field dualDstCtl.
int64_t dual_destination(Lowering& lowering, Layout layout) {
  constexpr std::array<std::string_view, 3> kModes{"single", "split_m", "split_n"};
  const auto mode = static_cast<int64_t>(lowering.choice_attribute("dst_mode", kModes));
  if ((mode == 0) != has_operand(lowering, "sub_blockid"))
    lowering.fail("dst_mode needs one of a vector core, split_m and split_n");
  if (mode == 0) return mode;
  const auto& attributes = lowering.op().attributes;
  if (attributes.contains("pre_quant_mode") || attributes.contains("pre_relu_mode") || layout > kRows ||
      has_operand(lowering, "loop3_count"))
    lowering.fail("a split excludes pre_quant, pre_relu, nz2dn, nz2nz and loop3");
  const std::string_view side = mode == 1 ? "m" : "n";
  const int64_t multiple = mode == 1 ? 2 : 2 * isa::kFractalRows;
  if (lowering.operand(side, {Type::Kind::Integer}).constant.value_or(0) % multiple != 0)
    lowering.fail(fmt::format("{} needs an {} that is a multiple of {}", kModes[mode], side, multiple));
  return mode;
}

template <isa::Space To>
void store_accumulator(Lowering& lowering) {
  constexpr bool kIntoUb = To == isa::Space::Vec;
  constexpr std::array<std::string_view, 3> kUnitFlags{"off", "check_only", "check_and_clear"};
  const Builtin store(lowering,
                      To == isa::Space::Gm ? "copy_matrix_cc_to_gm"
                      : kIntoUb            ? "copy_matrix_cc_to_ub"
                                           : "copy_matrix_cc_to_cbuf",
                      kIntoUb ? 26 : 25, {"dst", "src"});
  const auto unit_flag = static_cast<int64_t>(lowering.choice_attribute("unit_flag", kUnitFlags));
  const Quantisation& quantisation = take_quantisation(lowering);
  const Relu relu = take_relu(lowering);
  take_tables(lowering, quantisation.scale == Scale::PerColumn, relu == kVectorRelu);
  const Layout layout = take_layout(lowering, unit_flag != 0);

  // The instruction's arguments, in their order.
  std::vector<Input> arguments{{lowering, any("dst")},  {lowering, any("src")}, {lowering, Demand("sid").or_else(0)},
                               {lowering, "n"},         {lowering, "m"},        {lowering, "dst_stride"},
                               {lowering, "src_stride"}};
  if (kIntoUb) arguments.emplace_back(dual_destination(lowering, layout));
  arguments.emplace_back(lowering,
                         kIntoUb ? Demand("sub_blockid").or_else(0).within(0, 1) : Demand("l2_cache_ctrl").or_else(0));
  for (const int64_t field : {int64_t{has_operand(lowering, "clip_value")}, unit_flag == 0 ? 0 : unit_flag + 1,
                              quantisation.number, int64_t{relu}})
    arguments.emplace_back(field);
  const std::string_view split = has_operand(lowering, "split") ? "split" : "of_layout";
  arguments.push_back(layout == kFractals ? Input(lowering, Demand(split).or_else(0)) : Input());
  arguments.emplace_back(layout <= kRows ? 1 : 0);
  arguments.resize(store.arity() - 1);
  arguments.emplace_back(layout == kColumns ? 1 : 0);
  lowering.emit([store, arguments, control = control_of_store(lowering, To)](Frame& frame) {
    const int64_t before = control.apply(frame);
    store(frame, arguments);
    control.restore(frame, before);
  });
}

}  // namespace

std::vector<OpForm> accumulator_store_forms() {
  using enum isa::Space;
  static const std::string start =
      "%src (? , ?) %dst (? , ?) %m (? , ?) %n (? , ?) %src_stride (? , ?) %dst_stride (? , ?) ";
  static const std::string clauses =
      "(? unit_flag ( $unit_flag ) (? , ?) ?) (? pre_quant ( %pre_quant , mode = $pre_quant_mode ) (? , ?) ?) "
      "(? pre_relu ( (? %pre_relu , ?) mode = $pre_relu_mode (? , clip = %clip_value ?) ) (? , ?) ?) "
      "(? @mode=nz2nd|nz2dn|nz2nz (? ( %of_layout ) ?) (? , ?) ?) "
      "(? loop3 ( %loop3_count , %loop3_src_stride , %loop3_dst_stride ) (? , ?) ?) "
      "(? @satmode=sat|nosat (? ( @preserve_nan ) ?) (? , ?) ?) (? atomic ( type = $atomic_type , op = $atomic_op ) ?) "
      "{} : !%";
  static const std::string to_gm = start + "%sid (? , ?) %l2_cache_ctrl (? , ?) " + clauses;
  static const std::string to_l1 = start + clauses;
  static const std::string to_ub =
      start + "dst_mode ( (? %sub_blockid ?) (? @dst_mode=split_m|split_n ?) ) (? , ?) " + clauses;
  const auto order = [](std::string_view own) {
    return fmt::format(
        "src dst m n src_stride dst_stride pre_quant* pre_relu* clip_value* {}split* loop0_src_stride* "
        "loop3_count* loop3_src_stride* loop3_dst_stride*",
        own);
  };
  static const std::array orders{order("sid l2_cache_ctrl "), order(""), order("sub_blockid* ")};
  return {
      {"pto.mte_l0c_gm",
       "stores an accumulator to GM, and can scale, rectify, round and combine it",
       to_gm,
       store_accumulator<Gm>,
       kOnlyA5,
       {isa::Pipe::FIX},
       orders[0]},
      {"pto.mte_l0c_l1",
       "stores an accumulator to L1, and can scale, rectify and round it",
       to_l1,
       store_accumulator<Mat>,
       kOnlyA5,
       {isa::Pipe::FIX},
       orders[1]},
      {"pto.mte_l0c_ub",
       "does the same to the UB of one vector core, or splits it between both",
       to_ub,
       store_accumulator<Vec>,
       kOnlyA5,
       {isa::Pipe::FIX},
       orders[2]},
  };
}

}  // namespace ptosim::ir::moves

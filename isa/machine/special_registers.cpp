// The instructions that write and read a core's special registers, and the scalar unit's atomic add.
#include <bit>

#include "isa/machine/families.hpp"

namespace ptosim::isa::machine::special_registers {
namespace {

uint64_t config_of(Arguments& arguments) { return arguments["config"]; }

void set_control(Arguments& arguments, Registers& registers) {
  constexpr uint64_t kOnA3 = kCtrlShortensFactors | kCtrlTiesAway | kCtrlMaskCounts | kCtrlAtomicType | kCtrlAtomicOp |
                             kCtrlWalksColumnsFirst | kCtrlConversionWraps;
  constexpr uint64_t kOnA5 =
      kOnA3 | kCtrlFactorsAreHiF8 | kCtrlFloatsOverflow | kCtrlSaturationKeepsNan | kCtrlSaturationIsGlobal;
  const uint64_t config = config_of(arguments);
  const uint64_t unknown = config & ~(arguments.instruction.arch == Arch::A3 ? kOnA3 : kOnA5);
  if (unknown != 0) throw lacks("bit {} of the control register", std::countr_zero(unknown));
  if ((config & kCtrlAtomicType) == kCtrlAtomicType || (config & kCtrlAtomicOp) == kCtrlAtomicOp)
    throw invalid("the bits 6 to 10 of the control register name no atomic mode");
  registers.control = config;
}

/// Replaces the bits `Field` of CTRL by the row's first attribute.
template <uint64_t Field>
void set_control_field(Arguments& arguments, Registers& registers) {
  const auto value = static_cast<uint64_t>(arguments.row.attributes[0]);
  registers.control = (registers.control & ~Field) | value << std::countr_zero(Field);
}

void set_mask(Arguments& arguments, Registers& registers) {
  registers.vector_mask = {static_cast<uint64_t>(arguments["low"]), static_cast<uint64_t>(arguments["high"])};
}

template <std::optional<uint64_t> Configuration::*Register>
void set_word(Arguments& arguments, Registers& registers) {
  registers.*Register = config_of(arguments);
}

template <std::size_t Set>
void set_feature_map(Arguments& arguments, Registers& registers) {
  const uint64_t config = config_of(arguments);
  const auto byte = [&](int i) { return static_cast<uint8_t>(config >> 8 * i); };
  registers.img2col[Set].map = {
      static_cast<uint16_t>(config >> 16), static_cast<uint16_t>(config), {byte(4), byte(5), byte(6), byte(7)}};
}

template <std::size_t Set>
void set_img2col_repeats(Arguments& arguments, Registers& registers) {
  const auto field = [&](int first, int bits) {
    return static_cast<uint16_t>(bits_of(config_of(arguments), first, bits));
  };
  registers.img2col[Set].repeats = {field(16, 8), field(32, 16), field(48, 16)};
}

template <std::size_t Set>
void set_img2col_padding(Arguments& arguments, Registers& registers) {
  registers.img2col[Set].pad_bits = config_of(arguments);
}

void set_address_list(Arguments& arguments, Registers& registers) {
  const int64_t which = arguments["register"];
  for (std::size_t i = 0; i < kMaxListed; ++i) {
    const int64_t address = arguments.instruction.listed[i];
    if (address < 0 || address / kBlockBytes > UINT16_MAX)
      throw out_of_bounds("address {} of the list is {}, which lies outside UB", i, address);
    arguments.check_alignment(fmt::format("address {} of the list", i), Space::Vec, address, kBlockBytes);
    registers.address_lists[which][i] = static_cast<uint16_t>(address / kBlockBytes);
  }
  registers.set_address_lists |= 1U << which;
}

void set_scalar_atomics(Arguments& arguments, Registers& registers) {
  const bool is_packed = arguments.has("config");
  const int64_t type = is_packed ? bits_of(config_of(arguments), 0, 3) : arguments["type"];
  const int64_t op = is_packed ? bits_of(config_of(arguments), 3, 2) : arguments["op"];
  if (type > std::ssize(kAtomicTypes) || op != 0) throw invalid("it names no atomic type, or no ATOMIC_SUM");
  registers.scalar_atomic_type = type == 0 ? std::nullopt : std::optional(kAtomicTypes[type - 1]);
}

void add_to_word(Decoder& decoder) {
  const DType dtype = decoder.required(decoder.registers.scalar_atomic_type, "set_st_atomic_cfg");
  if (!same_storage(dtype, decoder.dst_type()))
    throw invalid("it adds an {}, but set_st_atomic_cfg chose {}", name_of(decoder.dst_type()), name_of(dtype));
  decoder.operation.attributes[kAtomicOp] = 1;
  decoder.add({{kDst, matrix_at(dtype, decoder.address("dst"), 1, 1, 0)}});
}

void add_value(const Call& call) {
  uint64_t bits = call.scalar(1).bits;
  store_atomically(call, call.views[kDst], View::dense(&bits, call.views[kDst].dtype(), 1, 1));
}

void read_merged_counts(Decoder& decoder) { decoder.add({{kDst, matrix_at(DType::U64, kMergedCountsAt, 1, 1, 0)}}); }

/// Decodes get_rsvd_cnt. The vendor's own libraries call it with no flag after vreducev2, so it must wait by itself.
void read_kept_count(Decoder& decoder) {
  static const BuiltInSync after_vector_unit{.before = {{Pipe::V, Pipe::S}}};
  decoder.operation.built_in_sync = &after_vector_unit;
  decoder.add({{kDst, matrix_at(DType::U64, kKeptCountAt, 1, 1, 0)}});
}

Row setter(std::string name, std::string summary, void (*set)(Arguments&, Registers&),
           EnumSet<Arch> archs = kEveryArch) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .parameters = {field("config", 64)},
          .archs = archs,
          .set = set};
}

Row result_reader(std::string name, std::string summary, std::string_view result, void (*decode)(Decoder&),
                  EnumSet<Arch> archs) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .parameters = {implicit(result, kDst, Role::Read, Space::Spr)},
          .archs = archs,
          .decode = decode,
          .op = {.cost = CostClass::Scalar, .traits = {Trait::GivesElement}}};
}

}  // namespace

std::vector<Row> rows() {
  using enum Mode;
  using enum DType;
  // clang-format off
  std::vector<Row> rows{
      {.name = "get_ctrl", .summary = "returns CTRL", .archs = kEveryArch,
       .get = [](const Registers& registers) { return registers.control; }},
      setter("set_ctrl", "sets CTRL", set_control),
      {.name = "set_mask_norm", .summary = "makes each bit of the vector mask stand for a lane", .archs = kEveryArch,
       .set = set_control_field<kCtrlMaskCounts>, .sets = {MaskMode}},
      {.name = "set_mask_count", .summary = "makes the vector mask a count of elements", .archs = kEveryArch,
       .set = set_control_field<kCtrlMaskCounts>, .sets = {MaskMode}, .attributes = {1}},
      {.name = "set_vector_mask", .summary = "sets the 128 bits of the vector mask",
       .parameters = {field("high", 64), field("low", 64)}, .archs = kEveryArch, .set = set_mask, .sets = {Mask}},
      {.name = "set_atomic_none", .summary = "makes stores to GM plain", .archs = kEveryArch,
       .set = set_control_field<kCtrlAtomicType>, .sets = {Atomic}},
      setter("set_mov_pad_val", "sets the value with which a copy into UB pads",
             set_word<&Configuration::copy_padding>),
      setter("set_nd_para", "sets the number and the strides of the matrices that the fixpipe stores as rows",
             set_word<&Configuration::nd_matrices>, {Arch::A3}),
      setter("set_quant_pre", "sets the fixpipe's scale for all columns", set_word<&Configuration::quant_scale>),
      setter("set_fpc", "sets where in FB the fixpipe finds a scale or a slope for each column",
             set_word<&Configuration::fixpipe_tables>),
      setter("set_fmatrix", "sets the size and the padding of feature map A", set_feature_map<0>),
      setter("set_fmatrix_b", "sets the size and the padding of feature map B", set_feature_map<1>),
      setter("set_l3d_rpt", "sets how often img2col repeats and, on a5, the stride of its dst", set_img2col_repeats<0>),
      setter("set_l3d_rpt_b", "does the same for feature map B", set_img2col_repeats<1>, kOnlyA5),
      setter("set_padding", "sets the value of a pixel outside the feature map", set_img2col_padding<0>),
      setter("set_padding_b", "does the same for feature map B", set_img2col_padding<1>, kOnlyA5),
      {.name = "set_deqscale", .summary = "sets the f16 factor of a conversion from i32 to f16",
       .parameters = {value("scale", 0)},
       .set = [](Arguments& given, Registers& registers) { registers.dequant_scale = given.value("scale").bits; }},
      {.name = "set_va_reg_sb", .summary = "sets one of VA0 to VA7 to eight addresses in UB",
       .parameters = {field("register", 3), list("addresses", kMaxListed)}, .set = set_address_list},
      {.name = "set_st_atomic_cfg", .summary = "chooses the type that st_atomic adds",
       .parameters = {field("type", 3), field("op", 2)}, .archs = kEveryArch, .set = set_scalar_atomics},
      setter("set_st_atomic_cfg", "chooses the type that st_atomic adds, from the bits 0 to 2", set_scalar_atomics),
      {.name = "st_atomic", .summary = "adds a value to a word of GM, from the scalar unit",
       .parameters = {value("value", 1).typed(Typing::Dst), dst(Space::Gm, Role::Atomic)},
       .types = alike({F32, F16, BF16, I8, I16, I32, U32}), .archs = kEveryArch, .decode = add_to_word,
       .op = {.compute = add_value, .cost = CostClass::Scalar, .traits = {Trait::SetsElement}},
       .note = "The word counts as a signal: a loop that polls it is ordered after the cores that have added to it."},
      result_reader("get_rsvd_cnt", "waits for the vector unit, and returns how many elements vreducev2 kept",
                    "RSVD_CNT", read_kept_count, {Arch::A3}),
      result_reader("get_vms4_sr", "returns how many records vmrgsort4 took from each list, in 16 bits each",
                    "VMS4_SR", read_merged_counts, kEveryArch),
  };
  // clang-format on
  constexpr std::array kTypeNames{"f32", "f16", "s16", "s32", "s8", "bf16"};
  for (std::size_t i = 0; i < kAtomicTypes.size(); ++i) {
    rows.push_back({.name = fmt::format("set_atomic_{}", kTypeNames[i]),
                    .summary = fmt::format("makes stores to GM atomic, on {} elements", name_of(kAtomicTypes[i])),
                    .archs = kEveryArch,
                    .set = set_control_field<kCtrlAtomicType>,
                    .sets = {Atomic},
                    .attributes = {static_cast<int32_t>(i) + 1}});
  }
  for (const AtomicMode::Op op : EnumSet<AtomicMode::Op>::all().members()) {
    rows.push_back({.name = fmt::format("set_atomic_{}", name_of(op)),
                    .summary = fmt::format("makes the operation of atomic stores {}", name_of(op)),
                    .archs = kEveryArch,
                    .set = set_control_field<kCtrlAtomicOp>,
                    .sets = {Atomic},
                    .attributes = {static_cast<int32_t>(op)}});
  }
  return rows;
}

}  // namespace ptosim::isa::machine::special_registers

// The ops that fill L1, and that load the cube unit's factors, scales, bias and tables from it.
#include "frontends/ir/moves/builtin.hpp"
#include "frontends/ir/moves/forms.hpp"
#include "isa/machine/fractals.hpp"

namespace ptosim::ir::moves {
namespace {

using isa::DType;

// ---- Into L1

void load_as_fractals(Lowering& lowering) {
  constexpr std::array<std::string_view, 2> kModes{"nd2nz", "dn2nz"};
  const std::string name = fmt::format("copy_gm_to_cbuf_multi_{}", kModes[lowering.choice_attribute("mode", kModes)]);
  lowering.attribute("mode");
  if (!lowering.op().is_generic && lowering.attribute("mode_of_types").text != lowering.attribute("mode").text)
    lowering.fail("its types name another mode");
  require_equal_widths(lowering);
  const Inputs targets(lowering, Demand("group_count").within(1), Demand("dst_loop2_stride").within(0),
                       Demand("dst_loop3_stride").within(0), Demand("dst_loop4_stride").within(0));
  const bool is_small = lowering.operand("smallc0_en", {Type::Kind::Bool}).constant.value_or(0) != 0;
  const Inputs arguments(lowering, any("dst"), any("src"), Demand("sid").or_else(0),
                         Demand("src_inner_stride").within(0), "l2_cache_ctrl", "n_value",
                         is_small ? Demand("d_value").within(0, 4) : Demand("d_value"),
                         Demand("src_outer_stride").or_else(0).within(0), Demand("smallc0_en", Demand::Kind::Flag));
  lowering.emit([targets, arguments, set = setter(lowering, "set_mte2_nz_para"),
                 copy = Builtin(lowering, name, 9, {"dst", "src"})](Frame& frame) {
    const auto [count, row, block, matrix] = targets(frame);
    for (const int64_t field : {count, row, block, count > 1 ? matrix : 0})
      check_field(frame, "an operand of dst_group", field, 16);
    set(frame, {pack({{count, 0}, {row, 16}, {block, 32}, {matrix, 48}})});
    copy(frame, arguments(frame));
  });
}

void fill_l1(Lowering& lowering) {
  constexpr int64_t kMostOfField = 0x7FFF;
  const int64_t bits = lowering.integer_attribute("fill_word_bits", 16, 32);
  if (bits % 16 != 0) lowering.fail(fmt::format("fill_word_bits is {}; expected 16 or 32", bits));
  const DType word = isa::unsigned_of_size(bits / 8);
  const std::optional<Value> offset = lowering.optional_operand("byte_offset", {Type::Kind::Integer});
  if (offset && offset->constant.value_or(0) % isa::kBlockBytes != 0)
    lowering.fail(fmt::format("byte_offset is {}; expected a multiple of {}", *offset->constant, isa::kBlockBytes));
  Builtin fill(lowering, "create_cbuf_matrix", 3, {"dst"});
  if (!offset && elements_of(lowering, "dst") != word)
    lowering.fail(fmt::format("with a fill_word_bits of {0}, dst must point to ui{0}", bits));
  fill.prototype().types = {word, word};
  const Inputs inputs(lowering, any("dst"), Demand("byte_offset").or_else(0).within(0),
                      Demand("raw_value", Demand::Kind::I32), Demand("repeat_times").within(0, kMostOfField),
                      Demand("block_num_32b").within(0, kMostOfField), Demand("dst_gap_32b").within(0, kMostOfField));
  lowering.emit([inputs, fill](Frame& frame) {
    const auto [dst, bytes, value, count, blocks, gap] = inputs(frame);
    if (((count | blocks | gap) & ~kMostOfField) != 0)
      throw isa::invalid("its repeats, blocks and gap are {}, {} and {}; each has 15 bits", count, blocks, gap);
    fill(frame, {wrapping_sum(dst, bytes), pack({{count, 0}, {blocks, 16}, {gap, 32}}), value});
  });
}

// ---- Into L0

/// The fields of a load into L0: two starts, two steps, and the strides of src and dst.
using Fields = std::array<int64_t, 6>;
/// The names of the operands that give a load's shape and start, and then of those that give its fields.
using Names = std::array<std::string_view, 10>;

constexpr Names kLeftNames{"m",       "k",      "start_row", "start_col",  "m_start",
                           "k_start", "m_step", "k_step",    "src_stride", "dst_stride"};
constexpr Names kRightNames{"k",       "n",      "start_row", "start_col",  "m_start",
                            "k_start", "m_step", "k_step",    "src_stride", "dst_stride"};
constexpr Names kLeftScaleNames{"m",       "k",      "start_row", "start_col",  "x_start",
                                "y_start", "x_step", "y_step",    "src_stride", "dst_stride"};
constexpr Names kRightScaleNames{"k",       "n",      "start_row", "start_col",  "x_start",
                                 "y_start", "x_step", "y_step",    "src_stride", "dst_stride"};
constexpr std::size_t kShapeCount = 4;

/// Returns the operands of a load: the four that give a shape, or the six fields. They may stand by name or by
/// position. With `are_scales`, the fields need only not be negative.
std::vector<Input> load_operands(Lowering& lowering, const Names& names, bool are_scales) {
  const std::vector<Value> listed = lowering.operands("listed");
  const auto is_named = [&](std::string_view name) { return has_operand(lowering, name); };
  const bool names_shape = std::ranges::any_of(std::span(names).first(kShapeCount), is_named);
  const bool names_fields = std::ranges::any_of(std::span(names).subspan(kShapeCount), is_named);
  const bool has_shape = names_shape || listed.size() == kShapeCount;
  const bool has_fields = names_fields || listed.size() == Fields().size();
  if (has_shape == has_fields || (!listed.empty() && (names_shape || names_fields)))
    lowering.fail("it needs either the four operands of a shape and a start, or all six fields");
  std::vector<Input> inputs;
  const std::size_t first = has_shape ? 0 : kShapeCount;
  for (std::size_t i = first; i < (has_shape ? kShapeCount : names.size()); ++i) {
    Demand demand = i < 2 ? Demand(names[i]) : Demand(names[i]).within(0);
    if (has_fields && !are_scales) demand = demand.within(i < 6 ? 0 : 1, i == 6 || i == 7 ? UINT8_MAX : UINT16_MAX);
    inputs.push_back(listed.empty() ? Input(lowering, demand) : Input(lowering, demand, listed[i - first]));
  }
  return inputs;
}

Fields read_fields(const std::vector<Input>& inputs, const Frame& frame) {
  Fields words{};
  std::ranges::transform(inputs, words.begin(), [&](const Input& input) { return input(frame); });
  return words;
}

/// Returns an extent that is small enough to compute with. One that this changes still overflows its field.
int64_t bounded(int64_t extent) { return std::clamp<int64_t>(extent, INT32_MIN, INT32_MAX); }

/// Returns the fields that ptoas derives from a factor's shape. `outer` is m or n.
Fields fields_of_factor(DType dtype, bool transposes, int64_t outer, int64_t k, int64_t row, int64_t col) {
  using isa::ceil_div, isa::kFractalRows;
  const int64_t packing = is_packed(dtype) ? 2 : 1;
  const int64_t c0 = isa::elements_per_block(dtype) * packing;
  if (!transposes) {
    const int64_t stride = ceil_div(outer, kFractalRows);
    return {row, col / packing, stride, ceil_div(k, c0), stride, stride};
  }
  const int64_t side = std::max(c0, kFractalRows);
  const int64_t src_rows = isa::round_up(k, side) / kFractalRows;
  return {row,      col / packing,
          src_rows, isa::round_up(outer, side) / c0,
          src_rows, isa::round_up(outer, side) / kFractalRows};
}

template <bool IsLeft>
void load_factor(Lowering& lowering) {
  require_equal_widths(lowering);
  const DType dtype = elements_of(lowering, "src");
  const bool has_nibbles = is_packed(dtype) && is_float(dtype);
  const std::string name = fmt::format("load_cbuf_to_c{}{}", IsLeft ? 'a' : 'b', has_nibbles ? "_s4" : "");
  const DType target = elements_of(lowering, "dst");
  if ((lowering.site().op.starts_with("load_") && lowering.site().op != name) ||
      ((has_nibbles || is_packed(target)) && target != dtype)) {
    lowering.fail(fmt::format("it cannot load {} as {}; only the _s4 ops take 4-bit floats, and of one type",
                              name_of(dtype), name_of(target)));
  }
  const bool takes_operand = has_operand(lowering, "transpose");
  const Inputs others(
      lowering, any("dst"), any("src"),
      Demand("transpose").or_else(!takes_operand && lowering.flag_attribute("transpose") ? 1 : 0).within(0, 1));
  lowering.emit([others, dtype, inputs = load_operands(lowering, IsLeft ? kLeftNames : kRightNames, false),
                 load = Builtin(lowering, name, 9, {"dst", "src"})](Frame& frame) {
    const auto [dst, src, transposes] = others(frame);
    Fields f = read_fields(inputs, frame);
    if (inputs.size() == kShapeCount)
      f = fields_of_factor(dtype, transposes != 0, bounded(f[IsLeft ? 0 : 1]), bounded(f[IsLeft ? 1 : 0]), f[2], f[3]);
    load(frame, {dst, src, f[0], f[1], f[2], f[3], f[4], f[5], transposes});
  });
}

void require_aligned_constant(Lowering& lowering, std::string_view group, int64_t alignment) {
  const int64_t address = lowering.operand(group, kPointers).constant.value_or(0);
  if (address % alignment != 0)
    lowering.fail(fmt::format("{} is at {}, which is no multiple of {}", group, address, alignment));
}

template <bool IsLeft>
void load_scales(Lowering& lowering) {
  require_equal_widths(lowering);
  // The raw op takes the address of the scales, and the structured one that of their matrix.
  const int64_t divisor = lowering.site().op.starts_with("load_") ? 1 : isa::machine::kBytesPerScaleByte;
  if (divisor != 1) require_aligned_constant(lowering, "src", isa::kBlockBytes);
  require_aligned_constant(lowering, "dst", divisor);
  lowering.emit(
      [pointers = Inputs(lowering, any("dst"), any("src")), divisor, size = size_of(elements_of(lowering, "src")),
       inputs = load_operands(lowering, IsLeft ? kLeftScaleNames : kRightScaleNames, true),
       load =
           Builtin(lowering, IsLeft ? "load_cbuf_to_ca_mx" : "load_cbuf_to_cb_mx", 8, {"dst", "src"})](Frame& frame) {
        const auto [dst, src] = pointers(frame);
        Fields f = read_fields(inputs, frame);
        if (inputs.size() == kShapeCount) {
          const int64_t groups = isa::ceil_div(bounded(f[IsLeft ? 1 : 0]), isa::kMxGroup);
          const int64_t step = isa::ceil_div(groups * size, 2);
          const int64_t stride = IsLeft ? step : isa::ceil_div(groups, 2);
          f = {f[2], f[3], isa::ceil_div(bounded(f[IsLeft ? 0 : 1]), isa::kFractalRows), step, stride, stride};
        }
        load(frame, {dst / divisor, src, f[0], f[1], f[2], f[3], f[4], f[5]});
      });
}

// ---- Into the small buffers

void load_bias(Lowering& lowering) {
  const DType from = elements_of(lowering, "src");
  const DType to = elements_of(lowering, "dst");
  const DType widened = is_float(from) ? DType::F32 : DType::I32;
  const Builtin copy(lowering, "copy_cbuf_to_bt", 7, {"dst", "src"}, widened);
  if (!same_storage(to, widened))
    lowering.fail(fmt::format("a bias of {} cannot become {}", name_of(from), name_of(to)));
  const Inputs arguments(lowering, any("dst"), any("src"),
                         Demand("conv_control", Demand::Kind::Flag).or_else(from == DType::F16 ? 1 : 0), "n_burst",
                         "len_burst", "src_gap", "dst_gap");
  lowering.emit([arguments, copy](Frame& frame) { copy(frame, arguments(frame)); });
}

void load_table(Lowering& lowering) {
  lowering.emit([arguments = Inputs(lowering, any("dst"), any("src"), "n_burst", "len_burst", "src_gap", "dst_gap"),
                 copy = Builtin(lowering, "copy_cbuf_to_fbuf", 6, {"dst", "src"})](Frame& frame) {
    copy(frame, arguments(frame));
  });
}

/// The custom syntax of a structured load into L0, and the order of its operands in generic form.
struct LoadSyntax {
  explicit LoadSyntax(const Names& names) : custom("%src , %dst (* , (? %listed ?) "), generic("src dst") {
    for (const std::string_view name : names) {
      custom += fmt::format("(? {0} ( %{0} ) ?) ", name);
      generic += fmt::format(" {}*", name);
    }
    custom += "*) {} : !%";
  }

  std::string custom;
  std::string generic;
};

}  // namespace

std::vector<OpForm> cube_load_forms() {
  using enum isa::Pipe;
  static const LoadSyntax left(kLeftNames), right(kRightNames), left_scales(kLeftScaleNames),
      right_scales(kRightScaleNames);
  constexpr std::string_view kFields =
      "%src , %dst , %m_start , %k_start , %m_step , %k_step , %src_stride , %dst_stride {} : !%";
  constexpr std::string_view kFieldsOfNibbles =
      "%src , %dst , %m_start , %k_start , %m_step , %k_step , %src_stride , %dst_stride , %transpose {} : !%";
  constexpr std::string_view kScaleFields =
      "%src , %dst , %x_start , %y_start , %x_step , %y_step , %src_stride , %dst_stride {} : !%";
  constexpr std::string_view kBursts =
      "%src (? , ?) %dst (? , ?) %len_burst nburst ( %n_burst , %src_gap , %dst_gap ) {} : !%";
  return {
      {"pto.mte_gm_l1_frac",
       "copies matrices from GM into NZ fractals in L1",
       "%src (? , ?) %dst (? , ?) @mode=nd2nz|dn2nz , shape ( %n_value , %d_value ) , "
       "src_layout ( %src_inner_stride (? , %src_outer_stride ?) ) , "
       "dst_group ( %group_count , %dst_loop2_stride , %dst_loop3_stride , %dst_loop4_stride ) , "
       "ctrl ( %l2_cache_ctrl , %smallc0_en ) {} : !src , !dst , @mode_of_types=nd2nz|dn2nz , shape !n_value , "
       "!d_value , "
       "src_layout ( !src_inner_stride (? , !src_outer_stride ?) ) , "
       "dst_group !group_count , !dst_loop2_stride , !dst_loop3_stride , !dst_loop4_stride , ctrl !l2_cache_ctrl , "
       "!smallc0_en",
       load_as_fractals,
       kOnlyA5,
       {MTE2},
       "src dst n_value d_value src_inner_stride group_count dst_loop2_stride dst_loop3_stride dst_loop4_stride "
       "l2_cache_ctrl smallc0_en src_outer_stride*"},
      {"pto.raw_fill_l1",
       "fills bursts of L1 with a word, from an offset on",
       "%dst , %byte_offset , %raw_value , %repeat_times , %block_num_32b , %dst_gap_32b {} : !%",
       fill_l1,
       kOnlyA5,
       {MTE2}},
      {"pto.create_cbuf_matrix",
       "fills bursts of L1 with a word",
       "%dst , %raw_value , %repeat_times , %block_num_32b , %dst_gap_32b {} : !%",
       fill_l1,
       kOnlyA5,
       {MTE2}},
      {"pto.mte_l1_l0a",
       "loads a left factor from NZ fractals in L1, and can transpose it",
       left.custom,
       load_factor<true>,
       kOnlyA5,
       {MTE1},
       left.generic},
      {"pto.mte_l1_l0b",
       "loads a right factor from NZ fractals in L1, and can transpose it",
       right.custom,
       load_factor<false>,
       kOnlyA5,
       {MTE1},
       right.generic},
      {"pto.load_cbuf_to_ca", "mte_l1_l0a by its fields", kFields, load_factor<true>, kOnlyA5, {MTE1}},
      {"pto.load_cbuf_to_cb", "mte_l1_l0b by its fields", kFields, load_factor<false>, kOnlyA5, {MTE1}},
      {"pto.load_cbuf_to_ca_s4",
       "mte_l1_l0a by its fields, for 4-bit floats",
       kFieldsOfNibbles,
       load_factor<true>,
       kOnlyA5,
       {MTE1}},
      {"pto.load_cbuf_to_cb_s4",
       "mte_l1_l0b by its fields, for 4-bit floats",
       kFieldsOfNibbles,
       load_factor<false>,
       kOnlyA5,
       {MTE1}},
      {"pto.mte_l1_l0a_mx",
       "loads the MX scales of the left factor at dst",
       left_scales.custom,
       load_scales<true>,
       kOnlyA5,
       {MTE1},
       left_scales.generic},
      {"pto.mte_l1_l0b_mx",
       "loads the MX scales of the right factor at dst",
       right_scales.custom,
       load_scales<false>,
       kOnlyA5,
       {MTE1},
       right_scales.generic},
      {"pto.load_cbuf_to_ca_mx",
       "mte_l1_l0a_mx by its fields, to the scales' own address",
       kScaleFields,
       load_scales<true>,
       kOnlyA5,
       {MTE1}},
      {"pto.load_cbuf_to_cb_mx",
       "mte_l1_l0b_mx by its fields, to the scales' own address",
       kScaleFields,
       load_scales<false>,
       kOnlyA5,
       {MTE1}},
      {"pto.mte_l1_bt",
       "copies bursts of blocks from L1 to BT, and widens 16-bit floats",
       kBursts,
       load_bias,
       kOnlyA5,
       {MTE1}},
      {"pto.copy_cbuf_to_bt",
       "mte_l1_bt, with the flag that widens f16",
       "%src , %dst , %conv_control , %n_burst , %len_burst , %src_gap , %dst_gap {} : !%",
       load_bias,
       kOnlyA5,
       {MTE1}},
      {"pto.mte_l1_fb", "copies bursts of units of 64 bytes from L1 to FB", kBursts, load_table, kOnlyA5, {FIX}},
  };
}

}  // namespace ptosim::ir::moves

// The tile instructions, and the intrinsics that only give a tile its address.
#include <algorithm>

#include "frontends/cpp/intrinsics/binding.hpp"
#include "frontends/cpp/intrinsics/intrinsic.hpp"
#include "pto/common/intrinsics.hpp"

namespace ptosim::cpp {
namespace {

using isa::DType;
using isa::Instruction;
using Kind = Invocation::Kind;
/// Completes a bound instruction with what the library leaves unsaid.
using Amend = void (*)(Invocation&, Instruction&);

Intrinsic row(std::string_view name, std::vector<Form> forms, Amend amend = nullptr) {
  return {name, action([forms = std::move(forms), amend](Invocation& call) {
            Instruction instruction = bind_form(call, forms);
            if (amend != nullptr) amend(call, instruction);
            issue(call, instruction);
          })};
}

// ---- Addresses

void point(Invocation& call, abi::TileState& tile, uint64_t address) {
  tile.pointer_ = abi::on_chip_pointer(tile.traits_->tile_type, address);
  tile.assigned_at_ = call.origin.site;
}

void assign(Invocation& call) {
  const uint64_t address = call.address(1);
  if (call.kind(0) == Kind::Conv) {
    call.conv_state(0).pointer_ = abi::on_chip_pointer(call.conv_state(0).tile_type_, address);
    return;
  }
  point(call, call.tile_state(0), address);
  isa::verify_shape(tile_of(call.tile_state(0), call.addresses(), true));
  isa::verify_layout(call.tile(0));
}

template <uint64_t (*Address)(const Invocation&, const abi::TileState&)>
void derive(Invocation& call) {
  if (call.tile_state(1).pointer_ == 0) throw isa::invalid("src has no address yet");
  point(call, call.tile_state(0), Address(call, call.tile_state(1)));
}

uint64_t same_bytes(const Invocation& call, const abi::TileState& src) {
  if (call.tile(0).space != call.tile(1).space) throw isa::invalid("src and dst must be in the same memory");
  return src.pointer_;
}

uint64_t part_of(const Invocation& call, const abi::TileState& src) {
  const isa::Tile tile = call.tile(1);
  const int64_t row = call.integer(2);
  const int64_t col = call.integer(3);
  return same_bytes(call, src) +
         (tile.order == isa::Order::RowMajor ? row * tile.cols + col : col * tile.rows + row) * size_of(tile.dtype);
}

uint64_t scales_of(const Invocation& /*call*/, const abi::TileState& src) {
  return static_cast<uint32_t>(src.pointer_) >> pto::SHIFT_MX_ADDR;
}

uint64_t get_value(Invocation& call) {
  constexpr std::array<Form, 1> kForm{{{"tgetval"}}};
  const Instruction instruction = bind_form(call, kForm);
  if (instruction.space(0) != isa::Space::Vec) throw isa::invalid("the tile must be a TileType::Vec");
  return call.core.evaluate(instruction, call.origin).bits;
}

// ---- Defaults

void at_origin_by_default(Invocation& /*call*/, Instruction& instruction) {
  for (const std::size_t i : {2, 3}) {
    if (!instruction.has(i)) instruction.operands[i] = isa::Scalar{};
  }
}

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

/// Each mode of padding is the one op: they differ only in what the library checks.
void any_pad_mode(Invocation& call, Instruction& /*instruction*/) { call.option("TFillPadMode"); }

/// Both ways of gathering give the same result.
void any_gather_unit(Invocation& call, Instruction& /*instruction*/) { call.option("GatherExec"); }

void choose_mx_algorithm(Invocation& call, Instruction& instruction) {
  const std::optional<uint64_t> algorithm = call.option("MxQuantAlg");
  if (!algorithm) return;
  if (*algorithm == static_cast<uint64_t>(pto::MxQuantAlg::Hif4)) throw isa::invalid("ptosim lacks MxQuantAlg::Hif4");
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
  issue(call, instruction);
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

std::vector<Form> placed(std::string_view op) {
  return {{op, "dst src row? col?"}, {op, "dst src preQuantScalar row col"}, {op, "dst src fp row col"}};
}

std::vector<Intrinsic> special_rows() {
  const std::vector<Form> moves{{"tmov", "dst src fp? preQuantScalar?"}, {"tmov", "#grpAxis dst src tmp"}};
  const std::vector<Form> pads{{"tfillpad"}};
  const auto with_accumulator = [](std::string_view op) { return std::vector<Form>{{op}, {op, "dst lhs rhs"}}; };
  const Amend add_to_dst = [](Invocation& /*call*/, Instruction& instruction) {
    if (!instruction.has(1)) instruction.operands[1] = instruction.operands[0];
  };
  // clang-format off
  return {
      {"TASSIGN", action(assign), true},
      {"TRESHAPE", action(derive<same_bytes>), true},
      {"TSUBVIEW", action(derive<part_of>), true},
      {"TGET_SCALE_ADDR", action(derive<scales_of>), true},
      {"GetValue", get_value},
      row("SetValue", {{"tsetval"}}),
      {"TCVT", action(convert)},
      {"TGATHER", action(by_pattern_or_index<kGathers>)},
      {"TSCATTER", action(by_pattern_or_index<kScatters>)},
      {"TQUANT", action(quantise)},
      {"TRANDOM", action(random_words)},
      row("MGATHER", {{"mgather"}}, any_gather_unit),
      row("TCI", {{"tci", "#descending dst start tmp?"}}),
      row("TCOLSUM", {{"tcolsum", "dst src tmp? isBinary?"}}),
      row("TCONCAT", {{"tconcat"}, {"tconcatidx"}}),
      row("TEXTRACT", placed("textract"), at_origin_by_default),
      row("TEXTRACT_FP", placed("textract")),
      row("TFILLPAD", pads, any_pad_mode),
      row("TFILLPAD_EXPAND", pads),
      row("TFILLPAD_INPLACE", pads),
      row("TGEMV_ACC", with_accumulator("tgemv.acc"), add_to_dst),
      row("TGEMV_BIAS", {{"tgemv.bias"}}),
      row("TGEMV_MX", {{"tgemv.mx"}, {"tgemv.mx.acc"}, {"tgemv.mx.bias"}}),
      row("TINSERT", placed("tinsert"), at_origin_by_default),
      row("TINSERT_FP", placed("tinsert")),
      row("TMATMUL_ACC", with_accumulator("tmatmul.acc"), add_to_dst),
      row("TMATMUL_BIAS", {{"tmatmul.bias"}}),
      row("TMATMUL_MX", {{"tmatmul.mx"}, {"tmatmul.mx.acc"}, {"tmatmul.mx.bias"}}),
      row("TMOV", moves),
      row("TMOV_FP", moves),
      row("TMRGSORT", {{"tmrgsort", "dst src blockLen"}, {"tmrgsort", "#exhausted dst executed tmp src0 src1 src2? src3?"}}),
      row("TPARTARGMAX", {{"tpartargmax", "dst src0 src1 dst_idx src0_idx src1_idx"}}),
      row("TPARTARGMIN", {{"tpartargmin", "dst src0 src1 dst_idx src0_idx src1_idx"}}),
      row("TSTORE_FP", {{"tstore"}}),
      row("TTRI", {{"ttri", "#upperOrLower dst diagonal"}}),
  };
  // clang-format on
}

}  // namespace

std::vector<Intrinsic> tile_intrinsics() {
  std::vector<Intrinsic> rows = special_rows();
  // Any other is the op of its name, with the operands in that row's order.
#define PTOSIM_NAME(name) #name,
  for (const std::string_view name : {PTOSIM_EACH_INTRINSIC(PTOSIM_NAME)}) {
    std::string op(name);
    std::ranges::transform(op, op.begin(), [](char c) { return static_cast<char>(std::tolower(c)); });
    const std::span<const isa::OpDef> forms = isa::library_forms_of(op);
    if (!forms.empty() && std::ranges::count(rows, name, &Intrinsic::name) == 0)
      rows.push_back(row(name, {{forms.front().name}}));
  }
  return rows;
}

}  // namespace ptosim::cpp

#include "models/calibration/op_rows.hpp"

#include <boost/algorithm/string.hpp>
#include <boost/algorithm/string/split.hpp>
#include <charconv>

#include "isa/ops/table.hpp"
#include "isa/support/fault.hpp"
#include "models/cost.hpp"

namespace ptosim::models {
namespace {

using isa::CostClass;
using isa::DType;
using isa::Space;
using Method = OpPoint::Method;

/// The limit on a number in a row. No valid tile comes near it.
constexpr double kMaxNumber = 1e12;

template <typename... Args>
std::invalid_argument unreadable(fmt::format_string<Args...> format, Args&&... args) {
  return std::invalid_argument(fmt::format(format, std::forward<Args>(args)...));
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  boost::split(parts, text, [&](char c) { return c == separator; });
  return parts;
}

template <typename Value>
Value looked_up(const std::map<std::string, Value>& table, const std::string& name, std::string_view what) {
  const auto found = table.find(name);
  if (found == table.end()) throw unreadable("the {} {} is unknown", what, name);
  return found->second;
}

std::vector<DType> dtypes_in(const Row& row) {
  using enum DType;
  static const std::map<std::string, DType> names{{"fp16", F16},
                                                  {"fp32", F32},
                                                  {"bf16", BF16},
                                                  {"int4", I4x2},
                                                  {"int8", I8},
                                                  {"uint8", U8},
                                                  {"int16", I16},
                                                  {"uint16", U16},
                                                  {"int32", I32},
                                                  {"uint32", U32},
                                                  {"int64", I64},
                                                  {"uint64", U64},
                                                  {"float8e4m3", F8E4M3FN},
                                                  {"float8e5m2", F8E5M2},
                                                  {"hfloat8", HiF8},
                                                  {"float4e1m2", F4E1M2x2},
                                                  {"float4e2m1", F4E2M1x2}};
  std::vector<DType> dtypes;
  for (const std::string& name : split(text_in(row, "dtype"), '/')) dtypes.push_back(looked_up(names, name, "type"));
  return dtypes;
}

int64_t whole_in(const Row& row, const std::string& column, double most = 1 << 24) {
  const double number = number_in(row, column);
  if (number < 1 || number > most) throw unreadable("{} is {}; expected 1 to {}", column, number, most);
  return static_cast<int64_t>(number);
}

std::array<int64_t, 2> shape_in(const Row& row, const std::string& column) {
  const std::vector<std::string> sides = split(text_in(row, column), 'x');
  if (sides.size() != 2) throw unreadable("{} is {}; expected ROWSxCOLUMNS", column, row.at(column));
  return {whole_in({{column, sides[0]}}, column, 65536), whole_in({{column, sides[1]}}, column, 65536)};
}

CostClass class_of_instruction(const std::string& name) {
  using enum CostClass;
  static const std::map<std::string, CostClass> classes = [] {
    const std::vector<std::pair<CostClass, std::string>> members{
        {VectorUnary,
         "vabs vadds vbrcb vcmpvs vcopy vcpadd vectordup vlrelu vmaxs vmins vmuls vnot vrec vrelu vrsqrt vshl vshr"},
        {VectorBinary,
         "vadd vaddrelu vaddreluconv vand vaxpy vcmp vcmpv vmax vmin vmul vmulconv vor vreduce vsub vsubrelu "
         "vsubreluconv"},
        {VectorSelect, "vsel"},
        {VectorMultiplyAdd, "vmadd vmaddrelu vmla"},
        {VectorExp, "vexp vln vsqrt"},
        {VectorDivide, "vdiv"},
        {VectorConvert, "vconv vconvdeq vconvvdeq"},
        {VectorSum, "vcadd"},
        {VectorReduce, "vcmax vcmin"},
        {VectorBlockReduce, "vcgadd vcgmax vcgmin"},
        {VectorGather, "vgather"},
        {VectorBlockGather, "vgatherb"},
        {VectorCompact, "vreducev2"},
        {VectorSort, "vmrgsort"}};
    std::map<std::string, CostClass> result;
    for (const auto& [cost, names] : members) {
      for (const std::string& member : split(names, ' ')) result[member] = cost;
    }
    return result;
  }();
  return looked_up(classes, name, "instruction");
}

isa::Work work_of_instruction(const Row& row) {
  const bool is_wide = size_of(dtypes_in(row).front()) >= 4;
  return {.steps = {{class_of_instruction(text_in(row, "op")), is_wide, whole_in(row, "repeat")}}};
}

/// Returns the work of a move with a name such as gm_to_l0a_2d or l0c_to_gm_trans.
isa::Work work_of_move(const Row& row) {
  using enum Space;
  static const std::map<std::string, Space> spaces{{"gm", Gm},     {"ub", Vec},  {"l1", Mat},  {"l0a", Left},
                                                   {"l0b", Right}, {"l0c", Acc}, {"bt", Bias}, {"fb", Scaling}};
  const std::vector<std::string> words = split(text_in(row, "op"), '_');
  if (words.size() < 3) throw unreadable("the move {} is unknown", row.at("op"));
  const isa::MoveWork move{looked_up(spaces, words[0], "memory"), looked_up(spaces, words[2], "memory"),
                           whole_in(row, "bytes"), 1, words.back() == "trans"};
  if (move.from == Vec && move.to == Vec) return {.steps = {{.repeats = isa::ceil_div(move.bytes, isa::kRepeatBytes)}}};
  return {.move = move};
}

isa::Work work_of_product(const Row& row) {
  return {.unit = {CostClass::Matmul, dtypes_in(row).front()},
          .cube_macs = whole_in(row, "m", 65536) * whole_in(row, "k", 65536) * whole_in(row, "n", 65536)};
}

/// Returns the work of a tile op. It resolves the op as a kernel would, so that the row also tests how the op expands
/// to instructions.
isa::Work work_of_tile_op(const Row& row, std::array<int64_t, 2> shape, std::array<int64_t, 2> valid) {
  const isa::OpDef* op = isa::find_op(boost::to_lower_copy(text_in(row, "op")));
  if (op == nullptr) throw unreadable("the op {} is unknown", row.at("op"));
  const std::vector<DType> dtypes = dtypes_in(row);
  isa::Instruction instruction =
      isa::Instruction::of(*op, isa::parse_arch(text_in(row, "arch")).value_or(isa::Arch::A3));
  if (row.contains("variant") && row.at("variant") == "high_precision")
    instruction.choose("precisionType", "high_precision");
  for (std::size_t i = 0; i < op->operands.size(); ++i) {
    const isa::OperandDef& operand = op->operands[i];
    const DType dtype = operand.is_out ? dtypes.back() : dtypes.front();
    const int64_t packing = is_packed(dtype) ? 2 : 1;
    const int64_t address = static_cast<int64_t>(i) << 32;
    if (operand.kind == isa::OperandDef::Kind::Scalar) {
      instruction.operands[i] =
          row.contains("block_len")
              ? isa::Scalar::from_real(DType::I32, number_in(row, "block_len"), isa::Rounding::Trunc)
              : isa::Scalar{dtype};
    } else if (!operand.is_optional) {
      instruction.operands[i] =
          isa::Tile{Space::Vec, dtype, shape[0], shape[1] / packing, valid[0], valid[1] / packing, address};
    }
  }
  try {
    isa::Profile profile;
    profile.describe(resolve(instruction));
    return work_of(profile);
  } catch (const isa::Fault& fault) {
    throw unreadable("{}", fault.what());
  }
}

/// Returns two points for a row that gives a fitted line, one at each end of the usual range of repeats. For a merge, a
/// repeat is four blocks.
std::vector<OpPoint> points_of_line(const Row& row, const OpPoint& common) {
  constexpr int64_t kManyRepeats = 64;
  const int64_t elements =
      row.contains("block_len") ? 4 * whole_in(row, "block_len") : isa::kRepeatBytes / size_of(dtypes_in(row).front());
  std::vector<OpPoint> points;
  for (const int64_t repeats : {int64_t{1}, kManyRepeats}) {
    OpPoint& point = points.emplace_back(common);
    point.label += fmt::format(" at {}", repeats);
    point.work = work_of_tile_op(row, {1, repeats * elements}, {1, repeats * elements});
    point.cycles = number_in(row, "fixed") + number_in(row, "per_repeat") * static_cast<double>(repeats);
  }
  return points;
}

}  // namespace

const std::string& text_in(const Row& row, const std::string& column) {
  const auto found = row.find(column);
  if (found == row.end()) throw unreadable("the row has no {}", column);
  return found->second;
}

double number_in(const Row& row, const std::string& column) {
  const std::string& text = text_in(row, column);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !(number > 0 && number < kMaxNumber))
    throw unreadable("{} is \"{}\"; expected a number above zero", column, text);
  return number;
}

double OpPoint::predicted(const Chip& on) const {
  const Cost cost = cost_of(on, work);
  if (method == Method::Alone) return cost.alone();
  if (method == Method::Streamed) return cost.interval;
  const double missing =
      method == Method::Missing ? static_cast<double>(work.move.bytes) / miss_bytes_per_cycle(on, work.move) : 0;
  return std::max({cost.interval, cost.startup, missing});
}

std::vector<OpPoint> points_of(const Row& row) {
  OpPoint point{text_in(row, "set"), text_in(row, "chip"),
                fmt::format("{} {} {}", text_in(row, "op"), text_in(row, "dtype"), text_in(row, "params"))};
  point.cycles = number_in(row, "cycles");
  if (row.contains("per_repeat")) return points_of_line(row, point);
  if (row.contains("shape")) {
    point.work = work_of_tile_op(row, shape_in(row, "shape"), shape_in(row, row.contains("valid") ? "valid" : "shape"));
    return {point};
  }
  point.work = row.contains("bytes") ? work_of_move(row)
               : row.contains("m")   ? work_of_product(row)
                                     : work_of_instruction(row);
  // On 910B3 the measurements include the start-up at every size. Elsewhere it is only a floor under small transfers.
  const isa::MoveWork& move = point.work.move;
  if (point.chip == "910B3") return {point};
  point.method =
      move.bytes > 0 && (move.from == Space::Gm || move.to == Space::Gm) ? Method::Repeated : Method::Streamed;
  // These loads level off at less than half of 910B3's rate.
  if (point.chip == "910B1" && move.bytes > 0 && move.from == Space::Gm && move.to == Space::Vec)
    point.method = Method::Missing;
  return {point};
}

}  // namespace ptosim::models

// The vector unit's comparisons, which give a bit for each lane, and the selection by such bits. The bits lie in UB or
// in the register CMPMASK.
#include <algorithm>
#include <cstring>

#include "isa/machine/families.hpp"
#include "isa/machine/repeats.hpp"

namespace ptosim::isa::machine::comparisons {
namespace {

using enum DType;

constexpr std::string_view kCompare = "tcmp";
constexpr int64_t kBitsPerByte = 8;

Region compare_mask(int64_t bytes = kCompareMaskBytes) { return matrix_at(U8, kCompareMaskAt, 1, bytes, 0); }

bool bit_at(const std::byte* bits, int64_t i) { return ((std::to_integer<int>(bits[i / 8]) >> i % 8) & 1) != 0; }

// ---- Comparisons

void compare_into_ub(Decoder& decoder) {
  const DType dtype = decoder.src_type();
  const ActiveLanes active = active_lanes(decoder, lanes_of(dtype), Masking::WholeRepeats);
  if (active.count == 0) return;
  const int64_t bytes = active.lanes / kBitsPerByte;
  Pieces::Piece parts{{kDst, matrix_at(U8, decoder.address("dst"), active.repeats, bytes, bytes)}};
  for (const Parameter& each : decoder.row.parameters) {
    if (each.kind == Parameter::Kind::Pointer && each.operand != kDst)
      parts.push_back(vector_operand(decoder, each.name, dtype, active).under(active.rects.front()));
  }
  decoder.add(parts);
  check_overlap(decoder, active, true);
}

/// Decodes a comparison into CMPMASK. It makes one repeat, whatever the field `repeat` says.
void compare_into_register(Decoder& decoder) {
  const DType dtype = decoder.src_type();
  const int64_t lanes = lanes_of(dtype);
  const ActiveLanes active = active_lanes_of_one_repeat(decoder, lanes);
  if (active.count == 0) return;
  const Rect span{1, active.rects.back().first_col + active.rects.back().cols};
  Pieces::Piece parts{{kDst, compare_mask()}};
  decoder.touch(parts.front());
  for (const std::string_view name : {"src0", "src1"}) {
    const VectorOperand source = vector_operand(decoder, name, dtype, active);
    for (const Rect& rect : active.rects) decoder.touch(source.under(rect));
    parts.push_back(source.under(span));
  }
  decoder.add_untouched(parts);
  for (const Rect& rect : active.rects)
    decoder.constants().insert(decoder.constants().end(), {rect.first_col, rect.cols});
}

/// Compares into CMPMASK. The constants hold the first lane and the length of each run of lanes. Other bits are kept.
void compare_active_lanes(const Call& call) {
  Call whole = call;
  const TempMatrix results(U8, 1, kCompareMaskBytes);
  whole.views[kDst] = *results;
  compute_as<kCompare>(whole);
  std::byte* bits = call.views[kDst].at(0, 0);
  for (std::size_t run = 0; run < call.constants.size(); run += 2) {
    for (int64_t lane = call.constants[run]; lane < call.constants[run] + call.constants[run + 1]; ++lane) {
      const std::byte bit = std::byte{1} << lane % 8;
      bits[lane / 8] = (bits[lane / 8] & ~bit) | (results->memory[lane / 8] & bit);
    }
  }
}

template <bool Sets>
void move_compare_mask(Decoder& decoder) {
  const Region in_ub = matrix_at(U8, decoder.address(Sets ? "src" : "dst"), 1, kCompareMaskBytes, 0);
  decoder.add({{kDst, Sets ? compare_mask() : in_ub}, {1, Sets ? in_ub : compare_mask()}});
  decoder.effort().repeats = 1;
}

// ---- Selection

/// Where vsel finds its bits, and what it takes for a zero.
enum class Selecting : uint8_t {
  ByRegister,  // Each repeat takes the bits of CMPMASK, and a zero takes src1.
  OrScalar,    // src1 holds the bits, and a zero takes the first element of CMPMASK.
  ByAddress,   // CMPMASK holds the address of the bits, and a zero takes src1.
};

constexpr uint8_t kSrc1 = 2;
constexpr uint8_t kRegister = 3;
constexpr uint8_t kBitsInUb = 4;
constexpr std::size_t kSelecting = 0;

/// Returns the bytes that hold the bits of a rectangle of lanes, if the bits of each repeat follow those of the last.
Rect bytes_of_lanes(const Rect& lanes) {
  const int64_t first = lanes.first_col / kBitsPerByte;
  return {lanes.rows, ceil_div(lanes.first_col + lanes.cols, kBitsPerByte) - first, lanes.first_row, first};
}

void decode_selection(Decoder& decoder) {
  const int64_t mode = decoder["selectMode"];
  if (mode > static_cast<int64_t>(Selecting::ByAddress)) throw invalid("selectMode is {}; expected 0 to 2", mode);
  const auto selecting = static_cast<Selecting>(mode);
  decoder.operation.attributes[kSelecting] = static_cast<int32_t>(mode);
  const DType dtype = decoder.dst_type();
  const ActiveLanes active = active_lanes(decoder, lanes_of(dtype));
  if (active.count == 0) return;
  const VectorOperand target = vector_operand(decoder, "dst", dtype, active);
  const VectorOperand first = vector_operand(decoder, "src0", dtype, active);
  const int64_t bytes = active.lanes / kBitsPerByte;
  for (const Rect& lanes : active.rects) {
    Pieces::Piece parts{target.under(lanes), first.under(lanes)};
    if (selecting == Selecting::OrScalar) {
      parts.push_back({kSrc1, cut(matrix_at(U8, decoder.address("src1"), 2, bytes, bytes), bytes_of_lanes(lanes))});
    } else {
      parts.push_back(vector_operand(decoder, "src1", dtype, active).under(lanes));
    }
    const int64_t held = selecting == Selecting::ByRegister ? bytes
                         : selecting == Selecting::OrScalar ? size_of(dtype)
                                                            : 4;
    parts.push_back({kRegister, cut(compare_mask(), {lanes.rows, held, lanes.first_row, 0})});
    if (selecting == Selecting::ByAddress) parts.push_back(decoder.anywhere(kBitsInUb));
    decoder.add(parts);
  }
  check_overlap(decoder, active);
}

/// Returns the offset in UB of the bits of a piece's first repeat. Throws a Fault if its bits leave UB.
int64_t address_of_bits(const Call& call) {
  const Rect& lanes = call.views[kDst].region.rect;
  const int64_t bytes = lanes_of(call.views[kDst].dtype()) / kBitsPerByte;
  const int64_t start = Scalar::load(U32, call.views[kRegister].at(0, 0)).integer();
  const int64_t end = start + (lanes.first_row + lanes.rows - 1) * bytes + ceil_div(lanes.first_col + lanes.cols, 8);
  if (end > call.views[kBitsInUb].cols())
    throw out_of_bounds("CMPMASK gives the address {:#x} for the bits, which then leave UB", start);
  return start + lanes.first_row * bytes;
}

RecycledVector<Rect> locate_bits(const Call& call) {
  const Rect bytes = bytes_of_lanes(call.views[kDst].region.rect);
  const int64_t pitch = lanes_of(call.views[kDst].dtype()) / kBitsPerByte;
  const int64_t start = address_of_bits(call) + bytes.first_col;
  if (bytes.cols == pitch) return {{1, bytes.rows * pitch, 0, start}};
  RecycledVector<Rect> rects;
  for (int64_t row = 0; row < bytes.rows; ++row) rects.push_back({1, bytes.cols, 0, start + row * pitch});
  return rects;
}

template <typename Element>
void select_lanes(const Call& call) {
  const auto selecting = static_cast<Selecting>(call.attributes[kSelecting]);
  const View& dst = call.views[kDst];
  const int64_t first_lane = dst.region.rect.first_col;
  const std::byte* held = call.views[kRegister].at(0, 0);
  const TempMatrix results(call.views[1]);
  const TempMatrix others =
      selecting == Selecting::OrScalar ? TempMatrix(dst.dtype(), 0, 0) : TempMatrix(call.views[kSrc1]);
  const std::byte* bits = selecting == Selecting::ByRegister ? held
                          : selecting == Selecting::OrScalar ? call.views[kSrc1].at(0, 0) - first_lane / kBitsPerByte
                                                             : call.views[kBitsInUb].at(0, address_of_bits(call));
  const int64_t pitch = selecting == Selecting::ByRegister ? 0 : lanes_of(dst.dtype()) / kBitsPerByte;
  for (int64_t row = 0, i = 0; row < dst.rows(); ++row, bits += pitch) {
    for (int64_t col = 0; col < dst.cols(); ++col, i += sizeof(Element)) {
      if (!bit_at(bits, first_lane + col))
        std::memcpy(results->memory + i, others->empty() ? held : others->memory + i, sizeof(Element));
    }
  }
  copy(dst, *results);
}

void select(const Call& call) {
  (size_of(call.views[kDst].dtype()) == 2 ? select_lanes<uint16_t> : select_lanes<uint32_t>)(call);
}

}  // namespace

std::vector<Row> rows() {
  using enum CostClass;
  const OpDef moving{.compute = [](const Call& call) { copy(call.views[kDst], call.views[1]); },
                     .cost = VectorUnary,
                     .traits = {Trait::KeepsValues}};
  // clang-format off
  std::vector<Row> rows{
      {.name = "set_cmpmask", .summary = "loads CMPMASK from 16 bytes of UB",
       .parameters = {src(), implicit("CMPMASK", kDst, Role::Write, Space::Spr)}, .pipe = Pipe::V,
       .decode = move_compare_mask<true>, .op = moving},
      {.name = "get_cmpmask", .summary = "stores CMPMASK to 16 bytes of UB",
       .parameters = {dst(), implicit("CMPMASK", 1, Role::Read, Space::Spr)}, .pipe = Pipe::V,
       .decode = move_compare_mask<false>, .op = moving},
      {.name = "vsel", .summary = "src0 in each lane whose bit is one, and else src1 or a scalar",
       .parameters = Parameters{dst(), src("src0", 1), src("src1", kSrc1).typed(Typing::Free)} + kBinaryStrides +
                     Parameters{field("selectMode", 2).optional(), implicit("CMPMASK", kRegister, Role::Read, Space::Spr),
                                implicit("the bits", kBitsInUb, Role::Read, Space::Vec)},
       .types = alike({F16, F32}), .pipe = Pipe::V, .decode = decode_selection,
       .op = {.compute = select, .cost = VectorSelect, .traits = {Trait::KeepsValues}, .locate = locate_bits},
       .note = "With selectMode 0, every repeat takes its bits from CMPMASK. With 1, src1 holds the bits and CMPMASK "
               "the scalar. With 2, CMPMASK holds the address of the bits."},
  };
  const std::vector<std::string_view>& modes = tile_op(kCompare).attributes.front().choices;
  constexpr std::array kSigns{"==", "!=", "<", "<=", ">", ">="};
  for (int32_t mode = 0; mode < std::ssize(modes); ++mode) {
    const std::vector<Types> floats{{U8, F16}, {U8, F32}};
    const std::vector<Types> types = modes[mode] == "eq" ? std::vector<Types>{{U8, F16}, {U8, F32}, {U8, I32}} : floats;
    rows.push_back({.name = fmt::format("vcmpv_{}", modes[mode]),
                    .summary = fmt::format("a bit in dst for src0 {} src1", kSigns[mode]),
                    .parameters = Parameters{dst(), src("src0", 1), src("src1", 2)} + kBinaryStrides, .types = types,
                    .pipe = Pipe::V, .decode = compare_into_ub, .attributes = {mode}, .op = arithmetic_of(kCompare),
                    .note = "It compares whole repeats, whatever the mask, and writes their bits without gaps."});
    rows.push_back({.name = fmt::format("vcmpvs_{}", modes[mode]),
                    .summary = fmt::format("a bit in dst for src {} a", kSigns[mode]),
                    .parameters = Parameters{dst(), src(), value("a", 2)} + kUnaryStrides, .types = types,
                    .pipe = Pipe::V, .decode = compare_into_ub, .attributes = {mode}, .op = arithmetic_of("tcmps"),
                    .note = rows.back().note});
    rows.push_back({.name = fmt::format("vcmp_{}", modes[mode]),
                    .summary = fmt::format("a bit in CMPMASK for src0 {} src1", kSigns[mode]),
                    .parameters = Parameters{src("src0", 1), src("src1", 2)} + kBinaryStrides +
                                  Parameters{implicit("CMPMASK", kDst, Role::Write, Space::Spr)},
                    .types = floats, .pipe = Pipe::V, .decode = compare_into_register, .attributes = {mode},
                    .op = {.compute = compare_active_lanes, .cost = VectorBinary, .traits = {Trait::KeepsValues}},
                    .note = "It makes one repeat. A lane that the mask turns off keeps its bit."});
  }
  // clang-format on
  return rows;
}

}  // namespace ptosim::isa::machine::comparisons

// The vector instructions whose result in each lane comes from that lane of each source. Their arithmetic is that of
// the tile ops.
#include "isa/machine/families.hpp"
#include "isa/machine/repeats.hpp"
#include "isa/ops/lanes.hpp"

namespace ptosim::isa::machine::lanewise {
namespace {

using enum DType;

constexpr uint8_t kScalar = 2;
/// The attribute that makes a right shift round.
constexpr std::size_t kRounds = 0;

void decode_shift(Decoder& decoder) {
  const int64_t distance = decoder["distance"];
  const int64_t bits = 8 * size_of(decoder.dst_type());
  if (distance > bits)
    throw invalid("it shifts by {}, but may shift at most by the {} bits of an element", distance, bits);
  decoder.operation.scalars[kScalar] = Scalar::from_integer(decoder.dst_type(), distance);
  decode_lanewise(decoder);
}

void decode_right_shift(Decoder& decoder) {
  decoder.operation.attributes[kRounds] = decoder["round"] != 0 && info_of(decoder.dst_type()).is_signed ? 1 : 0;
  decode_shift(decoder);
}

/// Shifts right. To round, it adds the last bit that is shifted out.
void shift_right(const Call& call) {
  static constexpr std::string_view kPlain = "tshrs";
  if (call.attributes[kRounds] == 0) return compute_as<kPlain>(call);
  combine_as<int64_t>(call, [](int64_t x, int64_t by) { return by == 0 ? x : (x >> by) + ((x >> (by - 1)) & 1); });
}

/// Decodes an instruction that narrows its result. The vendor's libraries always clear its last argument.
void decode_narrowing(Decoder& decoder) {
  if (decoder["h"] != 0) throw lacks("the form with h set");
  decode_lanewise(decoder);
}

void decode_dequantising(Decoder& decoder) {
  const uint64_t scale = decoder.required(decoder.registers.dequant_scale, "set_deqscale");
  decoder.operation.scalars[3] = Scalar{F16, scale & UINT16_MAX};
  decode_lanewise(decoder);
}

void decode_copy(Decoder& decoder) {
  const DType dtype = decoder.dst_type();
  const ActiveLanes active = active_lanes(decoder, lanes_of(dtype), Masking::CountPerRepeat);
  if (active.count == 0) return;
  add_lanewise(
      decoder, active,
      std::array{vector_operand(decoder, "dst", dtype, active), vector_operand(decoder, "src", dtype, active)});
}

Row on_lanes(const Parameters& parameters, Row row) {
  row.parameters = parameters + row.parameters;
  row.pipe = Pipe::V;
  if (row.decode == nullptr) row.decode = decode_lanewise;
  row.op.traits = row.op.traits | EnumSet{Trait::Elementwise};
  return row;
}

Row binary(Row row, Role of_dst = Role::Write) {
  return on_lanes(Parameters{dst(Space::Vec, of_dst), src("src0", 1), src("src1", 2)} + kBinaryStrides, std::move(row));
}

/// Makes a row whose src1 may hold what an earlier repeat wrote to dst.
Row accumulating(Row row) {
  row.attributes[kMayAccumulate] = 1;
  return binary(std::move(row));
}

Row unary(Row row) { return on_lanes(Parameters{dst(), src()} + kUnaryStrides, std::move(row)); }

Row with_scalar(Row row, Role of_dst = Role::Write) {
  return on_lanes(Parameters{dst(Space::Vec, of_dst), src(), value("a", kScalar)} + kUnaryStrides, std::move(row));
}

Row shift(Row row) {
  row.types = alike({I16, U16, I32, U32});
  return on_lanes(Parameters{dst(), src(), field("distance", 32)} + kUnaryStrides, std::move(row));
}

/// Returns an op that the hardware only estimates, in one quick step. The vendor gives both such ops the same error.
OpDef estimate(OpDef op) {
  op.cost = CostClass::VectorUnary;
  op.tolerance = tile_op("trsqrt").tolerance;
  return op;
}

}  // namespace

std::vector<Row> rows() {
  using enum CostClass;
  const std::vector<Types> floats = alike({F16, F32});
  const std::vector<Types> numbers = alike({F16, F32, I16, I32});
  const std::vector<Types> halfwords = alike({I16, U16});
  const std::vector<Types> widening{{F16, F16}, {F32, F32}, {F32, F16}};
  const auto as = arithmetic_of;
  // clang-format off
  std::vector<Row> rows{
      accumulating({.name = "vadd", .summary = "src0 + src1", .types = numbers, .op = as("tadd")}),
      accumulating({.name = "vsub", .summary = "src0 - src1", .types = numbers, .op = as("tsub")}),
      accumulating({.name = "vmul", .summary = "src0 * src1", .types = numbers, .op = as("tmul")}),
      accumulating({.name = "vmax", .summary = "max(src0, src1)", .types = numbers, .op = as("tmax")}),
      accumulating({.name = "vmin", .summary = "min(src0, src1)", .types = numbers, .op = as("tmin")}),
      accumulating({.name = "vaddrelu", .summary = "max(src0 + src1, 0)", .types = alike({F16, F32, I16}),
                    .op = as("taddrelu")}),
      accumulating({.name = "vsubrelu", .summary = "max(src0 - src1, 0)", .types = alike({F16, F32, I16}),
                    .op = as("tsubrelu")}),
      binary({.name = "vdiv", .summary = "src0 / src1", .types = floats, .op = as("tdiv")}),
      binary({.name = "vand", .summary = "src0 & src1", .types = halfwords, .op = as("tand")}),
      binary({.name = "vor", .summary = "src0 | src1", .types = halfwords, .op = as("tor")}),
      binary({.name = "vmla", .summary = "src0 * src1 + dst", .types = widening, .op = as("tmuladddst")}, Role::Update),
      binary({.name = "vmadd", .summary = "src0 * dst + src1", .types = floats, .op = as("tfusedmuladd")}, Role::Update),
      binary({.name = "vmaddrelu", .summary = "max(src0 * dst + src1, 0)", .types = floats,
              .op = as("tfusedmuladdrelu")}, Role::Update),
      binary({.name = "vadddeqrelu", .summary = "max((src0 + src1) * DEQSCALE, 0)", .types = {{F16, I32}},
              .decode = decode_dequantising, .op = as("tadddeqrelu")}),

      with_scalar({.name = "vadds", .summary = "src + a", .types = numbers, .op = as("tadds")}),
      with_scalar({.name = "vmuls", .summary = "src * a", .types = numbers, .op = as("tmuls")}),
      with_scalar({.name = "vmaxs", .summary = "max(src, a)", .types = numbers, .op = as("tmaxs")}),
      with_scalar({.name = "vmins", .summary = "min(src, a)", .types = numbers, .op = as("tmins")}),
      with_scalar({.name = "vlrelu", .summary = "src where it is positive, else src * a", .types = floats,
                   .op = as("tlrelu")}),
      with_scalar({.name = "vaxpy", .summary = "dst + a * src", .types = widening, .op = as("taxpy")}, Role::Update),
      shift({.name = "vshl", .summary = "src << distance", .decode = decode_shift, .op = as("tshls")}),
      shift({.name = "vshr", .summary = "src >> distance; with round, a signed type adds the last bit that it loses",
             .parameters = {field("round", 1).optional()}, .decode = decode_right_shift,
             .op = {.compute = shift_right, .cost = VectorUnary}}),

      unary({.name = "vabs", .summary = "|src|", .types = alike({F16, F32, I16}), .op = as("tabs")}),
      unary({.name = "vrelu", .summary = "max(src, 0)", .types = alike({F16, F32, I32}), .op = as("trelu")}),
      unary({.name = "vnot", .summary = "~src", .types = halfwords, .op = as("tnot")}),
      unary({.name = "vexp", .summary = "exp(src)", .types = floats, .op = as("texp")}),
      unary({.name = "vln", .summary = "the natural logarithm of src", .types = floats, .op = as("tlog")}),
      unary({.name = "vsqrt", .summary = "sqrt(src)", .types = floats, .op = as("tsqrt")}),
      unary({.name = "vrsqrt", .summary = "1 / sqrt(src)", .types = floats, .op = estimate(as("trsqrt"))}),
      unary({.name = "vrec", .summary = "1 / src", .types = floats, .op = estimate(as("trecip"))}),
      unary({.name = "vcopy", .summary = "copies src", .types = alike({I16, U16, I32, U32}), .decode = decode_copy,
             .op = {.compute = [](const Call& call) { copy(call.views[kDst], call.views[1]); }, .cost = VectorUnary,
                    .traits = {Trait::KeepsValues}},
             .note = "In counter mode it keeps its repeats, and each of them copies as many elements as the mask counts."}),
      on_lanes(Parameters{dst(), value("a", 1)} + kUnaryStrides,
               {.name = "vector_dup", .summary = "fills dst with a", .types = alike({F16, BF16, F32, I16, U16, I32, U32}),
                .archs = kEveryArch,
                .op = {.compute = [](const Call& call) { fill(call.views[kDst], call.scalar(1)); }, .cost = VectorUnary,
                       .traits = {Trait::KeepsValues}}}),
  };
  for (const auto& [suffix, types] : {std::pair("f162s8", Types{I8, F16}), std::pair("f322f16", Types{F16, F32}),
                                      std::pair("s162s8", Types{I8, I16})}) {
    for (const auto& [verb, sign] : {std::pair("add", '+'), std::pair("sub", '-')}) {
      rows.push_back(binary({.name = fmt::format("v{}reluconv_{}", verb, suffix),
                             .summary = fmt::format("max(src0 {} src1, 0) in a narrower type", sign),
                             .parameters = {field("h", 1)}, .types = {types}, .decode = decode_narrowing,
                             .op = as(fmt::format("t{}reluconv", verb))}));
    }
  }
  // clang-format on
  return rows;
}

}  // namespace ptosim::isa::machine::lanewise

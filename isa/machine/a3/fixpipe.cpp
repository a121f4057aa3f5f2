// The fixpipe's stores of an accumulator, to GM or to L1. They can scale, rectify and round it on the way.
#include "isa/ops/fixpipe.hpp"

#include <algorithm>

#include "isa/machine/a3/fractals.hpp"
#include "isa/machine/families.hpp"

namespace ptosim::isa::machine::fixpipe {
namespace {

using enum DType;

/// The operands and the attribute have the positions that copy_through_fixpipe expects.
constexpr uint8_t kSrc = kFixpipeSource;
constexpr uint8_t kScales = 2;
constexpr std::size_t kRelu = 0;

/// A value of the field quantPre, with the types that it takes and gives.
struct Quantisation {
  enum class Scale : uint8_t { None, ForAll, PerColumn };

  int64_t number;
  std::string_view name;
  Scale scale;
  DTypes from;
  DTypes to;
};

using enum Quantisation::Scale;
constexpr auto kQuantisations = std::to_array<Quantisation>({
    {0, "NoQuant", None, {F32}, {F32}},
    {0, "NoQuant", None, {I32}, {I32}},
    {1, "F322F16", None, {F32}, {F16}},
    {16, "F322BF16", None, {F32}, {BF16}},
    {8, "VREQ8", PerColumn, {I32}, kInt8},
    {9, "REQ8", ForAll, {I32}, kInt8},
    {10, "VDEQF16", PerColumn, {I32}, {F16}},
    {11, "DEQF16", ForAll, {I32}, {F16}},
    {12, "VSHIFTS322S16", PerColumn, {I32}, {I16}},
    {13, "SHIFTS322S16", ForAll, {I32}, {I16}},
    {23, "VQF322B8_PRE", PerColumn, {F32}, kInt8},
    {24, "QF322B8_PRE", ForAll, {F32}, kInt8},
});

/// The fields of a store, from either of its forms.
struct Store {
  int64_t n, m, dst_stride, src_stride, unit_flag, quantisation, relu;
  bool splits_channels, stores_rows;
};

Quantisation::Scale scale_of(const Decoder& decoder, int64_t number) {
  const auto known = std::ranges::find(kQuantisations, number, &Quantisation::number);
  if (known == kQuantisations.end()) throw lacks("the quantPre mode {}", number);
  const bool fits = std::ranges::any_of(kQuantisations, [&](const Quantisation& each) {
    return each.number == number && each.from.contains(decoder.src_type()) && each.to.contains(decoder.dst_type());
  });
  if (!fits)
    throw invalid("{} does not make {} of {}", known->name, name_of(decoder.dst_type()), name_of(decoder.src_type()));
  return known->scale;
}

void add_store(Decoder& decoder, const Store& store) {
  const DType dtype = decoder.dst_type();
  const int64_t size = size_of(dtype);
  const uint64_t matrices = store.stores_rows ? decoder.required(decoder.registers.nd_matrices, "set_nd_para") : 1;
  const int64_t count = bits_of(matrices, 0, 16);
  if (store.n == 0 || store.m == 0 || count == 0) return;
  if (store.relu > 1) throw lacks("the reluPre mode {}", store.relu);
  if (store.splits_channels && (store.stores_rows || dtype != F32))
    throw invalid("channelSplit needs an f32 dst, and excludes nz2nd");
  Operation& operation = decoder.operation;
  operation.attributes[kRelu] = static_cast<int32_t>(store.relu);
  operation.phase = phase_of(store.unit_flag);
  const Quantisation::Scale scale = scale_of(decoder, store.quantisation);
  if (scale == ForAll)
    operation.scalars[kScales + 1] = Scalar{U64, decoder.required(decoder.registers.quant_scale, "set_quant_pre")};
  if (const std::optional<DType> combined = operation.unit.to == Space::Gm ? take_atomic_mode(decoder) : std::nullopt) {
    if (!same_storage(*combined, dtype))
      throw lacks("an atomic mode for {} on a store of {}", name_of(*combined), name_of(dtype));
  }
  const int64_t to = decoder.address("dst");
  const int64_t from = decoder.address("src", kAccumulatorFractalBytes / kFractalRows);
  const auto add = [&](const Region& target, int64_t src_offset, int64_t first_col) {
    const int64_t cols = target.rect.cols;
    Pieces::Piece parts{
        {kDst, target},
        {kSrc, cut(accumulator(decoder.src_type(), from + src_offset, store.m, store.n, store.src_stride),
                   {store.m, cols, 0, first_col})}};
    if (scale == PerColumn) {
      const auto scales = bits_of(decoder.required(decoder.registers.fixpipe_tables, "set_fpc"), 8, 8) * 128;
      parts.push_back({kScales, matrix_at(U64, scales + first_col * size_of(U64), 1, cols, 0)});
    }
    decoder.add(parts);
  };
  decoder.effort() = {
      .bytes = count * store.m * store.n * size, .bursts = count * store.m, .converts = store.stores_rows};
  if (store.stores_rows) {
    for (int64_t i = 0; i < count; ++i) {
      add(matrix_at(dtype, to + i * bits_of(matrices, 32, 16) * size, store.m, store.n, store.dst_stride * size),
          i * bits_of(matrices, 16, 16) * kAccumulatorFractalBytes, 0);
    }
    return;
  }
  // Two strips of 8-bit results merge into one. A last strip that has no partner keeps its 16 columns.
  const int64_t width = store.splits_channels ? kFractalRows / 2 : size == 1 ? 2 * kFractalRows : kFractalRows;
  const int64_t lone = size == 1 && ceil_div(store.n, kFractalRows) % 2 != 0 ? (store.n - 1) % kFractalRows + 1 : 0;
  const int64_t strips = ceil_div(store.n - lone, width);
  const int64_t strip_bytes = store.dst_stride * kBlockBytes;
  add(cut(region_of(dtype, to, {{store.m, width * size}}, {{width, size}, {strips, strip_bytes}}),
          {store.m, store.n - lone}),
      0, 0);
  add(matrix_at(dtype, to + strips * strip_bytes, store.m, lone, kFractalRows), 0, store.n - lone);
  decoder.effort().bursts = operation.unit.to == Space::Gm && strip_bytes != store.m * width * size ? strips : 1;
}

void decode_fields(Decoder& decoder) {
  add_store(decoder,
            {decoder["nSize"], decoder["mSize"], decoder["dstStride"], decoder["srcStride"], decoder["unitFlag"],
             decoder["quantPre"], decoder["reluPre"], decoder["channelSplit"] != 0, decoder["nz2nd"] != 0});
}

void decode_packed(Decoder& decoder) {
  const auto xm = static_cast<uint64_t>(decoder["xm"]);
  const auto xt = static_cast<uint64_t>(decoder["xt"]);
  add_store(decoder,
            {bits_of(xm, 4, 12), bits_of(xm, 16, 16), bits_of(xm, 32, 32), bits_of(xt, 0, 16), bits_of(xt, 32, 2),
             bits_of(xt, 34, 5), bits_of(xt, 39, 3), bits_of(xt, 42, 1) != 0, bits_of(xt, 43, 1) != 0});
}

void store(const Call& call) {
  const View& dst = call.views[kDst];
  if (call.attributes[kAtomicOp] == 0) return copy_through_fixpipe(call, kScales, dst, call.views[kSrc]);
  const TempMatrix results(dst.dtype(), dst.rows(), dst.cols(), TempMatrix::kUndefined);
  copy_through_fixpipe(call, kScales, *results, call.views[kSrc]);
  store_atomically(call, dst, *results);
}

Row storing(Space to, Row row) {
  row.name = to == Space::Gm ? "copy_matrix_cc_to_gm" : "copy_matrix_cc_to_cbuf";
  row.parameters = Parameters{dst(to), src("src", kSrc, Space::Acc)} + row.parameters +
                   Parameters{implicit("the scales", kScales, Role::Read, Space::Scaling)};
  row.types = {{F16, F32}, {BF16, F32}, {I8, F32}, {U8, F32}, {F16, I32}, {I16, I32}, {I8, I32}, {U8, I32}};
  if (to == Space::Gm) row.types.insert(row.types.begin(), {{F32, F32}, {I32, I32}});
  row.pipe = Pipe::FIX;
  row.op = {.compute = store, .domain = {Domain::Kind::FixpipeScale, {kScales}}};
  return row;
}

}  // namespace

std::vector<Row> rows() {
  const Row by_fields{
      .summary = "stores mSize rows and nSize columns of an accumulator, as NZ fractals or as rows",
      .parameters = {field("sid", 4), field("nSize", 12), field("mSize", 16), field("dstStride", 32),
                     field("srcStride", 16), field("unitFlag", 2), field("quantPre", 5), field("reluPre", 3),
                     field("channelSplit", 1), field("nz2nd", 1)},
      .decode = decode_fields,
      .note =
          "srcStride counts rows. dstStride counts blocks between strips of fractals or, with nz2nd, elements between "
          "rows. The scales come from set_quant_pre or set_fpc, and nz2nd needs set_nd_para."};
  return {storing(Space::Gm, by_fields), storing(Space::Mat, by_fields),
          storing(Space::Gm,
                  {.summary = "does the same, with the fields packed into two words",
                   .parameters = {field("xm", 64), field("xt", 64)},
                   .decode = decode_packed,
                   .note = "xm has nSize from bit 4, mSize from 16 and dstStride from 32. xt has srcStride from bit "
                           "0, unitFlag from 32, quantPre from 34, reluPre from 39, channelSplit at 42 and "
                           "nz2nd at 43."})};
}

}  // namespace ptosim::isa::machine::fixpipe

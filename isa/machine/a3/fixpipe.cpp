// The arguments of A3's stores of an accumulator, to GM or to L1.
#include "isa/machine/fixpipe_store.hpp"

namespace ptosim::isa::machine::fixpipe {
namespace {

using enum DType;

/// The fields of a store, from either of its forms.
struct Fields {
  int64_t n, m, dst_stride, src_stride, unit_flag, quantisation, relu;
  bool splits_channels, stores_rows;
};

void add_store(Decoder& decoder, const Fields& fields) {
  const int64_t size = size_of(decoder.dst_type());
  const uint64_t matrices = fields.stores_rows ? decoder.required(decoder.registers.nd_matrices, "set_nd_para") : 1;
  if (fields.n == 0 || fields.m == 0 || bits_of(matrices, 0, 16) == 0) return;
  if (fields.relu > 1) throw lacks("the reluPre mode {}", fields.relu);
  add_fixpipe_store(decoder, {.n = fields.n,
                              .m = fields.m,
                              .dst_stride_bytes = fields.dst_stride * (fields.stores_rows ? size : kBlockBytes),
                              .src_stride = fields.src_stride,
                              .unit_flag = fields.unit_flag,
                              .quantisation = fields.quantisation,
                              .relu = static_cast<FixpipeStore::Relu>(fields.relu),
                              .layout = layout_of_store(decoder, fields.splits_channels, fields.stores_rows, false),
                              .matrices = bits_of(matrices, 0, 16),
                              .dst_matrix_bytes = bits_of(matrices, 32, 16) * size,
                              .src_matrix_bytes = bits_of(matrices, 16, 16) * kAccumulatorFractalBytes});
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

Row storing(Space to, Row row) {
  row.types = {{F16, F32}, {BF16, F32}, {I8, F32}, {U8, F32}, {F16, I32}, {I16, I32}, {I8, I32}, {U8, I32}};
  if (to == Space::Gm) row.types.insert(row.types.begin(), {{F32, F32}, {I32, I32}});
  return fixpipe_row(to, std::move(row));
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

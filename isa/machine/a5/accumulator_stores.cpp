// The arguments of A5's stores of an accumulator, to GM, to L1, or to the UB of one or both vector cores.
#include "isa/machine/fixpipe_store.hpp"
#include "isa/machine/fractals.hpp"

namespace ptosim::isa::machine::accumulator_stores {
namespace {

using Target = FixpipeStore::Target;

/// The fields of a store, from either of its forms.
struct Fields {
  int64_t n, m, dst_stride, src_stride, dual_dst, sub_block, clip, unit_flag, quantisation, relu;
  bool splits_channels, nz2nd, nz2dn;
};

/// The fields between nz2nd and nz2dn. They configure a second stage, which is not modelled.
const Parameters kPostStage{field("quantPost", 5),        field("reluPost", 3),  field("clipReluPost", 1),
                            field("loopEnhance", 1),      field("eltwiseOp", 3), field("eltwiseAntq", 1),
                            field("loopEnhanceMerge", 1), field("c0Pad", 1),     field("winoPost", 1),
                            field("broadcast", 1)};

Target target_of(const Fields& fields) {
  if (fields.dual_dst == 0) return fields.sub_block == 0 ? Target::Vector0 : Target::Vector1;
  if (fields.dual_dst == 3) throw invalid("dualDstCtl is 3, which is reserved");
  if (fields.quantisation != 0 || fields.nz2dn) throw invalid("two destinations exclude quantPre and nz2dn");
  if (fields.dual_dst == 1 && fields.m % 2 != 0)
    throw invalid("a split of the rows needs an even mSize, found {}", fields.m);
  if (fields.dual_dst == 2 && fields.n % (2 * kFractalRows) != 0)
    throw invalid("a split of the columns needs an nSize that is a multiple of 32, found {}", fields.n);
  return fields.dual_dst == 1 ? Target::BothByRows : Target::BothByColumns;
}

void add_store(Decoder& decoder, const Fields& fields) {
  if (fields.relu > 3) throw lacks("the reluPre mode {}", fields.relu);
  if (fields.clip > 1) throw lacks("the clipReluPre mode {}", fields.clip);
  const int64_t size = size_of(decoder.dst_type());
  FixpipeStore store{.n = fields.n,
                     .m = fields.m,
                     .dst_stride_bytes = fields.dst_stride * size,
                     .src_stride = fields.src_stride,
                     .unit_flag = fields.unit_flag,
                     .quantisation = fields.quantisation,
                     .relu = static_cast<FixpipeStore::Relu>(fields.relu),
                     .clips = fields.clip != 0,
                     .layout = layout_of_store(decoder, fields.splits_channels, fields.nz2nd, fields.nz2dn),
                     .target = target_of(fields)};
  if (fields.nz2nd || fields.nz2dn) {
    const uint64_t loop = decoder.required(MoveRegister::Loop3Para);
    store.matrices = bits_of(loop, 0, 16);
    store.src_matrix_bytes = bits_of(loop, 16, 16) * kAccumulatorRowBytes;
    store.dst_matrix_bytes = bits_of(loop, 32, 32) * size;
  }
  if (fields.nz2dn) store.row_step = bits_of(decoder.required(MoveRegister::ChannelPara), 48, 16);
  if (store.row_step == 0) throw invalid("nz2dn needs a stride of at least 1 in set_channel_para");
  add_fixpipe_store(decoder, store);
}

void decode_fields(Decoder& decoder) {
  for (const Parameter& each : kPostStage) {
    if (decoder[each.name] != 0) throw lacks("its {}", each.name);
  }
  const bool into_ub = decoder.operation.unit.to == Space::Vec;
  add_store(decoder, {decoder["nSize"], decoder["mSize"], decoder["dstStride"], decoder["srcStride"],
                      into_ub ? decoder["dualDstCtl"] : 0, into_ub ? decoder["subBlockId"] : 0, decoder["clipReluPre"],
                      decoder["unitFlag"], decoder["quantPre"], decoder["reluPre"], decoder["channelSplit"] != 0,
                      decoder["nz2nd"] != 0, decoder["nz2dn"] != 0});
}

void decode_packed(Decoder& decoder) {
  const auto xm = static_cast<uint64_t>(decoder["xm"]);
  const auto xt = static_cast<uint64_t>(decoder["xt"]);
  if (bits_of(xt, 44, 18) != 0 || bits_of(xt, 63, 1) != 0) throw lacks("the bits 44 to 61 and 63 of xt");
  const bool into_ub = decoder.operation.unit.to == Space::Vec;
  add_store(decoder, {bits_of(xm, 4, 12), bits_of(xm, 16, 16), bits_of(xm, 32, 32), bits_of(xt, 0, 16),
                      into_ub ? bits_of(xt, 16, 2) : 0, into_ub ? bits_of(xt, 18, 1) : 0, bits_of(xt, 30, 2),
                      bits_of(xt, 32, 2), bits_of(xt, 29, 1) << 5 | bits_of(xt, 34, 5), bits_of(xt, 39, 3),
                      bits_of(xt, 42, 1) != 0, bits_of(xt, 43, 1) != 0, bits_of(xt, 62, 1) != 0});
}

}  // namespace

std::vector<Row> rows() {
  using enum DType;
  const std::vector<Types> types{{F32, F32},      {F16, F32}, {BF16, F32}, {I8, F32},   {U8, F32}, {HiF8, F32},
                                 {F8E4M3FN, F32}, {I32, I32}, {F16, I32},  {BF16, I32}, {I8, I32}, {U8, I32}};
  const Parameters sizes{field("sid", 4), field("nSize", 12), field("mSize", 16), field("dstStride", 32),
                         field("srcStride", 16)};
  const Parameters modes = Parameters{field("clipReluPre", 2), field("unitFlag", 2),     field("quantPre", 6),
                                      field("reluPre", 3),     field("channelSplit", 1), field("nz2nd", 1)} +
                           kPostStage + Parameters{field("nz2dn", 1)};
  std::vector<Row> rows;
  for (const Space to : {Space::Gm, Space::Mat, Space::Vec}) {
    const bool into_ub = to == Space::Vec;
    const Parameters own =
        into_ub ? Parameters{field("dualDstCtl", 2), field("subBlockId", 1)} : Parameters{field("l2CacheCtl", 4)};
    rows.push_back(fixpipe_row(
        to,
        {.summary = "stores mSize rows and nSize columns of an accumulator, as NZ fractals, as rows or as columns",
         .parameters = sizes + own + modes,
         .types = types,
         .archs = kOnlyA5,
         .decode = decode_fields,
         .note = into_ub ? "dualDstCtl 1 gives each vector core half of the rows, and 2 half of the columns."
                         : "srcStride counts rows, and dstStride elements. nz2nd and nz2dn need set_loop3_para. With "
                           "reluPre 2 or 3, a slope takes the place of the scale for negative sums, as the vendor's "
                           "manual says; PTOAS's docs apply both."}));
    rows.push_back(fixpipe_row(
        to,
        {.summary = "does the same, with the fields packed into two words",
         .parameters = {field("xm", 64), field("xt", 64)},
         .types = types,
         .archs = kOnlyA5,
         .decode = decode_packed,
         .note = into_ub ? "xt has dualDstCtl from bit 16, and subBlockId at 18."
                         : "The fields lie as on a3. xt also has the top bit of quantPre at 29, clipReluPre from 30, "
                           "and nz2dn at 62."}));
  }
  return rows;
}

}  // namespace ptosim::isa::machine::accumulator_stores

#include "isa/machine/fixpipe_store.hpp"

#include <algorithm>

#include "isa/machine/fractals.hpp"
#include "isa/machine/quantisations.hpp"
#include "isa/ops/fixpipe.hpp"

namespace ptosim::isa::machine {
namespace fixpipe_store {
namespace {

using Scale = Quantisation::Scale;
using Relu = FixpipeStore::Relu;
using Target = FixpipeStore::Target;
using Layout = FixpipeStore::Layout;

/// The first four operands, and the attribute kRelu, have the positions that copy_through_fixpipe expects.
enum Position : uint8_t { kSrc = kFixpipeSource, kScales, kScale, kSlopes, kSecondDst, kClip };
constexpr std::size_t kRelu = 0;
constexpr std::size_t kOverflow = 2;
constexpr std::size_t kIsHybrid = 3;

const Quantisation& mode_of(const Decoder& decoder, int64_t number) {
  const Quantisation* known = nullptr;
  for (const Quantisation& each : quantisations()) {
    if (each.number != number || !each.modelled_on.contains(decoder.instruction.arch)) continue;
    if (each.from == decoder.src_type() && each.to.contains(decoder.dst_type())) return each;
    known = &each;
  }
  if (known == nullptr) throw lacks("the quantPre mode {}", number);
  throw invalid("{} does not make {} of {}", known->name, name_of(decoder.dst_type()), name_of(decoder.src_type()));
}

Quantiser::Overflow overflow_of(const Decoder& decoder) {
  using enum Quantiser::Overflow;
  const uint64_t control = decoder.registers.control;
  if (decoder.instruction.arch == Arch::A3) return SaturatesFinite;
  if ((control & kCtrlFloatsOverflow) != 0 || decoder.dst_type() == DType::F32 || !is_float(decoder.dst_type()))
    return ToInfinity;
  return (control & kCtrlSaturationKeepsNan) != 0 && decoder.dst_type() == DType::F8E4M3FN ? SaturatesKeepingNan
                                                                                           : Saturates;
}

/// Reads the registers that decide the values of a store.
void take_conversion(Decoder& decoder, const FixpipeStore& store, const Quantisation& mode) {
  using enum DType;
  const DType dtype = decoder.dst_type();
  Operation& operation = decoder.operation;
  operation.attributes[kRelu] = static_cast<int32_t>(store.relu);
  operation.attributes[kOverflow] = static_cast<int32_t>(overflow_of(decoder));
  operation.attributes[kIsHybrid] = mode.is_hybrid ? 1 : 0;
  if (mode.scale == Scale::ForAll)
    operation.scalars[kScale] = Scalar{U64, decoder.required(decoder.registers.quant_scale, "set_quant_pre")};
  if (store.relu > Relu::Normal && dtype == I32) throw lacks("a ReLU with a slope on an i32 result");
  if (store.relu == Relu::Leaky) operation.scalars[kSlopes] = Scalar{U64, decoder.required(MoveRegister::ReluAlpha)};
  if (store.clips) {
    if (!DTypes{F16, I8, U8}.contains(dtype)) throw invalid("it cannot clip a result of {}", name_of(dtype));
    const DType bound = dtype == F16 ? F16 : dtype == I8 ? I16 : U16;
    operation.scalars[kClip] = Scalar{bound, decoder.required(MoveRegister::FixClipRelu) & UINT16_MAX};
  }
  if (const std::optional<DType> combined = operation.unit.to == Space::Gm ? take_atomic_mode(decoder) : std::nullopt) {
    if (!same_storage(*combined, dtype))
      throw lacks("an atomic mode for {} on a store of {}", name_of(*combined), name_of(dtype));
  }
}

/// Adds the pieces of a store: a part of the accumulator, with its place in one destination.
class PieceAdder {
 public:
  PieceAdder(Decoder& decoder, const FixpipeStore& store, Scale scale)
      : decoder_(decoder),
        store_(store),
        scale_(scale),
        to_(decoder.address("dst")),
        from_(decoder.address("src", kAccumulatorRowBytes)) {}

  /// Stores a rectangle of each matrix at the start of an operand. Returns the number of bursts.
  int64_t add(uint8_t operand, const Rect& part) {
    const DType dtype = decoder_.dst_type();
    const int64_t size = size_of(dtype);
    const int64_t stride = store_.dst_stride_bytes;
    if (store_.layout == Layout::Rows || store_.layout == Layout::Columns) {
      const bool by_rows = store_.layout == Layout::Rows;
      for (int64_t i = 0; i < store_.matrices; ++i) {
        add_piece(operand,
                  region_of(dtype, to_ + i * store_.dst_matrix_bytes, {{part.rows, by_rows ? stride : size}},
                            {{part.cols, by_rows ? size : stride}}),
                  i, part.first_row, part.first_col);
      }
      return store_.matrices * (by_rows ? part.rows : part.cols);
    }
    // Two strips of 8-bit results merge into one. A last strip that has no partner keeps its 16 columns.
    const int64_t n = part.cols;
    const int64_t width =
        store_.layout == Layout::SplitChannels ? kFractalRows / 2 : kFractalRows * (size == 1 ? 2 : 1);
    const int64_t lone = size == 1 && ceil_div(n, kFractalRows) % 2 != 0 ? (n - 1) % kFractalRows + 1 : 0;
    const int64_t strips = ceil_div(n - lone, width);
    add_piece(operand,
              cut(region_of(dtype, to_, {{part.rows, width * size}}, {{width, size}, {strips, stride}}),
                  {part.rows, n - lone}),
              0, part.first_row, part.first_col);
    add_piece(operand, matrix_at(dtype, to_ + strips * stride, part.rows, lone, kFractalRows), 0, part.first_row,
              part.first_col + n - lone);
    return decoder_.operation.unit.to == Space::Gm && stride != part.rows * width * size ? strips : 1;
  }

 private:
  void add_piece(uint8_t operand, const Region& target, int64_t matrix, int64_t first_row, int64_t first_col) {
    constexpr int64_t kScaleRowBytes = 128;
    constexpr int64_t kSlopeRowBytes = 64;
    const int64_t cols = target.rect.cols;
    const Region sums = accumulator(decoder_.src_type(), from_ + matrix * store_.src_matrix_bytes, store_.m, store_.n,
                                    store_.src_stride, store_.row_step);
    Pieces::Piece parts{{operand, target}, {kSrc, cut(sums, {target.rect.rows, cols, first_row, first_col})}};
    const auto add_table = [&](uint8_t table, DType dtype, int64_t segment, int first_bit, int64_t unit_bytes) {
      const int64_t row = bits_of(decoder_.required(decoder_.registers.fixpipe_tables, "set_fpc"), first_bit, 8);
      parts.push_back({table, matrix_at(dtype, segment + row * unit_bytes + first_col * size_of(dtype), 1, cols, 0)});
    };
    if (scale_ == Scale::PerColumn) add_table(kScales, DType::U64, 0, 8, kScaleRowBytes);
    if (store_.relu == Relu::PerColumn) add_table(kSlopes, DType::F32, kSlopeSegment, 0, kSlopeRowBytes);
    decoder_.add(parts);
  }

  Decoder& decoder_;
  const FixpipeStore& store_;
  Scale scale_;
  int64_t to_;
  int64_t from_;
};

/// Converts as A5 does, with its slopes, its clip and its modes of saturation.
void convert_on_a5(const Call& call, const View& results) {
  constexpr uint64_t kScaleOfOne = 0x3F80'0000;
  const auto relu = static_cast<Relu>(call.attributes[kRelu]);
  const TempMatrix sums(call.views[kSrc]);
  for (int64_t col = 0; col < results.cols(); ++col) {
    const auto word_of = [&](Position table, Position for_all, uint64_t fallback) {
      if (call.touches(table)) return call.views[table].get(0, col).bits;
      return call.given_scalars[for_all] ? call.scalar(for_all).bits : fallback;
    };
    Quantiser quantiser(word_of(kScales, kScale, kScaleOfOne));
    quantiser.shifts_first = false;
    quantiser.is_hybrid = call.attributes[kIsHybrid] != 0;
    quantiser.overflow = static_cast<Quantiser::Overflow>(call.attributes[kOverflow]);
    if (relu > Relu::Normal) quantiser.negative_scale = Quantiser(word_of(kSlopes, kSlopes, 0)).scale;
    for (int64_t row = 0; row < results.rows(); ++row) {
      Scalar result = quantise(sums->get(row, col), results.dtype(), quantiser, relu == Relu::Normal);
      if (call.given_scalars[kClip] && result.real() > call.scalar(kClip).real())
        result = Scalar::from_real(result.dtype, call.scalar(kClip).real());
      results.set(row, col, result);
    }
  }
}

void compute(const Call& call) {
  const View& dst = call.views[call.touches(kDst) ? kDst : std::size_t{kSecondDst}];
  const bool only_rounds =
      !call.touches(kScales) && !call.given_scalars[kScale] && !call.given_scalars[kClip] &&
      static_cast<Relu>(call.attributes[kRelu]) <= Relu::Normal &&
      static_cast<Quantiser::Overflow>(call.attributes[kOverflow]) == Quantiser::Overflow::ToInfinity;
  const bool is_as_tile_op = call.arch == Arch::A3 || only_rounds;
  if (is_as_tile_op && call.attributes[kAtomicOp] == 0)
    return copy_through_fixpipe(call, kScales, dst, call.views[kSrc]);
  const TempMatrix results(dst.dtype(), dst.rows(), dst.cols(), TempMatrix::kUndefined);
  if (is_as_tile_op) {
    copy_through_fixpipe(call, kScales, *results, call.views[kSrc]);
  } else {
    convert_on_a5(call, *results);
  }
  store_atomically(call, dst, *results);
}

}  // namespace
}  // namespace fixpipe_store

FixpipeStore::Layout layout_of_store(const Decoder& decoder, bool splits_channels, bool nz2nd, bool nz2dn) {
  using enum FixpipeStore::Layout;
  if (splits_channels && (nz2nd || nz2dn || decoder.dst_type() != DType::F32))
    throw invalid("channelSplit needs an f32 dst, and excludes {}", nz2dn ? "nz2dn" : "nz2nd");
  if (nz2nd && nz2dn) throw invalid("nz2nd and nz2dn exclude each other");
  return nz2nd ? Rows : nz2dn ? Columns : splits_channels ? SplitChannels : Fractals;
}

void add_fixpipe_store(Decoder& decoder, const FixpipeStore& store) {
  using namespace fixpipe_store;
  if (store.n == 0 || store.m == 0 || store.matrices == 0) return;
  const int64_t bytes = store.m * store.n * size_of(decoder.dst_type());
  require_bounded_work({bytes, store.matrices});
  decoder.operation.phase = phase_of(store.unit_flag);
  const Quantisation& mode = mode_of(decoder, store.quantisation);
  take_conversion(decoder, store, mode);
  PieceAdder adder(decoder, store, mode.scale);
  const int64_t rows = store.target == Target::BothByRows ? store.m / 2 : store.m;
  const int64_t cols = store.target == Target::BothByColumns ? store.n / 2 : store.n;
  int64_t bursts = adder.add(kDst, {rows, cols});
  if (store.target >= Target::BothByRows) {
    bursts += adder.add(kSecondDst, {rows, cols, store.m - rows, store.n - cols});
    decoder.access_of(kSecondDst)->holder = Holder::Vector1;
  }
  if (decoder.operation.unit.to == Space::Vec)
    decoder.access_of(kDst)->holder = store.target == Target::Vector1 ? Holder::Vector1 : Holder::Vector0;
  decoder.effort() = {
      .bytes = store.matrices * bytes, .bursts = bursts, .converts = store.layout >= FixpipeStore::Layout::Rows};
}

Row fixpipe_row(Space to, Row row) {
  using namespace fixpipe_store;
  row.name = fmt::format("copy_matrix_cc_to_{}", to == Space::Gm ? "gm" : to == Space::Mat ? "cbuf" : "ub");
  row.parameters = Parameters{dst(to), src("src", kSrc, Space::Acc)} + row.parameters +
                   Parameters{implicit("the scales", kScales, Role::Read, Space::Scaling)};
  if (row.archs.contains(Arch::A5))
    row.parameters.push_back(implicit("the slopes", kSlopes, Role::Read, Space::Scaling));
  if (to == Space::Vec) row.parameters.push_back(implicit("dst of vector core 1", kSecondDst, Role::Write, to));
  row.pipe = Pipe::FIX;
  row.op = {.compute = fixpipe_store::compute, .domain = {Domain::Kind::FixpipeScale, {kScales}}};
  return row;
}

}  // namespace ptosim::isa::machine

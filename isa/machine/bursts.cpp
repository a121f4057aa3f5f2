#include "isa/machine/bursts.hpp"

#include "isa/ops/floats.hpp"

namespace ptosim::isa::machine::bursts {

void copy_rows(const Call& call) {
  const View& dst = call.views[kDst];
  const View& src = call.views[kSrc];
  if (src.empty()) return fill(dst, {dst.dtype()});
  if (dst.cols() == src.cols()) return store_atomically(call, dst, src);
  const int64_t left = call.attributes[kLeftPadding];
  const View rest = dst.slice({dst.rows(), dst.cols() - left - src.cols(), 0, left + src.cols()});
  copy(dst.slice({src.rows(), src.cols(), 0, left}), src);
  if (call.attributes[kFilling] == kWithFirstElement) {
    for (int64_t row = 0; row < dst.rows(); ++row) {
      fill(dst.slice({1, left, row, 0}), src.get(row, 0));
      fill(rest.slice({1, rest.cols(), row, 0}), src.get(row, 0));
    }
    return;
  }
  const Scalar padding{dst.dtype(),
                       call.attributes[kFilling] == kWithGarbage ? repeated(call.garbage) : call.scalar(kPadding).bits};
  fill(dst.slice({dst.rows(), left}), padding);
  fill(rest, padding);
}

void copy_or_widen(const Call& call) {
  const View& dst = call.views[kDst];
  const View& src = call.views[kSrc];
  if (dst.dtype() == src.dtype()) return copy(dst, src);
  convert_floats(dst, src);
}

DType type_of_data(Decoder& decoder, int64_t bytes) {
  const DType given = decoder.operation.unit.to == Space::Gm ? decoder.dst_type() : decoder.src_type();
  return bytes % size_of(given) == 0 ? given : DType::U8;
}

DType type_of_store(Decoder& decoder, DType plain, int64_t bytes) {
  const DType dtype = decoder.operation.unit.to == Space::Gm ? take_atomic_mode(decoder).value_or(plain) : plain;
  if (bytes % size_of(dtype) != 0)
    throw invalid("a burst of {} bytes is no whole number of {} elements", bytes, name_of(dtype));
  decoder.operation.unit.dtype = dtype;
  return dtype;
}

int64_t padded_bytes(DType dtype, int64_t bytes, int64_t left, int64_t right) {
  if (std::max(left, right) * size_of(dtype) > kBlockBytes)
    throw invalid("it pads {} and {} elements, but each side may have at most {} bytes", left, right, kBlockBytes);
  return round_up(bytes + (left + right) * size_of(dtype), kBlockBytes);
}

void pad_with(Decoder& decoder, int64_t left, bool takes_first_element, std::optional<uint64_t> padding) {
  decoder.operation.attributes[kLeftPadding] = static_cast<int32_t>(left);
  decoder.operation.attributes[kFilling] = takes_first_element ? kWithFirstElement
                                           : padding           ? kWithPadding
                                                               : kWithGarbage;
  decoder.operation.scalars[kPadding] = Scalar{DType::U64, padding.value_or(0)};
}

void add_as_fractals(Decoder& decoder, const FractalCopy& copy, int64_t c0) {
  const int64_t size = size_of(copy.dtype);
  const int64_t blocks = ceil_div(copy.cols, c0);
  require_bounded_work({copy.matrices, copy.rows, blocks, kBlockBytes});
  decoder.operation.attributes[kFilling] = kWithPadding;
  decoder.add(
      {{kDst,
        region_of(copy.dtype, decoder.address("dst"), {{copy.rows, copy.dst.row}, {copy.matrices, copy.dst.matrix}},
                  {{c0, size}, {blocks, copy.dst.col}})},
       {kSrc, region_of(copy.dtype, decoder.address("src"),
                        {{copy.rows, copy.src.row}, {copy.matrices, copy.src.matrix}}, {{copy.cols, copy.src.col}})}});
  decoder.effort() = {.bytes = copy.matrices * copy.rows * copy.cols * size,
                      .bursts = copy.matrices * (copy.src.col == size ? copy.rows : copy.cols),
                      .converts = true};
}

Row copy_row(std::string name, Space from, Space to, Pipe pipe, Row row) {
  row.name = std::move(name);
  row.parameters = Parameters{dst(to), src("src", kSrc, from)} + row.parameters;
  row.pipe = pipe;
  if (row.op.compute == nullptr) row.op.compute = copy_rows;
  if (pipe == Pipe::V) row.op = {.compute = copy_rows, .cost = CostClass::VectorUnary, .traits = {Trait::KeepsValues}};
  return row;
}

}  // namespace ptosim::isa::machine::bursts

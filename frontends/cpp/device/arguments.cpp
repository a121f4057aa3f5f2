// The parts of the kernel headers that are compiled once, with ptosim, and linked into each kernel.
#include "pto/common/global_tensor.hpp"

int64_t block_idx = 0;
int64_t block_num = 0;

namespace ptosim::abi {
namespace {

Arg object(Arg::Kind kind, const volatile void* address) {
  return {kind, Element::Other, reinterpret_cast<uintptr_t>(address)};
}

template <typename Number>
Arg number(Number value) {
  Arg arg{Arg::Kind::Number, kElementOf<Number>};
  __builtin_memcpy(&arg.bits, &value, sizeof value);
  return arg;
}

}  // namespace

Arg arg_of(const TileState& tile) { return object(Arg::Kind::Tile, &tile); }
Arg arg_of(const TileState* tile) { return tile != nullptr ? arg_of(*tile) : arg_of(nullptr); }
Arg arg_of(const ConvState& tile) { return object(Arg::Kind::Conv, &tile); }
Arg arg_of(const TensorState& tensor) { return object(Arg::Kind::Tensor, &tensor); }
Arg arg_of(const PipeState& pipe) { return object(Arg::Kind::Pipe, &pipe); }
Arg arg_of(const volatile void* pointer) { return object(Arg::Kind::Object, pointer); }
Arg arg_of(decltype(nullptr)) { return {Arg::Kind::Null}; }
Arg arg_of(bool value) { return number(static_cast<uint8_t>(value)); }
Arg arg_of(int value) { return number(value); }
Arg arg_of(unsigned value) { return number(value); }
Arg arg_of(long value) { return number(value); }
Arg arg_of(unsigned long value) { return number(value); }
Arg arg_of(long long value) { return number(value); }
Arg arg_of(unsigned long long value) { return number(value); }
Arg arg_of(float value) { return number(value); }
Arg arg_of(double value) { return number(value); }
Arg text_arg(const char* text) { return object(Arg::Kind::Text, text); }

uint64_t narrowed(Element type, float value) { return call("narrowed", type, value); }
float widened(Element type, uint64_t bits) {
  return __builtin_bit_cast(float, static_cast<uint32_t>(call("widened", type, bits)));
}

void fill_extents(int64_t* extents, const int64_t* fixed, int count, int64_t a, int64_t b, int64_t c, int64_t d,
                  int64_t e) {
  const int64_t given[] = {a, b, c, d, e};
  for (int dim = 0, next = 0; dim < kTensorRank && next < count; ++dim) {
    if (fixed[dim] == pto::DYNAMIC) extents[dim] = given[count == kTensorRank ? dim : next++];
  }
}

void fill_tensor(TensorState& tensor, const volatile void* pointer, Element element, pto::Layout layout,
                 const int64_t* shape, const int64_t* stride) {
  tensor.pointer_ = pointer;
  tensor.element_ = element;
  tensor.layout_ = static_cast<int>(layout);
  for (int dim = 0; dim < kTensorRank; ++dim) {
    tensor.shape_.values[dim] = shape[dim];
    tensor.stride_.values[dim] = stride[dim];
  }
}

}  // namespace ptosim::abi

// The device compiler's own copies and fills, which take pointers where pto-isa takes tiles.
#include "frontends/cpp/intrinsics/binding.hpp"
#include "isa/library/bursts.hpp"
#include "isa/library/fills.hpp"
#include "isa/library/vector_mask.hpp"

namespace ptosim::cpp {
namespace {

using isa::Space;

/// Returns the bursts that start at the pointer in operand `i`.
isa::Operand bursts_at(const Invocation& call, std::size_t i, Space space, const isa::StridedRange& bursts,
                       isa::DType dtype = isa::DType::U8) {
  return library::bursts_at(call.pointer(i), i, space, bursts, dtype);
}

/// Names the two pointers of a copy, and drops their element type: a copy counts only bytes.
void start_copy(Invocation& call) {
  call.option("Element");
  call.name_operands(2);
}

/// Takes (dst, src, id, bursts, blocks in each, gap in src, gap in dst). From L1 to UB, the id names a vector core.
template <Space To, Space From>
void copy_blocks(Invocation& call) {
  call.require_size(7, 8);
  if (call.size() == 8 && call.integer(7) != 0) throw isa::lacks("its padding modes");
  start_copy(call);
  const int64_t blocks = call.integer(4);
  const int64_t count = call.integer(3);
  const isa::Operand dst = bursts_at(call, 0, To, library::block_bursts(blocks, count, call.integer(6)));
  const isa::Operand src = bursts_at(call, 1, From, library::block_bursts(blocks, count, call.integer(5)));
  isa::Instruction instruction = library::copy_bursts(call.core_state(), dst, src);
  if (From == Space::Mat && To == Space::Vec) library::direct_to_vector_core(instruction, call.integer(2));
  issue(call, instruction);
}

/// Issues a copy whose length and strides count bytes. The call has its strides at the two positions given.
void copy_bytes(Invocation& call, Space to, std::size_t dst_stride, Space from, std::size_t src_stride) {
  start_copy(call);
  const int64_t bytes = call.integer(4);
  const int64_t count = call.integer(3);
  const isa::Operand dst = bursts_at(call, 0, to, {.run = bytes, .count = count, .stride = call.integer(dst_stride)});
  const isa::Operand src = bursts_at(call, 1, from, {.run = bytes, .count = count, .stride = call.integer(src_stride)});
  issue(call, library::copy_bursts(call.core_state(), dst, src));
}

/// Takes (dst, src, id, bursts, bytes in each, cache hint, stride in dst, stride in src).
void store_bytes(Invocation& call) {
  call.require_size(8, 8);
  copy_bytes(call, Space::Gm, 6, Space::Vec, 7);
}

/// Takes (dst, src, id, bursts, bytes in each, left pad, right pad, source of the pad, cache hint, stride in src,
/// stride in dst).
void load_bytes(Invocation& call) {
  call.require_size(11, 11);
  if (call.integer(5) != 0 || call.integer(6) != 0 || library::is_padded_in_l1(call.integer(4)))
    throw isa::lacks("its forms that pad");
  copy_bytes(call, Space::Mat, 10, Space::Gm, 9);
}

/// Takes (dst, configuration, value).
void fill_l1(Invocation& call) {
  const isa::DType dtype = call.element_option();
  call.name_operands(1);
  const int64_t configuration = call.integer(1);
  issue(call, library::make_instruction(call.core_state(), "texpands",
                                        {library::l1_fill_target(call.pointer(0), dtype, configuration),
                                         library::l1_fill_value(call.scalar(2))}));
}

/// Returns the bytes that a vector_dup fills. While the mask is a count, the call's number of repeats is not read.
isa::StridedRange filled_runs(const Invocation& call, isa::DType dtype) {
  const isa::VectorMask& mask = call.core.registers().vector_mask;
  if (mask.is_count) {
    const int64_t repeat_stride = call.integer(5);
    return library::counted_run(mask, dtype, call.integer(3), repeat_stride);
  }
  const int64_t bytes = library::masked_bytes(mask, dtype, call.integer(3));
  const int64_t repeats = call.integer(2);
  return library::repeated_runs(bytes, repeats, call.integer(5));
}

/// Takes (dst, value, repeats, block stride, unused, repeat stride, unused).
void fill_ub(Invocation& call) {
  call.require_size(7, 7);
  const isa::DType dtype = call.element_option();
  call.name_operands(1);
  issue(call, library::make_instruction(
                  call.core_state(), "texpands",
                  {bursts_at(call, 0, Space::Vec, filled_runs(call, dtype), dtype), call.scalar(1).as(dtype)}));
}

/// Takes (dst, the value that a vdup put in the register, the bytes that it filled, the bytes to store).
void store_register(Invocation& call) {
  const isa::DType dtype = call.element_option();
  if (call.size() != 4 || call.integer(3) > call.integer(2))
    throw isa::invalid("ptosim has only the form that stores the lanes of a vdup");
  issue(call,
        library::store_uniform_register(call.core_state(), call.pointer(0), call.scalar(1).as(dtype), call.integer(3)));
}

/// Takes (dst, src, bytes), for a register that was loaded from src and is stored unchanged.
void copy_register(Invocation& call) {
  const int64_t bytes = call.integer(2);
  if (bytes != 0)
    issue(call, library::copy_through_register(call.core_state(), call.pointer(0), call.pointer(1), bytes));
}

}  // namespace

std::vector<Intrinsic> raw_intrinsics() {
  using enum Space;
  return {
      {"copy_gm_to_ubuf", action(copy_blocks<Vec, Gm>)},
      {"copy_ubuf_to_gm", action(copy_blocks<Gm, Vec>)},
      {"copy_ubuf_to_ubuf", action(copy_blocks<Vec, Vec>)},
      {"copy_gm_to_cbuf", action(copy_blocks<Mat, Gm>)},
      {"copy_cbuf_to_gm", action(copy_blocks<Gm, Mat>)},
      {"copy_cbuf_to_ubuf", action(copy_blocks<Vec, Mat>)},
      {"copy_ubuf_to_cbuf", action(copy_blocks<Mat, Vec>)},
      {"copy_gm_to_cbuf_align_v2", action(load_bytes)},
      {"copy_ubuf_to_gm_align_v2", action(store_bytes)},
      {"create_cbuf_matrix", action(fill_l1)},
      {"vector_dup", action(fill_ub)},
      {"vsts", action(store_register)},
      {"vsts after vldus", action(copy_register)},
  };
}

}  // namespace ptosim::cpp

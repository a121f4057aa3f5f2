// The device compiler's own copies and fills, which take pointers and count 32-byte blocks.
#include <bit>

#include "frontends/cpp/intrinsics/binding.hpp"
#include "frontends/cpp/intrinsics/intrinsic.hpp"

namespace ptosim::cpp {
namespace {

using isa::kBlockBytes;
using isa::Space;

/// `count` runs of `run` bytes, whose starts are `stride` bytes apart.
isa::Operand runs_at(const Invocation& call, std::size_t i, Space space, isa::StridedRange runs,
                     isa::DType dtype = isa::DType::U8) {
  constexpr int64_t kMaxBytes = 1 << 24;
  const isa::Pointer start = call.pointer(i);
  if (start.space != space) throw isa::invalid("operand {} must point into {}", i + 1, memory_name(space));
  if (std::min({runs.run, runs.count, runs.stride}) < 0 ||
      std::max({runs.run, runs.count, space == Space::Gm ? 0 : runs.stride}) > kMaxBytes)
    throw isa::out_of_bounds("{} bursts of {} bytes, {} apart, fit no memory", runs.count, runs.run, runs.stride);
  const int64_t size = size_of(dtype);
  if (space == Space::Gm) return isa::Window::matrix(dtype, start, runs.count, runs.run / size, runs.stride / size);
  isa::Tile tile = isa::Tile{.space = space, .address = start.offset_bytes}.recast(dtype, runs.count, runs.run / size);
  // As a subview it has strides of its own, and ends with its last run.
  tile.parent_rows = static_cast<int32_t>(std::max<int64_t>(runs.count, 1));
  tile.parent_cols = static_cast<int32_t>(std::max<int64_t>(runs.count > 1 ? runs.stride : runs.run, size) / size);
  return tile;
}

void name_pointers(Invocation& call, std::size_t count) {
  call.option("Element");
  std::vector<sim::SourceOp::Operand>& names = call.execution.place->site.operands;
  for (std::size_t i = names.size(); i < count; ++i) names.push_back(call.describe(i));
}

/// (dst, src, id, bursts, blocks in each, gap in src, gap in dst). Into UB from L1, the id names a vector core.
template <Space To, Space From>
void copy_blocks(Invocation& call) {
  call.require_size(7, 8);
  if (call.size() == 8 && call.integer(7) != 0) throw isa::lacks("its padding modes");
  name_pointers(call, 2);
  const int64_t run = call.integer(4) * kBlockBytes;
  const auto runs = [&](std::size_t gap) {
    return isa::StridedRange{.run = run, .count = call.integer(3), .stride = run + call.integer(gap) * kBlockBytes};
  };
  isa::Instruction instruction =
      library_instruction(call, "copy_bursts", {runs_at(call, 0, To, runs(6)), runs_at(call, 1, From, runs(5))});
  if (From == Space::Mat && To == Space::Vec)
    std::get<isa::Tile>(instruction.operands[0]).holder =
        call.integer(2) == 0 ? isa::Holder::Vector0 : isa::Holder::Vector1;
  if (From == Space::Vec && To == Space::Mat) std::get<isa::Tile>(instruction.operands[0]).holder = isa::Holder::Cube;
  issue(call, instruction);
}

isa::StridedRange byte_runs(const Invocation& call, std::size_t stride) {
  return {.run = call.integer(4), .count = call.integer(3), .stride = call.integer(stride)};
}

/// (dst, src, id, bursts, bytes in each, cache hint, stride in dst, stride in src).
void store_bytes(Invocation& call) {
  call.require_size(8, 8);
  name_pointers(call, 2);
  issue(call, library_instruction(
                  call, "copy_bursts",
                  {runs_at(call, 0, Space::Gm, byte_runs(call, 6)), runs_at(call, 1, Space::Vec, byte_runs(call, 7))}));
}

/// (dst, src, id, bursts, bytes in each, left pad, right pad, source of the pad, cache hint, stride in src, in dst).
void load_bytes(Invocation& call) {
  call.require_size(11, 11);
  if (call.integer(5) != 0 || call.integer(6) != 0 || call.integer(4) % kBlockBytes != 0)
    throw isa::lacks("its forms that pad");
  name_pointers(call, 2);
  issue(call, library_instruction(call, "copy_bursts",
                                  {runs_at(call, 0, Space::Mat, byte_runs(call, 10)),
                                   runs_at(call, 1, Space::Gm, byte_runs(call, 9))}));
}

/// (dst, configuration, value). The configuration has the repeats, the blocks in each, and the gap, 16 bits apart.
void fill_l1(Invocation& call) {
  const isa::DType dtype = call.element_option();
  name_pointers(call, 1);
  const auto field = [&](int i) { return call.integer(1) >> 16 * i & 0x7FFF; };
  const isa::StridedRange runs{
      .run = field(1) * kBlockBytes, .count = field(0), .stride = (field(1) + field(2)) * kBlockBytes};
  issue(call, library_instruction(call, "texpands",
                                  {runs_at(call, 0, Space::Mat, runs, isa::unsigned_of_size(size_of(dtype))),
                                   isa::Scalar{isa::DType::U32, call.scalar(2).bits & UINT32_MAX}}));
}

/// (dst, value, repeats, block stride, unused, repeat stride, unused), on the lanes that the vector mask gives.
void fill_ub(Invocation& call) {
  call.require_size(7, 7);
  const isa::DType dtype = call.element_option();
  name_pointers(call, 1);
  const Registers& registers = call.execution.registers;
  const auto [low, high] = registers.vector_mask;
  const int64_t lanes = std::countr_one(low) + (~low == 0 ? std::countr_one(high) : 0);
  const bool is_dense =
      registers.counts_lanes ? call.integer(5) == 8 : lanes == std::popcount(low) + std::popcount(high);
  if (call.integer(3) != 1 || !is_dense) throw isa::lacks("its forms with gaps between the lanes");
  const isa::StridedRange runs =
      registers.counts_lanes
          ? isa::StridedRange{.run = static_cast<int64_t>(low & UINT32_MAX) * size_of(dtype), .count = 1}
          : isa::StridedRange{.run = std::min(lanes * size_of(dtype), isa::kRepeatBytes),
                              .count = call.integer(2),
                              .stride = call.integer(5) * kBlockBytes};
  issue(call,
        library_instruction(call, "texpands", {runs_at(call, 0, Space::Vec, runs, dtype), call.scalar(1).as(dtype)}));
}

/// (dst, the register's value, its bytes that hold that, the bytes to store).
void store_register(Invocation& call) {
  const isa::DType dtype = call.element_option();
  if (call.size() != 4 || call.integer(3) > call.integer(2))
    throw isa::invalid("ptosim has only the form that stores the lanes of a vdup");
  name_pointers(call, 0);
  issue(call, library_instruction(
                  call, "texpands",
                  {runs_at(call, 0, Space::Vec, {.run = call.integer(3)}, isa::unsigned_of_size(size_of(dtype))),
                   isa::Scalar{isa::DType::U64, call.scalar(1).as(dtype).bits}}));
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
  };
}

}  // namespace ptosim::cpp

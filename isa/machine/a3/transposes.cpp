// The vector unit's transposes, which turn 16 blocks into 16 others.
#include <algorithm>
#include <cstring>

#include "isa/machine/families.hpp"

namespace ptosim::isa::machine::transposes {
namespace {

constexpr uint8_t kSrc = 1;
constexpr int64_t kBlocks = 16;
constexpr int64_t kHalfBlockBytes = kBlockBytes / 2;
constexpr std::size_t kElementBytes = 0;

/// The constants of a scatter_vnchwconv. The addresses of each side's blocks follow, counted from the start of its
/// view.
enum Constant : std::size_t { kRepeats, kDstStride, kSrcStride, kDstBlocks, kSrcBlocks = kDstBlocks + kBlocks };

/// Adds one side of a scatter_vnchwconv, whose 16 blocks a pair of VA registers lists. Returns a view of all its bytes.
Decoder::Part add_side(Decoder& decoder, uint8_t operand, std::string_view name, int64_t repeats, bool takes_halves) {
  const std::string prefix(name);
  const int64_t first = decoder[prefix + "Register"];
  if (first % 2 != 0) throw invalid("{} is VA{}; expected VA0, VA2, VA4 or VA6, each with the next", name, first);
  if ((decoder.registers.set_address_lists >> first & 3) != 3)
    throw invalid("{} needs VA{} and VA{}; set both with set_va_reg_sb first", name, first, first + 1);
  const int64_t stride = decoder[prefix + "Stride"] * kBlockBytes;
  // A single repeat adds its stride before it starts.
  const int64_t shift =
      (repeats == 1 ? stride : 0) + (takes_halves ? decoder[prefix + "HighHalf"] * kHalfBlockBytes : 0);
  const int64_t bytes = takes_halves ? kHalfBlockBytes : kBlockBytes;
  std::array<int64_t, kBlocks> starts{};
  for (int64_t i = 0; i < kBlocks; ++i) {
    starts[i] = decoder.registers.address_lists[first + i / 8][i % 8] * kBlockBytes + shift;
    decoder.touch({operand, matrix_at(DType::U8, starts[i], repeats, bytes, stride)});
  }
  const auto [lowest, highest] = std::ranges::minmax(starts);
  decoder.constants()[operand == kDst ? kDstStride : kSrcStride] = stride;
  for (const int64_t start : starts) decoder.constants().push_back(start - lowest);
  return {operand, matrix_at(DType::U8, lowest, 1, highest + (repeats - 1) * stride + bytes - lowest, 0)};
}

void decode_scattered(Decoder& decoder) {
  const int64_t repeats = decoder["repeat"];
  if (repeats == 0) return;
  const bool takes_halves = decoder.row.attributes[kElementBytes] == 1;
  decoder.constants() = {repeats, 0, 0};
  const Decoder::Part target = add_side(decoder, kDst, "dst", repeats, takes_halves);
  decoder.add_untouched(std::array{target, add_side(decoder, kSrc, "src", repeats, takes_halves)});
  decoder.effort().repeats = repeats * kBlocks * kBlockBytes / kRepeatBytes;
}

/// Transposes the 16 source blocks as the rows of a matrix, and cuts the result into the 16 blocks of dst.
void transpose_scattered(const Call& call) {
  const DType dtype = unsigned_of_size(call.attributes[kElementBytes]);
  const int64_t bytes = dtype == DType::U8 ? kHalfBlockBytes : kBlockBytes;
  const TempMatrix rows(dtype, kBlocks, bytes / size_of(dtype), TempMatrix::kUndefined);
  const TempMatrix columns(dtype, rows->cols(), kBlocks, TempMatrix::kUndefined);
  const std::span<const int64_t> constants = call.constants;
  for (int64_t repeat = 0; repeat < constants[kRepeats]; ++repeat) {
    const std::byte* from = call.views[kSrc].at(0, repeat * constants[kSrcStride]);
    std::byte* to = call.views[kDst].at(0, repeat * constants[kDstStride]);
    for (int64_t i = 0; i < kBlocks; ++i)
      std::memcpy(rows->memory + i * bytes, from + constants[kSrcBlocks + i], bytes);
    copy(*columns, rows->transposed());
    for (int64_t i = 0; i < kBlocks; ++i)
      std::memcpy(to + constants[kDstBlocks + i], columns->memory + i * bytes, bytes);
  }
}

void decode_square(Decoder& decoder) {
  const auto square = [&](std::string_view name) {
    return matrix_at(decoder.dst_type(), decoder.address(name), kBlocks, kBlocks, kBlockBytes);
  };
  decoder.add({{kDst, square("dst")}, {kSrc, square("src")}});
  decoder.effort().repeats = kBlocks * kBlockBytes / kRepeatBytes;
}

}  // namespace

std::vector<Row> rows() {
  constexpr CostClass kCost = CostClass::VectorTranspose;
  // clang-format off
  std::vector<Row> rows{
      {.name = "vtranspose", .summary = "transposes 16 by 16 elements", .parameters = {dst(), src()},
       .types = alike({DType::I16, DType::U16}), .pipe = Pipe::V, .decode = decode_square,
       .op = {.compute = [](const Call& call) { copy(call.views[kDst], call.views[kSrc].transposed()); }, .cost = kCost,
              .traits = {Trait::KeepsValues}}}};
  for (const int32_t size : {1, 2, 4}) {
    rows.push_back({
        .name = fmt::format("scatter_vnchwconv_b{}", 8 * size),
        .summary = "transposes the 16 blocks that two VA registers list, into those that two others list",
        .parameters = Parameters{field("dstRegister", 3), field("srcRegister", 3), field("repeat", 8),
                                 field("dstStride", 16), field("srcStride", 16)} +
                      (size == 1 ? Parameters{field("dstHighHalf", 1), field("srcHighHalf", 1)} : Parameters{}) +
                      Parameters{implicit("dst", kDst, Role::Write, Space::Vec), implicit("src", kSrc, Role::Read, Space::Vec)},
        .pipe = Pipe::V, .decode = decode_scattered, .attributes = {size},
        .op = {.compute = transpose_scattered, .cost = kCost, .traits = {Trait::KeepsValues}},
        .note = "The strides count blocks. A single repeat adds them before it starts, so give it strides of 0. With "
                "8-bit elements it takes one half of each block."});
  }
  // clang-format on
  return rows;
}

}  // namespace ptosim::isa::machine::transposes

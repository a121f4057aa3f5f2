#include "isa/copy.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "isa/simd/paths.hpp"
#include "isa/types/footprint.hpp"

namespace ptosim::isa {
namespace {

/// A run of rows, or of columns, that is evenly spaced in both views. It holds the byte offset of the first one in each
/// view, and the distance from one to the next.
struct Stretch {
  int64_t count;
  int64_t dst;
  int64_t src;
  int64_t dst_step;
  int64_t src_step;
};

/// Returns the longest stretch, of at most `most` rows or columns, that starts at the two given indices.
Stretch stretch_at(const Axis& dst, int64_t dst_index, const Axis& src, int64_t src_index, int64_t most) {
  const auto even = [most](const Axis& axis, int64_t index) {
    return axis.digit_count() == 1 ? most : std::min(most, axis.digit(0).radix - index % axis.digit(0).radix);
  };
  return {std::min(even(dst, dst_index), even(src, src_index)), dst.offset_bytes(dst_index),
          src.offset_bytes(src_index), dst.digit(0).stride_bytes, src.digit(0).stride_bytes};
}

/// Copies `bytes` bytes for each line of the stretch. A size known at compile time makes each copy a few instructions;
/// Bytes = 0 stands for any size.
template <std::size_t Bytes>
void copy_lines_of(std::byte* dst, const std::byte* src, const Stretch lines, int64_t bytes) {
  for (int64_t i = 0; i < lines.count; ++i)
    std::memcpy(dst + i * lines.dst_step, src + i * lines.src_step, Bytes != 0 ? Bytes : bytes);
}

void copy_lines(std::byte* dst, const std::byte* src, const Stretch& lines, int64_t bytes) {
  if (lines.dst_step == bytes && lines.src_step == bytes) {
    std::memcpy(dst, src, lines.count * bytes);
    return;
  }
  switch (bytes) {
    case 1: return copy_lines_of<1>(dst, src, lines, bytes);
    case 2: return copy_lines_of<2>(dst, src, lines, bytes);
    case 4: return copy_lines_of<4>(dst, src, lines, bytes);
    case kBlockBytes: return copy_lines_of<kBlockBytes>(dst, src, lines, bytes);
    case 2 * kBlockBytes: return copy_lines_of<2 * kBlockBytes>(dst, src, lines, bytes);
    default: return copy_lines_of<0>(dst, src, lines, bytes);
  }
}

/// The bytes in one line of a square that is transposed in registers. Every host has vector registers of this size.
constexpr int64_t kSquareBytes = 16;

/// Transposes one square of elements. Each round interleaves the first half of the lines with the second half, and
/// log2(side) rounds give the transpose.
template <typename Element, std::size_t... Lane>
void transpose_square(std::byte* dst, int64_t dst_pitch, const std::byte* src, int64_t src_pitch,
                      std::index_sequence<Lane...> /*lanes*/) {
  using Line [[gnu::vector_size(kSquareBytes)]] = Element;
  constexpr std::size_t kSide = sizeof...(Lane);
  Line lines[kSide];
  (std::memcpy(&lines[Lane], src + Lane * src_pitch, kSquareBytes), ...);
#pragma GCC unroll 4
  for (std::size_t round = 1; round < kSide; round *= 2) {
    Line next[kSide];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kSide / 2; ++i) {
      const Line a = lines[i];
      const Line b = lines[i + kSide / 2];
      next[2 * i] = __builtin_shufflevector(a, b, (Lane / 2 + Lane % 2 * kSide)...);
      next[2 * i + 1] = __builtin_shufflevector(a, b, (kSide / 2 + Lane / 2 + Lane % 2 * kSide)...);
    }
    ((lines[Lane] = next[Lane]), ...);
  }
  (std::memcpy(dst + Lane * dst_pitch, &lines[Lane], kSquareBytes), ...);
}

/// Copies a block whose elements are contiguous on the axis `along` in dst, and on the axis `across` in src.
template <typename Element>
void transpose(std::byte* dst, const std::byte* src, const Stretch along, const Stretch across) {
  constexpr int64_t kSide = kSquareBytes / sizeof(Element);
  for (int64_t i = 0; i < across.count; i += kSide) {
    for (int64_t j = 0; j < along.count; j += kSide) {
      transpose_square<Element>(dst + i * across.dst_step + j * along.dst_step, across.dst_step,
                                src + i * across.src_step + j * along.src_step, along.src_step,
                                std::make_index_sequence<kSide>());
    }
  }
}

bool try_transpose(std::byte* dst, const std::byte* src, const Stretch& along, const Stretch& across, int64_t element) {
  if (along.dst_step != element || across.src_step != element || element > 4) return false;
  if (along.count * element % kSquareBytes != 0 || across.count * element % kSquareBytes != 0) return false;
  (element == 1   ? transpose<uint8_t>
   : element == 2 ? transpose<uint16_t>
                  : transpose<uint32_t>)(dst, src, along, across);
  return true;
}

void copy_block(std::byte* dst, const std::byte* src, const Stretch& rows, const Stretch& cols, int64_t element) {
  const auto is_packed = [&](const Stretch& axis) { return axis.dst_step == element && axis.src_step == element; };
  if (is_packed(cols) || cols.count == 1) return copy_lines(dst, src, rows, cols.count * element);
  if (is_packed(rows) || rows.count == 1) return copy_lines(dst, src, cols, rows.count * element);
  if (try_transpose(dst, src, cols, rows, element) || try_transpose(dst, src, rows, cols, element)) return;
  for (int64_t row = 0; row < rows.count; ++row)
    copy_lines(dst + row * rows.dst_step, src + row * rows.src_step, cols, element);
}

void copy_disjoint(const View& dst, const View& src) {
  if (is_one_run(dst) && is_one_run(src)) {
    constexpr int64_t kLongBytes = 16 << 10;
    const int64_t bytes = dst.rows() * dst.cols() * size_of(dst.dtype());
    if (bytes >= kLongBytes) return simd::loops().copy(dst.at(0, 0), src.at(0, 0), bytes, dst.is_vast);
    std::memcpy(dst.at(0, 0), src.at(0, 0), bytes);
    return;
  }
  const Region& to = dst.region;
  const Region& from = src.region;
  RecycledVector<Stretch> all_cols;
  for (int64_t col = 0; col < dst.cols(); col += all_cols.back().count) {
    all_cols.push_back(
        stretch_at(to.col_axis, to.rect.first_col + col, from.col_axis, from.rect.first_col + col, dst.cols() - col));
  }
  // If each row is copied in several parts, take few rows at a time, so that they stay in the host's cache until their
  // last part.
  const int64_t most_rows = all_cols.size() > 1 ? kBlockBytes : dst.rows();
  for (int64_t row = 0; row < dst.rows();) {
    const Stretch rows = stretch_at(to.row_axis, to.rect.first_row + row, from.row_axis, from.rect.first_row + row,
                                    std::min(most_rows, dst.rows() - row));
    for (const Stretch& cols : all_cols) {
      copy_block(dst.memory + (to.base_bytes + rows.dst + cols.dst),
                 src.memory + (from.base_bytes + rows.src + cols.src), rows, cols, size_of(to.dtype));
    }
    row += rows.count;
  }
}

template <typename Element>
void fill_run(std::byte* start, int64_t bytes, uint64_t bits) {
  const auto value = static_cast<Element>(bits);
  for (std::byte* at = start; at != start + bytes; at += sizeof(value)) std::memcpy(at, &value, sizeof(value));
}

}  // namespace

void copy(const View& dst, const View& src) {
  if (dst.empty()) return;
  if (dst.memory != src.memory) return copy_disjoint(dst, src);
  copy_disjoint(dst, *TempMatrix(src));
}

void fill(const View& dst, Scalar value) {
  if (dst.empty()) return;
  const int64_t element = size_of(dst.dtype());
  const auto low = static_cast<std::byte>(value.bits);
  const bool is_one_byte = (repeated(low) ^ value.bits) << (64 - 8 * element) == 0;
  const auto fill_elements = element == 2 ? fill_run<uint16_t> : element == 4 ? fill_run<uint32_t> : fill_run<uint64_t>;
  for (const StridedRange& range : footprint(dst.region)) {
    for (int64_t i = 0; i < range.count; ++i) {
      std::byte* start = dst.memory + range.begin + i * range.stride;
      if (is_one_byte) {
        std::fill_n(start, range.run, low);
      } else {
        fill_elements(start, range.run, value.bits);
      }
    }
  }
}

TempMatrix::TempMatrix(DType dtype, int64_t rows, int64_t cols, Contents contents)
    : bytes_(rows * cols * size_of(dtype)), view_(View::dense(bytes_.data(), dtype, rows, cols)) {
  if (contents == kZeros) std::fill_n(bytes_.data(), rows * cols * size_of(dtype), std::byte{});
}

TempMatrix::TempMatrix(const View& source) : TempMatrix(source.dtype(), source.rows(), source.cols(), kUndefined) {
  copy(view_, source);
}

void spoil(const View& dst, std::byte garbage) { fill(dst, {dst.dtype(), repeated(garbage)}); }

}  // namespace ptosim::isa

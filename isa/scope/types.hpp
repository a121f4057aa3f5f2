// The values that the ops of a vector scope work on: A5's registers, and VMI's logical vectors of any length.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "isa/types/arch.hpp"

namespace ptosim::isa::scope {

inline constexpr int32_t kRegisterBytes = 256;
/// The most lanes that a logical vector can have.
inline constexpr int32_t kMaxLanes = 4096;
inline constexpr int32_t kMaxVectorBytes = 4 * kMaxLanes;

/// The type of an operand or a result.
struct Type {
  enum class Kind : uint8_t { Vector, Mask, Align, Pointer, Scalar, Index };

  static constexpr Type vector(DType dtype) {
    return {Kind::Vector, dtype, static_cast<int32_t>(kRegisterBytes / size_of(dtype))};
  }
  /// Returns the type of a mask register for elements of this many bytes.
  static constexpr Type mask(int64_t bytes) {
    return {Kind::Mask, unsigned_of_size(bytes), static_cast<int32_t>(kRegisterBytes / bytes)};
  }

  bool is_register() const { return kind <= Kind::Align; }
  int32_t element_bytes() const { return static_cast<int32_t>(size_of(dtype)); }
  int32_t bytes() const { return lanes * element_bytes(); }
  /// Returns how many bits of a mask belong to each lane. A mask register has a bit for each byte of a vector, and only
  /// the first bit of a lane counts. A logical mask has one bit for each lane.
  int32_t stride() const { return is_logical ? 1 : element_bytes(); }
  /// Returns the length of the value, counted in the bits of a mask.
  int32_t span() const { return is_logical ? lanes : kRegisterBytes; }
  /// Returns how many registers hold the value.
  int32_t registers() const {
    return static_cast<int32_t>(is_logical ? ceil_div(kind == Kind::Mask ? ceil_div(lanes, 8) : bytes(), kRegisterBytes)
                                           : 1);
  }
  /// Spells the type as the IR does, without its dialect.
  std::string to_string() const;
  bool operator==(const Type&) const = default;

  Kind kind = Kind::Vector;
  DType dtype = DType::U8;  // Of the elements. For a mask register, an unsigned type of the lanes' size.
  int32_t lanes = 0;
  bool is_logical = false;
};

template <typename Element>
Element lane_at(const std::byte* values, int64_t lane) {
  Element value;
  std::memcpy(&value, values + lane * sizeof(Element), sizeof(Element));
  return value;
}

template <typename Element>
void set_lane(std::byte* values, int64_t lane, Element value) {
  std::memcpy(values + lane * sizeof(Element), &value, sizeof(Element));
}

inline bool bit_at(const std::byte* bits, int64_t bit) {
  return ((lane_at<uint8_t>(bits, bit / 8) >> bit % 8) & 1) != 0;
}
inline void set_bit(std::byte* bits, int64_t bit) { bits[bit / 8] |= std::byte{1} << bit % 8; }

/// A mask as an op on lanes of one size sees it. It does not own the bits, which come in whole words.
class Mask {
 public:
  /// `bits` is null for an op without a mask, all of whose lanes are then active.
  Mask(const std::byte* bits, int32_t span, int32_t stride) : bits_(bits), span_(span), stride_(stride) {}
  Mask(const std::byte* bits, const Type& type) : Mask(bits, type.span(), type.stride()) {}

  /// Returns a word with the bit of each lane set.
  static constexpr uint64_t lane_bits(int32_t stride) {
    return stride == 1   ? ~uint64_t{0}
           : stride == 2 ? 0x5555'5555'5555'5555
           : stride == 4 ? 0x1111'1111'1111'1111
                         : 0x0101'0101'0101'0101;
  }

  int32_t lanes() const { return span_ >> std::countr_zero(static_cast<uint32_t>(stride_)); }
  bool has(int64_t lane) const { return bits_ == nullptr || bit_at(bits_, lane * stride_); }
  bool is_full() const { return first_from(0, false) == span_; }
  /// Returns the number of lanes up to and including the last active one.
  int32_t extent() const;
  /// Calls `visit(first, count)` for each run of neighbouring lanes that are active, or else inactive.
  template <typename Visit>
  void for_each_run(bool are_active, Visit visit) const {
    const int shift = std::countr_zero(static_cast<uint32_t>(stride_));
    for (int32_t begin = first_from(0, are_active); begin < span_;) {
      const int32_t end = first_from(begin, !are_active);
      visit(begin >> shift, (end - begin) >> shift);
      begin = first_from(end, are_active);
    }
  }

 private:
  /// Returns the first bit from `start` on that belongs to an active, or else inactive, lane, or the span if none does.
  int32_t first_from(int32_t start, bool is_active) const {
    if (bits_ == nullptr) return is_active ? start : span_;
    const uint64_t lanes = lane_bits(stride_);
    uint64_t wanted = lanes & ~uint64_t{0} << start % 64;
    for (int32_t word = start / 64; word * 64 < span_; ++word, wanted = lanes) {
      const auto bits = lane_at<uint64_t>(bits_, word);
      if (const uint64_t found = (is_active ? bits : ~bits) & wanted; found != 0)
        return std::min(span_, word * 64 + std::countr_zero(found));
    }
    return span_;
  }

  const std::byte* bits_;
  int32_t span_;
  int32_t stride_;
};

/// Makes a mask of this type whose lanes from `first` up to `end` are active.
void fill_mask(std::byte* bits, const Type& type, int64_t first, int64_t end);

}  // namespace ptosim::isa::scope

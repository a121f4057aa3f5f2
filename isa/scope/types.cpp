#include "isa/scope/types.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ptosim::isa::scope {

std::string Type::to_string() const {
  switch (kind) {
    case Kind::Vector: return fmt::format("vreg<{}x{}>", lanes, name_of(dtype));
    case Kind::Mask: return is_logical ? fmt::format("mask<{}>", lanes) : fmt::format("mask<b{}>", 8 * element_bytes());
    case Kind::Align: return "align";
    case Kind::Pointer: return fmt::format("ptr<{}, ub>", name_of(dtype));
    case Kind::Index: return "index";
    case Kind::Scalar: break;
  }
  return std::string(name_of(dtype));
}

int32_t Mask::extent() const {
  if (bits_ == nullptr) return lanes();
  for (int32_t word = (span_ - 1) / 64; word >= 0; --word) {
    const int32_t spare = std::max(0, (word + 1) * 64 - span_);
    if (const uint64_t bits = lane_at<uint64_t>(bits_, word) & lane_bits(stride_) & ~uint64_t{0} >> spare; bits != 0)
      return (word * 64 + 63 - std::countl_zero(bits)) / stride_ + 1;
  }
  return 0;
}

void fill_mask(std::byte* bits, const Type& type, int64_t first, int64_t end) {
  const auto below = [&](int64_t lane, int32_t word) {
    const int64_t count = std::clamp<int64_t>(lane, 0, type.lanes) * type.stride() - int64_t{64} * word;
    return count >= 64 ? ~uint64_t{0} : count <= 0 ? 0 : (uint64_t{1} << count) - 1;
  };
  for (int32_t word = 0; word * 64 < type.span(); ++word)
    set_lane(bits, word, Mask::lane_bits(type.stride()) & below(end, word) & ~below(first, word));
}

}  // namespace ptosim::isa::scope

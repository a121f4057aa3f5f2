#include "isa/scope/reduction.hpp"

#include <cmath>
#include <numeric>

#include "isa/scope/arithmetic.hpp"
#include "isa/simd/paths.hpp"

namespace ptosim::isa::scope {
namespace {

using FloatLanes = std::array<float, kMaxLanes + 1>;

/// Writes the lanes as floats, with `neutral` in place of the inactive ones.
void widen_active(FloatLanes& wide, const LaneRange& lanes, float neutral) {
  widen_lanes(wide.data(), lanes.dtype, lanes.values + lanes.first * size_of(lanes.dtype), lanes.count);
  if (lanes.mask.is_full()) return;
  for (int64_t i = 0; i < lanes.count; ++i) wide[i] = lanes.mask.has(lanes.first + i) ? wide[i] : neutral;
}

Scalar scalar_of_float(DType dtype, float value) {
  Scalar result{dtype};
  narrow_lanes(reinterpret_cast<std::byte*>(&result.bits), dtype, &value, 1);
  return result;
}

/// Returns a number that orders floats as a reduction does, with the two zeros apart.
int32_t rank_of(float value) {
  const auto bits = std::bit_cast<int32_t>(value);
  return bits < 0 ? bits ^ INT32_MAX : bits;
}

}  // namespace

Scalar sum_of(const LaneRange& lanes) {
  if (!is_float(lanes.dtype)) {
    uint64_t sum = 0;
    with_integer_type(lanes.dtype, [&]<typename Lane>(Lane) {
      for (int64_t i = lanes.first; i < lanes.first + lanes.count; ++i)
        sum += lanes.mask.has(i) ? static_cast<uint64_t>(lane_at<Lane>(lanes.values, i)) : 0;
    });
    return {DType::I64, sum};
  }
  FloatLanes sums;
  std::array<std::byte, kMaxLanes> rounded;
  widen_active(sums, lanes, 0);
  auto* bytes = reinterpret_cast<std::byte*>(sums.data());
  for (int64_t count = lanes.count; count > 1;) {
    sums[count] = -0.0F;  // The partner of an odd lane, which changes no value.
    count = (count + 1) / 2;
    simd::loops().add_pairs(bytes, bytes, count);
    if (lanes.dtype == DType::F32) continue;
    narrow_lanes(rounded.data(), lanes.dtype, sums.data(), count);
    widen_lanes(sums.data(), lanes.dtype, rounded.data(), count);
  }
  return scalar_of_float(lanes.dtype, sums[0]);
}

Extreme extreme_of(const LaneRange& lanes, bool is_maximum) {
  if (!is_float(lanes.dtype)) {
    return with_integer_type(lanes.dtype, [&]<typename Lane>(Lane) {
      Lane best = is_maximum ? std::numeric_limits<Lane>::min() : std::numeric_limits<Lane>::max();
      int64_t lane = lanes.first;
      for (int64_t i = lanes.first; i < lanes.first + lanes.count; ++i) {
        const auto value = lane_at<Lane>(lanes.values, i);
        if ((is_maximum ? value > best : value < best) && lanes.mask.has(i)) best = value, lane = i;
      }
      return Extreme{Scalar::from_integer(lanes.dtype, static_cast<int64_t>(best)), lane};
    });
  }
  FloatLanes wide;
  widen_active(wide, lanes, is_maximum ? -INFINITY : INFINITY);
  const int32_t flip = is_maximum ? 0 : -1;
  const auto key_of = [flip](float value) { return std::isnan(value) ? INT32_MAX : rank_of(value) ^ flip; };
  int32_t best = INT32_MIN;
  for (int64_t i = 0; i < lanes.count; ++i) best = std::max(best, key_of(wide[i]));
  const int64_t lane = std::ranges::find(wide.begin(), wide.begin() + lanes.count, best, key_of) - wide.begin();
  return {scalar_of_float(lanes.dtype, wide[lane]), lanes.first + lane};
}

void count_into_bins(std::byte* bins, int64_t first_value, int64_t count, const LaneRange& lanes, bool is_cumulative) {
  std::array<uint16_t, 256> counts{};
  for (int64_t i = lanes.first; i < lanes.first + lanes.count; ++i)
    counts[lane_at<uint8_t>(lanes.values, i)] += lanes.mask.has(i) ? 1 : 0;
  if (is_cumulative) std::partial_sum(counts.begin(), counts.end(), counts.begin());
  for (int64_t i = 0; i < count; ++i)
    set_lane(bins, i, static_cast<uint16_t>(lane_at<uint16_t>(bins, i) + counts[first_value + i]));
}

}  // namespace ptosim::isa::scope

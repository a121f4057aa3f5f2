#include "isa/scope/shuffles.hpp"

#include "isa/scope/arithmetic.hpp"

namespace ptosim::isa::scope {
namespace {

/// Calls `body` with a lane of this size and with the step as a constant, so that the compiler can use vector shuffles.
template <typename Body>
void with_lane_and_step(int64_t size, int64_t step, Body body) {
  with_bits_type(size, [&](auto lane) {
    step == 2 ? body(lane, std::integral_constant<int64_t, 2>()) : body(lane, std::integral_constant<int64_t, 4>());
  });
}

}  // namespace

void interleave(std::byte* to, const std::byte* even, const std::byte* odd, int64_t bytes, int64_t size) {
  with_bits_type(size, [=]<typename Lane>(Lane) {
    for (int64_t i = 0; i < bytes / int64_t{sizeof(Lane)}; ++i) {
      set_lane(to, 2 * i, lane_at<Lane>(even, i));
      set_lane(to, 2 * i + 1, lane_at<Lane>(odd, i));
    }
  });
}

void take_every(std::byte* to, const std::byte* from, int64_t bytes, int64_t size, int64_t step) {
  with_lane_and_step(size, step, [=]<typename Lane>(Lane, auto every) {
    for (int64_t i = 0; i < bytes / int64_t{sizeof(Lane)}; ++i) set_lane(to, i, lane_at<Lane>(from, i * every));
  });
}

void spread(std::byte* to, const std::byte* from, int64_t bytes, int64_t size, int64_t step) {
  with_lane_and_step(size, step, [=]<typename Lane>(Lane, auto every) {
    for (int64_t i = 0; i < bytes / int64_t{sizeof(Lane)}; ++i) {
      for (int64_t k = 0; k < every; ++k) set_lane(to, i * every + k, k == 0 ? lane_at<Lane>(from, i) : Lane{});
    }
  });
}

}  // namespace ptosim::isa::scope

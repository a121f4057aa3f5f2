#include "isa/ops/values.hpp"

#include "isa/ops/lanes.hpp"

namespace ptosim::isa {

std::vector<double> values_of(const View& view) {
  if (view.empty()) return {};
  if (has_simd_loops(view.dtype()) || is_low_precision(view.dtype())) {
    const Lanes<float> lanes = read<float>(view);
    return {lanes.data(), lanes.data() + lanes.size()};
  }
  std::vector<double> values(view.rows() * view.cols());
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = view.get(i / view.cols(), i % view.cols()).real();
  return values;
}

void set_values(const View& view, std::span<const double> values) {
  if (has_simd_loops(view.dtype()))
    return write(view, Lanes<double>(Eigen::Map<const LaneArray<double>>(values.data(), view.rows(), view.cols())));
  for (int64_t i = 0; i < std::ssize(values); ++i)
    view.set(i / view.cols(), i % view.cols(), Scalar::from_real(view.dtype(), values[i]));
}

}  // namespace ptosim::isa

#include "frontends/driver/golden/stored.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "sim/analysis/trial.hpp"

namespace ptosim::driver {

sim::Outcome run_again(sim::Launch launch, Arguments& arguments, const std::vector<sim::Probe*>& probes,
                       const sim::OtherGarbage& garbage) {
  launch.computes = true;
  launch.records = false;
  launch.probes = probes;
  for (sim::Buffer& buffer : arguments.buffers) buffer.rewind();
  return run_trial(launch, {.checks = false, .garbage = garbage}, arguments.buffers).outcome;
}

StoredElements::StoredElements(const Output& output, sim::Buffer& buffer) : dtype_(buffer.dtype()) {
  for (const auto& [begin, end] : output.ranges) {
    buffer.prepare({begin, end - begin});
    bytes_.insert(bytes_.end(), buffer.data() + begin, buffer.data() + end);
  }
}

isa::Scalar StoredElements::at(int64_t i, bool high) const {
  const auto value = isa::Scalar::load(dtype_, &bytes_[i * size_of(dtype_)]);
  return is_packed(dtype_) ? isa::Scalar{dtype_, high ? value.bits >> 4 : value.bits & 0xF} : value;
}

bool StoredElements::equals(const StoredElements& other, int64_t i) const {
  const int64_t size = size_of(dtype_);
  return std::memcmp(&bytes_[i * size], &other.bytes_[i * size], size) == 0;
}

bool StoredElements::repeats_input(const Output& output, const sim::Buffer& buffer) const {
  auto stored = bytes_.begin();
  std::vector<std::byte> input;
  for (const auto& [begin, end] : output.ranges) {
    input.resize(end - begin);
    buffer.initial(begin, input);
    if (!std::equal(input.begin(), input.end(), stored)) return false;
    stored += end - begin;
  }
  return true;
}

OutputStats health_of(const StoredElements& stored, const std::vector<bool>& skipped) {
  OutputStats health;
  double last = 0;
  for (int64_t i = 0; i < stored.count(); ++i) {
    for (int half = 0; half < (is_packed(stored.dtype()) ? 2 : 1) && (skipped.empty() || !skipped[i]); ++half) {
      const double value = stored.at(i, half == 1).real();
      if (!std::isfinite(value)) {
        ++health.not_finite;
        continue;
      }
      if (health.count++ == 0) health.first = stored.at(i, half == 1);
      health.changes += health.count > 1 && value != last ? 1 : 0;
      last = value;
    }
  }
  return health;
}

}  // namespace ptosim::driver

// Runs a launch again, and takes copies of what it stored in its buffers.
#pragma once

#include "frontends/driver/golden/lineage.hpp"
#include "sim/api/trial_options.hpp"

namespace ptosim::driver {

/// Runs the launch from its inputs, with data and without checks. The buffers keep the results.
sim::Outcome run_again(sim::Launch launch, Arguments& arguments, const std::vector<sim::Probe*>& probes,
                       const sim::OtherGarbage& garbage = {});

/// A copy of the elements that a launch stored in one buffer, packed densely.
class StoredElements {
 public:
  StoredElements(const Output& output, sim::Buffer& buffer);

  isa::DType dtype() const { return dtype_; }
  int64_t count() const { return std::ssize(bytes_) / size_of(dtype_); }
  /// Returns element `i`. For a packed type, `high` selects the high half of the byte instead of the low one.
  isa::Scalar at(int64_t i, bool high = false) const;
  bool equals(const StoredElements& other, int64_t i) const;
  /// Whether the buffer held all of these elements before the launch.
  bool repeats_input(const Output& output, const sim::Buffer& buffer) const;
  const std::vector<std::byte>& bytes() const { return bytes_; }

 private:
  isa::DType dtype_;
  std::vector<std::byte> bytes_;
};

/// The statistics that tell a useful output from a weak one.
struct OutputStats {
  int64_t count = 0;  // The number of finite elements.
  int64_t not_finite = 0;
  int64_t changes = 0;  // How often the value changes from one element to the next.
  isa::Scalar first;

  bool is_constant() const { return changes == 0 && (count > 1 || first.real() == 0); }
};

/// Returns the statistics of an output. `skipped` is empty, or tells for each element whether to leave it out.
OutputStats health_of(const StoredElements& stored, const std::vector<bool>& skipped = {});

}  // namespace ptosim::driver

// Where the values in each byte of a launch come from, and what has rounded them on the way.
#pragma once

#include <map>
#include <memory>

#include "frontends/driver/launch/arguments.hpp"
#include "sim/api/outcome.hpp"
#include "sim/api/probe.hpp"

namespace ptosim::driver {

/// How one op makes a result inexact.
struct Inexactness {
  int64_t roundings = 0;  // To the result's type, one after another.
  bool in_any_order = false;
  double approximation = 0;
};

Inexactness inexactness_of(const isa::Operation& operation, const isa::Access& result);

/// The rows that have a tolerance, one for each name.
const std::vector<const isa::OpDef*>& approximate_ops();

struct Lineage {
  sim::ArgumentMask arguments = 0;
  bool is_computed = false;       // Not only moved.
  bool has_float_data = false;    // Indices that a kernel works out in floats have none.
  bool varies_by_board = false;   // By an approximation, or by the order of a sum.
  bool is_rounded_float = false;  // An integer that a conversion made.
  uint32_t approximations = 0;    // A bit for each of approximate_ops().
  /// For each type, the most roundings to it on any one path.
  std::array<int64_t, isa::kNames<isa::DType>.size()> depths{};

  bool is_exact() const;
  Lineage& operator+=(const Lineage& other);
  bool operator==(const Lineage&) const = default;
};

/// What a launch stored in one buffer.
struct Output {
  int buffer = 0;
  std::vector<isa::ByteRange> ranges;  // Of whole elements, in order.
  Lineage lineage;
  sim::Location first_store;
  std::optional<int64_t> row_pitch;
};

/// Follows whole operands, not single elements: a result descends from all that its op reads.
class Tracer final : public sim::Probe {
 public:
  explicit Tracer(const Arguments& arguments);
  ~Tracer() override;

  void start() override;
  void before(const sim::Effect& effect) override;
  void after(const sim::Effect& effect) override;

  /// Only before the op has run.
  Lineage of(const sim::Effect& effect, const isa::Access& source) const;
  /// Of all that the running op reads.
  const Lineage& sources() const { return sources_; }
  /// Of every result so far.
  const Lineage& everything() const { return everything_; }
  /// The buffers with bytes that are no FIFO's.
  std::vector<Output> outputs(const sim::Workspaces& fifo_rings) const;

 private:
  struct Memory;

  Lineage of_scalars(const sim::Effect& effect) const;
  Lineage result_of(const sim::Effect& effect, const isa::Access& result) const;

  const Arguments& arguments_;
  std::map<sim::MemoryId, std::unique_ptr<Memory>> memories_;
  // The scalar code is not followed. A number that it passes on is known by its bits, and one that it has worked out
  // may come from all that its core has read.
  std::map<uint64_t, Lineage> elements_read_;
  std::map<int, Lineage> read_by_core_;
  Lineage sources_;
  Lineage everything_;
};

}  // namespace ptosim::driver

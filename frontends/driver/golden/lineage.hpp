// Tracks where the values in each byte of a launch come from, and what has rounded them on the way.
#pragma once

#include <map>
#include <memory>

#include "frontends/driver/launch/arguments.hpp"
#include "sim/api/outcome.hpp"
#include "sim/api/probe.hpp"

namespace ptosim::driver {

/// How one op makes a result inexact.
struct Inexactness {
  int64_t roundings = 0;  // How many times in a row the op rounds to the result's type.
  bool in_any_order = false;
  double approximation = 0;
};

Inexactness inexactness_of(const isa::Operation& operation, const isa::Access& result);

/// The history of some values: the arguments that they come from, and what has made them inexact.
struct Lineage {
  sim::ArgumentMask arguments = 0;
  bool is_computed = false;       // An op computed the values, and did not only move them.
  bool has_float_data = false;    // Float inputs reach the values. False for indices that are worked out in floats.
  bool varies_by_board = false;   // An approximation, or the order of a sum, may differ on a board.
  bool is_rounded_float = false;  // The values are integers that were converted from floats.
  /// The tolerance of each approximate op on the way, by its name.
  std::map<std::string_view, double> approximations;
  /// For each type, the most roundings to it on any one path.
  std::array<int64_t, isa::kNames<isa::DType>.size()> depths{};

  bool is_exact() const;
  Lineage& operator+=(const Lineage& other);
  bool operator==(const Lineage&) const = default;
};

/// What a launch stored in one buffer.
struct Output {
  int buffer = 0;
  std::vector<isa::ByteRange> ranges;  // The bytes written, in order and rounded out to whole elements.
  Lineage lineage;
  sim::Location first_store;
  std::optional<int64_t> row_pitch;
};

/// A probe that tracks the Lineage of every byte written. It follows whole operands, not single elements: a result
/// descends from all that its op reads.
class LineageTracer final : public sim::Probe {
 public:
  explicit LineageTracer(const Arguments& arguments);
  ~LineageTracer() override;

  void start() override;
  void before(const sim::ProbedOp& effect) override;
  void after(const sim::ProbedOp& effect) override;

  /// Returns the lineage of one source operand. Call it only before the op has run.
  Lineage of(const sim::ProbedOp& effect, const isa::Access& source) const;
  /// Returns the combined lineage of all that the running op reads.
  const Lineage& sources() const { return sources_; }
  /// Returns the combined lineage of every result so far.
  const Lineage& everything() const { return everything_; }
  /// Returns an Output for each GM buffer that was written outside the rings of FIFOs.
  std::vector<Output> outputs(const sim::GmRanges& fifo_rings) const;

 private:
  struct Memory;

  Lineage of_scalars(const sim::ProbedOp& effect) const;
  Lineage result_of(const sim::ProbedOp& effect, const isa::Access& result) const;

  const Arguments& arguments_;
  std::map<sim::MemoryId, std::unique_ptr<Memory>> memories_;
  // The scalar code is not followed. A number that it passes on is recognised by its bits, and a number that it has
  // worked out may come from anything that its core has read.
  std::map<uint64_t, Lineage> elements_read_;
  std::map<int, Lineage> read_by_core_;
  Lineage sources_;
  Lineage everything_;
};

}  // namespace ptosim::driver

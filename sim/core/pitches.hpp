// The check that a matrix in A3's L0 is read with the pitch that it was written with.
#pragma once

#include <vector>

#include "isa/operation.hpp"
#include "sim/engine/core_context.hpp"

namespace ptosim::sim {

/// Remembers how each matrix in one core's L0 was laid out. A unit takes the pitch from the sizes in its instruction,
/// so a writer and a reader of tiles of one type can disagree.
class Pitches {
 public:
  explicit Pitches(CoreContext& core) : core_(core) {}

  /// Takes one operand of the core's next tile op.
  void check(const isa::Instruction& instruction, const isa::FractalPitch& pitch, const OpInstance& origin);

 private:
  /// The latest matrix that was written at an address.
  struct Written {
    isa::Space space;
    int64_t address;
    isa::FractalPitch pitch;
    const SourceOp* site;
  };

  void report(const Written& written, const isa::Instruction& instruction, const isa::FractalPitch& pitch,
              const OpInstance& origin);

  CoreContext& core_;
  std::vector<Written> written_;
};

}  // namespace ptosim::sim

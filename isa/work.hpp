// What an operation asks of the hardware, in terms that any chip description can price.
#pragma once

#include <vector>

#include "isa/profile.hpp"

namespace ptosim::isa {

/// One kind of vector instruction, run over a tile or a part of it.
struct VectorStep {
  CostClass cost = CostClass::VectorUnary;
  bool is_wide = true;  // Its widest elements have 32 bits or more.
  int64_t repeats = 0;
  int64_t instructions = 1;
  int64_t waits = 0;          // How many of the instructions need the result of the one before.
  int64_t loop_rows = 0;      // On A5, the iterations of an outer loop; zero if one loop covers it all.
  bool is_masked = false;     // On A3, some repeat is not full.
  bool is_staggered = false;  // On A3, its two sources never use the same group of banks at once.
};

/// The work of a move between two memories.
struct MoveWork {
  Space from = Space::Gm;
  Space to = Space::Gm;
  int64_t bytes = 0;
  int64_t bursts = 1;  // The number of runs of contiguous bytes.
  /// The layout changes: to or from fractals if GM is involved, and otherwise by transposing fractals.
  bool converts = false;
};

/// The work of one operation. Only the members that apply to its cost class are set.
struct Work {
  Unit unit;
  std::vector<VectorStep> steps;
  MoveWork move;
  int64_t cube_macs = 0;  // Multiply-adds, with the shapes rounded up to whole fractals.
  int64_t scalar_elements = 0;
  int64_t flops = 0;  // Useful flops: two for a multiply-add, and one for an element of vector arithmetic.

  int64_t repeats() const;
};

Work work_of(const Profile& profile);

}  // namespace ptosim::isa

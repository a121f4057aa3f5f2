// The fixpipe's store of an accumulator, as both architectures do it. It can scale, rectify and round on the way.
#pragma once

#include "isa/machine/families.hpp"

namespace ptosim::isa::machine {

/// What a store does, whichever form its arguments have.
struct FixpipeStore {
  /// The layout of dst. SplitChannels is NZ with strips of 8 columns.
  enum class Layout : uint8_t { Fractals, SplitChannels, Rows, Columns };
  enum class Relu : uint8_t { None, Normal, Leaky, PerColumn };
  /// The vector cores that a store into UB writes to. With both, each gets half of the rows or of the columns.
  enum class Target : uint8_t { Vector0, Vector1, BothByRows, BothByColumns };

  int64_t n = 0;
  int64_t m = 0;
  int64_t dst_stride_bytes = 0;  // Between strips of fractals, rows or columns.
  int64_t src_stride = 0;        // In rows.
  int64_t unit_flag = 0;
  int64_t quantisation = 0;
  Relu relu = Relu::None;
  bool clips = false;
  Layout layout = Layout::Fractals;
  Target target = Target::Vector0;
  int64_t row_step = 1;  // The store reads one in this many rows of src.
  int64_t matrices = 1;
  int64_t dst_matrix_bytes = 0;
  int64_t src_matrix_bytes = 0;
};

/// Returns the layout that a store's flags ask for. Throws a Fault if they contradict each other.
FixpipeStore::Layout layout_of_store(const Decoder& decoder, bool splits_channels, bool nz2nd, bool nz2dn);

void add_fixpipe_store(Decoder& decoder, const FixpipeStore& store);

/// Completes the row of a store into a memory, with its name, its operands and its arithmetic.
Row fixpipe_row(Space to, Row row);

}  // namespace ptosim::isa::machine

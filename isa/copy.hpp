// Copying and filling the elements of views, in any layout. Every op that moves data builds on these.
#pragma once

#include "isa/support/recycling.hpp"
#include "isa/types/view.hpp"

namespace ptosim::isa {

/// A temporary dense matrix that owns its memory. It holds a value between two steps of an op.
class TempMatrix {
 public:
  /// What a new matrix holds.
  enum Contents : uint8_t { kZeros, kUndefined };

  TempMatrix(DType dtype, int64_t rows, int64_t cols, Contents contents = kZeros);
  /// Copies the source, so that later writes to the source do not change this matrix.
  explicit TempMatrix(const View& source);

  const View& operator*() const { return view_; }
  const View* operator->() const { return &view_; }

 private:
  RecycledBytes bytes_;
  View view_;
};

/// Copies the bits of equally shaped views with equal element sizes. They may overlap.
void copy(const View& dst, const View& src);

void fill(const View& dst, Scalar value);

/// Fills every byte of dst with `garbage`.
void spoil(const View& dst, std::byte garbage);

}  // namespace ptosim::isa

// The summary of an operation that the timing model needs.
#pragma once

#include <optional>
#include <vector>

#include "isa/operation.hpp"

namespace ptosim::isa {

/// An operation's shapes and layouts, without its data and its address in GM. The iterations of a loop can therefore
/// share one profile.
struct Profile {
  /// The shape and layout of one access.
  struct Part {
    uint8_t operand = 0;
    Role role = Role::None;
    Space space = Space::Gm;
    Holder holder = Holder::Self;
    DType dtype = DType::F32;
    bool sizes_work = false;  // Its size measures the op's work: it is neither a table nor scratch.
    bool is_fractal = false;
    bool by_columns = false;  // The elements of a column are contiguous.
    bool is_dense = false;
    int64_t rows = 0;
    int64_t cols = 0;
    int64_t pitch_bytes = 0;  // From one line to the next.
    ByteRange on_chip;

    int64_t bytes() const { return rows * cols * size_of(dtype); }
    /// Returns the number of lines. A line is a row or, if `by_columns` is set, a column.
    int64_t lines() const { return by_columns ? cols : rows; }
    int64_t line_bytes() const { return (by_columns ? rows : cols) * size_of(dtype); }
    bool operator==(const Part&) const = default;
  };

  const OpDef* op = nullptr;  // Null for a step that computes nothing.
  Arch arch = Arch::A3;
  Attributes attributes{};
  Unit unit;
  std::vector<Part> parts;
  std::optional<Effort> effort;  // Only a machine instruction has one.
  StridedRanges in_gm;  // The bytes in GM, relative to the start of the first range. Empty if indices pick them.

  /// Overwrites this profile with that of the operation, and reuses its storage.
  void describe(const Operation& operation);
  /// Returns the access that `in_gm` describes, or null if there is none.
  static const Access* placed_access(const Operation& operation);
  /// Whether the op has the named attribute, set to this word.
  bool chooses(std::string_view attribute, std::string_view choice) const;
  bool operator==(const Profile&) const = default;
};

}  // namespace ptosim::isa

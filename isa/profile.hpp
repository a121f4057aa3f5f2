// An operation's shapes, without its data and its place in GM. The trips of a loop share one.
#pragma once

#include <vector>

#include "isa/operation.hpp"

namespace ptosim::isa {

struct Profile {
  struct Part {
    uint8_t operand = 0;
    Role role = Role::None;
    Space space = Space::Gm;
    Holder holder = Holder::Self;
    DType dtype = DType::F32;
    bool sizes_work = false;  // It is neither a table nor scratch.
    bool is_fractal = false;
    bool by_columns = false;  // The elements of a column are neighbours.
    bool is_dense = false;
    int64_t rows = 0;
    int64_t cols = 0;
    int64_t pitch_bytes = 0;  // From one line to the next.
    ByteRange on_chip;

    int64_t bytes() const { return rows * cols * size_of(dtype); }
    /// A line is a row, or a column if that is what lies together.
    int64_t lines() const { return by_columns ? cols : rows; }
    int64_t line_bytes() const { return (by_columns ? rows : cols) * size_of(dtype); }
    bool operator==(const Part&) const = default;
  };

  const OpDef* op = nullptr;  // Null for a step that computes nothing.
  Arch arch = Arch::A3;
  Attributes attributes{};
  Unit unit;
  std::vector<Part> parts;
  StridedRanges in_gm;  // From the start of the first. Empty if indices pick the bytes.

  /// Overwrites this one, and keeps its storage.
  void describe(const Operation& operation);
  /// The access that `in_gm` stands for, if any.
  static const Access* placed_access(const Operation& operation);
  bool chooses(std::string_view attribute, std::string_view choice) const;
  bool operator==(const Profile&) const = default;
};

}  // namespace ptosim::isa

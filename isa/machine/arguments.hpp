// Reads the arguments of a machine instruction as the hardware gets them.
#pragma once

#include <algorithm>
#include <vector>

#include "isa/machine/row.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::isa::machine {

/// Returns `count` bits of a word, from bit `first` on.
constexpr int64_t bits_of(uint64_t word, int first, int count) {
  return static_cast<int64_t>((word >> first) & ((uint64_t{1} << count) - 1));
}

/// The arguments of one instruction, by the names of its parameters. An argument is checked when it is read, so one
/// that cannot matter, such as the stride of a single repeat, is never at fault.
class Arguments {
 public:
  explicit Arguments(const Instruction& issued) : instruction(issued), row(*issued.row) {}

  /// Returns a field, cut to its width. Notes a fault if that changes it.
  int64_t operator[](std::string_view name);
  /// Returns the field that separates `count` things, or zero if there are fewer than two.
  int64_t stride(std::string_view name, int64_t count) { return count > 1 ? (*this)[name] : 0; }
  /// Returns a pointer's offset. Notes a fault if it is misaligned, by default for its memory.
  int64_t address(std::string_view name, std::optional<int64_t> alignment = std::nullopt);
  /// Notes a fault if an address in an on-chip memory is misaligned.
  void check_alignment(std::string_view name, Space space, int64_t address, int64_t alignment);
  Scalar value(std::string_view name) const;
  bool has(std::string_view name) const { return std::ranges::count(row.parameters, name, &Parameter::name) > 0; }
  const Parameter& parameter(std::string_view name) const;
  DType dst_type() const { return instruction.types[kDstType]; }
  DType src_type() const { return instruction.types[kSrcType]; }

  const Instruction& instruction;
  const Row& row;
  std::vector<Fault> faults;  // Those after which the instruction still runs.

 private:
  int64_t given(const Parameter& parameter) const { return instruction.arguments[&parameter - row.parameters.data()]; }
};

}  // namespace ptosim::isa::machine

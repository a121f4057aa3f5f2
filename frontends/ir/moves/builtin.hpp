// A machine instruction as a micro-op issues it.
#pragma once

#include "frontends/ir/moves/inputs.hpp"
#include "isa/machine/row.hpp"

namespace ptosim::ir::moves {

/// A row of the machine table, with the types and the buffer that the op's pointers give it.
class Builtin {
 public:
  /// Takes the form of the instruction that has `arity` arguments. `pointers` names the op's operands for the row's
  /// pointers, in the row's order. Fails unless their memories and types suit the row. With `dst_type`, that of dst
  /// does not matter.
  Builtin(Lowering& lowering, std::string_view name, std::size_t arity, std::span<const std::string_view> pointers = {},
          std::optional<isa::DType> dst_type = {});
  Builtin(Lowering& lowering, std::string_view name, std::size_t arity,
          std::initializer_list<std::string_view> pointers, std::optional<isa::DType> dst_type = {})
      : Builtin(lowering, name, arity, std::span(pointers.begin(), pointers.size()), dst_type) {}

  /// Returns the instruction without its arguments, for an op that must set more than those.
  isa::machine::Instruction& prototype() { return prototype_; }

  /// Issues the instruction, and returns its value if it has one. Arguments that are left out are zero.
  int64_t operator()(Frame& frame, std::span<const int64_t> arguments) const;
  int64_t operator()(Frame& frame, std::initializer_list<int64_t> arguments = {}) const {
    return (*this)(frame, std::span(arguments.begin(), arguments.size()));
  }
  int64_t operator()(Frame& frame, const std::vector<Input>& arguments) const;
  std::size_t arity() const { return prototype_.row->arity(); }

 private:
  void take_pointer(Lowering& lowering, const isa::machine::Parameter& parameter, const Value& value);
  void check_types(Lowering& lowering);

  isa::machine::Instruction prototype_;
  int gm_slot_ = -1;
};

/// Returns the instruction that writes a register from one word.
inline Builtin setter(Lowering& lowering, std::string_view name) { return {lowering, name, 1}; }

/// The bits of CTRL that a structured op changes for its own instruction.
class ControlBits {
 public:
  explicit ControlBits(Lowering& lowering) : get_(lowering, "get_ctrl", 0), set_(setter(lowering, "set_ctrl")) {}

  /// Gives a value to a field, which is given by its mask.
  void put(uint64_t field, uint64_t value) {
    changed_ |= field;
    values_ |= value << std::countr_zero(field);
  }
  void put(uint64_t bit, bool is_set) { put(bit, uint64_t{is_set ? 1U : 0U}); }

  /// Writes the bits, and returns what CTRL held before.
  int64_t apply(Frame& frame) const {
    const int64_t before = get_(frame);
    set_(frame, {static_cast<int64_t>((before & ~changed_) | values_)});
    return before;
  }
  void restore(Frame& frame, int64_t before) const { set_(frame, {before}); }

 private:
  Builtin get_;
  Builtin set_;
  uint64_t changed_ = 0;
  uint64_t values_ = 0;
};

}  // namespace ptosim::ir::moves

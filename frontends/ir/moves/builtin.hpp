// A machine instruction as a micro-op issues it.
#pragma once

#include "frontends/ir/moves/inputs.hpp"
#include "isa/machine/row.hpp"

namespace ptosim::ir::moves {

/// A row of the machine table, with the types and the buffer that the op's pointers give it.
class Builtin {
 public:
  /// Takes the form of the instruction that has `arity` arguments. `pointers` names the op's operands for the row's
  /// pointers, in the row's order. Fails unless their memories and types suit the row.
  Builtin(Lowering& lowering, std::string_view name, std::size_t arity,
          std::span<const std::string_view> pointers = {});
  Builtin(Lowering& lowering, std::string_view name, std::size_t arity,
          std::initializer_list<std::string_view> pointers)
      : Builtin(lowering, name, arity, std::span(pointers.begin(), pointers.size())) {}

  /// Returns the instruction without its arguments, for an op that must set more than those.
  isa::machine::Instruction& prototype() { return prototype_; }

  /// Issues the instruction, and returns its value if it has one. Arguments that are left out are zero.
  int64_t operator()(Frame& frame, std::span<const int64_t> arguments) const;
  int64_t operator()(Frame& frame, std::initializer_list<int64_t> arguments = {}) const {
    return (*this)(frame, std::span(arguments.begin(), arguments.size()));
  }

 private:
  void take_pointer(Lowering& lowering, const isa::machine::Parameter& parameter, const Value& value);
  void check_types(Lowering& lowering);

  isa::machine::Instruction prototype_;
  int gm_slot_ = -1;
};

/// Returns the instruction that writes a register from one word.
inline Builtin setter(Lowering& lowering, std::string_view name) { return {lowering, name, 1}; }

}  // namespace ptosim::ir::moves

// The forms in which C++ calls an op, and the choice of the one that a call's operands suit.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "isa/op.hpp"
#include "ptosim/abi.hpp"

namespace ptosim::cpp {

/// One way to call an op. `operands` names the op's operands, or its attributes, in the order of the call. A `?` ends
/// an optional one, and a `#` starts a number among the template arguments. If `operands` is empty, the call has the
/// row's order.
struct Form {
  std::string_view op;
  std::string_view operands = {};
};

/// One name in a Form: an operand of the op, or else one of its attributes.
struct Slot {
  std::size_t position;
  bool is_attribute = false;
  bool is_template_argument = false;
  bool is_optional = false;
  std::optional<std::size_t> given = {};  // The operand of the call that fills it.
};

/// As much of an operand of a call as tells the forms apart.
struct OperandKind {
  abi::Arg::Kind kind;
  isa::Space space;
};

/// An op's row, with the slots of the form that a call suits.
struct Match {
  const isa::OpDef* op;
  std::vector<Slot> slots;
};

/// Returns the first form that the operands suit.
std::optional<Match> match_form(std::span<const OperandKind> operands, std::span<const Form> forms);

}  // namespace ptosim::cpp

// The definition of one of A5's register ops, such as vadd. Each is one row of data, from which its op in the IR, its
// checks and its entry in the manual all follow.
#pragma once

#include <string>
#include <vector>

#include "isa/scope/form.hpp"

namespace ptosim::isa::scope {

/// One operand or result of a row.
struct Parameter {
  /// What it must be. The op's type is that of its first operand, or else result, of the shape Vector.
  enum class Shape : uint8_t {
    Vector,     // A vector of the op's type.
    AnyVector,  // The row's bind function checks it.
    Mask,       // A mask for lanes of the op's type.
    AnyMask,
    Align,
    Pointer,  // Into UB.
    Value,    // A scalar of the op's element type.
    Integer,  // A scalar of the size of `dtype`.
    Index,
    Any,  // The row's bind function checks it.
  };

  /// Lets an op leave out this operand or result, which must be its last.
  constexpr Parameter optional() const {
    Parameter result = *this;
    result.is_optional = true;
    return result;
  }

  std::string_view name;
  Shape shape = Shape::Vector;
  DType dtype = DType::I32;
  bool is_optional = false;
};

/// A word that picks one behaviour of an op, such as its rounding.
struct Mode {
  std::string_view name;
  std::vector<std::string_view> choices;
  bool is_optional = false;  // The IR gives it among the attributes, and not after the operands.
};

/// The types and modes with which a front end uses a row.
struct Signature {
  std::vector<Type> results;
  std::vector<Type> operands;
  std::vector<std::string> modes;                 // By Row::modes. An empty one is left out.
  std::vector<std::optional<int64_t>> constants;  // By operand, as far as the front end knows them.
  /// Dialect::Library stands for C++, whose masks have no granularity and whose compiler takes more types.
  Dialect dialect = Dialect::Ir;
  /// The inactive lanes keep the value of one more source, which follows the operands when the op is issued.
  bool merges = false;
};

class Binding;

/// The definition of one register op. An operand with the name "mask" governs it.
struct Row {
  std::string name;
  std::string summary;
  std::vector<Parameter> results;
  std::vector<Parameter> operands;
  std::vector<Mode> modes;
  DTypes dtypes = DTypes::all();  // Of the op's type.
  /// Checks what the shapes leave open, and completes the form. It must set Form::compute.
  void (*bind)(Binding&) = nullptr;
  Cost cost = Cost::Logic;
  Flow flow = Flow::Active;
  bool clears_inactive = false;  // See Form.
  /// Its traits, tolerance and domain. The table fills in the rest.
  OpDef op;
  std::string_view note;         // What a user would not expect, for the manual.
  bool is_uncovered = false;     // No case with an upstream golden runs it, so it rests on its definition alone.
  bool is_library_only = false;  // C++ has it, and the IR does not.
};

/// What a row's bind function works with: the signature, which fits the row's shapes, and the form that it completes.
class Binding {
 public:
  Binding(const Row& definition, const Signature& given);

  bool in_library() const { return signature.dialect == Dialect::Library; }
  DType dtype() const { return type.dtype; }
  const Type& operand(std::size_t i) const { return signature.operands[i]; }
  const Type& result(std::size_t i = 0) const { return signature.results[i]; }
  std::optional<int64_t> constant(std::size_t operand) const {
    return operand < signature.constants.size() ? signature.constants[operand] : std::nullopt;
  }
  /// Returns the word of a mode, which is one of its choices, or is empty.
  std::string_view word(std::size_t mode = 0) const { return signature.modes[mode]; }
  /// Returns the position of that word among the choices, or 0 if it is left out.
  int32_t choice(std::size_t mode = 0) const;
  /// Whether the op gives its optional last result, which is the pointer after a post-update.
  bool updates_pointer() const {
    return !signature.results.empty() && signature.results.back().kind == Type::Kind::Pointer;
  }
  /// Makes the op read its governing mask in lanes of this many bytes. In the IR, the mask must have been made for
  /// them.
  void govern_lanes_of(int64_t bytes);
  /// Throws a Fault unless the operand or result that is called `name` has this type.
  void require(std::string_view name, const Type& given, const Type& expected) const;

  const Row& row;
  const Signature& signature;
  Type type;  // The op's type.
  Form form;
  bool merges_itself = false;  // The compute function heeds Form::merged.
};

/// Checks a use of a row, and returns its form. Throws a Fault for a wrong type, mask or mode.
Form bind(const Row& row, const Signature& signature);

/// Fills in the name, the operands and the cost class of an op, for a form with this many registers.
void describe_for_probes(OpDef& op, std::span<const std::string_view> results,
                         std::span<const std::string_view> sources, Cost cost);

}  // namespace ptosim::isa::scope

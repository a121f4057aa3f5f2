// The parameters of a kernel, and the values that a launch passes for them, in either source language.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "isa/types/operand.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim {

/// The type of a parameter, as far as a launch needs to know it.
struct ParameterType {
  enum class Kind : uint8_t {
    Bool,
    Index,
    Integer,
    Float,
    Pointer,  // Into GM.
    MemRef,   // In GM.
    Other,    // No launch can pass it.
  };

  static ParameterType boolean() { return {Kind::Bool, isa::DType::U8, "i1"}; }
  static ParameterType scalar(isa::DType dtype);
  static ParameterType pointer_to(isa::DType dtype);

  bool is_buffer() const { return kind == Kind::Pointer || kind == Kind::MemRef; }
  bool is_integer() const { return kind == Kind::Bool || kind == Kind::Index || kind == Kind::Integer; }
  int bit_width() const { return kind == Kind::Bool ? 1 : 8 * isa::info_of(dtype).bytes; }
  /// Whether one argument can serve both. An extent that is unknown matches any other.
  bool matches(const ParameterType& other) const;

  Kind kind = Kind::Other;
  isa::DType dtype = isa::DType::I64;  // Of the value itself, or of a buffer's elements.
  std::string spelling;                // For messages. C++ types are given in the IR's words too.
  std::vector<int64_t> shape;          // Of a memref.
};

/// One parameter of a kernel's function.
struct Parameter {
  std::string name;  // As the source has it, without a %.
  ParameterType type;
  sim::Location location;
  bool is_untyped = false;  // It is a pointer to bytes, which may stand for a buffer of any type.
};

/// An argument of a launch. Integers of every width are held sign-extended, and floats are widened.
using ArgumentValue = std::variant<int64_t, double, isa::Pointer>;

/// The name that every parameter answers to, whatever the source calls it: v1, v2 and so on.
std::string positional_name(std::size_t position);

/// An element type as the IR spells it, such as f16 or ui8.
std::string spelling_of(isa::DType dtype);

}  // namespace ptosim

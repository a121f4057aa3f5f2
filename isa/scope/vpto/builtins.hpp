// How C++ spells each of A5's register ops: the name of its builtin, and the order of the arguments.
#pragma once

#include <span>

#include "isa/scope/row.hpp"

namespace ptosim::isa::scope {

/// One form of a builtin. A call may give further modes after its arguments.
struct Builtin {
  static constexpr int8_t kNone = -1;

  /// One argument, which stands for a result of the row, for an operand, or for both.
  struct Argument {
    enum class Kind : uint8_t {
      Plain,
      Mode,
      Post,     // POST_UPDATE, without which the op does not move its pointer on.
      Strides,  // Two operands of 16 bits, with the first in the high half.
      Address,  // An address register, in place of an offset.
      Flushed,  // An alignment register that the op leaves empty.
    };

    std::string_view name;
    Kind kind = Kind::Plain;
    int8_t result = kNone;
    int8_t operand = kNone;
  };

  std::string name;
  const Row* row = nullptr;
  std::vector<Argument> arguments;
  bool returns_first = false;  // The first of the arguments is the value of the call instead.
  std::string_view mode;       // The word of a mode that is a part of its name.
};

/// Returns every builtin, sorted by name.
std::span<const Builtin> all_builtins();
std::span<const Builtin> builtins_named(std::string_view name);

}  // namespace ptosim::isa::scope

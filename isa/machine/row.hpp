// The definition of a machine instruction, such as vadd. Each is one row of data, from which its C++ declaration, its
// op in the IR, its checks and its entry in the manual all follow.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "isa/op.hpp"
#include "isa/registers.hpp"

namespace ptosim::isa::machine {

/// The two element types of an instruction: that of its destination, and that of its sources.
using Types = std::array<DType, 2>;
inline constexpr std::size_t kDstType = 0;
inline constexpr std::size_t kSrcType = 1;

/// Names a pair of types, such as "f32", or "f16 into f32".
std::string name_of(const Types& types);
using isa::name_of;

/// Whether a pointer that is typed as Partner may have this type, beside a source of the other.
constexpr bool are_partners(DType source, DType partner) {
  constexpr DTypes kEightBits{DType::F8E4M3FN, DType::F8E4M3, DType::F8E5M2};
  constexpr DTypes kFourBits{DType::F4E2M1x2, DType::F4E1M2x2};
  return source == partner || (kEightBits.contains(source) && kEightBits.contains(partner)) ||
         (kFourBits.contains(source) && kFourBits.contains(partner));
}

/// One parameter of an instruction.
struct Parameter {
  enum class Kind : uint8_t {
    Pointer,   // The start of an operand.
    Value,     // A number of one of the instruction's types, which is an operand.
    Field,     // A whole number of `bits` bits, which configures the instruction.
    List,      // A pointer to an array of `bits` addresses in UB.
    Implicit,  // An operand that the call does not name, such as a register.
  };
  /// Which type the elements of a pointer, or a value, must have.
  enum class Typing : uint8_t {
    Dst,
    Src,
    Partner,  // That of the sources or, if they are narrow floats, another of their size.
    Own,      // The parameter's own `dtype`.
    Free,     // Any type, which does not matter.
  };

  constexpr Parameter typed(Typing how) const {
    Parameter result = *this;
    result.typing = how;
    return result;
  }
  constexpr Parameter typed(DType own) const {
    Parameter result = typed(Typing::Own);
    result.dtype = own;
    return result;
  }
  /// Lets a call leave this parameter out, with all that follow it. It is then zero.
  constexpr Parameter optional() const {
    Parameter result = *this;
    result.is_optional = true;
    return result;
  }
  constexpr bool is_operand() const { return kind != Kind::Field && kind != Kind::List; }

  std::string_view name;
  Kind kind = Kind::Field;
  uint8_t bits = 64;
  uint8_t operand = 0;  // Its position in a Call.
  Space space = Space::Vec;
  Role role = Role::None;
  Typing typing = Typing::Free;
  DType dtype = DType::U8;
  bool is_optional = false;
};

constexpr Parameter dst(Space space = Space::Vec, Role role = Role::Write) {
  return {
      .name = "dst", .kind = Parameter::Kind::Pointer, .space = space, .role = role, .typing = Parameter::Typing::Dst};
}
constexpr Parameter src(std::string_view name = "src", uint8_t operand = 1, Space space = Space::Vec) {
  return {.name = name,
          .kind = Parameter::Kind::Pointer,
          .operand = operand,
          .space = space,
          .role = Role::Read,
          .typing = Parameter::Typing::Src};
}
constexpr Parameter value(std::string_view name, uint8_t operand) {
  return {.name = name, .kind = Parameter::Kind::Value, .operand = operand, .typing = Parameter::Typing::Src};
}
constexpr Parameter field(std::string_view name, uint8_t bits) { return {.name = name, .bits = bits}; }
constexpr Parameter list(std::string_view name, uint8_t count) {
  return {.name = name, .kind = Parameter::Kind::List, .bits = count};
}
constexpr Parameter implicit(std::string_view name, uint8_t operand, Role role, Space space) {
  return {.name = name, .kind = Parameter::Kind::Implicit, .operand = operand, .space = space, .role = role};
}

/// A piece of a core's state that changes what later instructions do, and that a kernel should put back.
enum class Mode : uint8_t { MaskMode, Mask, Atomic };

class Arguments;
class Decoder;

/// The definition of one form of an instruction. A row has exactly one of `decode`, `set` and `get`.
struct Row {
  std::string name;
  std::string summary;
  std::vector<Parameter> parameters;  // Those of the C++ builtin in their order, and then the implicit ones.
  std::vector<Types> types;           // The pairs that it takes. Empty if it takes any, and only moves bits.
  Pipe pipe = Pipe::S;
  EnumSet<Arch> archs{Arch::A3};
  /// Works out the bytes that the instruction touches.
  void (*decode)(Decoder&) = nullptr;
  /// Writes a register. It takes no time, and no pipe sees it.
  void (*set)(Arguments&, Registers&) = nullptr;
  uint64_t (*get)(const Registers&) = nullptr;
  EnumSet<Mode> sets;       // The modes that it sets, even to the value that they have.
  Attributes attributes{};  // What tells the rows of a family apart. The compute function gets them too.
  /// Its arithmetic, cost class and traits. The table fills in the name and the operands.
  OpDef op;
  std::string_view note;  // What a user would not expect, for the manual.

  /// Returns how many arguments a call has at most.
  std::size_t arity() const;
  std::size_t required_arity() const;
  /// Whether the builtin returns a value.
  bool has_result() const { return get != nullptr || op.traits.contains(Trait::GivesElement); }
};

inline constexpr std::size_t kMaxArguments = 26;
inline constexpr std::size_t kMaxListed = 8;

/// One instruction, as a front end issues it.
struct Instruction {
  const Row* row = nullptr;
  Arch arch = Arch::A3;
  Types types{DType::U8, DType::U8};
  DType partner_type = DType::U8;  // Of the pointer that is typed as Partner.
  uint8_t hidden = 0;              // A bit for each operand that lies in the library's scratch; see Access::is_hidden.
  int32_t buffer = 0;              // Of the pointer into GM. No instruction has two.
  /// In the order of the parameters. A pointer is its offset in its memory or buffer, and a value is its bits.
  std::array<int64_t, kMaxArguments> arguments{};
  std::array<int32_t, kMaxListed> listed{};  // The addresses of a list.

  bool operator==(const Instruction&) const = default;
};

}  // namespace ptosim::isa::machine

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::isa::machine::Mode> =
    std::array{"mask mode", "vector mask", "atomic mode"};

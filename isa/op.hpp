// An op is one row of data. Parsing, verifying, footprints, timing and `ptosim ops` all read it.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "isa/view.hpp"

namespace ptosim::isa {

enum class Role : uint8_t {
  None,     // No memory is touched: a scalar, or a tile that the op only names.
  Read,     //
  Write,    //
  Update,   // Read, then written.
  Atomic,   // An update that does not race with others of its kind.
  Scratch,  // Written with nothing of use.
  Hidden,   // Scratch that the vendor's library takes without being told.
};
template <>
inline constexpr auto kNames<Role> = std::array{"none", "read", "write", "update", "atomic", "scratch", "hidden"};

constexpr bool writes(Role role) { return role != Role::None && role != Role::Read; }

struct OperandDef {
  std::string_view name;
  Role role = Role::None;
  bool is_scalar = false;
  bool is_optional = false;
  EnumSet<Arch> touched_on = kEveryArch;
};

constexpr OperandDef out(std::string_view name) { return {name, Role::Write}; }
constexpr OperandDef in(std::string_view name) { return {name, Role::Read}; }
constexpr OperandDef inout(std::string_view name) { return {name, Role::Update}; }
constexpr OperandDef untouched(std::string_view name) { return {name, Role::None}; }
constexpr OperandDef scalar(std::string_view name) { return {.name = name, .is_scalar = true}; }
constexpr OperandDef scratch(std::string_view name, EnumSet<Arch> touched_on) {
  return {.name = name, .role = Role::Scratch, .is_optional = true, .touched_on = touched_on};
}

/// An attribute that picks one of a few words. The first is the default.
struct AttributeDef {
  std::string_view name;
  std::vector<std::string_view> choices;
};

/// A pair of memories that an op can work between, and the pipe that then runs it.
struct Route {
  Space from;
  Space to;
  Pipe pipe;
  EnumSet<Arch> archs = kEveryArch;
};

/// What a chip description needs to know of an op to time it.
enum class CostClass : uint8_t { VectorUnary, VectorBinary, VectorExp, VectorDivide, VectorReduce, Matmul, Move };
template <>
inline constexpr auto kNames<CostClass> = std::array{"unary", "binary", "exp", "divide", "reduce", "matmul", "move"};

inline constexpr std::size_t kMaxOperands = 5;
inline constexpr std::size_t kMaxAttributes = 4;
inline constexpr std::size_t kDst = 0;

struct OpDef;

/// For each attribute of the op, the number of the choice made.
using Attributes = std::array<uint8_t, kMaxAttributes>;

/// What a front end issues. Operands stand in the order of the op's row.
struct Instruction {
  const OpDef* op = nullptr;
  Arch arch = Arch::A3;
  std::array<Operand, kMaxOperands> operands;
  Attributes attributes{};

  const Tile& tile(std::size_t i) const { return std::get<Tile>(operands[i]); }
  const Window& window(std::size_t i) const { return std::get<Window>(operands[i]); }
  const Scalar& scalar(std::size_t i) const { return std::get<Scalar>(operands[i]); }
  bool has(std::size_t i) const { return !std::holds_alternative<std::monostate>(operands[i]); }
  Space space(std::size_t i) const;
  DType dtype(std::size_t i) const;
};

/// How an instruction uses each operand. It starts as the row's role over the tile's valid region.
struct Plan {
  struct Use {
    Role role = Role::None;
    Rect rect;
    Order fold = Order::RowMajor;  // For a window; see Region::of.
    Operand implied;               // Takes the place of an operand that the instruction does not give.
  };
  std::array<Use, kMaxOperands> uses;
};

/// What a compute function gets: a view for each operand that it touches, and a value for each scalar.
struct Call {
  Arch arch;
  Attributes attributes;
  std::array<View, kMaxOperands> views;
  std::array<Scalar, kMaxOperands> scalars;
};

/// Throws a Fault if the instruction breaks it. It must let kDynamic pass.
using Rule = void (*)(const Instruction&);

struct OpDef {
  std::string_view name;
  std::string_view summary;
  std::vector<OperandDef> operands;  // The destination, then the sources in the order of `ins`.
  std::vector<AttributeDef> attributes;
  std::vector<Route> routes;
  std::array<DTypes, kNames<Arch>.size()> dtypes;  // Of the first source, or else the destination.
  std::vector<Rule> rules;
  void (*plan)(const Instruction&, Plan&) = nullptr;  // Only for an op that departs from the default plan.
  void (*compute)(const Call&) = nullptr;
  CostClass cost = CostClass::Move;
};

/// Every op, sorted by name.
std::span<const OpDef> all_ops();
const OpDef* find_op(std::string_view name);

/// The copy behind tpush on A5, which no kernel names. It moves the UB tile's valid shape, to or from the place in
/// the cube core's tile that its two scalars give.
const OpDef& neighbour_copy_op();

}  // namespace ptosim::isa

// An op is one row of data. Parsing, verifying, footprints, timing and `ptosim ops` all read it.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/copy.hpp"

namespace ptosim::isa {

enum class Role : uint8_t {
  None,     // No memory is touched: a scalar, or a tile that the op only names.
  Read,     //
  Write,    //
  Update,   // Read, then written.
  Atomic,   // An update that does not race with others of its kind.
  Clobber,  // Read, then left holding garbage.
  Scratch,  // Written with garbage.
  Hidden,   // Scratch that the vendor's library takes without being told.
};
template <>
inline constexpr auto kNames<Role> =
    std::array{"none", "read", "write", "update", "atomic", "clobber", "scratch", "hidden"};

constexpr bool writes(Role role) { return role != Role::None && role != Role::Read; }
constexpr bool leaves_garbage(Role role) { return role >= Role::Clobber; }

struct OperandDef {
  /// An opaque operand is one that the IR names but whose value no op can read.
  enum class Kind : uint8_t { Memory, Scalar, Opaque };

  std::string_view name;
  Role role = Role::None;
  Kind kind = Kind::Memory;
  bool is_out = false;  // The IR lists it in outs(...).
  bool is_optional = false;
  bool has_own_type = false;  // A mask, an index or a parameter, as opposed to the op's data.
  EnumSet<Arch> touched_on = kEveryArch;
  EnumSet<Space> spaces{Space::Vec};  // Unless the op's routes decide.

  constexpr OperandDef optional() const { return with(&OperandDef::is_optional, true); }
  constexpr OperandDef own_type() const { return with(&OperandDef::has_own_type, true); }
  constexpr OperandDef among_outs() const { return with(&OperandDef::is_out, true); }
  constexpr OperandDef within(EnumSet<Space> allowed) const { return with(&OperandDef::spaces, allowed); }

 private:
  template <typename Field>
  constexpr OperandDef with(Field OperandDef::*field, Field value) const {
    OperandDef result = *this;
    result.*field = value;
    return result;
  }
};

constexpr OperandDef out(std::string_view name) { return {.name = name, .role = Role::Write, .is_out = true}; }
constexpr OperandDef in(std::string_view name) { return {name, Role::Read}; }
constexpr OperandDef inout(std::string_view name) { return {.name = name, .role = Role::Update, .is_out = true}; }
constexpr OperandDef untouched(std::string_view name) { return {name, Role::None}; }
constexpr OperandDef scalar(std::string_view name) {
  return {.name = name, .kind = OperandDef::Kind::Scalar, .has_own_type = true};
}
constexpr OperandDef scratch(std::string_view name, EnumSet<Arch> touched_on) {
  return {.name = name, .role = Role::Scratch, .is_optional = true, .has_own_type = true, .touched_on = touched_on};
}

/// A word, held as its position among the choices, or else a number.
struct AttributeDef {
  std::string_view name;
  std::vector<std::string_view> choices;  // An empty first choice stands for an attribute that is left out.
  int32_t fallback = 0;
  int32_t least = 0;
  int32_t most = 0;
  bool is_required = false;
};

/// A pair of memories that an op can work between, and the pipe that then runs it. Of several for one pair, the
/// first holds unless the op's plan says otherwise.
struct Route {
  Space from;
  Space to;
  Pipe pipe;
  EnumSet<Arch> archs = kEveryArch;
};

/// The kinds of instruction that a chip description prices.
enum class CostClass : uint8_t {
  VectorUnary,
  VectorBinary,
  VectorSelect,
  VectorMultiplyAdd,
  VectorExp,
  VectorDivide,
  VectorPreciseDivide,
  VectorConvert,
  VectorPack,    // A conversion to a quarter of the bytes.
  VectorUnpack,  // The reverse.
  VectorSum,     // These two fold a repeat to one value.
  VectorReduce,
  VectorBlockReduce,
  VectorGather,
  VectorBlockGather,
  VectorCompact,
  VectorSort,
  VectorTranspose,
  Matmul,
  Move,
  Scalar
};
template <>
inline constexpr auto kNames<CostClass> =
    std::array{"unary",        "binary",  "select", "multiply_add", "exp",    "divide",       "precise_divide",
               "convert",      "pack",    "unpack", "sum",          "reduce", "block_reduce", "gather",
               "block_gather", "compact", "sort",   "transpose",    "matmul", "move",         "scalar"};
inline constexpr std::size_t kVectorClassCount = index_of(CostClass::Matmul);

inline constexpr std::size_t kMaxOperands = 7;
inline constexpr std::size_t kMaxAttributes = 6;
inline constexpr std::size_t kDst = 0;

struct OpDef;
struct VectorStep;
struct Profile;

using Attributes = std::array<int32_t, kMaxAttributes>;

/// One number of an operand, with the words that a message needs for it.
struct Extent {
  constexpr Extent(int64_t number, std::string_view owner = {}, std::string_view unit = {})
      : value(number), operand(owner), what(unit) {}

  bool known() const { return value != kDynamic; }

  int64_t value;
  std::string_view operand;
  std::string_view what;
};

/// Whose rules an instruction must meet. C++ calls pto-isa itself, which takes more than ptoas lets through.
enum class Dialect : uint8_t { Ir, Library };

/// What a front end issues. Operands stand in the order of the op's row.
struct Instruction {
  const OpDef* op = nullptr;
  Arch arch = Arch::A3;
  std::array<Operand, kMaxOperands> operands;
  Attributes attributes{};
  uint8_t unknown_scalars = 0;  // A bit for each whose value the verifier cannot have.
  Dialect dialect = Dialect::Ir;
  uint64_t control = 0;  // The core's CTRL register, which only C++ can set.

  /// With every attribute at its default.
  static Instruction of(const OpDef& op, Arch arch, std::initializer_list<Operand> operands = {});
  void choose(std::string_view attribute, std::string_view choice);

  const Tile& tile(std::size_t i) const { return std::get<Tile>(operands[i]); }
  const Window& window(std::size_t i) const { return std::get<Window>(operands[i]); }
  const Scalar& scalar(std::size_t i) const { return std::get<Scalar>(operands[i]); }
  bool has(std::size_t i) const { return !std::holds_alternative<std::monostate>(operands[i]); }
  bool on_a3() const { return arch == Arch::A3; }
  bool in_library() const { return dialect == Dialect::Library; }
  std::string_view name(std::size_t i) const;
  Space space(std::size_t i) const;
  DType dtype(std::size_t i) const;
  int64_t integer(std::size_t i) const { return ((unknown_scalars >> i) & 1) != 0 ? kDynamic : scalar(i).integer(); }

  Extent rows(std::size_t i) const { return {tile(i).rows, name(i), "rows"}; }
  Extent cols(std::size_t i) const { return {tile(i).cols, name(i), "columns"}; }
  Extent valid_rows(std::size_t i) const { return {tile(i).valid_rows, name(i), "valid rows"}; }
  Extent valid_cols(std::size_t i) const { return {tile(i).valid_cols, name(i), "valid columns"}; }
  Extent bytes(std::size_t i) const { return {tile(i).size_bytes(), name(i), "bytes"}; }
};

/// The synchronisation that the vendor's library builds into an op. A pair of pipes is a set and a wait or, if they
/// are the same, a barrier. Some operands may be touched in a first step, on a pipe of its own.
struct Macro {
  using Edges = std::vector<std::pair<Pipe, Pipe>>;

  Edges before;
  Pipe first_pipe = Pipe::S;
  std::optional<std::size_t> first_operand;
  bool touches_it_again = false;
  Edges between;
  Edges after;
  std::optional<std::size_t> last_operand;  // The scalar unit writes it, after all that.
};

/// Where a matmul or a store of an accumulator stands in a hand-over by unit flags.
enum class Phase : uint8_t { Unspecified, Partial, Final };

/// How an instruction uses each operand. It starts as the row's role over the tile's valid region.
struct Plan {
  struct Use {
    Role role = Role::None;
    Rect rect;
    Layout fold = Layout::Nd;  // For a window; see Region::of.
    bool indexed = false;      // Only the parts that the row's `locate` finds are touched.
    bool is_table = false;     // Any part of it may be read, so its size says nothing of the work.
    Operand seen_as;           // Takes the place of the instruction's operand, or of one that it does not give.

    void cover(const Tile& tile) {
      seen_as = tile;
      rect = {tile.rows, tile.cols};
    }
  };

  std::array<Use, kMaxOperands> uses;
  Pipe pipe = Pipe::S;
  const Macro* macro = nullptr;
  Phase phase = Phase::Unspecified;
  uint16_t result_fractals = 0;  // See Pacing.
};

/// What a compute function gets: a view for each operand that it touches, and a value for each scalar.
struct Call {
  Arch arch = Arch::A3;
  Attributes attributes{};
  std::array<View, kMaxOperands> views;
  std::array<std::optional<Scalar>, kMaxOperands> given_scalars;
  Space from = Space::Gm;         // The memory of the op's leading source.
  std::string* output = nullptr;  // For what the op prints, of which a launch keeps only so much.
  static constexpr std::size_t kMaxPrintedBytes = std::size_t{16} << 20;
  std::byte garbage = kGarbage;  // For the bytes that the hardware leaves undefined.

  bool touches(std::size_t i) const { return !views[i].empty(); }
  Scalar scalar(std::size_t i) const { return given_scalars[i].value_or(Scalar{}); }
};

/// Throws a Fault if the instruction breaks it. It must let kDynamic pass.
using Rule = void (*)(const Instruction&);

/// What sets an op apart from one that only computes on tiles.
enum class Trait : uint8_t {
  ReadsIndices,  // What it touches, or whether it faults, depends on data.
  GivesElement,  // The one element that it reads is a value for the scalar code.
  SetsElement,
  DrainsPipes,
  LibraryOnly,  // C++ can call it, and the IR has no such op.
  KeepsValues,  // It picks or orders floats, and rounds none. A move need not say so.
  Converts,     // It rounds only for a narrower dst, as a move out of an accumulator does.
  RoundsTwice,  // The first result may be as large as a source, and the second much smaller.
  Reduces,      // It folds rows or columns with a rounding at each step. A matmul need not say so.
  Elementwise,  // It writes no element of dst before it has read that place in each source of dst's shape.
};

/// The values that some of an op's operands should hold for it to give a useful result.
struct Domain {
  enum class Kind : uint8_t {
    Any,
    Positive,
    Divisor,
    Exponent,
    ShiftCount,
    GatherIndex,   // Into operand 1.
    ScatterIndex,  // Into dst, and no two alike.
    BlockOffset,   // In bytes, into operand 1.
    Descending,
    MxScale,
    FixpipeScale,
  };

  constexpr Domain() = default;
  constexpr Domain(Kind needed, std::initializer_list<std::size_t> positions) : kind(needed) {
    for (const std::size_t position : positions) operands |= 1U << position;
  }
  constexpr bool covers(std::size_t operand) const { return ((operands >> operand) & 1U) != 0; }

  Kind kind = Kind::Any;
  uint32_t operands = 0;
};

/// An op with several forms has a row for each, under one name. Their operands tell them apart.
struct OpDef {
  std::string_view name;
  std::string_view summary;
  std::vector<OperandDef> operands;  // The outs, then the ins in their order. Nothing happens if the first is empty.
  std::vector<AttributeDef> attributes;
  std::vector<Route> routes;
  std::array<DTypes, kNames<Arch>.size()> dtypes;          // Of the leading source.
  std::array<DTypes, kNames<Arch>.size()> library_dtypes;  // Those that only C++ may give it.
  std::vector<Rule> rules;
  /// Only for an op that departs from the default plan. Where in GM a window lies must change nothing but where its
  /// use lies, as one plan serves every trip of a loop.
  void (*plan)(const Instruction&, Plan&) = nullptr;
  void (*compute)(const Call&) = nullptr;
  CostClass cost = CostClass::Move;
  std::vector<VectorStep> (*steps)(const Profile&) =
      nullptr;  // Only for a vector op that is not one pass of its class.
  /// How far a board may be from the accurate value, relatively. Zero for an op that is exact.
  double tolerance = 0;
  EnumSet<Trait> traits;
  Domain domain;
  RecycledVector<Rect> (*locate)(const Call&) = nullptr;  // For an op with an indexed use.
  std::string_view note;                                  // What a user would not expect, for the manual.

  /// The first source without a type of its own, or else the first operand. It selects the route and the arithmetic.
  std::size_t leading_source() const;
};

inline bool is_library_only(const OpDef& op) { return op.traits.contains(Trait::LibraryOnly); }

}  // namespace ptosim::isa
